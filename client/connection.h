/* gvctl's line to a daemon: requests and subscriptions, with the same address, keys and time-out.
 * A connection, and each socket made from it, is used by one thread at a time. */
#pragma once

#include "net/wire.h"
#include "target.h"

typedef struct gv_connection gv_connection;

/* The target must outlive the connection. */
gv_connection *gv_connection_new(const gv_target *target);
void gv_connection_free(gv_connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_connection, gv_connection_free)

/* Makes the next request connect afresh. A daemon whose machine has lost power has closed nothing. */
void gv_connection_reset(gv_connection *connection);

/* A new {"cmd": command}. */
cJSON *gv_request_new(const char *command);

/* Sends a request, which it frees, and returns the reply, which the caller frees. A refusal becomes an error
 * with the daemon's code and message; silence becomes GV_ERROR_UNAVAILABLE with advice. */
cJSON *gv_connection_ask(gv_connection *connection, cJSON *request, GError **error);

/* The same for requests and replies with arrays. The request's may be NULL. */
gv_wire_message *gv_connection_exchange(gv_connection *connection, cJSON *request,
                                        const gv_array_list *arrays, GError **error);

/* A SUB socket for these topics, which end with NULL, on the endpoint that suits them. Read it with the
 * wire format's receiver, and close it with zmq_close. */
void *gv_connection_subscribe(gv_connection *connection, const char *const *topics, GError **error);
