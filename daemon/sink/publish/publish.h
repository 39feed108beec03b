/* The sink that publishes on the two result sockets. The engine owns it. Any thread. */
#pragma once

#include "engine/engine.h"

typedef struct gv_publisher gv_publisher;

/* Adds the sink to an engine that is not open yet. Opening it binds the sockets. */
gv_publisher *gv_publisher_attach(gv_engine *engine);

/* Sends a message on the main socket under a topic text of the caller's own. */
void gv_publisher_send(gv_publisher *publisher, const char *topic, const gv_message *message);

/* The present subscriptions to the main socket that begin with `prefix`. Free them with g_strfreev. */
char **gv_publisher_subscriptions(gv_publisher *publisher, const char *prefix);

/* A number that changes whenever the subscriptions do, cheap enough to ask for on every frame. */
unsigned gv_publisher_subscription_serial(gv_publisher *publisher);
