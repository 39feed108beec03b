/* Line charts as inline SVG, whose size does not grow with the data. Any thread. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    size_t count;
    const double *time; /* along x, or else */
    const float *x;
    const float *y; /* NaN breaks the line */
    bool guide;     /* dashed, and not drawn beyond the others' range */
    bool in_range;  /* a guide that the axes make room for */
    bool mark;      /* a large dot */
} gv_chart_line;

typedef struct {
    const char *x_label, *y_label;
    double x_factor, y_factor; /* from the values to the labels' units */
    const gv_chart_line *lines;
    int count;
} gv_chart;

void gv_chart_draw(GString *page, const gv_chart *chart);
