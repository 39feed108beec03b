/* The web server of `gvctl view`. It listens on loopback, and lets only its own page drive the daemon: every
 * request must name our host and no other origin, and every call must carry the token of this run.
 * It answers on threads of its own. */
#pragma once

#include "target.h"
#include "view/reviewer.h"

typedef struct gv_server gv_server;

/* Port 0 takes a free one. The server, and so the target, must last until the process exits: civetweb takes
 * seconds to stop, and there is nothing to save. The reviewer is NULL for the live view. */
gv_server *gv_server_new(const gv_target *target, gv_reviewer *reviewer, int port, GError **error);

/* The page's address, with the token after the '#', which a browser sends to no one. The caller frees it. */
char *gv_server_address(const gv_server *server);
