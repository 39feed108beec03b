/* The last word on each patch: a match is ok only if its neighbours bear it out. An item is a patch. */
#pragma once

#include "compute/dic/grid.h"
#include "compute/dic/lens.h"

/* A match whose misfit exceeds a neighbour's by this much, and this many times, may straddle a crack or an
 * obstacle. It must then lie where that neighbour expects it. */
constexpr float GV_SUSPECT_MISFIT = 0.035F;
constexpr float GV_SUSPECT_RATIO = 3.0F;
/* The part of a residual variance by which it must exceed another for noise not to be the cause. */
constexpr float GV_SUSPECT_EXCESS = 0.25F;

/* How far a point's displacement is from what the other's warp, with `share` of its own gradient, expects. */
GV_INLINE float gv_disagreement(const gv_warp *own, const gv_warp *other, float x, float y, float share) {
    float square = 0;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *a = own->p + axis, *b = other->p + axis;
        float miss = b[GV_U] - a[GV_U] - (b[GV_UX] + share * (a[GV_UX] - b[GV_UX])) * x -
                     (b[GV_UY] + share * (a[GV_UY] - b[GV_UY])) * y;
        square += miss * miss;
    }
    return sqrtf(square);
}

GV_INLINE gv_warp gv_affine_load(const float *warps, int index, int terms) {
    return gv_warp_load(warps + (size_t)index * 2 * terms, 0, GV_AFFINE_TERMS);
}

/* A model without strain cannot say where its neighbour should be, only that the two move much alike. */
GV_INLINE bool gv_moved_alike(const gv_track *track, int index, int other, float x, float y, float distance) {
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
    if (track->states[index].age == 0 && track->states[other].age == 0) {
        own = gv_warp_add(own, -1, gv_affine_load(track->history, index, track->terms));
        theirs = gv_warp_add(theirs, -1, gv_affine_load(track->history, other, track->terms));
    }
    return gv_disagreement(&own, &theirs, x, y, 0.5F) < 0.3F + 0.15F * distance;
}

/* Whether a point's strain holds as far as another, to a quarter of a pixel over this distance. */
GV_INLINE bool gv_strain_is_even(const gv_track *track, int index, int other, float distance) {
    if (other < 0 || track->states[other].fit != GV_STATUS_OK)
        return false;
    gv_warp change = gv_warp_add(gv_affine_load(track->warps, index, track->terms), -1,
                                 gv_affine_load(track->warps, other, track->terms));
    float square = 0;
    GV_UNROLL
    for (int k = GV_UX; k <= GV_VY; k++)
        square += change.p[k] * change.p[k];
    return sqrtf(square) * distance < 0.25F;
}

/* In faint speckle, noise makes most of every misfit. But in grey levels it is the same from patch to patch,
 * so residuals can be compared if the other patch is `clear` of all trouble. */
GV_INLINE bool gv_fits_worse(const gv_point_state *own, const gv_point_state *other, bool clear) {
    float excess = 1 - other->residual * other->residual / (own->residual * own->residual);
    return own->misfit > fmaxf(GV_SUSPECT_RATIO * other->misfit, other->misfit + GV_SUSPECT_MISFIT) ||
           (clear && excess > GV_SUSPECT_EXCESS && excess * own->misfit > GV_SUSPECT_MISFIT);
}

/* Neighbours are taken a third of a subset away: nearer ones share too many pixels to be witnesses. */
GV_INLINE bool gv_confirmed(const gv_track *track, int index) {
    const gv_grid *grid = &track->grid;
    int away = gv_max((2 * track->half_subset + 1 + 3 * grid->step / 2) / (3 * grid->step), 1);
    int column = index % grid->columns, row = index / grid->columns, able = 0, matched = 0, agreeing = 0;
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    float misfit = track->states[index].misfit;
    bool blank = false; /* an island of texture in a blank is more likely a speck than the specimen */
    bool strains = gv_model_strains(track->model), suspect = strains && misfit > GV_SUSPECT_MISFIT;
    GV_UNROLL
    for (int k = 0; k < 2 * GV_DIRECTIONS; k++) {
        bool far = k >= GV_DIRECTIONS;
        int dx = (far ? 2 : 1) * away * gv_direction_x(k % GV_DIRECTIONS);
        int dy = (far ? 2 : 1) * away * gv_direction_y(k % GV_DIRECTIONS);
        int other = far && !suspect ? -1 : gv_grid_index(grid, column + dx, row + dy);
        if (other < 0 || !gv_grid_joined(track, index, dx, dy))
            continue;
        blank |= !far && track->states[other].fit == GV_STATUS_NO_TEXTURE;
        if (!track->states[other].usable)
            continue;
        able += !far && track->states[other].fit != GV_STATUS_OUT_OF_VIEW;
        if (track->states[other].fit != GV_STATUS_OK)
            continue;
        gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
        float x = (float)(dx * grid->step), y = (float)(dy * grid->step), distance = sqrtf(x * x + y * y);
        float tolerance = 0.2F + distance * (0.01F + 2e-4F * distance);
        float doubt = 0.35F * distance * track->states[other].sigma; /* of what the other expects here */
        if (suspect && gv_disagreement(&own, &theirs, x, y, 0) > tolerance * (far ? 0.6F : 0.8F) + doubt) {
            int beyond = far ? gv_grid_index(grid, column + dx * 3 / 2, row + dy * 3 / 2) : -1;
            if (gv_fits_worse(&track->states[index], &track->states[other],
                              gv_strain_is_even(track, other, beyond, distance)))
                return false;
        }
        matched += !far;
        agreeing += !far && (gv_disagreement(&own, &theirs, x, y, 0.5F) < tolerance ||
                             (!strains && gv_moved_alike(track, index, other, x, y, distance)));
    }
    return agreeing >= gv_clamp(able, blank, 2) && 2 * agreeing >= matched;
}

/* The point and its displacement as users get them. An Eulerian warp leads from the point back to its origin.
 */
GV_INLINE gv_sample gv_sample_of(const gv_track *track, int index) {
    const float *warp = track->warps + (size_t)index * 2 * track->terms;
    const gv_patch *patch = &track->patches[index];
    gv_sample sample = {(float)patch->x, (float)patch->y, warp[GV_U], warp[GV_V]};
    if (track->lens.enabled) {
        double x = patch->x, y = patch->y, far_x = x + warp[GV_U], far_y = y + warp[GV_V];
        gv_lens_undistort(&track->lens, &x, &y);
        gv_lens_undistort(&track->lens, &far_x, &far_y);
        sample.x = (float)x, sample.y = (float)y, sample.u = (float)(far_x - x),
        sample.v = (float)(far_y - y);
    }
    if (track->description == GV_EULERIAN)
        sample.u = -sample.u, sample.v = -sample.v;
    return sample;
}

GV_INLINE unsigned gv_judge_item(const gv_track *track, int index) {
    gv_point_state *state = &track->states[index];
    gv_sample sample = {0, 0, NAN, NAN};
    int status = state->fit;
    if (status == GV_STATUS_OK && track->grid.columns > 0 && !gv_confirmed(track, index))
        status = GV_STATUS_OUTLIER;
    if (status == GV_STATUS_OK) {
        sample = gv_sample_of(track, index);
        if (isnan(sample.u))
            status = GV_STATUS_OUT_OF_VIEW;
    }
    state->status = (uint8_t)status;
    track->samples[index] = sample;
    bool ok = status == GV_STATUS_OK, was_ok = state->seen && state->age == 0;
    bool missing = !ok && state->usable && (state->seen || track->cold) && status != GV_STATUS_OUT_OF_VIEW;
    return (unsigned)state->usable << GV_TALLY_USABLE | (unsigned)ok << GV_TALLY_OK |
           (unsigned)(was_ok && !ok) << GV_TALLY_LOST | (unsigned)(ok && !was_ok) << GV_TALLY_GAINED |
           (unsigned)missing << GV_TALLY_MISSING |
           (unsigned)(ok && state->decay > state->decay_limit) << GV_TALLY_DECAYED |
           (unsigned)(ok ? state->on_anchor : state->anchored) << GV_TALLY_ANCHORED;
}
