/* The inside of a gv_surface, which its files share. */
#pragma once

#include "base/workers.h"
#include "stereo/surface.h"

/* A correlator's arrays. */
typedef struct {
    const float *u, *v, *zncc, *uncertainty, *ux, *uy, *vx, *vy;
    const uint8_t *status;
} gv_matches;

typedef struct {
    gv_vec place;                         /* in the frame of the results */
    float u, v, epipolar, variance, zncc; /* of the match between the references */
    uint8_t status;
} gv_shape_point;

typedef struct gv_surface_band gv_surface_band;

struct gv_surface {
    gv_surface_params params;
    int count;
    gv_rigid frame;
    gv_matches seen[2];
    gv_shape_point *shape;
    gv_vec *moved;
    float *drift;

    gv_array_list arrays;
    float *u, *v, *zncc, *uncertainty, *place[3], *displacement[3], *epipolar;
    float *uncertainty_mm, *w_uncertainty, *z_uncertainty;
    float *exx, *eyy, *exy, *e1, *e2, *strain_uncertainty;
    uint8_t *status;

    gv_workers *workers;
    gv_surface_band *bands;
};

static inline gv_pixel gv_surface_pixel(const gv_surface *self, int index, const gv_matches *matches) {
    const gv_grid *grid = &self->params.grid;
    int column = index % grid->columns, row = index / grid->columns;
    return (gv_pixel){grid->x0 + column * grid->step + (matches ? (double)matches->u[index] : 0),
                      grid->y0 + row * grid->step + (matches ? (double)matches->v[index] : 0)};
}

/* Of the finite ones among an even sample of the values, or of their sizes. */
double gv_surface_median(const gv_surface *self, const float *values, bool sizes);

/* These two read the shape while it is in camera 0's frame. */
bool gv_surface_check_fit(gv_surface *self, GError **error);
gv_rigid gv_surface_best_frame(const gv_surface *self);

/* Whether the change of the point's disparity since the reference is unlike its neighbours'. A match can slip
 * along its epipolar line, as at the edge of a step, and only they can tell. */
bool gv_surface_slipped(const gv_surface *self, int index);

/* Once every point's displacement is known. */
void gv_surface_strain(gv_surface *self, int index);
