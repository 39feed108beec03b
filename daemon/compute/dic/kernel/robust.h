/* The robust solver: Gauss-Newton on any window of a patch, with Tukey's weights, so that pixels which do not
 * move with the material have no say. It builds its Hessian afresh on every pass. Needs the back end's lane
 * operations. */
#pragma once

#include "compute/dic/kernel/fit.h"
#include "compute/dic/kernel/prepare.h"

/* The part of Gaussian noise's variance that those weights leave, and its variance over its geometric mean.
 */
constexpr float GV_WEIGHTED_VARIANCE = 0.83F;
constexpr float GV_VARIANCE_OVER_GEOMETRIC = 3.56F;
/* What a misplacement of this many pixels would cause is never an outlier: interpolation errs by as much. */
constexpr float GV_LEAST_MISPLACEMENT = 0.005F;
/* A pixel is flat below this part of the mean square gradient. Lower leaves too few to tell the noise from.
 */
constexpr float GV_FLAT_PART = 0.3F;
/* A fit ends with a step whose square is under this many times its variance, summed over the parameters.
 * About a quarter of such a step is left to go. Lower only takes more passes. */
constexpr float GV_LAST_STEP = 5.0F;
/* From this smoothing on, in pixels, a fit skips every second row. */
constexpr float GV_SMOOTH_ENOUGH_TO_SKIP = 0.65F;
/* A fit is given up at once if its mismatch starts at this many times what is of use. */
constexpr float GV_FIRST_MISMATCH = 3.0F;
/* One that is still taking steps longer than this, in pixels, after the most passes has not converged. */
constexpr float GV_UNSETTLED_STEP = 0.1F;

enum { GV_SHIFT_TERMS = 1, GV_MOST_ROBUST_PASSES = 12, GV_LEAST_ROBUST_PIXELS = 60 };

/* Weighted sums with the residual r, after the template's own moments. */
enum {
    GV_ROBUST_R = GV_MOMENT_COUNT,
    GV_ROBUST_RR,
    GV_ROBUST_RF,
    GV_ROBUST_PIXELS,
    GV_ROBUST_LOST, /* pixels of the usual subset that are out of view */
    GV_ROBUST_VOTES,
    GV_ROBUST_LOGARITHMS, /* of r², weighted by the votes */
    GV_ROBUST_FLAT,       /* pixels, weighted by how flat they are */
    GV_ROBUST_FLAT_LOGARITHMS,
    GV_ROBUST_SLOPES, /* [2 * term + axis] */
    GV_ROBUST_COUNT = GV_ROBUST_SLOPES + 2 * GV_QUADRATIC_TERMS,
};

/* The rows of a strip of the box that a cut leaves anything of. */
GV_GROUP gv_rectangle gv_cut_strip(const gv_cut *cut, const gv_rectangle *box, int left) {
    gv_rectangle strip = {left, box->y, gv_min(GV_LANES, box->x + box->width - left), box->height};
    float room = cut->distance - cut->x * (float)(cut->x > 0 ? left : left + strip.width - 1);
    float last = gv_quotient(room, fmaxf(fabsf(cut->y), 1e-6F));
    int reach = (int)floorf(fminf(fmaxf(last, -1e4F), 1e4F)), far = 20000;
    gv_rectangle kept = {left, cut->y > 0 ? reach - far : -reach, strip.width, far + 1};
    return gv_cut_exists(cut) ? gv_rectangle_meet(strip, kept) : strip;
}

/* Smoothing makes adjacent rows err alike, so every second one holds 95% of what all do. Worn paint errs over
 * longer distances still, and the brightness needs few. Gauges have too few ends for the time to matter. */
GV_GROUP int gv_fit_row_stride(const gv_track *track, const gv_fit *fit, int terms) {
    enum { LEAST_ROWS = 12, ROWS_IF_COARSE = 20 };
    float smoothing = track->noise.smoothing;
    int stride =
        smoothing >= GV_SMOOTH_ENOUGH_TO_SKIP && track->grid.columns > 0 && fit->box.height >= 2 * LEAST_ROWS
            ? 2
            : 1;
    if (fit->even || smoothing >= 2 * GV_SMOOTH_ENOUGH_TO_SKIP)
        stride = gv_max(stride, fit->box.height / ROWS_IF_COARSE);
    return terms == GV_SHIFT_TERMS ? gv_max(fit->box.height / 7, 1) : stride;
}

/* A box of one strip, whose height counts at most GV_SAMPLED_ROWS rows `stride` apart. */
GV_GROUP void gv_fit_sum_block(const gv_problem *problem, const gv_fit *fit, const gv_fit_reader *reader,
                               gv_rectangle box, int stride, gv_lane *sums, int degree) {
    const int left = box.x;
    const gv_sampler *sampler = &reader->sampler;
    gv_lane x = gv_shape_columns(&box, left), zero = gv_lane_all(0), one = gv_lane_all(1), slopes[2][5] = {};
    gv_lane target[GV_SAMPLED_ROWS];
    const gv_sampler shared = *sampler;
    gv_sample_rows(&shared, box, 1, stride, target, reader->kind);
    gv_column_moments own = {};
    float usual = (float)problem->track->half_subset, telling = gv_quotient(1, fit->slope_square);
    float least =
        GV_LEAST_MISPLACEMENT * GV_LEAST_MISPLACEMENT * fit->slope_square / GV_VARIANCE_OVER_GEOMETRIC;
    for (int i = 0, row = box.y; i < box.height; i++, row += stride) {
        ptrdiff_t at = (ptrdiff_t)row * sampler->pitch + left;
        gv_ilane held = gv_shape_lanes_in_use(&box, left) & gv_cut_keeps(&reader->cut, x, (float)row);
        if (problem->shape.masked && !fit->outgrown)
            held &= gv_shape_holds(&problem->shape, x, (float)row);
        gv_row_sample sample = gv_fit_read(reader, x, (float)row, held, gv_lane_load(sampler->values + at),
                                           gv_lane_load(sampler->gradients + at), target[i]);
        gv_lane r = sample.residual, weighted = sample.weight * r;
        gv_column_moments_add(&own, sums, sample.weight, sample.f, sample.gradient, (float)row, degree);
        GV_UNROLL
        for (int axis = 0; axis < 2; axis++)
            gv_moments_add(slopes[axis], weighted * gv_gradient_along(sample.gradient, axis), (float)row,
                           degree);
        sums[GV_ROBUST_R] += weighted;
        sums[GV_ROBUST_RR] += weighted * r;
        sums[GV_ROBUST_RF] += weighted * sample.f;
        sums[GV_ROBUST_PIXELS] += gv_lane_select(sample.kept, one, zero);
        if (fabsf((float)row) <= usual)
            sums[GV_ROBUST_LOST] +=
                gv_lane_select(held & (sample.seen == 0) & (x * x <= usual * usual), one, zero);
        if (degree == 0)
            continue;
        /* The scale is that of the pixels that tell of motion: on sparse texture the flat ones would set it
         * so low that every edge was an outlier. */
        gv_lane vote = gv_lane_select(sample.kept, gv_lane_min(telling * sample.slope_square, one), zero) *
                       (0.25F + 0.75F * sample.weight);
        sums[GV_ROBUST_VOTES] += vote;
        gv_lane logarithm = gv_lane_log2(r * r + least);
        gv_lane flat = sample.weight *
                       gv_lane_max(1.0F - telling / GV_FLAT_PART * sample.slope_square, gv_lane_all(1e-3F));
        sums[GV_ROBUST_LOGARITHMS] += vote * logarithm;
        sums[GV_ROBUST_FLAT] += flat;
        sums[GV_ROBUST_FLAT_LOGARITHMS] += flat * logarithm;
    }
    gv_column_moments_fold(&own, sums, x, degree);
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++)
        gv_moments_fold(sums + GV_ROBUST_SLOPES + axis, 2, slopes[axis], x, degree);
}

/* The normal equations over all channels, each about its own weighted mean. */
typedef struct {
    float hessian[GV_MAX_PACKED], by_template[GV_MAX_PARAMETERS], by_residual[GV_MAX_PARAMETERS];
    float energy, rr, rf, pixels, weight, lost, votes, logarithms, flat, flat_logarithms;
} gv_normal_equations;

/* Kept apart, since indexing by channel would put all the equations into memory. */
typedef struct {
    float f[GV_MAX_CHANNELS], r[GV_MAX_CHANNELS];
} gv_channel_means;

GV_GROUP void gv_fit_sum_channel(const gv_problem *problem, const gv_fit *fit, int channel,
                                 gv_normal_equations *normal, gv_channel_means *means, int terms) {
    const int degree = terms / GV_AFFINE_TERMS;
    const gv_fit_reader reader = gv_fit_reader_of(problem, fit, channel);
    gv_lane lanes[GV_ROBUST_COUNT] = {};
    int stride = gv_fit_row_stride(problem->track, fit, terms), rows = gv_div_up(fit->box.height, stride);
    int top = fit->box.y + (fit->box.height - 1 - (rows - 1) * stride) / 2;
    const gv_rectangle part = gv_team_share(fit->box);
    for (int left = part.x; left < part.x + part.width; left += GV_LANES) {
        gv_rectangle strip = gv_cut_strip(&reader.cut, &part, left), block = strip;
        int end = strip.height > 0 ? gv_div_up(strip.y + strip.height - top, stride) : 0;
        for (int first = gv_div_up(strip.y - top, stride); first < end; first += GV_SAMPLED_ROWS) {
            block.y = top + first * stride, block.height = gv_min(GV_SAMPLED_ROWS, end - first);
            gv_fit_sum_block(problem, fit, &reader, block, stride, lanes, degree);
        }
    }
    float each = gv_quotient((float)fit->box.height, (float)rows); /* rows that one stands for */
    float sums[GV_ROBUST_COUNT];
    GV_UNROLL_ALL
    for (int k = 0; k < GV_ROBUST_COUNT; k++) {
        bool used =
            k < GV_MOMENT_ROUGH_PIXELS || (k >= GV_MOMENT_SLOPES && k < GV_MOMENT_COUNT
                                               ? gv_moment_in_use(k, degree)
                                               : k >= GV_MOMENT_COUNT && k < GV_ROBUST_SLOPES + 2 * terms);
        sums[k] = used ? each * gv_lane_sum(lanes[k]) : 0;
    }
    gv_team_add(sums, GV_ROBUST_SLOPES + 2 * terms);
    float share = gv_quotient(1, sums[GV_MOMENT_PIXELS]);
    float f = means->f[channel] = share * sums[GV_MOMENT_VALUE];
    float r = means->r[channel] = share * sums[GV_ROBUST_R];
    normal->energy += sums[GV_MOMENT_SQUARE] - f * sums[GV_MOMENT_VALUE];
    normal->rr += sums[GV_ROBUST_RR] - r * sums[GV_ROBUST_R];
    normal->rf += sums[GV_ROBUST_RF] - f * sums[GV_ROBUST_R];
    normal->pixels += sums[GV_ROBUST_PIXELS];
    normal->weight += sums[GV_MOMENT_PIXELS];
    normal->lost += sums[GV_ROBUST_LOST];
    normal->flat += sums[GV_ROBUST_FLAT];
    normal->flat_logarithms += sums[GV_ROBUST_FLAT_LOGARITHMS];
    normal->votes += sums[GV_ROBUST_VOTES];
    normal->logarithms += sums[GV_ROBUST_LOGARITHMS];
    GV_UNROLL
    for (int i = 0; i < 2 * terms; i++) {
        normal->by_template[i] += sums[GV_MOMENT_VALUE_SLOPES + i] - f * sums[GV_MOMENT_SLOPES + i];
        normal->by_residual[i] += sums[GV_ROBUST_SLOPES + i] - r * sums[GV_MOMENT_SLOPES + i];
        GV_UNROLL
        for (int j = 0; j <= i; j++)
            normal->hessian[gv_packed(i, j)] += gv_moments_hessian(sums, share, i, j);
    }
}

/* Colour is rare, so one loop serves every order. */
GV_APART gv_normal_equations gv_fit_sum_channels(const gv_problem *problem, const gv_fit *fit,
                                                 gv_channel_means *means) {
    gv_normal_equations normal = {};
    for (int channel = 0; channel < problem->track->channels; channel++)
        gv_fit_sum_channel(problem, fit, channel, &normal, means, GV_QUADRATIC_TERMS);
    return normal;
}

/* Takes what the sums say of the match and of the brightness into the fit. Returns the contrast's correction.
 */
GV_GROUP float gv_fit_measure(const gv_problem *problem, gv_fit *fit, const gv_normal_equations *normal,
                              const gv_channel_means *means) {
    const gv_track *track = problem->track;
    float energy = normal->energy, k = gv_root(gv_quotient(energy, energy + 2 * normal->rf + normal->rr));
    float mismatch = fmaxf(k * k * normal->rr + (k - 1) * (2 * k * normal->rf + (k - 1) * energy), 0);
    float xx = normal->hessian[0], xy = normal->hessian[1], yy = normal->hessian[2];
    bool weighted = fit->scale < INFINITY;
    fit->slope_square = gv_quotient(xx + yy, normal->weight);
    fit->residual =
        gv_quotient(mismatch, normal->weight * (weighted && !fit->unweighted ? GV_WEIGHTED_VARIANCE : 1));
    if (normal->flat > 0)
        fit->floor = GV_VARIANCE_OVER_GEOMETRIC * exp2f(gv_quotient(normal->flat_logarithms, normal->flat));
    fit->zncc = 1 - gv_quotient(0.5F * fit->residual * normal->weight, energy);
    fit->pixels = gv_quotient(normal->pixels, (float)track->channels);
    fit->weight = gv_quotient(normal->weight, (float)track->channels);
    fit->speckles = gv_quotient(fit->weight * gv_root(fmaxf(xx * yy - xy * xy, 0)), (float)M_PI * energy);
    fit->scale = fit->strict ? fit->scale
                 : weighted
                     ? GV_VARIANCE_OVER_GEOMETRIC * exp2f(gv_quotient(normal->logarithms, normal->votes))
                     : fit->residual + GV_LEAST_MISPLACEMENT * GV_LEAST_MISPLACEMENT * fit->slope_square;
    for (int channel = 0; channel < track->channels; channel++) {
        float predicted = means->f[channel] + means->r[channel];
        /* Levels are compared with the plain subset's, whose mean is not that of a larger one. */
        float plain = problem->constants[gv_constant_channel(track->terms, channel)] -
                      *gv_plane_at(&track->values, channel, problem->shape.x, problem->shape.y);
        float mean = fit->half > track->textures[problem->index].half ? plain : means->f[channel];
        fit->level = gv_quotient(mean + means->r[channel] - fit->offsets[channel], fit->gain);
        fit->offsets[channel] = k * (fit->offsets[channel] - predicted) + means->f[channel];
    }
    fit->gain *= k;
    return k;
}

/* How many pixels of noise err as one. */
GV_GROUP float gv_noise_area(const gv_problem *problem) {
    return gv_quotient(problem->constants[GV_CONSTANT_VARIANCE],
                       gv_constants_spread(problem->track, problem->constants, problem->track->terms));
}

/* One pass and its step. Returns how far that moves the window's edge: 0 if it is negligible, and NaN if the
 * fit has failed. */
GV_GROUP float gv_fit_pass(const gv_problem *problem, gv_fit *fit, int terms) {
    gv_normal_equations normal = {};
    gv_channel_means means;
    /* Without a loop the equations take no registers while the rows are summed. */
    if (problem->track->channels == 1)
        gv_fit_sum_channel(problem, fit, 0, &normal, &means, terms);
    else
        normal = gv_fit_sum_channels(problem, fit, &means);
    float old_scale = fit->scale, k = gv_fit_measure(problem, fit, &normal, &means),
          share = gv_quotient(1, normal.energy);
    fit->passes++;
    fit->status = normal.lost > 0 ? GV_STATUS_OUT_OF_VIEW : GV_STATUS_LOW_CORRELATION;
    gv_warp gradient = {};
    GV_UNROLL
    for (int i = 0; i < 2 * terms; i++) {
        gradient.p[i] = k * normal.by_residual[i] + (k - 1) * normal.by_template[i];
        GV_UNROLL
        for (int j = 0; j <= i; j++)
            normal.hessian[gv_packed(i, j)] -= normal.by_template[i] * share * normal.by_template[j];
    }
    gv_warp step = gradient;
    if (normal.lost > 0 ||
        !(fit->weight > (float)GV_LEAST_ROBUST_PIXELS && fit->gain > 0 && fit->gain < INFINITY) ||
        !gv_packed_solve(normal.hessian, &step, &fit->spread, terms))
        return NAN;
    fit->status = GV_ATTEMPT_RUNNING;
    /* Before there are weights, an obstacle would pull a good start away. */
    if (terms == GV_SHIFT_TERMS)
        return INFINITY;
    float descent = 0;
    GV_UNROLL
    for (int i = 0; i < 2 * terms; i++)
        descent -= step.p[i] * gradient.p[i];
    fit->warp = gv_warp_compose(fit->warp, step, terms);
    bool settled = descent < GV_LAST_STEP * fit->scale * gv_noise_area(problem) &&
                   fabsf(fit->scale - old_scale) < 0.35F * fit->scale;
    if (fit->unweighted || settled) {
        fit->zncc += 0.5F * descent * share;
        fit->residual = fmaxf(fit->residual - gv_quotient(descent, normal.weight), 0.5F * fit->residual);
    }
    return settled ? 0 : gv_root(gv_step_square(&step, gv_rectangle_reach(&fit->box), terms));
}

/* Finds the brightness and a first scale, and takes no step. */
GV_APART float gv_fit_pass_light(const gv_problem *problem, gv_fit *fit) {
    return gv_fit_pass(problem, fit, GV_SHIFT_TERMS);
}

GV_APART float gv_fit_pass_affine(const gv_problem *problem, gv_fit *fit) {
    return gv_fit_pass(problem, fit, GV_AFFINE_TERMS);
}

GV_APART float gv_fit_pass_quadratic(const gv_problem *problem, gv_fit *fit) {
    return gv_fit_pass(problem, fit, GV_QUADRATIC_TERMS);
}

/* A fit of the whole patch that knows nothing of the brightness yet. */
GV_GROUP gv_fit gv_fit_from(const gv_problem *problem, gv_warp warp, int terms) {
    const gv_track *track = problem->track;
    const float *constants = problem->constants;
    gv_fit fit = {};
    fit.box = problem->shape.box;
    fit.half = track->textures[problem->index].half;
    fit.terms = terms;
    fit.warp = warp;
    fit.gain = gv_quotient(1, gv_sampling_gain(track->interpolation));
    for (int channel = 0; channel < track->channels; channel++)
        fit.offsets[channel] = -*gv_plane_at(&track->values, channel, problem->shape.x, problem->shape.y);
    fit.scale = fit.variance = fit.floor = INFINITY;
    fit.slope_square = gv_quotient(2 * constants[GV_CONSTANT_FREQUENCY] * constants[GV_CONSTANT_ENERGY],
                                   constants[GV_CONSTANT_PIXELS] * (float)track->channels);
    return fit;
}

/* Steps until the fit has converged, or plainly will not. True if it has. */
GV_GROUP bool gv_fit_run(const gv_problem *problem, gv_fit *fit, int most_passes, bool may_curve) {
    gv_point start = {fit->warp.p[GV_U], fit->warp.p[GV_V]};
    for (int k = 2 * fit->terms; k < GV_MAX_PARAMETERS; k++)
        fit->warp.p[k] = 0;
    fit->variance = INFINITY;
    float step = INFINITY;
    for (int pass = 0; pass < most_passes && step > 0; pass++) {
        step = fit->scale == INFINITY && !fit->unweighted      ? gv_fit_pass_light(problem, fit)
               : may_curve && fit->terms == GV_QUADRATIC_TERMS ? gv_fit_pass_quadratic(problem, fit)
                                                               : gv_fit_pass_affine(problem, fit);
        if (fit->status != GV_ATTEMPT_RUNNING)
            return false;
        float travel = fmaxf(fabsf(fit->warp.p[GV_U] - start.x), fabsf(fit->warp.p[GV_V] - start.y));
        /* ZNCC must have risen to 0.1 a pass. */
        if (!(travel < (float)fit->half && fit->zncc > 0.1F * (float)gv_min(pass, 6) &&
              1 - fit->zncc < (pass < 2 ? GV_FIRST_MISMATCH : 1) * (1 - problem->give_up))) {
            fit->status = GV_STATUS_LOW_CORRELATION;
            return false;
        }
    }
    fit->status = step < GV_UNSETTLED_STEP ? GV_STATUS_OK : GV_STATUS_NOT_CONVERGED;
    return fit->status == GV_STATUS_OK;
}
