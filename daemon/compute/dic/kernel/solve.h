/* Zero-normalised inverse-compositional Gauss-Newton, with Levenberg-Marquardt damping after a step that
 * makes the fit worse. Needs the back end's lane operations.
 *
 * An attempt begins, takes steps and finishes. A subset does all three in one item; a tiled patch spreads
 * them over kernels. `plain` promises one channel, cubic B-splines, no mask, and passes over patches that are
 * anchored. */
#pragma once

#include "compute/dic/kernel/finish.h"
#include "compute/dic/kernel/sums.h"

/* An attempt is given up if it would need more steps than this, at its present pace, to match well enough. */
constexpr float GV_STEPS_TO_A_MATCH = 16.0F;

/* The tolerance is for a match that is certain to this many pixels, and widens with the uncertainty up to
 * the second factor. By default what is left to go is then under a tenth of the noise. */
constexpr float GV_TOLERATED_AT = 0.004F;
constexpr float GV_MOST_TOLERANCES = 16.0F;

enum { GV_BRIEF_ITERATIONS = 5 };

typedef struct {
    gv_warp slopes; /* steepest-descent images times the target */
    float gg, fg;
    bool outside;
} gv_match_sums;

/* False if this pass has nothing to do for the patch. */
GV_GROUP bool gv_attempt_begin(const gv_track *track, int index, gv_attempt *attempt, int terms, bool plain) {
    gv_point_state *state = &track->states[index];
    bool working = !plain && track->working, relayed = !plain && !working && state->relayed;
    bool too_slow = track->leading && track->textures[index].half > track->half_subset;
    if (!state->pending || too_slow || (plain ? state->anchored : working && !state->anchored))
        return false;
    gv_warp seed = gv_warp_load(relayed ? track->warps : track->seeds, index, terms);
    attempt->via = working ? gv_anchor_via(track, index, seed) : index;
    if (attempt->via < 0)
        return false;
    if (working)
        seed = gv_anchor_part(track, index, attempt->via, seed);
    attempt->model = gv_model_of(track, index);
    attempt->best = attempt->best_gradient = attempt->warp = gv_warp_constrain(seed, attempt->model);
    attempt->start.x = attempt->warp.p[GV_U];
    attempt->start.y = attempt->warp.p[GV_V];
    attempt->best_zncc = attempt->zncc = -1;
    attempt->damping = attempt->step = 0;
    attempt->contrast = 1;
    attempt->level = NAN;
    attempt->iterations = 0;
    const float *constants = gv_constants_of(track, index, terms, plain);
    attempt->give_up = relayed ? constants[GV_CONSTANT_MIN_ZNCC] : -1;
    attempt->status = constants[GV_CONSTANT_ENERGY] > 0 ? GV_ATTEMPT_RUNNING : GV_STATUS_NO_TEXTURE;
    if (relayed && track->policy == GV_REFERENCE_PREVIOUS)
        attempt->status = GV_STATUS_LOW_CORRELATION;
    return true;
}

GV_GROUP gv_sampler gv_sampler_of(const gv_track *track, int index, const gv_shape *shape,
                                  const gv_warp *warp, float contrast, int channel, gv_interpolation kind) {
    gv_rectangle view = {1, 1, track->target.width - 2, track->target.height - 2};
    if (track->windowed)
        view = track->windows[index];
    /* Keeping the origin in view makes it addressable whatever the warp is; the rest of the warp goes on. */
    float u = floorf(
        fminf(fmaxf(warp->p[GV_U], (float)(view.x - shape->x)), (float)(view.x + view.width - 1 - shape->x)));
    float v = floorf(fminf(fmaxf(warp->p[GV_V], (float)(view.y - shape->y)),
                           (float)(view.y + view.height - 1 - shape->y)));
    int x = shape->x + (int)u, y = shape->y + (int)v;
    gv_sampler sampler = {nullptr};
    sampler.values = gv_plane_at(&track->values, channel, shape->x, shape->y);
    sampler.gradients = track->gradients + (sampler.values - track->values.data);
    sampler.target = gv_plane_at(&track->target, channel, x, y);
    sampler.pitch = track->target.pitch;
    sampler.warp = gv_warp_moved(*warp, -u, -v);
    sampler.low.x = (float)(view.x - x);
    sampler.low.y = (float)(view.y - y);
    sampler.high.x = sampler.low.x + (float)(view.width - 1);
    sampler.high.y = sampler.low.y + (float)(view.height - 1);
    sampler.pedestal = gv_interpolation_gain(kind) * *sampler.target;
    sampler.contrast = contrast;
    return sampler;
}

/* Adds a channel's sums, taken about the channel's own means. */
GV_GROUP void gv_match_add(gv_match_sums *match, const float *sums, const float *constants, int channel,
                           int terms) {
    const float *own = constants + gv_constant_channel(terms, channel);
    float mean = gv_quotient(sums[GV_SUM_G], constants[GV_CONSTANT_PIXELS]);
    match->outside |= sums[GV_SUM_OUTSIDE] != 0;
    match->gg += sums[GV_SUM_GG] - mean * sums[GV_SUM_G];
    match->fg += sums[GV_SUM_FG] - own[0] * sums[GV_SUM_G];
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++)
        if (k < 2 * terms)
            match->slopes.p[k] += sums[GV_SUM_SLOPES + k] - mean * own[1 + k];
}

/* The square of how far a step moves the patch's pixels. */
GV_GROUP float gv_step_square(const gv_warp *step, gv_point reach, int terms) {
    const float scale[] = {1, reach.x, reach.y, reach.x * reach.x, reach.x * reach.y, reach.y * reach.y};
    float square = 0;
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++)
        if (k < 2 * terms)
            square += (step->p[k] * scale[k / 2]) * (step->p[k] * scale[k / 2]);
    return square;
}

GV_SELDOM gv_warp gv_damped_step(gv_model model, const float *hessian, float damping, gv_warp gradient) {
    float inverse[GV_MAX_PACKED];
    gv_model_inverse(model, hessian, damping, inverse);
    return gv_packed_descent(inverse, &gradient, gv_model_terms(model));
}

/* Whether it is no use going on, when the last step added `gain` to the best ZNCC. A GPU's launch lasts as
 * long as its slowest patch, so one that creeps towards no match would hold up the whole field. */
GV_GROUP bool gv_attempt_hopeless(const gv_attempt *attempt, float gain, const float *constants) {
    float shortfall = constants[GV_CONSTANT_MIN_ZNCC] - attempt->best_zncc;
    return !(attempt->zncc > attempt->give_up) || (attempt->iterations >= 3 && attempt->best_zncc < 0.3F) ||
           (attempt->iterations >= 4 && gain > 0 && GV_STEPS_TO_A_MATCH * gain < shortfall) ||
           (attempt->iterations >= 8 && gain <= 0 && shortfall > 0);
}

/* What noise would make of the residual, as an uncertainty. */
GV_GROUP float gv_attempt_sigma(const gv_track *track, const gv_attempt *attempt, const float *constants) {
    return gv_root(gv_residual_variance(track, fminf(attempt->zncc, 1), constants) *
                   constants[GV_CONSTANT_VARIANCE]);
}

/* A bound, with a margin of about three, on the next step's length over this one's. Knowing it saves the pass
 * that would only confirm that the solve is over. Gauss-Newton falls short through the residual, by chance
 * and as noise in the gradients, more so where the texture holds the point loosely, and through curvature
 * along the step. */
GV_GROUP float gv_contraction(const gv_track *track, const gv_attempt *attempt, const float *constants,
                              int terms) {
    float zncc = fminf(attempt->zncc, 1);
    float chance = 10.0F * (float)terms * gv_root(gv_quotient(1 - zncc, constants[GV_CONSTANT_PIXELS]));
    float variance = gv_residual_variance(track, zncc, constants) * constants[GV_CONSTANT_VARIANCE];
    return fminf(
        fmaxf(chance + 10 * (1 - zncc), 4 * gv_root(variance) + 800 * variance) + 0.2F * attempt->step, 1);
}

/* What the step should add to the ZNCC. */
GV_GROUP float gv_step_gain(const gv_warp *step, const gv_warp *gradient, const float *constants, int terms) {
    float descent = 0;
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++)
        if (k < 2 * terms)
            descent -= step->p[k] * gradient->p[k];
    return gv_quotient(0.5F * descent, constants[GV_CONSTANT_ENERGY]);
}

GV_GROUP void gv_attempt_step(const gv_track *track, gv_attempt *attempt, const gv_match_sums *match,
                              const float *constants, const gv_shape *shape, int terms) {
    attempt->iterations++;
    float scale = gv_root(gv_quotient(constants[GV_CONSTANT_ENERGY], match->gg));
    attempt->zncc = gv_quotient(match->fg * scale, constants[GV_CONSTANT_ENERGY]);
    attempt->contrast = gv_quotient(1, scale);
    float gain = attempt->zncc - attempt->best_zncc;
    /* The steps do not end exactly on the best ZNCC, so short ones may cost a little of it. */
    bool worse = gain < -1e-3F && attempt->step > 0.1F;
    if (worse) {
        attempt->damping = fmaxf(4 * attempt->damping, 1);
    } else {
        attempt->damping = attempt->damping > 1 ? attempt->damping / 4 : 0;
        attempt->best = attempt->warp;
        attempt->best_zncc = attempt->zncc;
        GV_UNROLL
        for (int k = 0; k < GV_MAX_PARAMETERS; k++)
            if (k < 2 * terms)
                attempt->best_gradient.p[k] = scale * match->slopes.p[k] - constants[GV_CONSTANT_SLOPES + k];
    }
    if (match->outside || gv_attempt_hopeless(attempt, gain, constants)) {
        attempt->status = match->outside ? GV_STATUS_OUT_OF_VIEW : GV_STATUS_LOW_CORRELATION;
        return;
    }
    gv_warp step =
        attempt->damping > 0
            ? gv_damped_step(attempt->model, constants + gv_constant_hessian(terms, track->channels),
                             attempt->damping, attempt->best_gradient)
            : gv_packed_descent(constants + gv_constant_inverse(terms), &attempt->best_gradient, terms);
    gv_point reach = gv_rectangle_reach(&shape->box);
    attempt->step = gv_root(gv_step_square(&step, reach, terms));
    attempt->warp = gv_warp_constrain(gv_warp_compose(attempt->best, step, terms), attempt->model);
    float travel = fmaxf(fabsf(attempt->warp.p[GV_U] - attempt->start.x),
                         fabsf(attempt->warp.p[GV_V] - attempt->start.y));
    float left = attempt->step * (track->smooth ? gv_contraction(track, attempt, constants, terms) : 1);
    float sigma = gv_attempt_sigma(track, attempt, constants);
    if (left < track->tolerance * fminf(fmaxf(sigma / GV_TOLERATED_AT, 1), GV_MOST_TOLERANCES) &&
        attempt->damping == 0) {
        attempt->status = GV_STATUS_OK;
        attempt->zncc += gv_step_gain(&step, &attempt->best_gradient, constants, terms);
    } else if (attempt->iterations >= track->max_iterations || !(travel < fmaxf(reach.x, reach.y) + 4)) {
        attempt->status = GV_STATUS_NOT_CONVERGED;
    }
}

/* One pass over a subset, and its step. */
GV_GROUP void gv_attempt_pass(const gv_track *track, int index, const gv_shape *shape, const float *constants,
                              gv_attempt *attempt, int terms, bool plain) {
    gv_interpolation kind = plain ? GV_BSPLINE3 : track->interpolation;
    const gv_rectangle part = gv_team_share(shape->box);
    gv_match_sums match = {{{0}}, 0, 0, false};
    for (int channel = 0; channel < (plain ? 1 : track->channels); channel++) {
        float sums[GV_SUM_COUNT];
        gv_sampler sampler =
            gv_sampler_of(track, index, shape, &attempt->warp, attempt->contrast, channel, kind);
        float pedestal = gv_interpolation_gain(kind) * sampler.pedestal;
        if (plain)
            gv_sum_part(&sampler, shape, &part, sums, GV_BSPLINE3, terms);
        else
            gv_sum_part_by(&sampler, shape, &part, sums, kind, terms);
        gv_team_add(sums, GV_SUM_SLOPES + 2 * terms);
        gv_match_add(&match, sums, constants, channel, terms);
        attempt->level = pedestal + gv_quotient(sums[GV_SUM_G], constants[GV_CONSTANT_PIXELS]);
    }
    gv_attempt_step(track, attempt, &match, constants, shape, terms);
}

/* Steps a subset's attempt and finishes it. If `briefly`, one that needs more work than most is left as it
 * stands for another call, and the result is false. */
GV_GROUP bool gv_attempt_run(const gv_track *track, int index, gv_attempt *attempt, bool briefly, int terms,
                             bool plain) {
    gv_shape shape = plain ? gv_shape_whole(&track->patches[index]) : gv_shape_of(track, index);
    const float *constants = gv_constants_of(track, index, terms, plain);
    while (attempt->status == GV_ATTEMPT_RUNNING) {
        if (briefly &&
            (attempt->iterations >= GV_BRIEF_ITERATIONS || track->textures[index].half > track->half_subset))
            return false;
        gv_attempt_pass(track, index, &shape, constants, attempt, terms, plain);
    }
    gv_attempt_finish(track, index, attempt, terms, plain);
    return true;
}

GV_GROUP void gv_solve_subset(const gv_track *track, int item, int terms, bool plain) {
    int index = gv_patch_of_item(track, item);
    gv_attempt attempt;
    if (gv_attempt_begin(track, index, &attempt, terms, plain))
        gv_attempt_run(track, index, &attempt, false, terms, plain);
}

GV_GROUP void gv_solve_plain_item(const gv_track *track, int index) {
    gv_solve_subset(track, index, GV_AFFINE_TERMS, true);
}

GV_GROUP void gv_solve_both(const gv_passes *passes, int item, int terms) {
    GV_ROLLED
    for (int pass = 0; pass < 2; pass++) {
        gv_solve_subset(pass == 0 ? &passes->working : &passes->original, item, terms, false);
        gv_lanes_meet();
    }
}

GV_GROUP void gv_solve_affine_item(const gv_passes *passes, int item) {
    gv_solve_both(passes, item, GV_AFFINE_TERMS);
}

GV_GROUP void gv_solve_quadratic_item(const gv_passes *passes, int item) {
    gv_solve_both(passes, item, GV_QUADRATIC_TERMS);
}
