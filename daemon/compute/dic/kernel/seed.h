/* Where each patch's next attempt starts, and the history that this draws on. An item is a patch. */
#pragma once

#include "compute/dic/kernel/grid.h"
#include "compute/dic/kernel/strain.h"

#include <string.h>

/* The part of the allowed mismatch at which a patch's reference counts as worn out. */
constexpr float GV_FIRST_DECAY_LIMIT = 0.25F;

/* A seed within this many pixels of an outlier's match would only lead to it again. */
constexpr float GV_SAME_START = 1.0F;

enum {
    GV_COASTING_FRAMES = 2, /* for which a lost patch is taken to keep its speed */
    GV_SPREAD_PIXELS = 48,  /* the farthest that a match is trusted to predict another */
    GV_MOST_TRIES = 2,      /* of the adaptive solver, on a point of a grid in one frame */
    GV_EAGER_FAILURES = 2,  /* frames on which it fails a point before it tries less often */
    GV_LONGEST_REST = 15,
    GV_TURNS = 4,
};

GV_INLINE bool gv_wants_seed(const gv_track *track, int index) {
    const gv_point_state *state = &track->states[index];
    return state->usable && state->fit != GV_STATUS_OK &&
           (track->subsets[index].refusals < GV_MOST_TRIES || track->grid.columns == 0);
}

GV_INLINE void gv_seed(const gv_track *track, int index, gv_warp warp) {
    gv_warp_store(track->seeds, index, track->terms, warp);
    track->states[index].pending = true;
}

GV_INLINE gv_warp gv_given_warp(const gv_track *track) {
    float sense = track->description == GV_EULERIAN ? -1.0F : 1.0F;
    return gv_warp_translation(sense * track->given.x, sense * track->given.y);
}

/* A neighbour's motion, (dx, dy) points away, carried over. Its curvature is too uncertain to carry. */
GV_INLINE gv_warp gv_borrowed_warp(const gv_track *track, gv_warp warp, int dx, int dy) {
    return gv_warp_recentre(warp, (float)(-dx * track->grid.step), (float)(-dy * track->grid.step),
                            GV_AFFINE_TERMS);
}

GV_INLINE void gv_reset_item(const gv_track *track, int index) {
    memset(&track->states[index], 0, sizeof(gv_point_state));
    memset(&track->subsets[index], 0, sizeof(gv_subset));
    track->states[index].decay_limit = GV_FIRST_DECAY_LIMIT;
    gv_warp_store(track->history, index, track->terms, gv_warp_translation(0, 0));
    gv_warp_store(track->velocities, index, track->terms, gv_warp_translation(0, 0));
}

GV_INLINE gv_warp gv_predicted_warp(const gv_track *track, int index) {
    int age = track->states[index].age;
    return gv_warp_add(gv_warp_load(track->history, index, track->terms),
                       age <= GV_COASTING_FRAMES ? (float)(age + 1) : 0,
                       gv_warp_load(track->velocities, index, track->terms));
}

/* The direction of an adjacent point that was ok on the last frame; negative for none. */
GV_INLINE int gv_way_to_a_match(const gv_track *track, int index) {
    for (int direction = 0; direction < GV_DIRECTIONS && track->grid.columns > 0; direction++) {
        int other = gv_witness(track, index, direction, 1);
        if (other >= 0 && track->states[other].age == 0 &&
            gv_grid_joined(track, index, gv_direction_x(direction), gv_direction_y(direction)))
            return direction;
    }
    return -1;
}

/* Points that stay lost take turns to try, since most are background or gone for good. One that comes back
 * wakes its neighbours on the same frame. */
GV_INLINE bool gv_sits_out(const gv_track *track, int index) {
    int columns = track->grid.columns, turn = track->subsets[index].turn;
    int turns = track->textures[index].half > track->half_subset ? 2 * GV_TURNS : GV_TURNS;
    return columns > 0 && turn > GV_EAGER_FAILURES &&
           (turn + index % columns + 3 * (index / columns)) % turns != 0;
}

/* A lost point starts from a neighbour if it can, and else from where it was last seen, unless it
 * was then leaving the view. */
GV_INLINE void gv_seed_from_last_frame(const gv_track *track, int index) {
    const gv_point_state *state = &track->states[index];
    gv_subset *subset = &track->subsets[index];
    int way = state->age > 0 ? gv_way_to_a_match(track, index) : -1;
    if (way >= 0 && !subset->at_rim)
        subset->turn = 0;
    subset->at_rim = way >= 0;
    if (gv_sits_out(track, index))
        return;
    if (way >= 0)
        gv_seed(track, index,
                gv_borrowed_warp(track, gv_predicted_warp(track, gv_witness(track, index, way, 1)),
                                 gv_direction_x(way), gv_direction_y(way)));
    else if (state->seen && (track->grid.columns == 0 ||
                             (state->age != GV_NEVER &&
                              !(state->fit == GV_STATUS_OUT_OF_VIEW && state->age > GV_COASTING_FRAMES))))
        gv_seed(track, index, gv_predicted_warp(track, index));
}

/* Starts a frame. A patch that gets no seed keeps the reason that it had. */
GV_INLINE void gv_predict_item(const gv_track *track, int index) {
    gv_point_state *state = &track->states[index];
    gv_subset *subset = &track->subsets[index];
    state->iterations = subset->tries = subset->refusals = 0;
    subset->attempted = subset->checked = subset->amid_even = false;
    subset->adapted &= track->seeding == GV_SEED_PREDICTED;
    if (!state->usable) {
        state->fit = track->patches[index].box.width > 0 ? GV_STATUS_NO_TEXTURE : GV_STATUS_MASKED;
        return;
    }
    if (state->fit == GV_STATUS_OK)
        state->fit = GV_STATUS_LOW_CORRELATION;
    if (track->seeding == GV_SEED_GIVEN)
        gv_seed(track, index, gv_given_warp(track));
    else if (track->seeding == GV_SEED_PREDICTED)
        gv_seed_from_last_frame(track, index);
    /* Only the plain solver tells a periodic pattern from its rivals, and finds what is clipped. */
    if (subset->adapted && track->textures[index].rival == 0 && subset->brightest == 0)
        state->pending = false;
    subset->brightest = 0;
}

/* Seeds an unmatched point from the best of the nearest points that the previous round matched. In the first
 * round, which follows a judgement, every ok point gives, and outliers take too. Before any judgement only
 * points that were ok on the last frame take at first: a better seed is far cheaper than the adaptive solver.
 */
GV_INLINE unsigned gv_spread_item(const gv_track *track, int index) {
    const gv_point_state *state = &track->states[index];
    const gv_grid *grid = &track->grid;
    bool first = track->judged;
    if (!(gv_wants_seed(track, index) ||
          (first && state->status == GV_STATUS_OUTLIER && track->subsets[index].refusals < GV_MOST_TRIES)))
        return 0;
    bool tracked = state->age == 0 && !track->subsets[index].adapted && state->fit != GV_STATUS_OUT_OF_VIEW;
    if (track->early && !tracked && (track->round == 2 || track->subsets[index].adapted))
        return 0;
    /* Such a point has just been tried from the neighbours that were ok on the last frame too. */
    bool tried = track->seeding == GV_SEED_PREDICTED &&
                 (gv_sits_out(track, index) || (first && !track->grown && state->iterations > 0 &&
                                                (state->age > 0 || (tracked && state->fit != GV_STATUS_OK))));
    int column = index % grid->columns, row = index / grid->columns;
    for (int distance = 1; distance == 1 || (!first && distance * grid->step <= GV_SPREAD_PIXELS);
         distance *= 2) {
        int best = -1;
        for (int direction = 0; direction < GV_DIRECTIONS; direction++) {
            int other = gv_grid_index(grid, column + distance * gv_direction_x(direction),
                                      row + distance * gv_direction_y(direction));
            const gv_point_state *giver = &track->states[gv_max(other, 0)];
            if (other >= 0 &&
                (first ? giver->status == GV_STATUS_OK
                       : giver->fit == GV_STATUS_OK && giver->round == track->round - 1) &&
                !(tried && giver->age == 0 && !track->subsets[other].rescued) &&
                (best < 0 || giver->zncc > track->states[best].zncc))
                best = other;
        }
        if (best >= 0) {
            gv_warp seed = gv_borrowed_warp(track, gv_warp_load(track->warps, best, track->terms),
                                            best % grid->columns - column, best / grid->columns - row);
            const float *own = track->warps + (size_t)index * 2 * track->terms;
            if (state->fit == GV_STATUS_OK &&
                fmaxf(fabsf(seed.p[GV_U] - own[GV_U]), fabsf(seed.p[GV_V] - own[GV_V])) < GV_SAME_START)
                return 0;
            gv_seed(track, index, seed);
            return 1U << GV_TALLY_PENDING;
        }
    }
    return 0;
}

/* An item is a hint. */
GV_INLINE void gv_hint_item(const gv_hint_args *args, int item) {
    const gv_hint *hint = &args->hints[item];
    if (gv_wants_seed(&args->track, hint->patch))
        gv_seed(&args->track, hint->patch, gv_warp_load(hint->warp, 0, GV_AFFINE_TERMS));
}

/* Seeds a sector from a plane through the field's ok points in and around it. */
GV_INLINE void gv_guide_item(const gv_guide_args *args, int index) {
    enum { MOST_ACROSS = 12 };
    const gv_track *track = &args->track;
    const gv_patch *patch = &track->patches[index];
    const gv_grid *grid = &args->grid;
    if (!gv_wants_seed(track, index))
        return;
    int left = (patch->x + patch->box.x - grid->x0) / grid->step - 1,
        columns = patch->box.width / grid->step + 3;
    int top = (patch->y + patch->box.y - grid->y0) / grid->step - 1,
        rows = patch->box.height / grid->step + 3;
    gv_plane_fit fit = {};
    for (int row = top; row <= top + rows; row += gv_div_up(rows, MOST_ACROSS)) {
        for (int column = left; column <= left + columns; column += gv_div_up(columns, MOST_ACROSS)) {
            int other = gv_grid_index(grid, column, row);
            if (other < 0 || args->states[other].status != GV_STATUS_OK)
                continue;
            gv_warp warp = gv_warp_load(args->warps, other, track->terms);
            gv_plane_fit_add(&fit, 1, (float)(grid->x0 + column * grid->step - patch->x),
                             (float)(grid->y0 + row * grid->step - patch->y), warp.p[GV_U], warp.p[GV_V]);
        }
    }
    gv_warp plane;
    if (gv_plane_fit_solve(&fit, &plane))
        gv_seed(track, index, plane);
}

GV_INLINE void gv_subset_commit(gv_subset *subset, int status) {
    bool ok = status == GV_STATUS_OK;
    subset->adapted &= ok;
    subset->rest -= subset->rest > 0;
    subset->turn = (uint8_t)(ok || status == GV_STATUS_OUT_OF_VIEW ? 0
                             : subset->turn == UINT8_MAX           ? UINT8_MAX + 1 - 2 * GV_TURNS
                                                                   : subset->turn + 1);
    if (ok) {
        subset->failures = 0;
    } else if (subset->tries > 0) {
        subset->failures = (uint8_t)gv_min(subset->failures + 1, GV_LONGEST_REST);
        subset->rest = subset->failures > GV_EAGER_FAILURES ? subset->failures : 0;
    }
    subset->cleared = ok ? subset->cleared : 0;
}

/* Ends a frame. */
GV_INLINE void gv_commit_item(const gv_track *track, int index) {
    gv_point_state *state = &track->states[index];
    gv_subset_commit(&track->subsets[index], state->status);
    if (state->status != GV_STATUS_OK) {
        state->age = state->seen ? (uint8_t)gv_min(state->age + 1, GV_NEVER) : GV_NEVER;
        return;
    }
    gv_warp warp = gv_warp_load(track->warps, index, track->terms);
    gv_warp change = gv_warp_add(warp, -1, gv_warp_load(track->history, index, track->terms));
    float share = state->age <= GV_COASTING_FRAMES ? 1.0F / (float)(state->age + 1) : 0;
    gv_warp_store(track->velocities, index, track->terms,
                  gv_warp_add(gv_warp_translation(0, 0), share, change));
    gv_warp_store(track->history, index, track->terms, warp);
    state->age = 0;
    state->seen = true;
    state->anchored = state->on_anchor;
}
