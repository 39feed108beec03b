/* The fast way over a patch, for B-splines: in runs of rows that share their taps. Needs the back end's lane
 * operations. */
#pragma once

#include "compute/dic/kernel/column.h"
#include "compute/dic/kernel/interpolate.h"

/* How far past its cell a B-spline's piece is used. Pieces meet with equal curvature, so at this distance the
 * error is under 0.9% of the image's fourth difference, and only a run's end rows come so far. It lets two
 * rows share their taps at any angle. */
constexpr float GV_OVERREACH = 0.375F;

/* Loading lanes apart slows a row more than runs longer than this would save. */
enum { GV_LONG_RUN = 12 };

enum { GV_SHORTEST_RUN = 2 };

/* Which way runs cross a part: along the template's axis that lands nearer to the target's y, and up or down
 * the target. The warp and the part are in those terms. */
typedef struct {
    gv_warp warp;
    gv_rectangle part;
    bool sideways; /* the template's x and y are swapped */
    int down;      /* from one row of the target to the next */
} gv_bearing;

/* The parameter that has x where this one has y. */
GV_INLINE int gv_parameter_swapped(int k) {
    return 2 * gv_monomial(gv_term_y_power(k / 2), gv_term_x_power(k / 2)) + k % 2;
}

GV_GROUP gv_bearing gv_bearing_of(const gv_sampler *sampler, const gv_rectangle *part, bool may_swap,
                                  int terms) {
    const float *p = sampler->warp.p;
    gv_rectangle swapped = {part->y, part->x, part->height, part->width};
    bool sideways = may_swap && fabsf(p[GV_VX]) > fabsf(1 + p[GV_VY]) && part->width <= GV_MAX_SUBSET;
    float sense = copysignf(1, sideways ? p[GV_VX] : 1 + p[GV_VY]);
    gv_bearing bearing = {{{0}}, sideways ? swapped : *part, sideways, (int)sense * sampler->pitch};
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++) {
        int other = gv_parameter_swapped(k);
        float still = (float)(k == GV_UX || k == GV_VY), crossed = (float)(other == GV_UX || other == GV_VY);
        if (k < 2 * terms)
            bearing.warp.p[k] = (k % 2 ? sense : 1) * (sideways ? p[other] + crossed : p[k] + still) - still;
    }
    return bearing;
}

/* Where every `stride`-th row of the target goes, when it is wanted as it is and not summed. */
typedef struct {
    gv_lane *next;
    int stride, wait;
} gv_samples;

/* The template under a vector of lanes, at the next row to be summed. */
typedef struct {
    const float *values, *gradients;
    int pitch;
    gv_samples *samples; /* NULL for sums */
} gv_strip;

GV_GROUP void gv_row_piece(const float *row, const gv_lane_offsets *offsets, float pedestal, gv_lane *piece,
                           gv_interpolation kind) {
    gv_lane taps[GV_MAX_TAPS];
    if (offsets)
        gv_lane_taps(row, offsets, gv_taps(kind), taps);
    GV_UNROLL
    for (int tap = 0; tap < GV_MAX_TAPS; tap++)
        if (!offsets && tap < gv_taps(kind))
            taps[tap] = gv_lane_read(row + tap);
    gv_piece(kind, taps, -pedestal, piece);
}

/* Where a run reads its next row of the target. */
typedef struct {
    const float *target;
    int down;
    const gv_lane_offsets *offsets; /* if lanes load apart */
} gv_run;

GV_GROUP gv_lane gv_window_at(gv_lane (*window)[GV_MAX_TAPS], const gv_lane *t, gv_interpolation kind) {
    gv_lane column[GV_MAX_TAPS];
    GV_UNROLL
    for (int j = 0; j < GV_MAX_TAPS; j++)
        if (j < gv_taps(kind))
            column[j] = gv_piece_at(kind, window[j], t[0]);
    return gv_interpolate(kind, column, -0.0F, t[1]);
}

GV_GROUP void gv_sum_row(const gv_sampler *sampler, const gv_column_path *path, gv_strip *strip, gv_run *run,
                         gv_lane (*window)[GV_MAX_TAPS], gv_lane *t, gv_lane *advance, gv_column_sums *sums,
                         gv_interpolation kind, int terms) {
    const int taps = gv_taps(kind);
    GV_UNROLL
    for (int j = 0; j < GV_MAX_TAPS; j++) {
        GV_UNROLL
        for (int power = 0; power < GV_MAX_TAPS; power++)
            if (j < taps - 1 && power < taps)
                window[j][power] = window[j + 1][power];
    }
    gv_row_piece(run->target, run->offsets, sampler->pedestal, window[taps - 1], kind);
    gv_samples *samples = strip->samples;
    if (!samples)
        gv_column_add(sums, gv_window_at(window, t, kind), gv_lane_read(strip->values),
                      gv_lane_read(strip->gradients), terms);
    else if (samples->wait-- == 0)
        *samples->next++ = gv_window_at(window, t, kind), samples->wait = samples->stride - 1;
    run->target += run->down, strip->values += strip->pitch, strip->gradients += strip->pitch;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        t[axis] += advance[axis];
        if (terms == GV_QUADRATIC_TERMS)
            advance[axis] += 2 * path->bend[axis];
    }
}

/* A run of rows over which each column stays in step with the target's pixels. Each row of the target is then
 * loaded, and turned into a polynomial, once for all the pixels that need it. Lanes load together, from
 * consecutive cells, or with a bearing, apart. */
GV_GROUP void gv_sum_run(const gv_sampler *sampler, const gv_column_path *path, gv_strip *strip, int top,
                         int rows, gv_column_sums *sums, const gv_bearing *bearing, gv_interpolation kind,
                         int terms) {
    const int taps = gv_taps(kind), before = gv_taps_before(kind);
    const int down = bearing ? bearing->down : sampler->pitch;
    gv_lane cell[2], t[2], advance[2], window[GV_MAX_TAPS][GV_MAX_TAPS];
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        float middle = (float)top + 0.5F * (float)(rows - 1);
        gv_lane position = gv_column_path_at(path, axis, middle, terms);
        cell[axis] = bearing ? gv_lane_floor(position) : gv_lane_cell(position, axis == 0 ? 1.0F : 0.0F);
        t[axis] = gv_column_path_at(path, axis, (float)top, terms) - cell[axis];
        advance[axis] = path->drift[axis];
        if (terms == GV_QUADRATIC_TERMS)
            advance[axis] += (float)(2 * top + 1) * path->bend[axis];
    }
    gv_ilane first = (gv_lane_to_int(cell[1]) + (top - before)) * down + (gv_lane_to_int(cell[0]) - before);
    gv_lane_offsets offsets;
    const float *target = bearing ? gv_lane_address_apart(sampler->target, first, &offsets)
                                  : gv_lane_address(sampler->target, first);
    GV_UNROLL
    for (int j = 1; j < GV_MAX_TAPS; j++) {
        if (j < taps) {
            gv_row_piece(target, bearing ? &offsets : nullptr, sampler->pedestal, window[j], kind);
            target += down;
        }
    }
    gv_run run = {target, down, bearing ? &offsets : nullptr};
    /* Unrolling by the cubic's taps spares it moving its window; the quintic's would move all the same. */
    if (kind == GV_BSPLINE3) {
        GV_UNROLL_ROWS
        for (int row = 0; row < rows; row++)
            gv_sum_row(sampler, path, strip, &run, window, t, advance, sums, kind, terms);
    } else {
        GV_ROLLED
        for (int row = 0; row < rows; row++)
            gv_sum_row(sampler, path, strip, &run, window, t, advance, sums, kind, terms);
    }
}

/* How many rows a run may have under this warp, if lanes this far from their middle share a cell. */
GV_GROUP int gv_run_rows(const gv_warp *warp, const gv_rectangle *part, float spread, int terms) {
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
        float room = 2 * (GV_OVERREACH - spread * across);
        if (down * (rows - 1) > room)
            rows = room > 0 ? 1 + room / down : 0;
    }
    return (int)rows;
}

GV_GROUP gv_strip gv_strip_of(const gv_sampler *sampler, int left, int top, gv_samples *samples) {
    ptrdiff_t at = (ptrdiff_t)top * sampler->pitch + left;
    gv_strip strip = {gv_lane_start(sampler->values + at), gv_lane_start(sampler->gradients + at),
                      sampler->pitch, samples};
    return strip;
}

GV_GROUP void gv_sum_together(const gv_sampler *sampler, const gv_rectangle *part, int run, gv_lane *totals,
                              gv_samples *samples, gv_interpolation kind, int terms) {
    int end = part->y + part->height;
    for (int left = part->x; left < part->x + part->width; left += GV_LANES) {
        /* Lanes that load as one vector cannot repeat a column. */
        gv_lane x = GV_LANE_SPREAD > 0 ? gv_lane_ramp() + (float)left : gv_shape_columns(part, left);
        gv_column_path path = gv_column_path_of(&sampler->warp, x, terms);
        gv_strip strip = gv_strip_of(sampler, left, part->y, samples);
        gv_column_sums column = gv_column_empty();
        for (int top = part->y; top < end; top += run)
            gv_sum_run(sampler, &path, &strip, top, gv_min(run, end - top), &column, nullptr, kind, terms);
        if (!samples)
            gv_column_fold(totals, &column, gv_shape_lanes_in_use(part, left), x, (float)end, terms);
    }
}

GV_GROUP void gv_sum_apart(const gv_sampler *sampler, const gv_bearing *bearing, int run, gv_lane *totals,
                           gv_samples *samples, gv_interpolation kind, int terms) {
    const gv_rectangle *part = &bearing->part;
    int end = part->y + part->height;
    for (int left = part->x; left < part->x + part->width; left += GV_LANES) {
        gv_lane x = gv_shape_columns(part, left);
        gv_column_path path = gv_column_path_of(&bearing->warp, x, terms);
        gv_strip strip = gv_strip_of(sampler, left, part->y, samples);
        gv_lane_rows room[2];
        if (bearing->sideways) {
            gv_ilane starts = gv_lane_to_int(x) * sampler->pitch + part->y;
            strip.values = gv_lane_along(sampler->values, starts, part->height, &room[0]);
            strip.gradients = gv_lane_along(sampler->gradients, starts, part->height, &room[1]);
            strip.pitch = GV_LANE_ALONG_PITCH;
        }
        gv_column_sums column = gv_column_empty();
        int top = part->y;
        /* With their length known, the shortest runs need no loop. */
        for (; !samples && kind == GV_BSPLINE3 && run == GV_SHORTEST_RUN && top + run <= end; top += run)
            gv_sum_run(sampler, &path, &strip, top, GV_SHORTEST_RUN, &column, bearing, kind, terms);
        for (; top < end; top += run)
            gv_sum_run(sampler, &path, &strip, top, gv_min(run, end - top), &column, bearing, kind, terms);
        if (!samples)
            gv_column_fold(totals, &column, gv_shape_lanes_in_use(part, left), x, (float)end, terms);
    }
    if (samples)
        return;
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++) {
        gv_lane *slopes = totals + GV_SUM_SLOPES, own = slopes[k];
        int other = gv_parameter_swapped(k);
        if (k < other && other < 2 * terms && bearing->sideways)
            slopes[k] = slopes[other], slopes[other] = own;
    }
}

/* Adds to the totals, or else takes samples of a part that is one vector wide. False if the warp allows no
 * runs. */
GV_GROUP bool gv_sum_runs(const gv_sampler *sampler, const gv_rectangle *part, gv_lane *totals,
                          gv_samples *samples, gv_interpolation kind, int terms) {
    int run = gv_run_rows(&sampler->warp, part, GV_LANE_SPREAD, terms);
    if (run < gv_min(part->height, GV_LONG_RUN)) {
        gv_bearing bearing = gv_bearing_of(sampler, part, !samples, terms);
        int longer = gv_run_rows(&bearing.warp, &bearing.part, 0, terms);
        if (longer >= (run > GV_SHORTEST_RUN ? 2 * run : GV_SHORTEST_RUN)) {
            gv_sum_apart(sampler, &bearing, longer, totals, samples, kind, terms);
            return true;
        }
    }
    if (run >= GV_SHORTEST_RUN)
        gv_sum_together(sampler, part, run, totals, samples, kind, terms);
    return run >= GV_SHORTEST_RUN;
}
