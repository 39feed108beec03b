/* One curve with a mark on it, drawn beside a field. Any thread. */
#pragma once

#include "figure/drawing.h"

typedef struct {
    const char *x_label, *y_label;
    size_t count;
    const double *x, *y; /* NaN breaks the line */
    size_t present;      /* the marked point, up to which the line is bold */
} gv_plot;

void gv_plot_draw(cairo_t *cairo, const gv_plot *plot, gv_box box);
