/* The wire format: [topic][JSON header][one part per array] for results, and the same without the topic for
 * requests and replies. The header's "arrays" lists the parts. A socket is used by one thread at a time. */
#pragma once

#include "base/array.h"
#include "base/json.h"

#include <zmq.h>

#define GV_WIRE_VERSION 1

/* A received message. Its arrays point into its parts, and are aligned for their types. */
typedef struct {
    char *topic; /* NULL for a request or a reply */
    cJSON *header;
    gv_array_list arrays;
    GPtrArray *parts; /* of GBytes */
} gv_wire_message;

void gv_wire_message_free(gv_wire_message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_wire_message, gv_wire_message_free)

/* All parts of the next message, as GBytes. `flags` are zmq_msg_recv's. With no message in time it fails with
 * GV_ERROR_UNAVAILABLE. Of a message with far too many parts, enough are kept to refuse it. */
GPtrArray *gv_wire_receive_parts(void *socket, int flags, GError **error);

/* Reads parts from index `first` on, and keeps a reference to them. Refuses a header that is not strict JSON
 * or that disagrees with the bytes. */
gv_wire_message *gv_wire_parse(GPtrArray *parts, unsigned first, bool has_topic, GError **error);

/* The two above in one. */
gv_wire_message *gv_wire_receive(void *socket, int flags, bool has_topic, GError **error);

/* Sends the header, with "arrays" added if there are any, and copies of the arrays. The topic and the arrays
 * may be NULL. */
bool gv_wire_send(void *socket, const char *topic, const cJSON *header, const gv_array_list *arrays,
                  GError **error);

/* The header's text as gv_wire_send sends it. */
GString *gv_wire_header(const cJSON *header, const gv_array_list *arrays);

/* A new {"ok": false, "error": {"code", "message"}}. */
cJSON *gv_wire_refusal(const GError *error);

/* True for a reply that says ok; else sets the error that the reply carries. */
bool gv_wire_check_reply(const cJSON *reply, GError **error);
