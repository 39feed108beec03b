/* The kernels that make a surface of two cameras' matches. An item is a point of the grid. */
#pragma once

#include "compute/dic/correlator.h"
#include "compute/geometry/rig.h"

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

/* What a point's neighbours read of it. The correlators' arrays lie in the host's memory, so a GPU reads each
 * of their values once. */
typedef struct {
    gv_vec moved;
    float u[2], v[2], uncertainty[2]; /* in each camera */
    float ux, uy, vx, vy;             /* in camera 1 */
    float zncc, uncertainty_mm, w_uncertainty;
    uint8_t matched, status; /* the worst of its three matches; and the last word */
} gv_surface_point;

typedef struct {
    gv_rig rig;
    gv_grid grid;
    gv_rigid frame; /* from camera 0's to that of the results */
    double max_epipolar;
    int strain_window;
    gv_strain_measure measure;
    float overlap; /* what subsets that share pixels do to the variance of a window's slope */
    bool any_masked;

    gv_matches seen[2];
    const gv_shape_point *shape;
    gv_surface_point *points;

    float *u, *v, *zncc, *uncertainty, *displacement[3], *epipolar, *uncertainty_mm, *w_uncertainty;
    float *exx, *eyy, *exy, *e1, *e2, *strain_uncertainty;
    uint8_t *status;
} gv_surface_args;

/* In this order, each over the whole grid. */
struct gv_surface_kernels {
    void (*gather)(gv_queue *queue, const gv_surface_args *args, int count);
    void (*move)(gv_queue *queue, const gv_surface_args *args, int count);
    void (*strain)(gv_queue *queue, const gv_surface_args *args, int count);
};

/* Where the point is seen, once it has moved by (u, v). */
GV_INLINE gv_pixel gv_grid_pixel(const gv_grid *grid, int index, double u, double v) {
    int column = index % grid->columns, row = index / grid->columns;
    return (gv_pixel){grid->x0 + column * grid->step + u, grid->y0 + row * grid->step + v};
}
