/* Watches a folder, on a thread of its own, for images that have become whole. */
#pragma once

#include "base/error.h"

typedef struct gv_watch gv_watch;

/* Called on the watch's thread, once for each image, those already there first. An image that stays
 * unreadable is passed on in the end, so that it is reported. */
typedef void gv_watch_function(void *data, const char *path);

gv_watch *gv_watch_new(const char *folder, gv_watch_function *found, void *data, GError **error);
void gv_watch_free(gv_watch *watch);

/* Whether it has passed on all the images that were there at the start. Any thread. */
bool gv_watch_caught_up(const gv_watch *watch);
