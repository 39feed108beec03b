/* A subscription that notices when its daemon is gone, and finds it again when it returns, even on other
 * ports. A feed borrows its connection, and is used by that connection's thread. */
#pragma once

#include "connection.h"

typedef struct gv_feed gv_feed;

/* The topics end with NULL. A feed carries `status` too, which is how it knows that the daemon is there. */
gv_feed *gv_feed_new(gv_connection *connection, const char *const *topics);
void gv_feed_free(gv_feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_feed, gv_feed_free)

/* Puts one topic in the place of another. */
void gv_feed_replace(gv_feed *feed, const char *old_topic, const char *new_topic);

/* Waits a moment for a message, which the caller frees; *message is NULL if none came. False if the daemon
 * cannot be reached; the next call tries again. */
bool gv_feed_next(gv_feed *feed, gv_wire_message **message, GError **error);

/* Whether a message is waiting. */
bool gv_feed_ready(gv_feed *feed);
