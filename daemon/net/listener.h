/* A bound ZeroMQ socket under the daemon's rules: an ipc path is locked and admits only our user and group,
 * and whatever takes input from beyond this machine needs CURVE and a listed client key.
 *
 * A listener owns its socket and a context, and so an I/O thread, of its own. One thread at a time uses it.
 */
#pragma once

#include "schema/settings.h"

typedef struct gv_listener gv_listener;

typedef struct {
    const char *key;      /* the setting that errors name */
    const char *endpoint; /* NULL for that setting's value */
    int type;             /* ZMQ_ROUTER, ZMQ_PULL, ...; ZMQ_XPUB is output, and follows publish.share */
    int queue;            /* the high-water mark both ways, in messages for each peer */
    int64_t max_part;     /* a peer that sends a larger part is cut off */
} gv_listener_options;

/* Reads the security.* settings. */
gv_listener *gv_listener_new(const gv_settings *settings, const gv_listener_options *options, GError **error);
void gv_listener_free(gv_listener *listener);

void *gv_listener_socket(const gv_listener *listener);

/* As bound, with a wildcard port resolved. These three never change: any thread. */
const char *gv_listener_endpoint(const gv_listener *listener);
bool gv_listener_encrypted(const gv_listener *listener);
const char *gv_listener_public_key(const gv_listener *listener); /* "" unless encrypted */

/* Whether the last process to listen on this ipc path ended without closing it. */
bool gv_listener_was_abandoned(const gv_listener *listener);

/* Connections that were turned away for being past the limit. Any thread. */
unsigned gv_listener_refused(const gv_listener *listener);

/* Replaces the socket with one of another queue length on the same endpoint. Peers reconnect by themselves.
 * After a failure there is no socket until a later call succeeds. */
bool gv_listener_reopen(gv_listener *listener, int queue, GError **error);
