/* Picks the subsets that the plain solver cannot be trusted with, for the adaptive one. An item is a patch.
 */
#pragma once

#include "compute/dic/kernel/assess.h"
#include "compute/dic/kernel/seed.h"

/* A match is suspect if its warp misses a neighbour by this many standard deviations and this many pixels.
 * The error of an affine subset in a bend is a fifth of that miss. Lower sends clean subsets to the slow
 * solver. */
constexpr float GV_SUSPECT_DEVIATIONS = 4.0F;
constexpr float GV_SUSPECT_MISS = 0.04F;
/* Or if its residual variance is this many times a neighbour's, or than noise can be, and the excess is what
 * a misplacement of this many px² would give. Noise alone varies it by an eighth. */
constexpr float GV_SUSPECT_OVER_NEIGHBOUR = 1.6F;
constexpr float GV_SUSPECT_OVER_NOISE = 3.0F;
constexpr float GV_SUSPECT_MISFIT = 2e-4F;

/* Whether its residual variance is plainly above this. */
GV_INLINE bool gv_fits_worse(const gv_point_state *state, float residual) {
    return state->misfit * (1 - residual / (state->residual * state->residual)) > GV_SUSPECT_MISFIT;
}

GV_INLINE bool gv_neighbours_object(const gv_track *track, int index, bool *bent) {
    const gv_grid *grid = &track->grid;
    const gv_point_state *own = &track->states[index];
    int half = track->textures[index].half, away = gv_far_witness_distance(track, half);
    int column = index % grid->columns, row = index / grid->columns, witnesses = 0;
    gv_warp warp = gv_warp_load(track->warps, index, track->terms);
    /* The noise of the miss, over that of a displacement: both points' own, and that of one's gradients. */
    float lever = (float)(away * grid->step) / (float)half;
    float noise = 2 + 3 * lever * lever * (track->terms == GV_AFFINE_TERMS ? 1 : 1 + lever * lever);
    float limit = GV_SUSPECT_DEVIATIONS * GV_SUSPECT_DEVIATIONS * noise * own->sigma * own->sigma +
                  GV_SUSPECT_MISS * GV_SUSPECT_MISS;
    bool objects = false;
    GV_UNROLL
    for (int k = 0; k < 4; k++) {
        int dx = k < 2 ? (2 * k - 1) * away : 0, dy = k < 2 ? 0 : (2 * k - 5) * away;
        int other = gv_grid_index(grid, column + dx, row + dy);
        if (other < 0 || !gv_grid_joined(track, index, dx, dy))
            continue;
        const gv_point_state *theirs = &track->states[other];
        if (theirs->fit != GV_STATUS_OK) {
            /* One that is adapted has no match yet. Unless it is cut or curved, its trouble is its own. */
            const gv_subset *form = &track->subsets[other];
            bool harmless = form->adapted && !gv_cut_exists(&form->cut) && !form->strict && !form->even;
            objects |= theirs->fit != GV_STATUS_OUT_OF_VIEW && theirs->fit != GV_STATUS_MASKED && !harmless;
            witnesses += harmless;
            *bent |= form->curved;
            continue;
        }
        const float *at = track->warps + (size_t)other * 2 * track->terms;
        float u =
            at[GV_U] - gv_warp_at(&warp, 0, (float)(dx * grid->step), (float)(dy * grid->step), track->terms);
        float v =
            at[GV_V] - gv_warp_at(&warp, 1, (float)(dx * grid->step), (float)(dy * grid->step), track->terms);
        *bent |= fmaxf(u * u, v * v) > limit;
        objects |= gv_fits_worse(own, GV_SUSPECT_OVER_NEIGHBOUR * theirs->residual * theirs->residual);
        witnesses++;
    }
    return objects || *bent || witnesses < 2;
}

GV_INLINE bool gv_match_is_suspect(const gv_track *track, int index, bool *bent) {
    const gv_point_state *state = &track->states[index];
    const gv_subset *subset = &track->subsets[index];
    if (subset->adapted || subset->brightest > 0)
        return true;
    bool as_cleared = subset->cleared > 0 && (state->residual < GV_CLEARED_UNTIL * subset->cleared ||
                                              !gv_fits_worse(state, subset->cleared * subset->cleared));
    /* A gauge end has no neighbours to object, so any rise of its residual that could matter does. */
    if (track->grid.columns == 0 || (as_cleared && subset->rest > 0))
        return !as_cleared;
    const float *constants =
        track->constants + (size_t)index * gv_constant_count(track->terms, track->channels);
    float noise = 2 * gv_likely_noise(track, index, constants);
    bool objects = gv_neighbours_object(track, index, bent);
    return as_cleared ? *bent : objects || gv_fits_worse(state, GV_SUSPECT_OVER_NOISE * noise);
}

/* A point that the plain solver lost is worth the cost only at the rim of what is measured, so that a black
 * frame or a background costs nothing. */
GV_INLINE bool gv_loss_is_suspect(const gv_track *track, int index) {
    const gv_grid *grid = &track->grid;
    const gv_point_state *state = &track->states[index];
    const gv_subset *subset = &track->subsets[index];
    bool grown = track->textures[index].half > track->half_subset;
    if (track->textures[index].rival > 0 || (state->fit == GV_STATUS_OUT_OF_VIEW && !grown))
        return false;
    if (subset->adapted && subset->tries == 0)
        return true;
    if (!subset->attempted || (subset->failures > 0 && subset->rest > 0))
        return false;
    for (int direction = 0; direction < GV_DIRECTIONS && grid->columns > 0; direction++) {
        int other = gv_witness(track, index, direction, gv_witness_distance(track));
        if (other >= 0 && (track->states[other].fit == GV_STATUS_OK ||
                           (track->subsets[other].adapted && subset->tries == 0)))
            return true;
    }
    return grid->columns == 0;
}

GV_INLINE void gv_screen_item(const gv_track *track, int index) {
    const gv_point_state *state = &track->states[index];
    gv_subset *subset = &track->subsets[index];
    bool matched = state->fit == GV_STATUS_OK, bent = false, suspect = false;
    if (state->usable && !subset->checked && !gv_is_mark(track->textures[index].kind))
        suspect = matched ? gv_match_is_suspect(track, index, &bent)
                          : (subset->tries < GV_MOST_TRIES || track->grid.columns == 0) &&
                                gv_loss_is_suspect(track, index);
    bool again = matched && subset->checked && gv_followed_a_flake(track, index);
    suspect |= again;
    /* One that is even itself looks around again in its turn, so that a crack is found when it comes. */
    if (suspect) {
        subset->amid_even = again || (!subset->even && gv_amid_even(track, index));
        subset->half_around = (uint8_t)gv_half_around(track, index);
        subset->bias = gv_bias_around(track, index, false);
    }
    subset->suspect = suspect, subset->again = again;
    subset->bent = bent || subset->curved;
    subset->seeded = matched || (suspect && subset->adapted);
    subset->rescued = false;
    subset->checked = matched && !suspect;
    if (matched && suspect)
        gv_warp_store(track->seeds, index, track->terms, gv_warp_load(track->warps, index, track->terms));
}
