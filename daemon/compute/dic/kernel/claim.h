/* The uncertainty that users get: a match's own, held against what the points around it show. */
#pragma once

#include "compute/dic/kernel/seed.h"

/* A match less certain than this, in pixels, is not reported; or than the second, where the misfit is even
 * and the errors are therefore scatter. Higher reports the flanks of glare; lower loses the deepest part of a
 * neck. */
constexpr float GV_MOST_ADAPTED_UNCERTAINTY = 0.2F;
constexpr float GV_MOST_EVEN_UNCERTAINTY = 0.35F;
/* Paint that has been strained by this much counts as worn, whatever the subsets around show. */
constexpr float GV_WEARING_STRAIN = 0.15F;
/* The errors of refitted subsets have long tails, which a grid's neighbours cut off. A gauge's end claims
 * this many times its own estimate instead. Lower lets a reading in a thousand be off by four times its
 * claim. */
constexpr float GV_LONE_MARGIN = 1.5F;
/* The estimate for worn paint allows for a subset on one flake. Subsets that have grown, and share their
 * estimates, need only this many times it, over how many times their side has grown. They keep at least the
 * second part of it, and the third under a strain too small to wear paint, where the misfit is noise. */
constexpr float GV_AVERAGED_MARGIN = 1.4F;
constexpr float GV_LEAST_MARGIN = 0.55F;
constexpr float GV_NOISY_MARGIN = 0.8F;
constexpr float GV_HARMLESS_STRAIN = 0.015F;

/* How far the mean of two points' gradients is from carrying one to the other, which lies (x, y) away. */
GV_INLINE float gv_disagreement(const gv_warp *own, const gv_warp *other, float x, float y) {
    float square = 0;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *a = own->p + axis, *b = other->p + axis;
        float miss = b[GV_U] - a[GV_U] - 0.5F * ((a[GV_UX] + b[GV_UX]) * x + (a[GV_UY] + b[GV_UY]) * y);
        square += miss * miss;
    }
    return sqrtf(square);
}

GV_INLINE gv_warp gv_affine_load(const float *warps, int index, int terms) {
    return gv_warp_load(warps + (size_t)index * 2 * terms, 0, GV_AFFINE_TERMS);
}

GV_INLINE bool gv_strained_to_wear(const gv_track *track, int index) {
    gv_warp last = gv_affine_load(track->history, index, track->terms);
    return gv_largest_strain(&last) > GV_WEARING_STRAIN;
}

GV_INLINE bool gv_was_suspect(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    return subset->adapted || subset->cleared > 0 || subset->rest > 0;
}

typedef struct {
    float second, median; /* of their disagreements with the point; 0 without any */
    float sigma;          /* the mean of those on worn paint, and of the point */
} gv_witnesses;

GV_SHARED gv_witnesses gv_witnesses_of(const gv_track *track, int index) {
    enum { HALF = GV_DIRECTIONS / 2 };
    int away = gv_far_witness_distance(track, track->half_subset), step = track->grid.step, count = 0;
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    float least[HALF] = {INFINITY, INFINITY, INFINITY, INFINITY}, sigmas = track->states[index].sigma,
          worn = 1;
    for (int direction = 0; direction < GV_DIRECTIONS; direction++) {
        int dx = away * gv_direction_x(direction), dy = away * gv_direction_y(direction);
        int other = gv_witness(track, index, direction, away);
        if (other < 0 || track->states[other].fit != GV_STATUS_OK || !gv_grid_joined(track, index, dx, dy))
            continue;
        gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
        float miss = gv_disagreement(&own, &theirs, (float)(dx * step), (float)(dy * step));
        GV_UNROLL
        for (int k = 0; k < HALF; k++) {
            float larger = fmaxf(least[k], miss);
            least[k] = fminf(least[k], miss), miss = larger;
        }
        if (track->subsets[other].even)
            sigmas += track->states[other].sigma, worn++;
        count++;
    }
    gv_witnesses found = {least[count >= HALF], least[gv_min(count / 2, HALF - 1)], sigmas / worn};
    if (count == 0)
        found.second = found.median = 0;
    return found;
}

/* Of an affine subset in a bend. Beside a narrow neck the bend is the witness's alone, and it has no strain.
 */
GV_INLINE float gv_bias_of(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    float half = subset->adapted ? subset->half : track->textures[index].half;
    return fminf(gv_bias_around(track, index, true) * half, gv_largest_strain(&own) / 6) * half;
}

GV_INLINE float gv_averaged_margin(const gv_track *track, int index) {
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    float growth = (float)track->subsets[index].half / (float)track->textures[index].half;
    return fmaxf(fminf(GV_AVERAGED_MARGIN / growth, 1),
                 gv_largest_strain(&own) < GV_HARMLESS_STRAIN ? GV_NOISY_MARGIN : GV_LEAST_MARGIN);
}

/* A point that has settled on a flake of paint fits well, and only its surroundings show that it is off.
 * Beside a crack, two of them are on its own side. */
GV_INLINE float gv_claim_of(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    float sigma = track->states[index].sigma;
    if (track->grid.columns == 0)
        return subset->adapted ? GV_LONE_MARGIN * sigma : sigma;
    if (!gv_was_suspect(track, index) && !track->states[index].on_anchor)
        return sigma;
    gv_witnesses around = gv_witnesses_of(track, index);
    bool worn = subset->even || gv_amid_even(track, index);
    if (subset->even && subset->half > track->half_subset)
        sigma = gv_averaged_margin(track, index) * fmaxf(around.sigma, 0.8F * sigma);
    if (!(subset->adapted && (subset->curved || gv_cut_exists(&subset->cut))) &&
        track->terms == GV_AFFINE_TERMS)
        sigma = fmaxf(sigma, gv_bias_of(track, index) / GV_MISS_OVER_CLAIM);
    return fmaxf(sigma, (worn ? around.median : around.second) / GV_MISS_OVER_CLAIM);
}

/* Whether its surroundings have made a match less certain than is reported. */
GV_INLINE bool gv_claim_is_damning(const gv_track *track, int index, float claim) {
    return track->grid.columns > 0 &&
           claim > fmaxf(GV_MOST_ADAPTED_UNCERTAINTY, track->states[index].sigma) &&
           !track->subsets[index].even && !gv_strained_to_wear(track, index);
}
