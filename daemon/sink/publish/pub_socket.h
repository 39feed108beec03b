/* One publishing socket, which knows what is subscribed and never waits for a subscriber. Any thread. */
#pragma once

#include "engine/message.h"
#include "net/listener.h"

typedef struct gv_pub_socket gv_pub_socket;

/* `key` is the setting that names the endpoint, and `longest` bounds the queue. It is not bound yet. */
gv_pub_socket *gv_pub_socket_new(const char *key, int longest);
void gv_pub_socket_free(gv_pub_socket *pub_socket);

/* NULL until it is bound. */
const gv_listener *gv_pub_socket_listener(const gv_pub_socket *pub_socket);

/* Takes in new subscriptions. Unless `surely`, it does so once a millisecond at most, and never waits. */
void gv_pub_socket_poll(gv_pub_socket *pub_socket, bool surely);

bool gv_pub_socket_wants(gv_pub_socket *pub_socket, gv_topic topic);
char **gv_pub_socket_subscriptions(gv_pub_socket *pub_socket, const char *prefix);

/* Subscriptions ever made, and changes ever made to them. */
unsigned gv_pub_socket_arrivals(gv_pub_socket *pub_socket);
unsigned gv_pub_socket_changes(gv_pub_socket *pub_socket);

/* Copies the message. False if it had to make the subscribers reconnect, as told below. */
bool gv_pub_socket_send(gv_pub_socket *pub_socket, const char *topic, const gv_message *message);

/* The messages that may wait for each subscriber. */
int gv_pub_socket_queue(gv_pub_socket *pub_socket);

/* Suits that number to messages of this size. The first call binds the socket.
 *
 * Changing the length on a socket in use can jam its queues, and crashes ZeroMQ 4.3.4 if a peer is leaving,
 * so it takes a new socket. That loses messages, so it is done only while nobody is subscribed, or once a
 * subscriber really falls too far behind. */
bool gv_pub_socket_expect(gv_pub_socket *pub_socket, const gv_settings *settings, size_t message_bytes,
                          GError **error);
