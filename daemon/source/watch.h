/* Watches a folder, on a thread of its own, for images that have become whole. */
#pragma once

#include "base/error.h"

typedef struct gv_watch gv_watch;

/* Called on the watch's thread, once for each image. An image that stays unreadable is passed on in the end,
 * so that it is reported. */
typedef void gv_watch_function(void *data, const char *path);

/* `present` is the paths of the images that are there already, and `first` those of them to pass on, in their
 * order. */
gv_watch *gv_watch_new(const char *folder, const GPtrArray *present, const GPtrArray *first,
                       gv_watch_function *found, void *data, GError **error);
void gv_watch_free(gv_watch *watch);

/* Whether it has passed on all the images that were there at the start. Any thread. */
bool gv_watch_caught_up(const gv_watch *watch);

/* NULL, or that the folder has gone, in words that last as long as the watch. Any thread. */
const char *gv_watch_trouble(const gv_watch *watch);
