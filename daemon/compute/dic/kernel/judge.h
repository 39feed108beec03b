/* The last word on each patch: a match is ok only if its neighbours bear it out. An item is a patch. */
#pragma once

#include "compute/dic/kernel/claim.h"
#include "compute/dic/lens.h"

/* Two points agree if the mean of their gradients carries one to the other within this many pixels, and more
 * with distance, with their uncertainty, and with this part of what their gradients differ by. Tighter
 * refuses necks; looser lets a patch of false matches stand. */
constexpr float GV_AGREEMENT = 0.2F;
constexpr float GV_AGREEMENT_IN_A_BEND = 0.3F;
/* An uncut subset beside a cut one lies over the crack if its residual is this many times the other's. Lower
 * loses points around dust. */
constexpr float GV_STRADDLING_RESIDUAL = 1.6F;
/* So does one whose cut neighbour has under this part of its strain. Higher refuses the narrowest necks. */
constexpr float GV_NECK_SHOULDER = 0.12F;
/* Unless it is curved, has this much strain, and under this many times the other's residual: a crack that
 * wide cannot be fitted so well. */
constexpr float GV_PLAINLY_A_NECK = 0.04F;
constexpr float GV_NECK_RESIDUAL = 3.0F;
constexpr float GV_ALONG_A_NECK = 2.0F; /* the miss of the witnesses along it, in pixels, over that strain */
/* Marks look alike, so one that has jumped farther than this, in pixels, is believed only if the gauge's
 * other end jumped with it. Marks are seldom nearer to each other than twice this. */
constexpr float GV_MARK_REACH = 16.0F;

/* A model without strain cannot say where its neighbour should be, only that the two move much alike. */
GV_INLINE bool gv_moved_alike(const gv_track *track, int index, int other, float x, float y, float distance) {
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
    if (track->states[index].age == 0 && track->states[other].age == 0) {
        own = gv_warp_add(own, -1, gv_affine_load(track->history, index, track->terms));
        theirs = gv_warp_add(theirs, -1, gv_affine_load(track->history, other, track->terms));
    }
    return gv_disagreement(&own, &theirs, x, y) < 0.3F + 0.15F * distance;
}

/* How far apart two points' gradients would carry a point that lies (x, y) away. */
GV_INLINE float gv_gradient_gap(const gv_warp *own, const gv_warp *other, float x, float y) {
    gv_warp gap = gv_warp_add(*own, -1, *other);
    gap.p[GV_U] = gap.p[GV_V] = 0;
    float u = gv_warp_at(&gap, 0, x, y, GV_AFFINE_TERMS), v = gv_warp_at(&gap, 1, x, y, GV_AFFINE_TERMS);
    return sqrtf(u * u + v * v);
}

GV_INLINE bool gv_is_cut(const gv_subset *subset) {
    return subset->adapted && gv_cut_exists(&subset->cut);
}

/* Whether a point's cut leaves out what lies (x, y) from it in the original reference. */
GV_INLINE bool gv_cut_parts(const gv_track *track, int index, float x, float y) {
    const gv_subset *subset = &track->subsets[index];
    if (!gv_is_cut(subset))
        return false;
    gv_warp base = {};
    if (track->states[index].on_anchor && track->description != GV_EULERIAN)
        base = gv_affine_load(track->bases, index, track->terms);
    return subset->cut.x * (x + gv_warp_at(&base, 0, x, y, GV_AFFINE_TERMS)) +
               subset->cut.y * (y + gv_warp_at(&base, 1, x, y, GV_AFFINE_TERMS)) >
           subset->cut.distance;
}

/* Whether a subset lies over a crack that its neighbour has found and it has not. A neck differs from a crack
 * in that the material beside it is strained too. */
GV_SHARED bool gv_straddles(const gv_track *track, int index, int other, float x, float y) {
    const gv_subset *subset = &track->subsets[index];
    if (gv_is_cut(subset) || !gv_cut_parts(track, other, -x, -y))
        return false;
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
    float strain = gv_largest_strain(&own),
          worse = track->states[index].residual / track->states[other].residual;
    if (subset->curved && strain > GV_PLAINLY_A_NECK && worse < GV_NECK_RESIDUAL &&
        gv_witnesses_of(track, index).second < GV_ALONG_A_NECK * strain)
        return false;
    return gv_largest_strain(&theirs) < GV_NECK_SHOULDER * strain ||
           (!subset->curved && worse > GV_STRADDLING_RESIDUAL);
}

/* A neighbour that disagrees is no witness if either of the two has found a crack or an edge. */
GV_INLINE bool gv_confirmed(const gv_track *track, int index) {
    const gv_grid *grid = &track->grid;
    int away = gv_witness_distance(track);
    int column = index % grid->columns, row = index / grid->columns, able = 0, against = 0, agreeing = 0;
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    bool blank = false; /* an island of texture in a blank is more likely a speck than the specimen */
    for (int direction = 0; direction < GV_DIRECTIONS; direction++) {
        int dx = away * gv_direction_x(direction), dy = away * gv_direction_y(direction);
        int other = gv_grid_index(grid, column + dx, row + dy);
        if (other < 0 || !gv_grid_joined(track, index, dx, dy))
            continue;
        blank |= track->states[other].fit == GV_STATUS_NO_TEXTURE;
        if (!track->states[other].usable)
            continue;
        able += track->states[other].fit != GV_STATUS_OUT_OF_VIEW;
        if (track->states[other].fit != GV_STATUS_OK)
            continue;
        gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
        float x = (float)(dx * grid->step), y = (float)(dy * grid->step), distance = sqrtf(x * x + y * y);
        if (track->subsets[index].adapted && !track->subsets[index].even &&
            gv_straddles(track, index, other, x, y))
            return false;
        float excess =
            gv_disagreement(&own, &theirs, x, y) - GV_AGREEMENT - distance * (0.01F + 2e-4F * distance);
        if (excess < 0 || (gv_model_strains(track->model)
                               ? excess < GV_AGREEMENT_IN_A_BEND * gv_gradient_gap(&own, &theirs, x, y) +
                                              2 * (track->states[index].sigma + track->states[other].sigma)
                               : gv_moved_alike(track, index, other, x, y, distance)))
            agreeing++;
        else
            against += !gv_is_cut(&track->subsets[index]) && !gv_is_cut(&track->subsets[other]);
    }
    return agreeing >= gv_clamp(able, blank, 2) && agreeing >= against;
}

/* How far a patch has come since it was last seen. */
GV_INLINE gv_point gv_jump_of(const gv_track *track, int index) {
    const float *now = track->warps + (size_t)index * 2 * track->terms;
    gv_warp expected = gv_predicted_warp(track, index), given = gv_given_warp(track);
    const float *from = track->states[index].seen ? expected.p : given.p;
    gv_point jump = {now[GV_U] - from[GV_U], now[GV_V] - from[GV_V]};
    return jump;
}

/* A gauge's ends are patches 2k and 2k + 1. */
GV_INLINE bool gv_mark_confirmed(const gv_track *track, int index) {
    gv_point own = gv_jump_of(track, index), theirs = gv_jump_of(track, index ^ 1);
    if (hypotf(own.x, own.y) < GV_MARK_REACH)
        return true;
    if (track->states[index ^ 1].fit != GV_STATUS_OK)
        return false;
    /* The other end may have gone on being followed while this one was hidden. */
    const float *warp = track->warps + (size_t)index * 2 * track->terms;
    const float *other = track->warps + (size_t)(index ^ 1) * 2 * track->terms;
    return hypotf(own.x - theirs.x, own.y - theirs.y) < GV_MARK_REACH ||
           hypotf(warp[GV_U] - other[GV_U], warp[GV_V] - other[GV_V]) < GV_MARK_REACH;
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

/* No search can give such a point a better start than its neighbours have. */
GV_INLINE bool gv_beside_a_match(const gv_track *track, int index) {
    bool found = false;
    for (int direction = 0; direction < GV_DIRECTIONS && track->grid.columns > 0 && !found; direction++) {
        int other = gv_witness(track, index, direction, gv_far_witness_distance(track, track->half_subset));
        found = other >= 0 && track->states[other].fit == GV_STATUS_OK;
    }
    return found;
}

GV_INLINE unsigned gv_judge_item(const gv_track *track, int index) {
    gv_point_state *state = &track->states[index];
    gv_sample sample = {0, 0, NAN, NAN};
    int status = state->fit;
    if (status == GV_STATUS_OK && !(track->grid.columns > 0 ? gv_confirmed(track, index)
                                                            : !gv_is_mark(track->textures[index].kind) ||
                                                                  gv_mark_confirmed(track, index)))
        status = GV_STATUS_OUTLIER;
    float claim = status == GV_STATUS_OK ? gv_claim_of(track, index) : NAN;
    if (gv_claim_is_damning(track, index, claim))
        status = GV_STATUS_OUTLIER;
    if (status == GV_STATUS_OK) {
        sample = gv_sample_of(track, index);
        if (isnan(sample.u))
            status = GV_STATUS_OUT_OF_VIEW;
    }
    state->status = (uint8_t)status;
    track->samples[index] = sample;
    track->claims[index] = status == GV_STATUS_OK ? claim : NAN;
    bool ok = status == GV_STATUS_OK, was_ok = state->seen && state->age == 0;
    bool missing = !ok && state->usable && (state->seen || track->cold) && status != GV_STATUS_OUT_OF_VIEW &&
                   !gv_beside_a_match(track, index);
    return (unsigned)state->usable << GV_TALLY_USABLE | (unsigned)ok << GV_TALLY_OK |
           (unsigned)(was_ok && !ok) << GV_TALLY_LOST | (unsigned)(ok && !was_ok) << GV_TALLY_GAINED |
           (unsigned)missing << GV_TALLY_MISSING |
           (unsigned)(ok && state->decay > state->decay_limit) << GV_TALLY_DECAYED |
           (unsigned)(ok ? state->on_anchor : state->anchored) << GV_TALLY_ANCHORED |
           (unsigned)(ok && (track->subsets[index].rescued || gv_followed_a_flake(track, index)))
               << GV_TALLY_PENDING;
}
