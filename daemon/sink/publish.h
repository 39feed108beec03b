/* The sink that publishes on the two result sockets. The engine owns it. Any thread. */
#pragma once

#include "engine/engine.h"

typedef struct gv_publisher gv_publisher;

/* Binds the sockets and adds the sink to an engine that is not open yet. */
gv_publisher *gv_publisher_attach(gv_engine *engine, GError **error);

/* Sends a message on the main socket under a topic text of the caller's own. */
void gv_publisher_send(gv_publisher *publisher, const char *topic, const gv_message *message);

/* The present subscriptions to the main socket that begin with `prefix`. Free them with g_strfreev. */
char **gv_publisher_subscriptions(gv_publisher *publisher, const char *prefix);

/* A number that changes whenever the subscriptions do, cheap enough to ask for on every frame. */
unsigned gv_publisher_subscription_serial(gv_publisher *publisher);
