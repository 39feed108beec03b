/* The inner loop: one pass over a patch's pixels gives every sum that a Gauss-Newton step needs. A lane takes
 * a column. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/attempt.h"
#include "compute/dic/interpolate.h"
#include "compute/dic/shape.h"

/* How far past its cell a B-spline's piece is used. Pieces meet with equal curvature, so at this distance the
 * error is under 0.5% of the image's fourth difference, and only a run's end rows come so far. */
#define GV_OVERREACH 0.3F

/* Picking slows a row more than runs longer than this would save. */
enum { GV_LONG_RUN = 12 };

typedef struct {
    const float *values, *gradients; /* at the patch's centre */
    const float *target;             /* at the whole pixel under the warped centre */
    int pitch;
    gv_warp warp;       /* less the whole pixels of its displacement, so that floats keep their precision */
    gv_point low, high; /* the view, relative to `target` */
    float pedestal;     /* near the target's level; taken off so that faint texture survives the sums */
    float contrast;
} gv_sampler;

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

GV_GROUP void gv_row_piece(const float *row, const gv_ilane *picks, float pedestal, gv_lane *piece,
                           gv_interpolation kind) {
    gv_lane taps[GV_MAX_TAPS];
    GV_UNROLL
    for (int tap = 0; tap < GV_MAX_TAPS; tap++)
        if (tap < gv_taps(kind))
            taps[tap] = picks ? gv_lane_pick(row, *picks + tap) : gv_lane_read(row + tap);
    gv_piece(kind, taps, -pedestal, piece);
}

/* A run of rows over which each column stays in step with the target's pixels. Each row of the target is then
 * loaded, and turned into a polynomial, once for all the pixels that need it. If `picked`, lanes that load
 * as one vector need not have consecutive cells. */
GV_GROUP void gv_sum_run(const gv_sampler *sampler, const gv_column_path *path, int left, int top, int rows,
                         gv_column_sums *sums, bool picked, gv_interpolation kind, int terms) {
    const int taps = gv_taps(kind), before = gv_taps_before(kind), pitch = sampler->pitch;
    gv_lane cell[2], t[2], advance[2], window[GV_MAX_TAPS][GV_MAX_TAPS];
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        float middle = (float)top + 0.5F * (float)(rows - 1);
        gv_lane position = gv_column_path_at(path, axis, middle, terms);
        cell[axis] =
            axis == 0 && picked ? gv_lane_floor(position) : gv_lane_cell(position, axis == 0 ? 1.0F : 0.0F);
        t[axis] = gv_column_path_at(path, axis, (float)top, terms) - cell[axis];
        advance[axis] = path->drift[axis];
        if (terms == GV_QUADRATIC_TERMS)
            advance[axis] += (float)(2 * top + 1) * path->bend[axis];
    }
    const float *target =
        gv_lane_address(sampler->target, (gv_lane_to_int(cell[1]) + (top - before)) * pitch +
                                             (gv_lane_to_int(cell[0]) - before));
    gv_ilane picks = gv_lane_picks(gv_lane_to_int(cell[0]));
    const float *values = gv_lane_start(sampler->values + (ptrdiff_t)top * pitch + left);
    const float *gradients = gv_lane_start(sampler->gradients + (ptrdiff_t)top * pitch + left);
    GV_UNROLL
    for (int j = 1; j < GV_MAX_TAPS; j++) {
        if (j < taps) {
            gv_row_piece(target, picked ? &picks : NULL, sampler->pedestal, window[j], kind);
            target += pitch;
        }
    }
    GV_UNROLL_ROWS
    for (int row = 0; row < rows; row++) {
        gv_lane column[GV_MAX_TAPS];
        GV_UNROLL
        for (int j = 0; j < GV_MAX_TAPS; j++) {
            GV_UNROLL
            for (int power = 0; power < GV_MAX_TAPS; power++)
                if (j < taps - 1 && power < taps)
                    window[j][power] = window[j + 1][power];
            if (j == taps - 1)
                gv_row_piece(target, picked ? &picks : NULL, sampler->pedestal, window[j], kind);
            if (j < taps)
                column[j] = gv_piece_at(kind, window[j], t[0]);
        }
        gv_column_add(sums, gv_interpolate(kind, column, -0.0F, t[1]), gv_lane_read(values),
                      gv_lane_read(gradients), terms);
        target += pitch, values += pitch, gradients += pitch;
        GV_UNROLL
        for (int axis = 0; axis < 2; axis++) {
            t[axis] += advance[axis];
            if (terms == GV_QUADRATIC_TERMS)
                advance[axis] += 2 * path->bend[axis];
        }
    }
}

GV_GROUP gv_lane gv_sample_target(const gv_sampler *sampler, gv_lane x, gv_lane y, gv_lane gradient,
                                  gv_interpolation kind) {
    const float rounding = kind == GV_NEAREST ? 0.5F : -0.0F;
    gv_lane cell_x = gv_lane_floor(x + rounding), cell_y = gv_lane_floor(y + rounding), column[GV_MAX_TAPS];
    gv_lane_offsets offsets =
        gv_lane_offsets_of(gv_lane_to_int(cell_y) * sampler->pitch + gv_lane_to_int(cell_x));
    GV_UNROLL
    for (int j = 0; j < GV_MAX_TAPS; j++) {
        if (j < gv_taps(kind)) {
            gv_lane taps[GV_MAX_TAPS];
            int before = gv_taps_before(kind);
            gv_lane_taps(sampler->target + (ptrdiff_t)(j - before) * sampler->pitch - before, &offsets,
                         gv_taps(kind), taps);
            column[j] = gv_interpolate(kind, taps, -sampler->pedestal, x - cell_x);
        }
    }
    gv_lane g = gv_interpolate(kind, column, -0.0F, y - cell_y);
    if (kind != GV_NEAREST)
        return g;
    /* Whole pixels alone would leave the solver nothing to converge on: the template's gradient, carried into
     * the target, stands for the rest of the way. */
    const float *p = sampler->warp.p;
    gv_lane along_x = (1 + p[GV_VY]) * (x - cell_x) - p[GV_UY] * (y - cell_y);
    gv_lane along_y = (1 + p[GV_UX]) * (y - cell_y) - p[GV_VX] * (x - cell_x);
    return g + sampler->contrast / gv_warp_area_ratio(&sampler->warp) *
                   (gv_gradient_along(gradient, 0) * along_x + gv_gradient_along(gradient, 1) * along_y);
}

/* Any warp and any shape, a pixel at a time. Returns the lanes in which a masked shape left the view. */
GV_GROUP gv_ilane gv_sum_pixels(const gv_sampler *sampler, const gv_shape *shape, const gv_column_path *path,
                                gv_lane columns, int left, const gv_rectangle *part, gv_column_sums *sums,
                                gv_interpolation kind, int terms) {
    gv_ilane outside = gv_lane_to_int(gv_lane_all(0));
    for (int row = part->y; row < part->y + part->height; row++) {
        ptrdiff_t at = (ptrdiff_t)row * sampler->pitch + left;
        gv_lane gradient = gv_lane_load(sampler->gradients + at), f = gv_lane_load(sampler->values + at), g;
        gv_lane x = gv_column_path_at(path, 0, (float)row, terms);
        gv_lane y = gv_column_path_at(path, 1, (float)row, terms) + (float)row;
        gv_ilane held = outside;
        if (shape->masked) {
            gv_ilane seen = (x >= sampler->low.x) & (x <= sampler->high.x) & (y >= sampler->low.y) &
                            (y <= sampler->high.y);
            held = gv_shape_holds(shape, columns, (float)row);
            outside |= held & (seen == 0);
            x = gv_lane_select(seen, x, gv_lane_all(sampler->low.x));
            y = gv_lane_select(seen, y, gv_lane_all(sampler->low.y));
        }
        g = gv_sample_target(sampler, x, y, gradient, kind);
        if (shape->masked) {
            g = gv_lane_select(held, g, gv_lane_all(0));
            f = gv_lane_select(held, f, gv_lane_all(0));
            gradient = gv_lane_select(held, gradient, gv_lane_all(0));
        }
        gv_column_add(sums, g, f, gradient, terms);
    }
    return outside;
}

GV_GROUP gv_point gv_rectangle_reach(const gv_rectangle *box) {
    gv_point reach = {(float)gv_max(-box->x, box->x + box->width - 1),
                      (float)gv_max(-box->y, box->y + box->height - 1)};
    return reach;
}

/* How many rows a run may have under this warp. */
GV_GROUP int gv_run_rows(const gv_warp *warp, const gv_rectangle *part, bool picked, int terms) {
    gv_point reach = gv_rectangle_reach(part);
    float rows = (float)part->height;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *p = warp->p + axis;
        float across = fabsf(p[GV_UX]), down = fabsf(p[GV_UY]);
        if (terms == GV_QUADRATIC_TERMS) {
            across += 2 * fabsf(p[GV_UXX]) * (reach.x + 2 * GV_LANE_SPREAD) + fabsf(p[GV_UXY]) * reach.y;
            down += 2 * fabsf(p[GV_UYY]) * reach.y + fabsf(p[GV_UXY]) * reach.x;
        }
        float spread = axis == 0 && picked ? GV_LANE_PICKED_SPREAD : GV_LANE_SPREAD;
        float room = 2 * (GV_OVERREACH - spread * across);
        if (down * (rows - 1) > room)
            rows = room > 0 ? 1 + room / down : 0;
    }
    return (int)rows;
}

/* False for a warp that is not a number. */
GV_GROUP bool gv_part_in_view(const gv_sampler *sampler, const gv_rectangle *part, int terms) {
    const float *p = sampler->warp.p;
    gv_point reach = gv_rectangle_reach(part);
    float half_x = 0.5F * (float)(part->width - 1), half_y = 0.5F * (float)(part->height - 1);
    float mid_x = (float)part->x + half_x, mid_y = (float)part->y + half_y;
    float x = mid_x + gv_warp_at(&sampler->warp, 0, mid_x, mid_y, GV_AFFINE_TERMS);
    float y = mid_y + gv_warp_at(&sampler->warp, 1, mid_x, mid_y, GV_AFFINE_TERMS);
    float span_x = fabsf(1 + p[GV_UX]) * half_x + fabsf(p[GV_UY]) * half_y +
                   gv_warp_bend(&sampler->warp, 0, reach.x, reach.y, terms);
    float span_y = fabsf(p[GV_VX]) * half_x + fabsf(1 + p[GV_VY]) * half_y +
                   gv_warp_bend(&sampler->warp, 1, reach.x, reach.y, terms);
    return x - span_x >= sampler->low.x && x + span_x <= sampler->high.x && y - span_y >= sampler->low.y &&
           y + span_y <= sampler->high.y;
}

/* Fills sums[GV_SUM_COUNT] for one rectangle of a shape. */
GV_GROUP void gv_sum_part(const gv_sampler *sampler, const gv_shape *shape, const gv_rectangle *part,
                          float *sums, gv_interpolation kind, int terms) {
    gv_lane totals[GV_SUM_COUNT];
    GV_UNROLL
    for (int k = 0; k < GV_SUM_COUNT; k++)
        totals[k] = gv_lane_all(0);
    bool outside = !shape->masked && part->width > 0 && !gv_part_in_view(sampler, part, terms);
    bool smooth = (kind == GV_BSPLINE3 || kind == GV_BSPLINE5) && !shape->masked;
    int run = smooth ? gv_run_rows(&sampler->warp, part, false, terms) : 0, end = part->y + part->height;
    bool picked = GV_LANE_PICKED_SPREAD < GV_LANE_SPREAD && smooth &&
                  run < gv_min(part->height, GV_LONG_RUN) &&
                  gv_run_rows(&sampler->warp, part, true, terms) > 2 * run;
    if (picked)
        run = gv_run_rows(&sampler->warp, part, true, terms);
    for (int left = part->x; left < part->x + part->width && !outside; left += GV_LANES) {
        gv_column_sums column = {gv_lane_all(0), gv_lane_all(0), gv_lane_all(0), {{gv_lane_all(0)}}};
        bool runs = run >= GV_SHORTEST_RUN;
        /* Lanes that load as one vector cannot repeat a column. */
        gv_lane x = runs && GV_LANE_SPREAD > 0 ? gv_lane_ramp() + (float)left : gv_shape_columns(part, left);
        gv_column_path path = gv_column_path_of(&sampler->warp, x, terms);
        if (runs && picked) {
            for (int top = part->y; top < end; top += run)
                gv_sum_run(sampler, &path, left, top, gv_min(run, end - top), &column, true, kind, terms);
        } else if (runs) {
            for (int top = part->y; top < end; top += run)
                gv_sum_run(sampler, &path, left, top, gv_min(run, end - top), &column, false, kind, terms);
        } else {
            gv_ilane left_view = gv_sum_pixels(sampler, shape, &path, x, left, part, &column, kind, terms);
            outside = shape->masked && gv_lane_any(left_view);
        }
        gv_column_fold(totals, &column, gv_shape_lanes_in_use(part, left), x, (float)end, terms);
    }
    GV_UNROLL
    for (int k = 0; k < GV_SUM_COUNT; k++)
        sums[k] = k == GV_SUM_OUTSIDE             ? (float)outside
                  : k < GV_SUM_SLOPES + 2 * terms ? gv_lane_sum(totals[k])
                                                  : 0;
}

/* Gives each interpolation a loop of its own. */
GV_GROUP void gv_sum_part_by(const gv_sampler *sampler, const gv_shape *shape, const gv_rectangle *part,
                             float *sums, gv_interpolation kind, int terms) {
    switch (kind) {
    case GV_BSPLINE3:
        gv_sum_part(sampler, shape, part, sums, GV_BSPLINE3, terms);
        break;
    case GV_BSPLINE5:
        gv_sum_part(sampler, shape, part, sums, GV_BSPLINE5, terms);
        break;
    case GV_BICUBIC:
        gv_sum_part(sampler, shape, part, sums, GV_BICUBIC, terms);
        break;
    case GV_BILINEAR:
        gv_sum_part(sampler, shape, part, sums, GV_BILINEAR, terms);
        break;
    default:
        gv_sum_part(sampler, shape, part, sums, GV_NEAREST, terms);
    }
}
