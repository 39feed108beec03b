/* Finding one's way on the grid of points. */
#pragma once

#include "compute/dic/kernel/kernels.h"

#include <stdlib.h>

enum { GV_DIRECTIONS = 8 };

/* At the crest of a neck the curvature is nil, and its change biases a subset only as far as the texture is
 * lopsided: by about this part. */
constexpr float GV_THIRD_ORDER_PART = 0.3F;

/* Directions are the cells of a 3×3 block, row by row, without the middle; 7 - d is opposite to d. */
GV_INLINE int gv_direction_x(int direction) {
    return (direction + direction / 4) % 3 - 1;
}

GV_INLINE int gv_direction_y(int direction) {
    return (direction + direction / 4) / 3 - 1;
}

GV_INLINE int gv_direction_of(int dx, int dy) {
    int cell = 3 * (dy + 1) + dx + 1;
    return cell - cell / 5;
}

/* Negative off the grid. */
GV_INLINE int gv_grid_index(const gv_grid *grid, int column, int row) {
    return column >= 0 && column < grid->columns && row >= 0 && row < grid->rows
               ? row * grid->columns + column
               : -1;
}

GV_INLINE int gv_grid_nearest(const gv_grid *grid, float x, float y) {
    float column = floorf((x - (float)grid->x0) / (float)grid->step + 0.5F);
    float row = floorf((y - (float)grid->y0) / (float)grid->step + 0.5F);
    return fabsf(column) < 1e6F && fabsf(row) < 1e6F ? gv_grid_index(grid, (int)column, (int)row) : -1;
}

/* `step` of `steps` along a line of this length, rounded half away from zero. */
GV_INLINE int gv_line_step(int length, int step, int steps) {
    return (2 * length * step + (length < 0 ? -steps : steps)) / (2 * steps);
}

/* Whether the straight way from a point to another on the grid stays on the specimen. */
GV_INLINE bool gv_grid_joined(const gv_track *track, int index, int dx, int dy) {
    /* CUDA 13.0 drops the negation when it fuses max(max(dx, -dx), …) for Hopper, so this must be abs. */
    int steps = gv_max(abs(dx), abs(dy));
    if (!track->links || steps <= track->clearance[index])
        return true;
    for (int step = 1, x = 0, y = 0; step <= steps; step++) {
        int next_x = gv_line_step(dx, step, steps), next_y = gv_line_step(dy, step, steps);
        if (!(track->links[index + y * track->grid.columns + x] >> gv_direction_of(next_x - x, next_y - y) &
              1))
            return false;
        x = next_x, y = next_y;
    }
    return true;
}

/* Points between a point and the nearest that can bear it out: a third of a subset, since nearer ones share
 * too many pixels. */
GV_INLINE int gv_witness_distance(const gv_track *track) {
    return gv_max((2 * track->half_subset + 1 + 3 * track->grid.step / 2) / (3 * track->grid.step), 1);
}

/* Two thirds of a subset, which share few pixels. */
GV_INLINE int gv_far_witness_distance(const gv_track *track, int half) {
    return gv_max((4 * half + 2 + 3 * track->grid.step / 2) / (3 * track->grid.step), 1);
}

GV_INLINE int gv_node_cell(const gv_track *track, int index) {
    int side = track->node_side, columns = track->grid.columns;
    return columns == 0 ? index : index / columns / side * gv_div_up(columns, side) + index % columns / side;
}

/* The middle of a node's cell, or of the nearest cell. */
GV_INLINE int gv_leader_at(const gv_track *track, int across, int down) {
    const gv_grid *grid = &track->grid;
    int side = track->node_side;
    return gv_min(gv_max(down, 0) * side + side / 2, grid->rows - 1) * grid->columns +
           gv_min(gv_max(across, 0) * side + side / 2, grid->columns - 1);
}

GV_INLINE int gv_patch_of_item(const gv_track *track, int item) {
    if (!track->leading)
        return item;
    int across = gv_div_up(track->grid.columns, track->node_side);
    return gv_leader_at(track, item % across, item / across);
}

/* Negative off the grid. */
GV_INLINE int gv_witness(const gv_track *track, int index, int direction, int away) {
    const gv_grid *grid = &track->grid;
    return gv_grid_index(grid, index % grid->columns + away * gv_direction_x(direction),
                         index / grid->columns + away * gv_direction_y(direction));
}

/* Whether most of a point's neighbours have found their misfit to be in the paint. */
GV_INLINE bool gv_amid_even(const gv_track *track, int index) {
    const gv_grid *grid = &track->grid;
    int balance = 0;
    for (int direction = 0; direction < GV_DIRECTIONS && grid->columns > 0; direction++) {
        int other = gv_witness(track, index, direction, gv_witness_distance(track));
        if (other >= 0 && track->states[other].usable)
            balance += track->subsets[other].adapted && track->subsets[other].even ? 1 : -1;
    }
    return balance >= 0 && grid->columns > 0;
}

/* The mean half side of those of them, or 0. */
GV_INLINE int gv_half_around(const gv_track *track, int index) {
    int sum = 0, count = 0;
    for (int direction = 0; direction < GV_DIRECTIONS && track->grid.columns > 0; direction++) {
        int other = gv_witness(track, index, direction, gv_far_witness_distance(track, track->half_subset));
        if (other >= 0 && track->subsets[other].adapted && track->subsets[other].even)
            sum += track->subsets[other].half, count++;
    }
    return 2 * count > GV_DIRECTIONS / 2 ? sum / count : 0;
}

/* How far an affine subset of half side 1 would be off, by the curvature that the gradients of the points
 * around show; it grows with the square of the side. `now` takes this frame's matches, and else the last
 * frame's. */
GV_SHARED float gv_bias_around(const gv_track *track, int index, bool now) {
    int away = gv_far_witness_distance(track, track->half_subset);
    const float *warps = now ? track->warps : track->history;
    float laplacian[2] = {0, 0}, third[2] = {0, 0};
    for (int along = 0; along < 2 && track->grid.columns > 0; along++) {
        int ends[2], spans = 0;
        for (int k = 0; k < 2; k++) {
            int other =
                gv_witness(track, index, gv_direction_of(along ? 0 : 2 * k - 1, along ? 2 * k - 1 : 0), away);
            bool known = other >= 0 &&
                         (now ? track->states[other].fit == GV_STATUS_OK : track->states[other].age == 0);
            ends[k] = known ? other : index, spans += known;
        }
        const float *before = warps + (size_t)ends[0] * 2 * track->terms + (along ? GV_UY : GV_UX);
        const float *after = warps + (size_t)ends[1] * 2 * track->terms + (along ? GV_UY : GV_UX);
        const float *own = warps + (size_t)index * 2 * track->terms + (along ? GV_UY : GV_UX);
        for (int axis = 0; axis < 2 && spans > 0; axis++) {
            float share = 1 / (float)(spans * away * track->grid.step);
            laplacian[axis] += share * (after[axis] - before[axis]);
            third[axis] += spans == 2 ? share * fabsf(after[axis] + before[axis] - 2 * own[axis]) : 0;
        }
    }
    return fmaxf(fabsf(laplacian[0]) + GV_THIRD_ORDER_PART * third[0],
                 fabsf(laplacian[1]) + GV_THIRD_ORDER_PART * third[1]) /
           6;
}

/* Whether a point has taken a form of its own where its neighbours say that it has only followed a flake. */
GV_INLINE bool gv_followed_a_flake(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    return subset->adapted && !subset->even && !subset->amid_even && gv_amid_even(track, index);
}
