/* Each point's displacement in space, and whether it can be believed. */
#pragma once

#include "compute/geometry/surface_kernels.h"

enum { GV_SLIP_NEIGHBOURS = 8, GV_LEAST_SLIP_NEIGHBOURS = 3 };

/* A slip is more than this many pixels, plus this many times the neighbours' own median deviation. */
constexpr float GV_LEAST_SLIP = 0.3F;
constexpr float GV_SLIP_OVER_SCATTER = 4;

GV_INLINE void gv_surface_gather_item(const gv_surface_args *args, int index) {
    const gv_matches *first = &args->seen[0], *second = &args->seen[1];
    const gv_shape_point *before = &args->shape[index];
    gv_surface_point *point = &args->points[index];
    GV_UNROLL
    for (int view = 0; view < 2; view++) {
        point->u[view] = args->seen[view].u[index];
        point->v[view] = args->seen[view].v[index];
        point->uncertainty[view] = args->seen[view].uncertainty[index];
    }
    point->ux = second->ux[index], point->uy = second->uy[index];
    point->vx = second->vx[index], point->vy = second->vy[index];
    float own = first->zncc[index], other = second->zncc[index], least = own < other ? own : other;
    point->zncc = before->zncc < least ? before->zncc : least;
    uint8_t status = before->status != GV_STATUS_OK ? before->status : first->status[index];
    point->matched = status != GV_STATUS_OK ? status : second->status[index];
}

/* NaN unless all three of the point's matches were found. */
GV_INLINE float gv_disparity_change(const gv_surface_args *args, int index, int axis) {
    const gv_surface_point *point = &args->points[index];
    return axis ? point->v[1] - args->shape[index].v - point->v[0]
                : point->u[1] - args->shape[index].u - point->u[0];
}

GV_INLINE float gv_median_of_few(float *values, int count) {
    for (int i = 1; i < count; i++) {
        for (int j = i; j > 0 && values[j] < values[j - 1]; j--) {
            float higher = values[j - 1];
            values[j - 1] = values[j];
            values[j] = higher;
        }
    }
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* Whether the change of the point's disparity since the reference is unlike its eight neighbours'. A match
 * can slip along its epipolar line, as at the edge of a step, and only they can tell. */
GV_INLINE bool gv_slipped_along(const gv_surface_args *args, int index, int axis) {
    const gv_grid *grid = &args->grid;
    int column = index % grid->columns, row = index / grid->columns, count = 0, far = 0;
    float own = gv_disparity_change(args, index, axis), gaps[GV_SLIP_NEIGHBOURS];
    for (int j = gv_max(row - 1, 0); j <= gv_min(row + 1, grid->rows - 1); j++) {
        for (int i = gv_max(column - 1, 0); i <= gv_min(column + 1, grid->columns - 1); i++) {
            float gap = gv_disparity_change(args, j * grid->columns + i, axis) - own;
            if (isnan(gap) || (i == column && j == row))
                continue;
            gaps[count++] = gap;
            far += fabsf(gap) > GV_LEAST_SLIP;
        }
    }
    if (count < GV_LEAST_SLIP_NEIGHBOURS || 2 * far < count)
        return false;
    float median = gv_median_of_few(gaps, count);
    for (int k = 0; k < count; k++)
        gaps[k] = fabsf(gaps[k] - median);
    /* At the edge of a steep field the median lies off to one side, but the neighbours along the edge agree.
     */
    return count - far < 2 &&
           fabsf(median) > GV_LEAST_SLIP + GV_SLIP_OVER_SCATTER * gv_median_of_few(gaps, count);
}

GV_INLINE void gv_surface_move_item(const gv_surface_args *args, int index) {
    const gv_shape_point *before = &args->shape[index];
    gv_surface_point *point = &args->points[index];
    gv_sighting now = {{NAN, NAN, NAN}, NAN, false};
    uint8_t status = point->matched;
    if (status == GV_STATUS_OK) {
        now = gv_rig_triangulate(&args->rig, gv_grid_pixel(&args->grid, index, point->u[0], point->v[0]),
                                 gv_grid_pixel(&args->grid, index, point->u[1], point->v[1]));
        if (!gv_sighting_is_credible(&now, args->max_epipolar) || gv_slipped_along(args, index, 0) ||
            gv_slipped_along(args, index, 1))
            status = GV_STATUS_OUTLIER;
    }
    args->epipolar[index] = before->status == GV_STATUS_OK ? (float)now.epipolar : before->epipolar;
    args->status[index] = point->status = status;

    float kept = status == GV_STATUS_OK ? 1 : NAN, own = point->uncertainty[0], other = point->uncertainty[1];
    args->u[index] = kept * point->u[0];
    args->v[index] = kept * point->v[0];
    args->zncc[index] = kept * point->zncc;
    args->uncertainty[index] = kept * own;
    gv_vec moved = point->moved = gv_scaled(gv_minus(gv_move(&args->frame, now.point), before->place), kept);
    args->displacement[0][index] = (float)moved.x;
    args->displacement[1][index] = (float)moved.y;
    args->displacement[2][index] = (float)moved.z;
    /* Camera 1's two matches share the noise of camera 0's reference, which drops out of their difference. */
    gv_vec variance = gv_rig_variance(&args->rig, now.point, own * own,
                                      (other * other + before->variance) / 2, &args->frame.rotation);
    args->uncertainty_mm[index] = point->uncertainty_mm =
        kept * sqrtf((float)(variance.x > variance.y ? variance.x : variance.y));
    args->w_uncertainty[index] = point->w_uncertainty = kept * sqrtf((float)variance.z);
}
