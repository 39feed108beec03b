/* A picture of one array of a field, in colour over the specimen, with a colour scale and a scale bar.
 * Any thread. */
#pragma once

#include "compute/dic/correlator.h"
#include "figure/backdrop.h"

typedef struct {
    const gv_backdrop *backdrop;
    bool deformed; /* the backdrop is the field's own frame, not the reference */
    const gv_grid *grid;
    const gv_array *u, *v, *values;
    double low, high; /* NaN to fit all but the outermost hundredth of the values at each end */
    double mm_per_px; /* NaN without a scale */
    const char *caption;
} gv_overlay;

/* The bytes of a PNG file. */
GBytes *gv_overlay_draw(const gv_overlay *overlay, GError **error);
