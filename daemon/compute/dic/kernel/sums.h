/* The inner loop: one pass over a patch's pixels gives every sum that a Gauss-Newton step needs. Needs the
 * back end's lane operations. */
#pragma once

#include "compute/dic/kernel/runs.h"

GV_GROUP gv_lane gv_sample_target(const gv_sampler *sampler, gv_lane x, gv_lane y, gv_lane gradient,
                                  gv_interpolation kind) {
    const float rounding = kind == GV_NEAREST ? 0.5F : -0.0F;
    gv_lane cell_x = gv_lane_floor(x + rounding), cell_y = gv_lane_floor(y + rounding), column[GV_MAX_TAPS];
    gv_lane_offsets offsets;
    const float *cells = gv_lane_address_apart(
        sampler->target, gv_lane_to_int(cell_y) * sampler->pitch + gv_lane_to_int(cell_x), &offsets);
    gv_lane weights[GV_MAX_TAPS];
    gv_weights(kind, x - cell_x, weights);
    GV_UNROLL
    for (int j = 0; j < GV_MAX_TAPS; j++) {
        if (j < gv_taps(kind)) {
            gv_lane taps[GV_MAX_TAPS];
            int before = gv_taps_before(kind);
            gv_lane_taps(cells + (ptrdiff_t)(j - before) * sampler->pitch - before, &offsets, gv_taps(kind),
                         taps);
            column[j] = gv_lane_all(-sampler->pedestal);
            GV_UNROLL
            for (int tap = 0; tap < GV_MAX_TAPS; tap++)
                if (tap < gv_taps(kind))
                    column[j] += weights[tap] * taps[tap];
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

/* Any warp and any shape, a pixel at a time. False if a masked shape left the view. */
GV_GROUP bool gv_sum_pixels(const gv_sampler *sampler, const gv_shape *shape, const gv_rectangle *part,
                            gv_lane *totals, gv_interpolation kind, int terms) {
    int end = part->y + part->height;
    gv_ilane outside = gv_lane_to_int(gv_lane_all(0));
    for (int left = part->x; left < part->x + part->width; left += GV_LANES) {
        gv_lane columns = gv_shape_columns(part, left);
        gv_column_path path = gv_column_path_of(&sampler->warp, columns, terms);
        gv_column_sums sums = gv_column_empty();
        for (int row = part->y; row < end; row++) {
            ptrdiff_t at = (ptrdiff_t)row * sampler->pitch + left;
            gv_lane gradient = gv_lane_load(sampler->gradients + at), f = gv_lane_load(sampler->values + at),
                    g;
            gv_lane x = gv_column_path_at(&path, 0, (float)row, terms);
            gv_lane y = gv_column_path_at(&path, 1, (float)row, terms) + (float)row;
            gv_ilane held = outside;
            if (shape->masked) {
                held = gv_shape_holds(shape, columns, (float)row);
                outside |= held & (gv_sampler_sees(sampler, &x, &y) == 0);
            }
            g = gv_sample_target(sampler, x, y, gradient, kind);
            if (shape->masked) {
                g = gv_lane_select(held, g, gv_lane_all(0));
                f = gv_lane_select(held, f, gv_lane_all(0));
                gradient = gv_lane_select(held, gradient, gv_lane_all(0));
            }
            gv_column_add(&sums, g, f, gradient, terms);
        }
        gv_column_fold(totals, &sums, gv_shape_lanes_in_use(part, left), columns, (float)end, terms);
    }
    return !(shape->masked && gv_lane_any(outside));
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
    if (!outside && !(smooth && gv_sum_runs(sampler, part, totals, nullptr, kind, terms)))
        outside = !gv_sum_pixels(sampler, shape, part, totals, kind, terms);
    GV_UNROLL
    for (int k = 0; k < GV_SUM_COUNT; k++)
        sums[k] = k == GV_SUM_OUTSIDE             ? (float)outside
                  : k < GV_SUM_SLOPES + 2 * terms ? gv_lane_sum(totals[k])
                                                  : 0;
}

/* The target under a block of one vector of columns, `across` apart, and of rows, `down` apart. Its width and
 * height count samples. NaN where it is out of view. */
GV_GROUP void gv_sample_block(const gv_sampler *sampler, gv_rectangle block, int across, int down,
                              gv_lane *samples, gv_interpolation kind, int terms) {
    enum { WIDEST_IN_RUNS = 4 }; /* `down`, since a run loads the rows between too */
    gv_rectangle part = {block.x, block.y, block.width, (block.height - 1) * down + 1};
    gv_samples out = {samples, down, 0};
    if (kind == GV_BSPLINE3 && across == 1 && down <= WIDEST_IN_RUNS &&
        gv_part_in_view(sampler, &part, terms) &&
        gv_sum_runs(sampler, &part, nullptr, &out, GV_BSPLINE3, terms))
        return;
    gv_lane columns =
        (float)block.x + (float)across * gv_lane_min(gv_lane_ramp(), gv_lane_all((float)(block.width - 1)));
    gv_column_path path = gv_column_path_of(&sampler->warp, columns, terms);
    for (int i = 0, row = block.y; i < block.height; i++, row += down) {
        gv_lane x = gv_column_path_at(&path, 0, (float)row, terms), gradient = x;
        gv_lane y = gv_column_path_at(&path, 1, (float)row, terms) + (float)row;
        gv_ilane seen = gv_sampler_sees(sampler, &x, &y);
        if (kind == GV_NEAREST)
            gradient = gv_lane_gather(sampler->gradients, gv_lane_to_int(columns) + row * sampler->pitch);
        samples[i] = gv_lane_select(seen, gv_sample_target(sampler, x, y, gradient, kind), gv_lane_all(NAN));
    }
}

/* Each interpolation and order has a loop of its own, compiled once for all its callers. */
#define GV_SUM_LOOP(kind, terms)                                                                             \
    GV_APART void gv_sum_##kind##_##terms(const gv_sampler *sampler, const gv_shape *shape,                  \
                                          const gv_rectangle *part, float *sums) {                           \
        const gv_sampler own = *sampler;                                                                     \
        const gv_rectangle own_part = *part;                                                                 \
        gv_sum_part(&own, shape, &own_part, sums, kind, terms);                                              \
    }
#define GV_SUM_LOOPS(kind) GV_SUM_LOOP(kind, GV_AFFINE_TERMS) GV_SUM_LOOP(kind, GV_QUADRATIC_TERMS)
#define GV_SUM_CASE(kind)                                                                                    \
    case kind:                                                                                               \
        if (terms == GV_AFFINE_TERMS)                                                                        \
            gv_sum_##kind##_GV_AFFINE_TERMS(sampler, shape, part, sums);                                     \
        else                                                                                                 \
            gv_sum_##kind##_GV_QUADRATIC_TERMS(sampler, shape, part, sums);                                  \
        break;
#define GV_INTERPOLATIONS(X) X(GV_BSPLINE3) X(GV_BSPLINE5) X(GV_BICUBIC) X(GV_BILINEAR) X(GV_NEAREST)

GV_INTERPOLATIONS(GV_SUM_LOOPS)

GV_GROUP void gv_sum_part_by(const gv_sampler *sampler, const gv_shape *shape, const gv_rectangle *part,
                             float *sums, gv_interpolation kind, int terms) {
    switch (kind) {
        GV_INTERPOLATIONS(GV_SUM_CASE)
    default:
        __builtin_unreachable();
    }
}
