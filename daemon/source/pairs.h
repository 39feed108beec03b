/* Which image of one camera goes with which of the other. Any thread. */
#pragma once

#include "base/error.h"

typedef struct {
    GPtrArray *firsts;   /* camera 0's paths, in order */
    GHashTable *seconds; /* from each of those to camera 1's; a lone image has no entry */
    GPtrArray *lone;     /* the paths, of either camera, that have no partner */
    GPtrArray *others;   /* those that name no camera */
    int cameras;         /* 1 if the names show no second camera; `firsts` then has every image */
} gv_pairs;

/* The inputs, which end with NULL, are two folders in camera order, or else images and folders of images
 * whose names tell the camera. */
bool gv_pairs_find(gv_pairs *pairs, char *const *inputs, GError **error);
void gv_pairs_clear(gv_pairs *pairs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_pairs, gv_pairs_clear)
