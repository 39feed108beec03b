/* Reading a field between its points, and telling its kinds of array apart. Any thread. */
#pragma once

#include "compute/dic/correlator.h"

#include <stdint.h>

/* A place on the grid: the points around it, with their bilinear weights. Off the grid it has none. */
typedef struct {
    int count;
    int32_t points[4];
    float weights[4];
} gv_stencil;

/* x and y are pixels of the reference. */
gv_stencil gv_stencil_at(const gv_grid *grid, double x, double y);

/* NaN unless every point that it draws on was measured. */
float gv_stencil_read(const gv_stencil *stencil, const float *values);

/* Whether the array has a value for each point of the grid. */
static inline bool gv_array_is_of_points(const gv_array *array) {
    return array->rank == 2 && !g_str_has_prefix(array->name, "sector_");
}

/* NULL unless the list has such an array of floats. */
const float *gv_floats_named(const gv_array_list *arrays, const char *name);

/* Those that probes and samples read: each quantity once, in millimetres if it is there in them. */
void gv_probed_arrays(const gv_array_list *arrays, gv_array_list *probed);

/* The motion in the image along x (axis 0) or y, whatever the user's axes. */
const gv_array *gv_image_motion(const gv_array_list *arrays, int axis);
