/* One publishing socket, which knows what is subscribed and never waits for a subscriber. Any thread. */
#pragma once

#include "engine/message.h"
#include "schema/listener.h"

typedef struct gv_outlet gv_outlet;

/* `key` is the setting that names the endpoint, and `longest` bounds the queue. It is not bound yet. */
gv_outlet *gv_outlet_new(const char *key, int longest);
void gv_outlet_free(gv_outlet *outlet);

/* NULL until it is bound. */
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

/* Suits that number to messages of this size. The first call binds the socket.
 *
 * Changing the length on a socket in use can jam its queues, and crashes ZeroMQ 4.3.4 if a peer is leaving,
 * so it takes a new socket. That loses messages, so it is done only while nobody is subscribed, or once a
 * subscriber really falls too far behind. */
bool gv_outlet_expect(gv_outlet *outlet, const gv_settings *settings, size_t message_bytes, GError **error);
