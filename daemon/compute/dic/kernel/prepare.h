/* Work done once for a template: values and gradients at every pixel, then the sums that make each patch's
 * Hessian. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/assess.h"
#include "compute/dic/kernel/attempt.h"
#include "compute/dic/kernel/shape.h"

enum { GV_ROUGHNESS_ROW_STEP = 4 };

/* An item is a row of a channel. */
GV_GROUP void gv_template_row_item(const gv_template_args *args, int item) {
    const gv_plane *from = &args->coefficients;
    const float *row = gv_plane_at(from, item / from->height, 0, item % from->height);
    for (int x = 0; x < from->width; x += GV_LANES) {
        gv_lane value = gv_lane_all(0), slope_x = value, slope_y = value;
        GV_UNROLL
        for (int dy = -2; dy <= 2; dy++) {
            const float *at = row + (ptrdiff_t)dy * from->pitch + x;
            gv_lane level = args->value[0] * gv_lane_load(at), slope = gv_lane_all(0);
            GV_UNROLL
            for (int dx = 1; dx <= 2; dx++) {
                level += args->value[dx] * (gv_lane_load(at + dx) + gv_lane_load(at - dx));
                slope += args->slope[dx] * (gv_lane_load(at + dx) - gv_lane_load(at - dx));
            }
            value += args->value[dy < 0 ? -dy : dy] * level;
            slope_x += args->value[dy < 0 ? -dy : dy] * slope;
            slope_y += (dy < 0 ? -args->slope[-dy] : args->slope[dy]) * level;
        }
        gv_lane_store(args->values.data + (row - from->data) + x, value);
        gv_lane_store(args->gradients + (row - from->data) + x, gv_gradient_pack(slope_x, slope_y));
    }
}

GV_GROUP gv_lane gv_second_difference(const float *at) {
    return gv_lane_load(at - 1) + gv_lane_load(at + 1) - 2.0F * gv_lane_load(at);
}

/* Adds sums by powers of y, times the powers of x that keep within `degree`, to every `stride`-th moment. */
GV_GROUP void gv_moments_fold(gv_lane *moments, int stride, const gv_lane *by_y, gv_lane x, int degree) {
    GV_UNROLL
    for (int y_power = 0; y_power <= 4; y_power++) {
        gv_lane sum = y_power <= degree ? by_y[y_power] : x;
        GV_UNROLL
        for (int x_power = 0; x_power <= 4; x_power++) {
            if (x_power + y_power <= degree)
                moments[(ptrdiff_t)stride * gv_monomial(x_power, y_power)] += sum;
            sum *= x;
        }
    }
}

GV_GROUP void gv_moments_add(gv_lane *by_y, gv_lane value, float y, int degree) {
    float weight = 1;
    GV_UNROLL
    for (int power = 0; power <= 4; power++) {
        if (power <= degree)
            by_y[power] += weight * value;
        weight *= y;
    }
}

/* A column's sums by powers of y. */
typedef struct {
    gv_lane slopes[4][5], products[3][5];
} gv_column_moments;

GV_GROUP void gv_column_moments_add(gv_column_moments *column, gv_lane *moments, gv_lane weight, gv_lane f,
                                    gv_lane packed, float row, int degree) {
    moments[GV_MOMENT_PIXELS] += weight;
    moments[GV_MOMENT_VALUE] += weight * f;
    moments[GV_MOMENT_SQUARE] += weight * f * f;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        gv_lane slope = weight * gv_gradient_along(packed, axis);
        gv_moments_add(column->slopes[axis], slope, row, degree);
        gv_moments_add(column->slopes[2 + axis], slope * f, row, degree);
        GV_UNROLL
        for (int other = axis; other < 2; other++)
            gv_moments_add(column->products[axis + other], slope * gv_gradient_along(packed, other), row,
                           2 * degree);
    }
}

GV_GROUP void gv_column_moments_fold(const gv_column_moments *column, gv_lane *moments, gv_lane x,
                                     int degree) {
    GV_UNROLL
    for (int k = 0; k < 4; k++)
        gv_moments_fold(moments + (k < 2 ? GV_MOMENT_SLOPES : GV_MOMENT_VALUE_SLOPES) + k % 2, 2,
                        column->slopes[k], x, degree);
    GV_UNROLL
    for (int k = 0; k < 3; k++)
        gv_moments_fold(moments + GV_MOMENT_PRODUCTS + k, 3, column->products[k], x, 2 * degree);
}

GV_GROUP void gv_moments_of_columns(const gv_track *track, const gv_shape *shape, const gv_rectangle *part,
                                    int channel, int left, gv_lane *moments, int degree) {
    const float *centre = gv_plane_at(&track->values, channel, shape->x, shape->y);
    const int pitch = track->values.pitch;
    gv_lane x = gv_shape_columns(part, left), zero = gv_lane_all(0);
    gv_column_moments column = {};
    for (int row = part->y; row < part->y + part->height; row++) {
        const float *at = centre + (ptrdiff_t)row * pitch + left;
        gv_ilane held = gv_shape_lanes_in_use(part, left);
        if (shape->masked)
            held &= gv_shape_holds(shape, x, (float)row);
        gv_lane one = gv_lane_select(held, gv_lane_all(1), zero);
        gv_lane f = gv_lane_select(held, gv_lane_load(at) - *centre, zero);
        moments[GV_MOMENT_PEAK] = gv_lane_max(moments[GV_MOMENT_PEAK], f);
        gv_column_moments_add(
            &column, moments, one, f,
            gv_lane_select(held, gv_lane_load(track->gradients + (at - track->values.data)), zero),
            (float)row, degree);
        if (row % GV_ROUGHNESS_ROW_STEP == 0) {
            gv_lane rough = gv_second_difference(at - pitch) + gv_second_difference(at + pitch) -
                            2.0F * gv_second_difference(at);
            moments[GV_MOMENT_ROUGH_PIXELS] += one;
            moments[GV_MOMENT_ROUGHNESS] += gv_lane_select(held, rough * rough, zero);
        }
    }
    gv_column_moments_fold(&column, moments, x, degree);
}

GV_GROUP bool gv_moment_in_use(int k, int degree) {
    return k < GV_MOMENT_SLOPES ||
           (k < GV_MOMENT_PRODUCTS
                ? (k - GV_MOMENT_SLOPES) % GV_MAX_PARAMETERS < 2 * gv_monomial(degree + 1, 0)
                : k - GV_MOMENT_PRODUCTS < 3 * gv_monomial(2 * degree + 1, 0));
}

GV_GROUP void gv_moments_of(const gv_track *track, const gv_shape *shape, const gv_rectangle *part,
                            int channel, float *moments, int degree) {
    gv_lane lanes[GV_MOMENT_COUNT];
    GV_UNROLL_ALL
    for (int k = 0; k < GV_MOMENT_COUNT; k++)
        lanes[k] = gv_lane_all(0);
    for (int left = part->x; left < part->x + part->width; left += GV_LANES)
        gv_moments_of_columns(track, shape, part, channel, left, lanes, degree);
    GV_UNROLL_ALL
    for (int k = 0; k < GV_MOMENT_COUNT; k++)
        moments[k] = k == GV_MOMENT_PEAK           ? gv_lane_highest(lanes[k])
                     : gv_moment_in_use(k, degree) ? gv_lane_sum(lanes[k])
                                                   : 0;
}

/* An entry of the Hessian, with the steepest-descent images taken about their means. `share` is one over the
 * count of pixels. */
GV_GROUP float gv_moments_hessian(const float *moments, float share, int i, int j) {
    int monomial = gv_monomial(gv_term_x_power(i / 2) + gv_term_x_power(j / 2),
                               gv_term_y_power(i / 2) + gv_term_y_power(j / 2));
    return moments[GV_MOMENT_PRODUCTS + 3 * monomial + i % 2 + j % 2] -
           moments[GV_MOMENT_SLOPES + i] * share * moments[GV_MOMENT_SLOPES + j];
}

/* Adds a channel, taken about its own mean, to the constants, which the first channel starts. */
GV_GROUP void gv_constants_add(float *constants, const float *moments, float pedestal, int channel,
                               int channels, int terms) {
    float pixels = moments[GV_MOMENT_PIXELS], mean = moments[GV_MOMENT_VALUE] / pixels, share = 1 / pixels;
    float *own = constants + gv_constant_channel(terms, channel);
    float *hessian = constants + gv_constant_hessian(terms, channels);
    const float *slopes = moments + GV_MOMENT_SLOPES;
#define GV_GATHER(constant, term) ((constant) = (channel > 0 ? (constant) : 0) + (term))
    constants[GV_CONSTANT_PIXELS] = pixels;
    GV_GATHER(constants[GV_CONSTANT_ENERGY], moments[GV_MOMENT_SQUARE] - mean * moments[GV_MOMENT_VALUE]);
    GV_GATHER(constants[GV_CONSTANT_ROUGHNESS],
              moments[GV_MOMENT_ROUGHNESS] * pixels / fmaxf(moments[GV_MOMENT_ROUGH_PIXELS], 1));

    constants[GV_CONSTANT_PEAK] = pedestal + moments[GV_MOMENT_PEAK];
    own[0] = pedestal + mean;
    for (int i = 0; i < 2 * terms; i++) {
        own[1 + i] = slopes[i];
        GV_GATHER(constants[GV_CONSTANT_SLOPES + i], moments[GV_MOMENT_VALUE_SLOPES + i] - mean * slopes[i]);
    }
    GV_UNROLL
    for (int i = 0; i < 2 * GV_AFFINE_TERMS; i++) {
        GV_UNROLL
        for (int j = 0; j <= i; j++)
            GV_GATHER(hessian[gv_packed(i, j)], gv_moments_hessian(moments, share, i, j));
    }
    GV_ROLLED
    for (int i = 2 * GV_AFFINE_TERMS; i < 2 * terms; i++) {
        GV_ROLLED
        for (int j = 0; j <= i; j++)
            GV_GATHER(hessian[gv_packed(i, j)], gv_moments_hessian(moments, share, i, j));
    }
#undef GV_GATHER
}

GV_APART void gv_quadratic_moments_of(const gv_track *track, const gv_shape *shape, const gv_rectangle *part,
                                      int channel, float *moments) {
    gv_moments_of(track, shape, part, channel, moments, 2);
}

/* `usual` promises an affine patch without tiles, whose loops are unrolled. */
GV_GROUP void gv_prepare_patch(const gv_track *track, int index, bool usual) {
    if (!gv_needs_constants(track, index))
        return;
    int terms = usual ? GV_AFFINE_TERMS : track->terms;
    gv_shape shape = gv_shape_of(track, index);
    float *constants = track->constants + (size_t)index * gv_constant_count(terms, track->channels);
    for (int channel = 0; channel < track->channels; channel++) {
        float moments[GV_MOMENT_COUNT];
        if (usual)
            gv_moments_of(track, &shape, &shape.box, channel, moments, 1);
        else if (track->tiles > 0)
            gv_partials_total(track, index, channel, moments, GV_MOMENT_COUNT);
        else
            gv_quadratic_moments_of(track, &shape, &shape.box, channel, moments);
        if (gv_lane_leads())
            gv_constants_add(constants, moments, *gv_plane_at(&track->values, channel, shape.x, shape.y),
                             channel, track->channels, terms);
    }
}

GV_GROUP void gv_prepare_affine_item(const gv_track *track, int index) {
    gv_prepare_patch(track, index, true);
}

GV_GROUP void gv_prepare_any_item(const gv_track *track, int index) {
    gv_prepare_patch(track, index, false);
}

GV_GROUP void gv_prepare_tile_item(const gv_track *track, int item) {
    if (!gv_needs_constants(track, item / track->tiles))
        return;
    gv_shape shape = gv_shape_of(track, item / track->tiles);
    gv_rectangle part = gv_shape_tile(&shape, item % track->tiles, track->tiles);
    for (int channel = 0; channel < track->channels; channel++) {
        float moments[GV_MOMENT_COUNT];
        gv_quadratic_moments_of(track, &shape, &part, channel, moments);
        gv_partials_store(track, item, channel, moments, GV_MOMENT_COUNT);
    }
}
