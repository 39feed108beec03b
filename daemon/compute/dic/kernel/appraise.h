/* How far a robust fit can be trusted: its variance, from the noise and from the motion that it misses. Needs
 * the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/evidence.h"

/* The error at the centre, over the root mean square of the motion that a fit misses. A bend along one axis
 * gives 1.5, and scattered misfit 0.4. Higher overstates the error on worn paint; lower hides that of a neck.
 */
constexpr float GV_ERROR_OVER_MISFIT = 0.55F;
/* Misfit within cells shows only as a residual that is higher on steep pixels than on flat ones. Blur and
 * aliasing raise it by up to this factor; of what is beyond, this part counts as missed motion. */
constexpr float GV_STEEP_OVER_FLAT = 3.0F;
constexpr float GV_STEEP_MISFIT_PART = 0.5F;
/* Gaps between flakes, glare and shadow spoil flat pixels too, and push whole regions one way. This part of
 * such a residual counts as missed motion, and half of it where that is this many times the noise. More
 * overstates the error on paint that has merely worn. */
constexpr float GV_FOREIGN_PART = 0.15F;
constexpr float GV_FOREIGN_OVER_NOISE = 3.0F;
constexpr float GV_FOREIGN_PART_IF_EVEN = 0.4F; /* of what is above the flat pixels' residual */
constexpr float GV_FLOOR_SCATTER = 0.35F; /* the part of that residual by which chance alone may pass it */
/* So many px² of either are put down to interpolation. */
constexpr float GV_INTERPOLATION_MISFIT = 1e-4F;
/* A fit needs no better form once its misfit adds less than this part to its variance, or than this many
 * pixels. */
constexpr float GV_BEARABLE_MISFIT = 0.8F;
constexpr float GV_NEGLIGIBLE_MISFIT = 0.002F;
/* A form must bring the variance down to this part of the best so far. Nearer 1, noise chooses. */
constexpr float GV_WORTH_A_CHANGE = 0.8F;
/* These are in samples. A fit's pixels end a little short of a crack, by the blur. The centre is on a side
 * whose pixels reach past it by the first, or by the second if nothing can be matched beyond; or fall short
 * by less than the third, and lead the other side's by the fourth. Smaller margins measure nearer to a crack,
 * and at times take the wrong side. */
constexpr float GV_SURE_MARGIN = 2.5F;
constexpr float GV_SIDE_MARGIN = 0.0F;
constexpr float GV_BLURRED_MARGIN = 1.8F;
constexpr float GV_SIDE_LEAD = 1.5F;
/* The weight that Gaussian noise keeps, and the part that a fit may lose beyond that and be clean; and be
 * whole. */
constexpr float GV_CLEAN_WEIGHT = 0.91F;
constexpr float GV_FEW_OUTLIERS = 0.025F;
constexpr float GV_MANY_OUTLIERS = 0.12F;

GV_GROUP bool gv_fit_valid(const gv_fit *fit) {
    return fit->variance < INFINITY;
}

GV_GROUP float gv_fit_outliers(const gv_fit *fit) {
    return fmaxf(1 - gv_quotient(fit->weight, GV_CLEAN_WEIGHT * fit->pixels), 0);
}

/* The residual variance, with some for the pixels that were dropped. */
GV_GROUP float gv_fit_mismatch(const gv_fit *fit) {
    return fit->residual * (1 + GV_MOST_SPENT * gv_fit_outliers(fit));
}

GV_GROUP bool gv_fit_adequate(const gv_fit *fit) {
    return gv_fit_valid(fit) && fit->unmodelled < GV_BEARABLE_MISFIT * (fit->variance - fit->unmodelled) +
                                                      GV_NEGLIGIBLE_MISFIT * GV_NEGLIGIBLE_MISFIT;
}

/* Weights can hide a misfit, so a fit that has dropped pixels counts for less. */
GV_GROUP float gv_fit_cost(const gv_fit *fit) {
    return gv_fit_valid(fit) ? fit->variance * (1 + 4 * gv_fit_outliers(fit)) : INFINITY;
}

GV_GROUP void gv_fit_keep_better(gv_fit *best, const gv_fit *fit) {
    if (gv_fit_cost(fit) < GV_WORTH_A_CHANGE * gv_fit_cost(best))
        *best = *fit;
}

GV_APART bool gv_fit_converge(const gv_problem *problem, gv_fit *fit, int most_passes) {
    return gv_fit_run(problem, fit, gv_min(most_passes, problem->track->max_iterations + 1), true);
}

/* How many times less certain the centre is than the mean shift: 1 if even texture surrounds it, 4 at the
 * edge of a half subset. */
GV_GROUP float gv_fit_leverage(const gv_problem *problem, const gv_fit *fit) {
    return 0.5F * fit->spread * fit->slope_square * fit->weight * (float)problem->track->channels;
}

/* The motion, as a mean square, that may hide in a residual far above the camera's noise. */
GV_GROUP float gv_fit_foreign_misfit(const gv_problem *problem, const gv_fit *fit) {
    float noise = 2 * gv_likely_noise(problem->track, problem->index, problem->constants);
    /* Wear that is even, and alike on flat and steep pixels, pushes no way in particular. */
    float excess = fmaxf(fit->residual - fmaxf(noise, fit->even ? fit->floor : 0), 0);
    float chance = fit->even ? GV_FLOOR_SCATTER * fit->floor : 0;
    excess = excess > chance ? excess - gv_quotient(chance * chance, excess) : 0;
    float misfit = (fit->even ? GV_FOREIGN_PART_IF_EVEN : GV_FOREIGN_PART) *
                   gv_quotient(excess, 0.5F * fit->slope_square) *
                   gv_quotient(excess, excess + GV_FOREIGN_OVER_NOISE * noise);
    /* A larger subset holds more such regions, each pushed its own way. */
    float usual = (float)(2 * problem->track->half_subset + 1);
    return fmaxf(misfit - GV_INTERPOLATION_MISFIT, 0) * fminf(gv_quotient(usual, gv_root(fit->pixels)), 1);
}

/* Of the displacement, were the form right. */
GV_GROUP float gv_fit_noise_variance(const gv_problem *problem, const gv_fit *fit) {
    const gv_track *track = problem->track;
    return gv_quotient(fit->spread, gv_constants_spread(track, problem->constants, track->terms)) *
           gv_match_variance(track, gv_quotient(1, fit->gain), fit->residual, problem->constants);
}

GV_GROUP void gv_fit_give_variance(const gv_problem *problem, gv_fit *fit, float misfit) {
    const gv_track *track = problem->track;
    const float *constants = problem->constants;
    float spread = gv_quotient(fit->spread, gv_constants_spread(track, constants, track->terms));
    float noise = spread * fit->residual * constants[GV_CONSTANT_VARIANCE];
    misfit = fmaxf(misfit, GV_STEEP_MISFIT_PART * gv_quotient(fit->residual - GV_STEEP_OVER_FLAT * fit->floor,
                                                              0.5F * fit->slope_square) -
                               GV_INTERPOLATION_MISFIT);
    /* A curved or one-sided fit passes more of the misfit on to the centre, as it does of noise. */
    fit->unmodelled = GV_ERROR_OVER_MISFIT * GV_ERROR_OVER_MISFIT * misfit * gv_fit_leverage(problem, fit);
    fit->variance = fmaxf(gv_fit_noise_variance(problem, fit),
                          noise + fit->unmodelled +
                              GV_ERROR_OVER_MISFIT * GV_ERROR_OVER_MISFIT *
                                  gv_fit_foreign_misfit(problem, fit) * gv_fit_leverage(problem, fit));
    fit->doubt = 0;
    fit->status = GV_STATUS_OK;
}

/* Gives a fit that has converged its variance, if it matches and the centre moves with it. */
GV_APART void gv_fit_appraise(const gv_problem *problem, gv_fit *fit, gv_evidence *map, float misfit) {
    const float *constants = problem->constants;
    bool cut = gv_cut_exists(&fit->cut);
    fit->misfit = misfit;
    float least_zncc = fmaxf(constants[GV_CONSTANT_MIN_ZNCC], cut ? gv_chance_zncc(fit->speckles) : 0);
    fit->status = GV_STATUS_LOW_CORRELATION;
    if (!(fit->zncc >= least_zncc))
        return;
    fit->status = GV_STATUS_OUTLIER;
    if (!fit->even && (cut || gv_fit_outliers(fit) > GV_MANY_OUTLIERS) && !gv_centre_belongs(map, &fit->cut))
        return;
    if (!fit->even && !cut && gv_fit_outliers(fit) > GV_MANY_OUTLIERS) {
        gv_cut edge = gv_cut_find(map, fit->cut, true);
        if (gv_cut_exists(&edge) && edge.distance < GV_SURE_MARGIN * (float)map->stride)
            return;
    }
    gv_fit_give_variance(problem, fit, misfit);
}

/* The pixels of a subset of another size. One that the region cuts can only shrink. */
GV_GROUP void gv_fit_resize(const gv_problem *problem, gv_fit *fit, int half) {
    const gv_track *track = problem->track;
    const gv_patch *patch = &track->patches[problem->index];
    gv_rectangle bounds = problem->shape.box;
    fit->outgrown = half > track->textures[problem->index].half && !problem->shape.bits;
    if (fit->outgrown) {
        gv_rectangle image = {1 - problem->shape.x, 1 - problem->shape.y, track->values.width - 2,
                              track->values.height - 2};
        bounds = track->bounds;
        bounds.x -= patch->x, bounds.y -= patch->y;
        bounds = gv_rectangle_meet(bounds, image);
    }
    fit->half = half;
    fit->box =
        half == track->textures[problem->index].half ? bounds : gv_rectangle_meet(gv_square(half), bounds);
}

/* Fits another size or order from where a fit stands. */
GV_APART void gv_fit_form(const gv_problem *problem, gv_fit *fit, int half, int terms, gv_evidence *map) {
    gv_fit_resize(problem, fit, half);
    fit->terms = terms;
    if (gv_fit_converge(problem, fit, GV_MOST_ROBUST_PASSES))
        gv_fit_appraise(problem, fit, map, gv_evidence_gather(problem, fit, fit->box, map));
}

GV_GROUP gv_point gv_fit_shift(const gv_fit *fit) {
    gv_point shift = {fit->warp.p[GV_U], fit->warp.p[GV_V]};
    return shift;
}

/* The square of the larger difference along an axis. */
GV_GROUP float gv_fit_gap(const gv_fit *fit, gv_point shift) {
    float u = fit->warp.p[GV_U] - shift.x, v = fit->warp.p[GV_V] - shift.y;
    return fmaxf(u * u, v * v);
}

GV_GROUP void gv_fit_add_doubt(gv_fit *fit, float doubt) {
    fit->variance += doubt, fit->unmodelled += doubt, fit->doubt += doubt;
}
