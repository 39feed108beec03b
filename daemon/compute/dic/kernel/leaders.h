/* A sparse lattice of points is solved first. What their predictions missed, such as a jolt or a turn of the
 * load, then corrects the seeds of the rest. An item is a patch. */
#pragma once

#include "compute/dic/kernel/seed.h"

/* A correction under this many times its leaders' uncertainty would add more noise than it takes away. */
constexpr float GV_LEAST_CORRECTION = 8.0F;
/* Leaders whose corrections differ by more than this, in pixels, lie on different pieces. */
constexpr float GV_ALIKE_CORRECTION = 0.5F;
/* In steps of the lattice. From farther, the noise of a gradient carries a seed out of reach. */
constexpr int GV_FARTHEST_LEADER = 8;

typedef struct {
    gv_warp warps[4];
    float sigma;
    int count;
} gv_corrections;

/* Those of the leaders at the corners of a square around the point, `reach` steps of the lattice out. */
GV_INLINE gv_corrections gv_corrections_around(const gv_track *track, int index, int reach) {
    const gv_grid *grid = &track->grid;
    int side = track->node_side, column = index % grid->columns, row = index / grid->columns;
    int left = (column + side - side / 2) / side - 1, top = (row + side - side / 2) / side - 1;
    gv_corrections found = {};
    GV_UNROLL
    for (int k = 0; k < 4; k++) {
        int other = gv_leader_at(track, k & 1 ? left + reach : left + 1 - reach,
                                 k & 2 ? top + reach : top + 1 - reach);
        const gv_point_state *leader = &track->states[other];
        found.warps[k].p[GV_U] = NAN;
        if (leader->fit != GV_STATUS_OK || leader->age > 0)
            continue;
        gv_warp missed =
            gv_warp_add(gv_warp_load(track->warps, other, track->terms), -1, gv_predicted_warp(track, other));
        found.warps[k] =
            gv_borrowed_warp(track, missed, other % grid->columns - column, other / grid->columns - row);
        found.sigma = fmaxf(found.sigma, leader->sigma);
        found.count++;
    }
    return found;
}

/* The mean of the largest group that are alike. */
GV_INLINE gv_warp gv_corrections_agree(const gv_corrections *found, float alike) {
    gv_warp best = {};
    float most = 0;
    GV_UNROLL
    for (int k = 0; k < 4; k++) {
        gv_warp sum = {};
        float members = 0;
        GV_UNROLL
        for (int other = 0; other < 4; other++) {
            const float *a = found->warps[k].p, *b = found->warps[other].p;
            if (fabsf(a[GV_U] - b[GV_U]) + fabsf(a[GV_V] - b[GV_V]) < alike)
                sum = gv_warp_add(sum, 1, found->warps[other]), members++;
        }
        if (members > most)
            best = gv_warp_add(gv_warp_translation(0, 0), 1 / members, sum), most = members;
    }
    return best;
}

/* Leaders that were lost follow those that were not, and are tried again. */
GV_INLINE void gv_follow_item(const gv_track *track, int item) {
    int index = gv_patch_of_item(track, item);
    const gv_point_state *state = &track->states[index];
    bool lost = state->iterations > 0;
    if (state->fit == GV_STATUS_OK ||
        !(lost ? state->age == 0 : state->pending || track->subsets[index].adapted) ||
        (track->leading && !lost))
        return;
    for (int reach = 1; reach <= GV_FARTHEST_LEADER; reach *= 2) {
        gv_corrections found = gv_corrections_around(track, index, reach);
        if (found.count == 0)
            continue;
        gv_warp correction = gv_corrections_agree(&found, (float)reach * GV_ALIKE_CORRECTION);
        float size = fabsf(correction.p[GV_U]) + fabsf(correction.p[GV_V]);
        if (size < (lost ? GV_SAME_START : GV_LEAST_CORRECTION * (float)reach * found.sigma))
            return;
        gv_warp seed =
            lost ? gv_predicted_warp(track, index) : gv_warp_load(track->seeds, index, track->terms);
        gv_warp_store(track->seeds, index, track->terms, gv_warp_add(seed, 1, correction));
        track->states[index].pending |= lost;
        return;
    }
}
