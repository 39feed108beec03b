/* The socket of a stream source: it listens for pushed frames, or subscribes to another daemon's. One thread
 * at a time. */
#pragma once

#include "source/params.h"

typedef struct gv_stream_socket gv_stream_socket;

gv_stream_socket *gv_stream_socket_new(const gv_source_params *params, GError **error);
void gv_stream_socket_free(gv_stream_socket *socket);

const char *gv_stream_socket_endpoint(const gv_stream_socket *socket);

/* The parts of the next message, or NULL if none comes within a moment. */
GPtrArray *gv_stream_socket_receive(gv_stream_socket *socket);
