/* The robust solver: Gauss-Newton on any window of a patch, with Tukey's weights, so that pixels which do not
 * move with the material have no say. It builds its Hessian afresh on every pass. Needs the back end's lane
 * operations. */
#pragma once

#include "compute/dic/kernel/prepare.h"
#include "compute/dic/kernel/solve.h"

/* A pixel has no weight once its squared residual is this many times the scale: 4.7 standard deviations,
 * which costs 5% of the precision on clean images. Lower costs more; higher lets the fringes of dust pull. */
constexpr float GV_OUTLIER_SQUARE = 22.0F;
/* The part of Gaussian noise's variance that those weights leave, and its variance over its geometric mean.
 */
constexpr float GV_WEIGHTED_VARIANCE = 0.83F;
constexpr float GV_VARIANCE_OVER_GEOMETRIC = 3.56F;
/* What a misplacement of this many pixels would cause is never an outlier: interpolation errs by as much. */
constexpr float GV_LEAST_MISPLACEMENT = 0.005F;
/* A pixel is flat below this part of the mean square gradient. Lower leaves too few to tell the noise from.
 */
constexpr float GV_FLAT_PART = 0.3F;
/* A fit ends with a step whose square is under this many times its variance, summed over the parameters. About
 * a quarter of such a step is left to go. Lower only takes more passes. */
constexpr float GV_LAST_STEP = 5.0F;
/* From this smoothing on, in pixels, a fit skips every second row. */
constexpr float GV_SMOOTH_ENOUGH_TO_SKIP = 0.65F;
/* One that is still taking steps longer than this, in pixels, after the most passes has not converged. */
constexpr float GV_UNSETTLED_STEP = 0.1F;

enum { GV_SHIFT_TERMS = 1, GV_MOST_ROBUST_PASSES = 12, GV_LEAST_ROBUST_PIXELS = 60 };

/* One patch against one reference. */
typedef struct {
    const gv_track *track;
    int index;
    gv_shape shape;
    const float *constants;
    float give_up; /* a ZNCC below which a fit is of no use */
    float chained; /* the uncertainty of the way to this reference */
} gv_problem;

typedef struct {
    /* What is fitted. */
    gv_rectangle box;
    gv_cut cut;
    int half, terms;
    bool outgrown; /* it takes its whole box, not only the material that a carried patch began with */
    bool unweighted;
    bool strict; /* the scale is known, and does not rise to take in what does not fit */

    gv_warp warp;
    /* gain × target + offset predicts the template, less its value at the centre. */
    float gain, offsets[GV_MAX_CHANNELS];
    float scale;        /* the variance of a residual that belongs; infinite until the brightness is known */
    float slope_square; /* the mean square of the template's gradient */

    bool even; /* its misfit is alike all around */
    int status, passes;
    float zncc, residual; /* weighted; the latter is a variance */
    float floor;          /* the same where the template is flat, which no misplacement adds to */
    float pixels, weight; /* in the window and in view; their weight in all */
    float speckles, spread, level;
    float misfit;               /* the mean square of the motion that its cells show it to miss */
    float variance, unmodelled; /* of the displacement, and the part of that which the model's misfit makes */
    float doubt;                /* the part of that again which only other forms have shown */
} gv_fit;

/* A row of a window, under a vector of lanes. */
typedef struct {
    gv_lane f, gradient, residual;
    gv_lane slope_square;
    gv_lane weight;      /* 0 outside the window */
    gv_ilane held, seen; /* by the patch; in the target */
    gv_ilane kept;       /* held, seen and not cut away */
} gv_row_sample;

enum { GV_SAMPLED_ROWS = 32, GV_WIDEST_RUN_STRIDE = 4 };

GV_GROUP void gv_sample_rows_by(const gv_sampler *sampler, gv_lane columns, int top, int stride, int count,
                                gv_lane *samples, gv_interpolation kind) {
    gv_column_path path = gv_column_path_of(&sampler->warp, columns, GV_QUADRATIC_TERMS);
    for (int i = 0; i < count; i++) {
        int row = top + i * stride;
        gv_lane x = gv_column_path_at(&path, 0, (float)row, GV_QUADRATIC_TERMS), gradient = x;
        gv_lane y = gv_column_path_at(&path, 1, (float)row, GV_QUADRATIC_TERMS) + (float)row;
        gv_ilane seen = gv_sampler_sees(sampler, &x, &y);
        if (kind == GV_NEAREST)
            gradient = gv_lane_gather(sampler->gradients, gv_lane_to_int(columns) + row * sampler->pitch);
        samples[i] = gv_lane_select(seen, gv_sample_target(sampler, x, y, gradient, kind), gv_lane_all(NAN));
    }
}

/* The target under a block of one vector of columns, `across` apart, and of rows, `down` apart. Its width and
 * height count samples. NaN where it is out of view. Sampling apart from summing leaves each enough registers.
 */
GV_APART void gv_sample_rows(const gv_sampler *shared, gv_rectangle block, int across, int down, gv_lane *samples,
                             gv_interpolation kind) {
    const gv_sampler sampler = *shared;
    gv_rectangle part = {block.x, block.y, block.width, (block.height - 1) * down + 1};
    gv_samples out = {samples, down, 0};
    if (kind == GV_BSPLINE3 && across == 1 && down <= GV_WIDEST_RUN_STRIDE &&
        gv_part_in_view(&sampler, &part, GV_QUADRATIC_TERMS) &&
        gv_sum_runs(&sampler, &part, nullptr, &out, GV_BSPLINE3, GV_QUADRATIC_TERMS))
        return;
    gv_lane columns =
        (float)block.x + (float)across * gv_lane_min(gv_lane_ramp(), gv_lane_all((float)(block.width - 1)));
#define GV_SAMPLE_CASE_OF(name)                                                                              \
    if (kind == (name))                                                                                      \
        gv_sample_rows_by(&sampler, columns, block.y, down, block.height, samples, name);
    GV_INTERPOLATIONS(GV_SAMPLE_CASE_OF)
#undef GV_SAMPLE_CASE_OF
}

/* All that a pass over one channel reads, gathered so that it stays in registers. */
typedef struct {
    gv_sampler sampler;
    gv_cut cut;
    gv_interpolation kind;
    float gain, offset, centre, rejection, brightest;
} gv_fit_reader;

GV_GROUP gv_fit_reader gv_fit_reader_of(const gv_problem *problem, const gv_fit *fit, int channel) {
    gv_fit_reader reader;
    reader.kind = problem->track->interpolation;
    reader.sampler = gv_sampler_of(problem->track, problem->index, &problem->shape, &fit->warp,
                                   gv_quotient(1, fit->gain), channel, reader.kind);
    reader.cut = fit->cut;
    reader.gain = fit->gain;
    reader.centre = *reader.sampler.values;
    reader.offset =
        fit->offsets[channel] + fit->gain * gv_interpolation_gain(reader.kind) * reader.sampler.pedestal;
    reader.rejection = fit->unweighted ? 0 : gv_quotient(1, GV_OUTLIER_SQUARE * fit->scale);
    float brightest = problem->track->subsets[problem->index].brightest;
    reader.brightest = brightest > 0 ? brightest : INFINITY;
    return reader;
}

GV_GROUP gv_ilane gv_cut_keeps(const gv_cut *cut, gv_lane x, float y) {
    return cut->x * x <= cut->distance - cut->y * y;
}

GV_GROUP gv_row_sample gv_fit_read(const gv_fit_reader *reader, gv_lane columns, float row, gv_ilane held,
                                   gv_lane f, gv_lane gradient, gv_lane g) {
    gv_lane zero = gv_lane_all(0);
    gv_row_sample sample;
    sample.held = held &= f <= reader->brightest;
    sample.seen = g < INFINITY;
    sample.kept = held & sample.seen & gv_cut_keeps(&reader->cut, columns, row);
    sample.f = gv_lane_select(held, f - reader->centre, zero);
    sample.gradient = gv_lane_select(held, gradient, zero);
    sample.residual = gv_lane_select(held & sample.seen, reader->gain * g + reader->offset - sample.f, zero);
    gv_lane along_x = gv_gradient_along(sample.gradient, 0), along_y = gv_gradient_along(sample.gradient, 1);
    sample.slope_square = along_x * along_x + along_y * along_y;
    gv_lane room = gv_lane_max(1.0F - reader->rejection * sample.residual * sample.residual, zero);
    sample.weight = gv_lane_select(sample.kept, room * room, zero);
    return sample;
}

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
 * longer distances still, and the brightness needs few. */
GV_GROUP int gv_fit_row_stride(const gv_track *track, const gv_fit *fit, int terms) {
    enum { LEAST_ROWS = 12, ROWS_IF_COARSE = 20 };
    float smoothing = track->noise.smoothing;
    int stride = smoothing >= GV_SMOOTH_ENOUGH_TO_SKIP && fit->box.height >= 2 * LEAST_ROWS ? 2 : 1;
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
    float mean_f[GV_MAX_CHANNELS], mean_r[GV_MAX_CHANNELS];
} gv_normal_equations;

GV_GROUP void gv_fit_sum_channel(const gv_problem *problem, const gv_fit *fit, int channel,
                                 gv_normal_equations *normal, int terms) {
    const int degree = terms / GV_AFFINE_TERMS;
    const gv_fit_reader reader = gv_fit_reader_of(problem, fit, channel);
    gv_lane lanes[GV_ROBUST_COUNT] = {};
    int stride = gv_fit_row_stride(problem->track, fit, terms), rows = gv_div_up(fit->box.height, stride);
    int top = fit->box.y + (fit->box.height - 1 - (rows - 1) * stride) / 2;
    for (int left = fit->box.x; left < fit->box.x + fit->box.width; left += GV_LANES) {
        gv_rectangle strip = gv_cut_strip(&reader.cut, &fit->box, left), block = strip;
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
    float share = gv_quotient(1, sums[GV_MOMENT_PIXELS]);
    float f = normal->mean_f[channel] = share * sums[GV_MOMENT_VALUE];
    float r = normal->mean_r[channel] = share * sums[GV_ROBUST_R];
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

/* Takes what the sums say of the match and of the brightness into the fit. Returns the contrast's correction.
 */
GV_GROUP float gv_fit_measure(const gv_problem *problem, gv_fit *fit, const gv_normal_equations *normal) {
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
        float predicted = normal->mean_f[channel] + normal->mean_r[channel];
        fit->level = gv_quotient(predicted - fit->offsets[channel], fit->gain);
        fit->offsets[channel] = k * (fit->offsets[channel] - predicted) + normal->mean_f[channel];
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
    for (int channel = 0; channel < problem->track->channels; channel++)
        gv_fit_sum_channel(problem, fit, channel, &normal, terms);
    float old_scale = fit->scale, k = gv_fit_measure(problem, fit, &normal),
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
    if (normal.lost > 0 || !(fit->weight > (float)GV_LEAST_ROBUST_PIXELS && fit->gain > 0 && fit->gain < INFINITY) ||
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
        step = fit->scale == INFINITY && !fit->unweighted ? gv_fit_pass_light(problem, fit) : may_curve && fit->terms == GV_QUADRATIC_TERMS ? gv_fit_pass_quadratic(problem, fit)
                                                             : gv_fit_pass_affine(problem, fit);
        if (fit->status != GV_ATTEMPT_RUNNING)
            return false;
        float travel = fmaxf(fabsf(fit->warp.p[GV_U] - start.x), fabsf(fit->warp.p[GV_V] - start.y));
        /* ZNCC must have risen to 0.1 a pass. */
        if (!(travel < (float)fit->half && fit->zncc > 0.1F * (float)gv_min(pass, 6) &&
              (pass < 2 || fit->zncc > problem->give_up))) {
            fit->status = GV_STATUS_LOW_CORRELATION;
            return false;
        }
    }
    fit->status = step < GV_UNSETTLED_STEP ? GV_STATUS_OK : GV_STATUS_NOT_CONVERGED;
    return fit->status == GV_STATUS_OK;
}
