/* The inside of a gv_surface, which its files share. */
#pragma once

#include "compute/geometry/surface_kernels.h"
#include "stereo/surface.h"

struct gv_surface {
    gv_surface_params params;
    int count;
    gv_arena *arena;
    gv_queue *queue;
    gv_surface_args args;

    gv_shape_point *shape; /* the host's copy */
    GArray *witnesses;     /* int: a few points with a shape, spread evenly, over which medians are taken */
    float *place[3], *z_uncertainty;
    gv_array_list arrays;
};

/* Of camera 0's reference in camera 1's, while the shape is being set. */
static inline gv_pixel gv_surface_match(const gv_surface *self, int index) {
    return gv_grid_pixel(&self->params.grid, index, self->shape[index].u, self->shape[index].v);
}

/* These two read the shape while it is in camera 0's frame. */
bool gv_surface_check_fit(const gv_surface *self, GError **error);
gv_rigid gv_surface_best_frame(const gv_surface *self);
