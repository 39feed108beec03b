/* Strain in the tangent plane. Shape and displacement are each fitted as a plane over the same grid points,
 * so a rigid motion gives none, however the surface curves. */
#pragma once

#include "compute/dic/kernel/strain.h"
#include "compute/geometry/surface_kernels.h"

/* A neighbour lies across a crack or a step if the two subsets' warps miss each other by this much, in
 * pixels, beyond what their noise and the change of their gradients explain. */
constexpr float GV_LEAST_SURFACE_GAP = 0.3F;

/* Sums over the window, with i and j counting columns and rows from its centre. */
typedef struct {
    gv_mat moments;      /* of 1, i and j */
    gv_mat place, moved; /* their rows are times 1, i and j */
} gv_surface_sums;

GV_INLINE bool gv_surface_continues(const gv_surface_point *a, const gv_surface_point *b, float x, float y) {
    float own_u = a->ux * x + a->uy * y, own_v = a->vx * x + a->vy * y;
    float their_u = b->ux * x + b->uy * y, their_v = b->vx * x + b->vy * y;
    float miss =
        fabsf(b->u[1] - a->u[1] - (own_u + their_u) / 2) + fabsf(b->v[1] - a->v[1] - (own_v + their_v) / 2);
    return miss <= GV_LEAST_SURFACE_GAP + 4 * (a->uncertainty[1] + b->uncertainty[1]) +
                       (fabsf(own_u - their_u) + fabsf(own_v - their_v)) / 2;
}

GV_INLINE bool gv_surface_hole_before(const gv_surface_args *args, int index, int i, int j) {
    for (int steps = gv_max(abs(i), abs(j)), k = 1; k < steps; k++)
        if (args->points[index + j * k / steps * args->grid.columns + i * k / steps].status ==
            GV_STATUS_MASKED)
            return true;
    return false;
}

/* Adds a row's sums of a value, times 1 and times i. */
GV_INLINE gv_mat gv_surface_add_row(gv_mat sums, gv_vec plain, gv_vec by_i, int j) {
    return (gv_mat){gv_along(sums.x, 1, plain), gv_along(sums.y, 1, by_i), gv_along(sums.z, j, plain)};
}

GV_INLINE gv_surface_sums gv_surface_sum_window(const gv_surface_args *args, int index) {
    const gv_grid *grid = &args->grid;
    const gv_surface_point own = args->points[index];
    int column = index % grid->columns, row = index / grid->columns, half = args->strain_window / 2;
    gv_surface_sums sums = {};
    for (int j = -gv_min(half, row); j <= gv_min(half, grid->rows - 1 - row); j++) {
        gv_vec place = {}, place_by_i = {}, moved = {}, moved_by_i = {};
        double n = 0, si = 0, sii = 0;
        for (int i = -gv_min(half, column); i <= gv_min(half, grid->columns - 1 - column); i++) {
            int at = index + j * grid->columns + i;
            const gv_surface_point *other = &args->points[at];
            if (other->status != GV_STATUS_OK ||
                (args->any_masked && gv_surface_hole_before(args, index, i, j)) ||
                !gv_surface_continues(&own, other, (float)(i * grid->step), (float)(j * grid->step)))
                continue;
            n++, si += i, sii += i * i;
            place = gv_along(place, 1, args->shape[at].place);
            place_by_i = gv_along(place_by_i, i, args->shape[at].place);
            moved = gv_along(moved, 1, other->moved);
            moved_by_i = gv_along(moved_by_i, i, other->moved);
        }
        sums.moments = gv_surface_add_row(sums.moments, (gv_vec){n, si, n * j}, (gv_vec){si, sii, si * j}, j);
        sums.place = gv_surface_add_row(sums.place, place, place_by_i, j);
        sums.moved = gv_surface_add_row(sums.moved, moved, moved_by_i, j);
    }
    return sums;
}

GV_INLINE gv_vec gv_combine_rows(gv_mat rows, gv_vec weights) {
    return gv_apply(gv_transposed(rows), weights);
}

/* The motion in the plane that stretches as these images of its two unit vectors say, and does not turn. */
GV_INLINE gv_warp gv_stretch_of(gv_vec x, gv_vec y) {
    double xx = gv_dot(x, x), yy = gv_dot(y, y), xy = gv_dot(x, y);
    double area = sqrt(xx * yy - xy * xy), scale = 1 / sqrt(xx + yy + 2 * area);
    gv_warp warp = {};
    warp.p[GV_UX] = (float)((xx + area) * scale - 1);
    warp.p[GV_VY] = (float)((yy + area) * scale - 1);
    warp.p[GV_UY] = warp.p[GV_VX] = (float)(xy * scale);
    return warp;
}

/* Gives the uncertainty, and leaves `strain` alone if the points span no plane. */
GV_INLINE float gv_surface_fit_strain(const gv_surface_args *args, int index, gv_strain *strain) {
    gv_surface_sums s = gv_surface_sum_window(args, index);
    if (gv_dot(s.moments.x, gv_cross(s.moments.y, s.moments.z)) < 0.5) /* a whole number */
        return NAN;
    gv_mat fit = gv_inverse(s.moments);
    gv_vec by_i = gv_combine_rows(s.place, fit.y), by_j = gv_combine_rows(s.place, fit.z);
    gv_mat axes = gv_axes_about(gv_cross(by_i, by_j), (gv_vec){1, 0, 0});
    /* The weights that give a slope along each of the tangent axes. */
    double a = gv_dot(by_i, axes.x), b = gv_dot(by_j, axes.x), c = gv_dot(by_i, axes.y),
           d = gv_dot(by_j, axes.y);
    double scale = 1 / (a * d - b * c);
    gv_vec by_x = gv_along(gv_scaled(fit.y, d * scale), -c * scale, fit.z);
    gv_vec by_y = gv_along(gv_scaled(fit.z, a * scale), -b * scale, fit.y);
    gv_warp stretch = gv_stretch_of(gv_along(axes.x, 1, gv_combine_rows(s.moved, by_x)),
                                    gv_along(axes.y, 1, gv_combine_rows(s.moved, by_y)));
    *strain = gv_strain_of(&stretch, args->measure);

    double along_x = gv_dot(by_x, gv_apply(s.moments, by_x)),
           along_y = gv_dot(by_y, gv_apply(s.moments, by_y));
    double in_plane = args->points[index].uncertainty_mm, depth = args->points[index].w_uncertainty;
    double slope = 1 - axes.z.z * axes.z.z;
    return sqrtf((float)((in_plane * in_plane * (1 - slope) + depth * depth * slope) *
                         (along_x > along_y ? along_x : along_y)) *
                 args->overlap);
}

GV_INLINE void gv_surface_strain_item(const gv_surface_args *args, int index) {
    gv_strain strain = {NAN, NAN, NAN, NAN, NAN};
    args->strain_uncertainty[index] =
        args->points[index].status == GV_STATUS_OK ? gv_surface_fit_strain(args, index, &strain) : NAN;
    args->exx[index] = strain.xx;
    args->eyy[index] = strain.yy;
    args->exy[index] = strain.xy;
    args->e1[index] = strain.major;
    args->e2[index] = strain.minor;
}
