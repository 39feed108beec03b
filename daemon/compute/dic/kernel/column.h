/* A lane takes a column of a patch: where its pixels land in the target, and the sums that it keeps on the
 * way down. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/attempt.h"
#include "compute/dic/kernel/shape.h"

typedef struct {
    const float *values, *gradients; /* at the patch's centre */
    const float *target;             /* at the whole pixel under the warped centre */
    int pitch;
    gv_warp warp;       /* less the whole pixels of its displacement, so that floats keep their precision */
    gv_point low, high; /* the view, relative to `target` */
    float pedestal;     /* near the target's level; taken off so that faint texture survives the sums */
    float contrast;
} gv_sampler;

/* Which lanes' positions are in view. The others are moved to where they can be read. */
GV_GROUP gv_ilane gv_sampler_sees(const gv_sampler *sampler, gv_lane *x, gv_lane *y) {
    gv_ilane seen =
        (*x >= sampler->low.x) & (*x <= sampler->high.x) & (*y >= sampler->low.y) & (*y <= sampler->high.y);
    *x = gv_lane_select(seen, *x, gv_lane_all(sampler->low.x));
    *y = gv_lane_select(seen, *y, gv_lane_all(sampler->low.y));
    return seen;
}

typedef struct {
    gv_lane g, gg, fg;
    gv_lane slope[2][3]; /* for each axis: the running sum, its running sum, and that one's */
} gv_column_sums;

/* Where a column's rows land: start + row (drift + row bend), with the row itself added along y. */
typedef struct {
    gv_lane start[2], drift[2];
    float bend[2];
} gv_column_path;

GV_GROUP gv_column_path gv_column_path_of(const gv_warp *warp, gv_lane x, int terms) {
    gv_column_path path;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *p = warp->p + axis;
        bool curved = terms == GV_QUADRATIC_TERMS;
        path.start[axis] = p[GV_U] + x * (curved ? p[GV_UX] + p[GV_UXX] * x : gv_lane_all(p[GV_UX]));
        path.drift[axis] = curved ? p[GV_UY] + p[GV_UXY] * x : gv_lane_all(p[GV_UY]);
        path.bend[axis] = p[GV_UYY];
    }
    path.start[0] += x;
    return path;
}

GV_GROUP gv_lane gv_column_path_at(const gv_column_path *path, int axis, float row, int terms) {
    gv_lane drift =
        terms == GV_QUADRATIC_TERMS ? path->drift[axis] + row * path->bend[axis] : path->drift[axis];
    return path->start[axis] + row * drift;
}

GV_GROUP gv_column_sums gv_column_empty(void) {
    gv_column_sums sums = {gv_lane_all(0), gv_lane_all(0), gv_lane_all(0), {{gv_lane_all(0)}}};
    return sums;
}

GV_GROUP void gv_column_add(gv_column_sums *sums, gv_lane g, gv_lane f, gv_lane gradient, int terms) {
    sums->g += g;
    sums->gg += g * g;
    sums->fg += f * g;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        gv_lane *slope = sums->slope[axis];
        slope[0] += gv_gradient_along(gradient, axis) * g;
        slope[1] += slope[0];
        if (terms == GV_QUADRATIC_TERMS)
            slope[2] += slope[1];
    }
}

/* Turns the running sums of the rows before `end` into moments about the centre. */
GV_GROUP void gv_column_fold(gv_lane *totals, const gv_column_sums *sums, gv_ilane in_use, gv_lane x,
                             float end, int terms) {
    gv_lane zero = gv_lane_all(0);
    totals[GV_SUM_G] += gv_lane_select(in_use, sums->g, zero);
    totals[GV_SUM_GG] += gv_lane_select(in_use, sums->gg, zero);
    totals[GV_SUM_FG] += gv_lane_select(in_use, sums->fg, zero);
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const gv_lane *slope = sums->slope[axis];
        gv_lane *total = totals + GV_SUM_SLOPES + axis;
        gv_lane plain = gv_lane_select(in_use, slope[0], zero);
        gv_lane by_y = gv_lane_select(in_use, end * slope[0] - slope[1], zero);
        total[GV_U] += plain;
        total[GV_UX] += x * plain;
        total[GV_UY] += by_y;
        if (terms == GV_QUADRATIC_TERMS) {
            total[GV_UXX] += x * x * plain;
            total[GV_UXY] += x * by_y;
            total[GV_UYY] += gv_lane_select(
                in_use, end * end * slope[0] - (2 * end + 1) * slope[1] + 2.0F * slope[2], zero);
        }
    }
}

GV_GROUP gv_point gv_rectangle_reach(const gv_rectangle *box) {
    gv_point reach = {(float)gv_max(-box->x, box->x + box->width - 1),
                      (float)gv_max(-box->y, box->y + box->height - 1)};
    return reach;
}
