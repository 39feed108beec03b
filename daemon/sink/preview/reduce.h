/* Reduces an image or a field to what a screen can show. Any thread. */
#pragma once

#include "base/attributes.h"
#include "compute/dic/correlator.h"

enum { GV_PREVIEW_BINS = 64, GV_PREVIEW_SATURATED = 255 };

/* A reduced message: it owns its arrays' data  and keeps its memory between uses. */
typedef struct {
    gv_array_list arrays;
    GByteArray *bytes;
    gv_attributes attributes;
} gv_reduced;

/* The whole image's grey levels, from an even sample of it. */
typedef struct {
    double black, top; /* the values shown as darkest and brightest */
    double saturation; /* values from this up are marked; infinite for none */
    uint32_t histogram[GV_PREVIEW_BINS];
} gv_levels;

/* `white` is the largest value that the source can deliver, or infinite. With `full_range` it is shown as the
 * brightest; otherwise the next power of two above the image's own maximum is. */
gv_levels gv_levels_measure(const gv_array *image, double white, bool full_range);

/* Averages whole blocks of a [height, width] or [height, width, 3] image into the array `image`, of bytes
 * below GV_PREVIEW_SATURATED, which marks a block with any saturated sample. The crop is cut to the image. */
void gv_reduce_image(const gv_array *image, const gv_levels *levels, gv_rectangle crop, int size,
                     gv_reduced *reduced);

/* Keeps every n-th of the grid's points that are seen in the crop. The arrays are [rows, columns], and
 * include u, v and status. A kept point counts as lost if any of those it stands for is. */
void gv_reduce_field(const gv_array_list *points, const gv_grid *grid, gv_rectangle crop,
                     gv_reduced *reduced);
