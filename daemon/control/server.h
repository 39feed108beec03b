/* The control socket: a thread that takes requests and sends replies, and workers for the commands that may
 * wait, so that `status` is always answered at once. Its owner makes, starts and frees it from one thread. */
#pragma once

#include "engine/engine.h"

typedef struct gv_server gv_server;

/* Binds the socket, so that a second daemon is refused before it touches anything else. */
gv_server *gv_server_new(const gv_settings *settings, GError **error);

/* The engine is open, and must outlive the server. */
bool gv_server_start(gv_server *server, gv_engine *engine, GError **error);

/* Answers the requests under way first. */
void gv_server_free(gv_server *server);

const char *gv_server_endpoint(const gv_server *server);

/* Whether the last daemon on its endpoint is known not to have ended cleanly. */
bool gv_server_was_abandoned(const gv_server *server);
