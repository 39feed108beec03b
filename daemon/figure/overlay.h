/* A picture of one array of a field, in colour over the specimen, with a colour scale and a scale bar.
 * Any thread. */
#pragma once

#include "compute/dic/correlator.h"
#include "figure/backdrop.h"
#include "figure/plot.h"
#include "figure/style.h"

typedef struct {
    const gv_settings *settings; /* for the scale and the axes */
    const gv_backdrop *backdrop;
    bool deformed; /* the backdrop is the field's own frame, not the reference */
    const gv_grid *grid;
    const gv_array_list *arrays;
    const gv_array *values; /* one of those */
    gv_colour_scale scale;
    const char *caption;
    int width, height;   /* of the picture; 0 to suit the backdrop */
    const gv_plot *plot; /* or NULL; it needs a size */
} gv_overlay;

/* Chooses the values, their colours and the size by the export.* settings. */
bool gv_overlay_style(gv_overlay *overlay, GError **error);

/* A new RGB24 image. */
cairo_surface_t *gv_overlay_paint(const gv_overlay *overlay, GError **error);

/* The bytes of a PNG file. */
GBytes *gv_overlay_draw(const gv_overlay *overlay, GError **error);
