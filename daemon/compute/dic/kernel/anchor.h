/* Working references. A patch whose match with the original reference has decayed is anchored in a later
 * frame, and its warp against that frame is chained to the one that led there, so that totals keep their
 * meaning.
 *
 * A Lagrangian patch takes its template from the anchor. An Eulerian patch stays put with the present frame
 * as its template; its warps lead back in time, through the anchor of whichever point it lands nearest. */
#pragma once

#include "compute/dic/kernel/grid.h"

GV_INLINE gv_point gv_patch_offset(const gv_patch *from, const gv_patch *to) {
    gv_point offset = {(float)(to->x - from->x), (float)(to->y - from->y)};
    return offset;
}

/* The warp to solve for against the working reference, given a total. `via` is the anchor to chain through.
 */
GV_SHARED gv_warp gv_anchor_part(const gv_track *track, int index, int via, gv_warp total) {
    const int terms = track->terms;
    gv_warp base = gv_warp_load(track->bases, via, terms);
    gv_point offset = gv_patch_offset(&track->patches[index], &track->anchors[via].patch);
    if (track->description != GV_EULERIAN)
        return gv_warp_compose(gv_warp_moved(total, -offset.x, -offset.y), gv_warp_invert(base, terms),
                               terms);
    gv_warp landing = gv_warp_moved(total, -offset.x - base.p[GV_U], -offset.y - base.p[GV_V]);
    gv_warp back = gv_warp_moved(gv_warp_reverse(base, terms), base.p[GV_U], base.p[GV_V]);
    return gv_warp_moved(gv_warp_compose(back, landing, terms), offset.x, offset.y);
}

/* The inverse of gv_anchor_part. */
GV_SHARED gv_warp gv_anchor_total(const gv_track *track, int index, int via, gv_warp part) {
    const int terms = track->terms;
    gv_warp base = gv_warp_load(track->bases, via, terms);
    gv_point offset = gv_patch_offset(&track->patches[index], &track->anchors[via].patch);
    gv_warp total = track->description == GV_EULERIAN
                        ? gv_warp_compose(base, gv_warp_moved(part, -offset.x, -offset.y), terms)
                        : gv_warp_compose(part, base, terms);
    return gv_warp_moved(total, offset.x, offset.y);
}

/* The anchor that a patch with this total chains through; negative if there is none. */
GV_INLINE int gv_anchor_via(const gv_track *track, int index, gv_warp total) {
    int via = index;
    for (int hop = 0; hop < 2 && track->description == GV_EULERIAN && track->grid.columns > 0; hop++) {
        if (track->anchors[via].sigma < 0)
            return -1;
        gv_warp part = gv_anchor_part(track, index, via, total);
        via = gv_grid_nearest(&track->grid, (float)track->patches[index].x + part.p[GV_U],
                              (float)track->patches[index].y + part.p[GV_V]);
        if (via < 0)
            return -1;
    }
    return track->anchors[via].sigma < 0 ? -1 : via;
}

/* The box around the patch's pixels once `base` has carried them. */
GV_INLINE gv_rectangle gv_carried_box(const gv_rectangle *box, const gv_warp *base) {
    int low[] = {INT32_MAX, INT32_MAX}, high[] = {INT32_MIN, INT32_MIN};
    for (int corner = 0; corner < 4; corner++) {
        float at[] = {(float)(box->x + (corner & 1) * (box->width - 1)),
                      (float)(box->y + (corner >> 1) * (box->height - 1))};
        for (int axis = 0; axis < 2; axis++) {
            int moved = (int)floorf(at[axis] + gv_warp_at(base, axis, at[0], at[1], GV_AFFINE_TERMS) + 0.5F);
            low[axis] = gv_min(low[axis], moved);
            high[axis] = gv_max(high[axis], moved);
        }
    }
    gv_rectangle carried = {low[0], low[1], high[0] - low[0] + 1, high[1] - low[1] + 1};
    return carried;
}

/* Moves a Lagrangian patch to where its material now lies. False if that is off the image. */
GV_INLINE bool gv_anchor_place(const gv_track *track, int half, gv_patch *patch, gv_warp *base) {
    int u = (int)floorf(base->p[GV_U] + 0.5F), v = (int)floorf(base->p[GV_V] + 0.5F);
    *base = gv_warp_moved(*base, (float)-u, (float)-v);
    patch->x += u;
    patch->y += v;
    bool reshaped = track->description == GV_STRICT_LAGRANGIAN || track->tiles > 0;
    if (reshaped || !gv_patch_is_whole(patch, half)) {
        patch->box = gv_carried_box(&patch->box, base);
        patch->mask = gv_max(patch->mask, 0);
    }
    if (!reshaped)
        patch->box = gv_rectangle_meet(patch->box, gv_square(half));
    gv_rectangle image = {1 - patch->x, 1 - patch->y, track->target.width - 2, track->target.height - 2};
    patch->box = gv_rectangle_meet(patch->box, image);
    return patch->box.width > 0 && patch->box.height > 0 && image.x <= 0 && image.y <= 0 &&
           image.x + image.width > 0 && image.y + image.height > 0;
}

/* Makes the frame that was just committed the working reference. Patches that still match the original well
 * stay with it; lost ones have nothing else. */
GV_INLINE void gv_anchor_item(const gv_track *track, int index) {
    gv_point_state *state = &track->states[index];
    gv_anchor anchor = {track->patches[index], -1};
    gv_warp base = gv_warp_load(track->warps, index, track->terms);
    bool placed = state->status == GV_STATUS_OK &&
                  (track->description == GV_EULERIAN ||
                   gv_anchor_place(track, track->textures[index].half, &anchor.patch, &base));
    if (placed)
        anchor.sigma = state->sigma;
    state->anchored = placed && (state->on_anchor || state->decay > 0.5F * state->decay_limit ||
                                 track->policy == GV_REFERENCE_PREVIOUS);
    /* A residual that was found harmless says nothing of one against another reference. */
    if (state->anchored && !track->subsets[index].adapted)
        track->subsets[index].cleared = 0;
    track->anchors[index] = anchor;
    gv_warp_store(track->bases, index, track->terms, base);
}
