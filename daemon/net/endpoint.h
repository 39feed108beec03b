/* Where daemons listen, and what kind of place an endpoint is. Callers free strings with g_free. Any thread.
 */
#pragma once

#include "schema/addresses.h"

/* The daemon's own runtime folder, made if missing. Its parent is $GPUVISION_RUNTIME_DIR, $XDG_RUNTIME_DIR or
 * /tmp/gpuvision-UID, and its name gpuvision or gpuvision-NAME; under systemd it is $RUNTIME_DIRECTORY. */
char *gv_runtime_folder(const char *name, GError **error);

/* The default control endpoint in that folder. */
char *gv_endpoint_default(const char *name, GError **error);

/* For clients: the control endpoint of this instance (NULL or "" for the unnamed one). The user's own running
 * daemon comes before the system's in /run; with neither, where the user's own would be. */
char *gv_endpoint_find(const char *name);

/* Whether only this machine can reach it: ipc, or tcp on a loopback address. */
bool gv_endpoint_is_local(const char *endpoint);

/* How a client that used `control` reaches an endpoint named in `status`: a wildcard host becomes control's.
 */
char *gv_endpoint_reach(const char *endpoint, const char *control);

/* A tcp endpoint with another host. */
char *gv_endpoint_with_host(const char *endpoint, const char *host);

/* Whether a process is listening on this ipc socket file. */
bool gv_ipc_is_live(const char *path);
