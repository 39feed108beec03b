/* The end of an attempt: whether its match can be trusted on its own evidence, and what the patch keeps of
 * it. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/anchor.h"
#include "compute/dic/kernel/clipping.h"

/* A match less certain than this, in pixels, is not reported. */
constexpr float GV_MOST_UNCERTAINTY = 0.1F;
/* The same where noise does not explain the residual. Glare, shadow or an obstacle pushes all pixels one way,
 * and can cost seven times what noise of that strength would. */
constexpr float GV_MOST_UNEXPLAINED = 0.06F;
/* A match is as good as new below this part of the mismatch at which its reference is worn out. */
constexpr float GV_FRESH = 0.4F;
/* The original reference is taken back when its mismatch is within this factor of the working one's. */
constexpr float GV_AS_GOOD = 1.5F;

GV_GROUP const float *gv_constants_of(const gv_track *track, int index, int terms, bool plain) {
    const float *constants =
        track->constants + (size_t)index * gv_constant_count(terms, plain ? 1 : track->channels);
    return (const float *)__builtin_assume_aligned(constants, 16);
}

/* The variance of the difference between the images, at this ZNCC. */
GV_GROUP float gv_residual_variance(const gv_track *track, float zncc, const float *constants) {
    return gv_quotient(2 * (1 - zncc) * constants[GV_CONSTANT_ENERGY],
                       constants[GV_CONSTANT_PIXELS] * (float)track->channels);
}

/* Whether a patch that the working reference matched should go back to the original, whose error is not
 * chained. If the working one is no better, noise is the cause, and the patch is allowed that much. */
GV_GROUP bool gv_original_serves(gv_point_state *state, float zncc, float decay) {
    if (decay <= GV_FRESH * state->decay_limit)
        return true;
    if (1 - zncc > GV_AS_GOOD * (1 - state->zncc))
        return false;
    state->decay_limit = fmaxf(state->decay_limit, GV_AS_GOOD * decay);
    return true;
}

/* Nothing under this ZNCC will serve. */
GV_GROUP float gv_original_least_zncc(const gv_point_state *state, const float *constants) {
    return 1 - fmaxf(GV_FRESH * state->decay_limit * (1 - constants[GV_CONSTANT_MIN_ZNCC]),
                     GV_AS_GOOD * (1 - state->zncc));
}

/* The target is allowed five times the template's noise. */
GV_GROUP float gv_most_uncertainty(const gv_track *track, float residual, const float *constants) {
    return residual < 6 * gv_most_noise(track, constants) ? GV_MOST_UNCERTAINTY : GV_MOST_UNEXPLAINED;
}

/* Of the displacement. What one camera's noise in both images cannot explain is a change of the pattern,
 * which is as coarse as the speckle and so averages out less. */
GV_GROUP float gv_match_variance(const gv_track *track, float contrast, float residual,
                                 const float *constants) {
    float fading = gv_quotient(gv_sampling_gain(track->interpolation), contrast);
    float noise = fminf(residual, (1 + fading * fading) * gv_most_noise(track, constants));
    /* Noise in the template's gradients adds to the Hessian, and holds nothing. */
    float idle =
        gv_quotient(noise * track->noise.gradient * constants[GV_CONSTANT_PIXELS] * (float)track->channels,
                    (1 + fading * fading) * track->noise.value * constants[GV_CONSTANT_FREQUENCY] *
                        constants[GV_CONSTANT_ENERGY]);
    float holding = 1 - fminf(idle, 1 / GV_BELIEVED_OVER_NOISE);
    return gv_quotient(noise * constants[GV_CONSTANT_VARIANCE] +
                           (residual - noise) * constants[GV_CONSTANT_WORN_VARIANCE],
                       holding * holding);
}

/* Whether the target's level has moved by a third of its contrast, and not by a change of gain. The
 * mismatch is then that of glare or shadow, which will pass, and whose errors a chain would add up. */
GV_GROUP bool gv_attempt_dazzled(const gv_track *track, const gv_attempt *attempt, const float *constants,
                                 int terms) {
    float own = constants[gv_constant_channel(terms, track->channels - 1)];
    float gain = gv_sampling_gain(track->interpolation);
    float moved =
        fminf(fabsf(attempt->level - gain * own), fabsf(attempt->level - attempt->contrast * own)) / gain;
    return 9 * moved * moved * constants[GV_CONSTANT_PIXELS] * (float)track->channels >
           constants[GV_CONSTANT_ENERGY];
}

typedef struct {
    float residual, variance; /* of the images' difference, and of the displacement */
    float pixels;
} gv_precision;

/* Gives the patch the attempt's result, unless it has a better one. True if that is a match. One lane calls
 * it. */
GV_GROUP bool gv_attempt_record(const gv_track *track, int index, const gv_attempt *attempt,
                                gv_precision precision, const float *constants, int terms, bool plain) {
    gv_point_state *state = &track->states[index];
    bool working = !plain && track->working, relayed = !plain && !working && state->relayed;
    float zncc = attempt->zncc > 1 ? 1 : attempt->zncc, area = gv_warp_area_ratio(&attempt->warp);
    float residual = precision.residual, variance = precision.variance;
    float decay = gv_quotient(1 - zncc, 1 - constants[GV_CONSTANT_MIN_ZNCC]);
    int status = attempt->status;
    if ((status == GV_STATUS_OK || status == GV_STATUS_NOT_CONVERGED) &&
        !(zncc >= constants[GV_CONSTANT_MIN_ZNCC] && area > 0.1F && area < 20))
        status = GV_STATUS_LOW_CORRELATION;
    if (status == GV_STATUS_OK && working && decay > GV_FRESH * state->decay_limit &&
        gv_attempt_dazzled(track, attempt, constants, terms))
        status = GV_STATUS_LOW_CORRELATION;
    if (status == GV_STATUS_OK && residual > constants[GV_CONSTANT_RESIDUAL_LIMIT])
        status = GV_STATUS_NO_TEXTURE;

    state->pending = working;
    state->relayed = working && status == GV_STATUS_OK;
    if (status != GV_STATUS_OK || (relayed && !gv_original_serves(state, zncc, decay))) {
        if (state->fit != GV_STATUS_OK) {
            state->fit = (uint8_t)status;
            state->iterations = (uint8_t)gv_min(attempt->iterations, UINT8_MAX);
        }
        return false;
    }
    float chained = working ? track->anchors[attempt->via].sigma : 0;
    gv_warp total = working ? gv_anchor_total(track, index, attempt->via, attempt->warp) : attempt->warp;
    gv_warp_store(track->warps, index, terms, total);
    state->zncc = zncc;
    /* Noise is new in every frame, but what wears a reference out tends to push the same way each time. */
    state->sigma = track->policy == GV_REFERENCE_PREVIOUS ? gv_root(variance * area + chained * chained)
                                                          : gv_root(variance * area) + chained;
    state->residual = gv_root(residual);
    state->misfit = gv_quotient(2 * (1 - zncc), constants[GV_CONSTANT_FREQUENCY]);
    state->decay = decay;
    state->pixels = (int)(precision.pixels + 0.5F);
    state->round = (uint16_t)track->round;
    state->iterations = (uint8_t)gv_min(attempt->iterations, UINT8_MAX);
    state->fit = GV_STATUS_OK;
    state->on_anchor = working;
    return true;
}

/* One lane calls it. */
GV_GROUP void gv_attempt_conclude(const gv_track *track, int index, const gv_attempt *attempt, int terms,
                                  bool plain) {
    const float *constants = gv_constants_of(track, index, terms, plain);
    gv_attempt ended = *attempt;
    float residual = gv_residual_variance(track, fminf(ended.zncc, 1), constants);
    gv_precision precision = {residual, gv_match_variance(track, ended.contrast, residual, constants),
                              constants[GV_CONSTANT_PIXELS]};
    if ((ended.status == GV_STATUS_OK || ended.status == GV_STATUS_NOT_CONVERGED) &&
        !(gv_root(residual * constants[GV_CONSTANT_VARIANCE]) <
          gv_most_uncertainty(track, residual, constants)))
        ended.status = GV_STATUS_LOW_CORRELATION;
    gv_subset *subset = &track->subsets[index];
    subset->attempted = true;
    if (!gv_attempt_record(track, index, &ended, precision, constants, terms, plain))
        return;
    subset->checked = false;
    subset->gain = ended.contrast;
    subset->offset = ended.level - ended.contrast * constants[gv_constant_channel(terms, 0)];
    subset->brightest = track->tiles > 0 ? 0 : gv_clipping_limit(track, &ended, constants, residual, terms);
}

GV_GROUP void gv_attempt_finish(const gv_track *track, int index, const gv_attempt *attempt, int terms,
                                bool plain) {
    if (gv_lane_leads())
        gv_attempt_conclude(track, index, attempt, terms, plain);
}
