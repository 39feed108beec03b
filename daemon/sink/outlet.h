/* One publishing socket, which knows what is subscribed and never waits for a subscriber. Any thread. */
#pragma once

#include "engine/message.h"
#include "schema/listener.h"

typedef struct gv_outlet gv_outlet;

/* `key` is the setting that names the endpoint. */
gv_outlet *gv_outlet_new(const gv_settings *settings, const char *key, int queue, GError **error);
void gv_outlet_free(gv_outlet *outlet);

const gv_listener *gv_outlet_listener(const gv_outlet *outlet);

/* Takes in new subscriptions. Unless `surely`, it does so once a millisecond at most, and never waits. */
void gv_outlet_poll(gv_outlet *outlet, bool surely);

bool gv_outlet_wants(gv_outlet *outlet, gv_topic topic);
char **gv_outlet_subscriptions(gv_outlet *outlet, const char *prefix);

/* Subscriptions ever made, and changes ever made to them. */
unsigned gv_outlet_arrivals(gv_outlet *outlet);
unsigned gv_outlet_changes(gv_outlet *outlet);

/* Copies the message. False if it had to make the subscribers reconnect, as told below. */
bool gv_outlet_send(gv_outlet *outlet, const char *topic, const gv_message *message);

/* The messages that may wait for each subscriber. */
int gv_outlet_queue(gv_outlet *outlet);

/* Suits that number, up to `longest`, to messages of this size.
 *
 * ZeroMQ's queues can jam if they are shortened while in use, so a shorter one takes a new socket. That loses
 * messages, so while there are subscribers it is put off until one of them really falls too far behind. */
bool gv_outlet_expect(gv_outlet *outlet, size_t message_bytes, int longest, GError **error);
