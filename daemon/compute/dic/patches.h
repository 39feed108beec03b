/* A set of patches, laid out on the host for a tracker to copy. The creator owns it. Any thread. */
#pragma once

#include "compute/dic/kernel/kernels.h"
#include "compute/dic/region.h"

typedef struct {
    GArray *patches;            /* gv_patch */
    GArray *textures;           /* gv_texture, with only `room` filled in */
    GArray *masks;              /* the words that they refer to */
    GArray *nodes;              /* int: the patches that a cold start tries */
    gv_grid grid;               /* no columns for scattered patches */
    gv_bitmap links, clearance; /* as in gv_track; no bytes where the region has no gaps */
    gv_rectangle bounds;        /* as in gv_track */
    int node_side;
    bool marks; /* they may be marks: a gauge's ends */
    bool tiled; /* they may be too large for one group of lanes each */
} gv_patch_set;

gv_patch_set gv_patch_set_new(void);
void gv_patch_set_clear(gv_patch_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_patch_set, gv_patch_set_clear)

/* Adds the pixels of a bitmap as a patch about a centre. With fewer than `least` it is masked out. */
void gv_patch_set_add_pixels(gv_patch_set *set, int x, int y, const gv_bitmap *pixels, int least);

/* Adds the part of a square subset that can be seen from its centre without leaving the specimen. Returns
 * false if that is too little, and the patch is masked out. */
bool gv_patch_set_add_subset(gv_patch_set *set, const gv_bitmap *specimen, int x, int y, int subset);

/* Lets subsets grow as far as the region and the frame allow. */
void gv_patch_set_bound(gv_patch_set *set, const gv_bitmap *specimen, const gv_frame_shape *shape);

/* Makes every patch a node. */
void gv_patch_set_scatter(gv_patch_set *set);

/* Fills an empty set with a subset at each multiple of the step. */
bool gv_patch_set_lay_grid(gv_patch_set *set, const gv_bitmap *specimen, const gv_field_params *params,
                           const gv_frame_shape *shape, GError **error);
