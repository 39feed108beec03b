/* The solver for patches of any size: every iteration sums all tiles side by side, then takes one step for
 * each patch. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/solve.h"

GV_APART void gv_keep_attempt(const gv_track *track, int index, const gv_attempt *attempt) {
    if (attempt->status != GV_ATTEMPT_RUNNING)
        gv_attempt_finish(track, index, attempt, track->terms, false);
    if (gv_lane_leads())
        track->attempts[index] = *attempt;
}

GV_GROUP void gv_begin_tiled_item(const gv_track *track, int index) {
    gv_attempt attempt;
    if (gv_attempt_begin(track, index, &attempt, track->terms, false))
        gv_keep_attempt(track, index, &attempt);
}

GV_GROUP void gv_sum_tile_item(const gv_track *track, int item) {
    int index = item / track->tiles;
    if (track->attempts[index].status != GV_ATTEMPT_RUNNING)
        return;
    gv_shape shape = gv_shape_of(track, index);
    gv_rectangle part = gv_shape_tile(&shape, item % track->tiles, track->tiles);
    for (int channel = 0; channel < track->channels; channel++) {
        float sums[GV_SUM_COUNT];
        gv_sampler sampler = gv_sampler_of(track, index, &shape, &track->attempts[index].warp,
                                           track->attempts[index].contrast, channel, track->interpolation);
        if (track->terms == GV_AFFINE_TERMS)
            gv_sum_part_by(&sampler, &shape, &part, sums, track->interpolation, GV_AFFINE_TERMS);
        else
            gv_sum_part_by(&sampler, &shape, &part, sums, track->interpolation, GV_QUADRATIC_TERMS);
        gv_partials_store(track, item, channel, sums, GV_SUM_COUNT);
    }
}

GV_GROUP void gv_step_tiled_item(const gv_track *track, int index) {
    gv_attempt attempt = track->attempts[index];
    if (attempt.status != GV_ATTEMPT_RUNNING)
        return;
    gv_shape shape = gv_shape_of(track, index);
    const float *constants = gv_constants_of(track, index, track->terms, false);
    gv_match_sums match = {{{0}}, 0, 0, false};
    for (int channel = 0; channel < track->channels; channel++) {
        float sums[GV_SUM_COUNT];
        gv_partials_total(track, index, channel, sums, GV_SUM_COUNT);
        gv_match_add(&match, sums, constants, channel, track->terms);
    }
    gv_attempt_step(track, &attempt, &match, constants, &shape, track->terms);
    gv_keep_attempt(track, index, &attempt);
}

GV_INLINE unsigned gv_unfinished_item(const gv_track *track, int index) {
    return track->attempts[index].status == GV_ATTEMPT_RUNNING ? 1U << GV_TALLY_PENDING : 0;
}
