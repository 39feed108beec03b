/* Overlapping subsets share their work. The target is sampled once, in cells that take their warps from the
 * leaders. Each row of points then sums it down the columns of its band, and each point adds up its own
 * columns and takes one Gauss-Newton step.
 *
 * A band is summed in blocks. Within one, the template's gradient moves every sample from its cell's warp to
 * the block's, and the step moves it back to the subset's. The two cancel, so all that is linearised is the
 * small way from the cell's warp to the subset's; a subset for which that is too far is left to the exact
 * solver. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/seed.h"
#include "compute/dic/kernel/solve.h"
#include "compute/summing.h"

/* A cell has no warp if its leaders differ over it by more than this, in pixels. */
constexpr float GV_ALIKE_LEADERS = 0.4F;
/* By default the bound on what the linearisation leaves may be this many times the uncertainty. The bound is
 * for the corners, and loose: the centre is off by about a twentieth of it. Lower leaves more subsets to the
 * exact solver. */
constexpr float GV_SHARED_TOLERANCE = 5.0F;
/* Past these a subset is too unlike its block for floats, or for one contrast to serve both. */
constexpr float GV_FARTHEST_FROM_BLOCK = 4.0F;
constexpr float GV_UNLIKE_CONTRAST = 0.15F;

enum { GV_BAND_E, GV_BAND_EE, GV_BAND_FE, GV_BAND_SLOPES, GV_BAND_SLOPES_BY_Y = GV_BAND_SLOPES + 2 };

GV_INLINE int gv_cell_middle(int cell) {
    return cell * GV_CELL_SIDE + GV_CELL_SIDE / 2;
}

/* The same motion about a pixel of the reference. */
GV_INLINE gv_warp gv_cell_warp_at(const gv_overlap *overlap, int cell, int x, int y) {
    return gv_warp_recentre(gv_warp_load(overlap->cells[cell].warp, 0, GV_AFFINE_TERMS),
                            (float)(x - gv_cell_middle(cell % overlap->cells_across)),
                            (float)(y - gv_cell_middle(cell / overlap->cells_across)), GV_AFFINE_TERMS);
}

/* Blends the four leaders around a cell. Taking each along half its own gradient and half their mean is exact
 * where the motion is quadratic. */
GV_INLINE void gv_blend_cell_item(const gv_track *track, int index) {
    const gv_grid *grid = &track->grid;
    int x = gv_cell_middle(index % track->overlap.cells_across),
        y = gv_cell_middle(index / track->overlap.cells_across);
    int first = track->node_side / 2 * grid->step;
    float spacing = (float)(track->node_side * grid->step);
    float across = (float)(x - grid->x0 - first) / spacing, down = (float)(y - grid->y0 - first) / spacing;
    float weights[4], total = 0;
    gv_point ways[4];
    gv_warp warps[4], mean = {};
    gv_cell cell = {};
    GV_UNROLL
    for (int k = 0; k < 4; k++) {
        float column = floorf(across) + (float)(k & 1), row = floorf(down) + (float)(k >> 1);
        int leader = gv_leader_at(track, (int)column, (int)row);
        const gv_point_state *state = &track->states[leader];
        bool leads = state->fit == GV_STATUS_OK && !state->on_anchor && !track->subsets[leader].checked;
        weights[k] = leads ? (1.01F - fabsf(across - column)) * (1.01F - fabsf(down - row)) : 0;
        warps[k] = leads ? gv_warp_load(track->warps, leader, GV_AFFINE_TERMS) : gv_warp_translation(0, 0);
        ways[k].x = (float)(x - track->patches[leader].x), ways[k].y = (float)(y - track->patches[leader].y);
        cell.gain += leads ? weights[k] * track->subsets[leader].gain : 0;
        cell.offset += leads ? weights[k] * track->subsets[leader].offset : 0;
        mean = gv_warp_add(mean, weights[k], warps[k]);
        total += weights[k];
    }
    mean = gv_warp_add(gv_warp_translation(0, 0), 1 / total, mean);
    gv_warp blend = mean;
    bool alike = total > 0;
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        float sum = 0, lowest = INFINITY, highest = -INFINITY;
        GV_UNROLL
        for (int k = 0; k < 4; k++) {
            const float *own = warps[k].p + axis, *all = mean.p + axis;
            float shift =
                own[GV_U] - all[GV_U] +
                0.5F * ((own[GV_UX] + all[GV_UX]) * ways[k].x + (own[GV_UY] + all[GV_UY]) * ways[k].y);
            if (weights[k] > 0)
                sum += weights[k] * shift, lowest = fminf(lowest, shift), highest = fmaxf(highest, shift);
        }
        blend.p[axis] += sum / total;
        alike &= highest - lowest < GV_ALIKE_LEADERS;
    }
    gv_warp_store(cell.warp, 0, GV_AFFINE_TERMS, blend);
    cell.gain = alike ? cell.gain / total : 0;
    cell.offset /= total;
    track->overlap.cells[index] = cell;
}

GV_GROUP void gv_sample_cell_item(const gv_track *track, int index) {
    const gv_overlap *overlap = &track->overlap;
    if (overlap->cells[index].gain == 0)
        return;
    gv_patch patch = {
        gv_cell_middle(index % overlap->cells_across), gv_cell_middle(index / overlap->cells_across), {}, -1};
    gv_shape shape = gv_shape_whole(&patch);
    gv_warp warp = gv_warp_load(overlap->cells[index].warp, 0, GV_AFFINE_TERMS);
    gv_sampler sampler = gv_sampler_of(track, 0, &shape, &warp, 1, 0, GV_BSPLINE3);
    sampler.pedestal = 0;
    int first = -GV_CELL_SIDE / 2, rows = gv_min(GV_CELL_SIDE, track->values.height - patch.y - first);
    for (int left = first; left < first + GV_CELL_SIDE; left += GV_LANES) {
        gv_lane column[GV_CELL_SIDE];
        gv_rectangle block = {left, first, GV_LANES, rows};
        gv_sample_block(&sampler, block, 1, 1, column, GV_BSPLINE3, GV_AFFINE_TERMS);
        float *to = overlap->samples + (ptrdiff_t)(patch.y + first) * sampler.pitch + patch.x + left;
        for (int row = 0; row < rows; row++, to += sampler.pitch)
            gv_lane_store(to, column[row]);
    }
}

/* The cell whose warp and brightness a block of a band is summed at: the nearest to its middle that has them.
 * Negative if there is none. */
GV_INLINE int gv_block_cell(const gv_overlap *overlap, int block, int y) {
    enum { CELLS = GV_BLOCK_WIDTH / GV_CELL_SIDE };
    for (int k = 0; k < CELLS; k++) {
        int column =
            block * overlap->block_stride / GV_CELL_SIDE + CELLS / 2 + (k % 2 ? -(k + 1) / 2 : k / 2);
        int cell = y / GV_CELL_SIDE * overlap->cells_across + column;
        if (column < overlap->cells_across && overlap->cells[cell].gain > 0)
            return cell;
    }
    return -1;
}

GV_INLINE float *gv_band_sums(const gv_overlap *overlap, int row, int block, int column) {
    return overlap->bands + ((size_t)row * overlap->blocks_across + block) * GV_BAND_SUMS * GV_BLOCK_WIDTH +
           column;
}

/* Adds `rows` rows of a vector of columns. `miss` is the cell's warp less the block's about the first pixel,
 * in the template's axes and times the block's gain. */
GV_GROUP void gv_band_add(const gv_track *track, const gv_cell *base, const gv_warp *miss, ptrdiff_t at,
                          int rows, gv_column_sums *sums) {
    const float *p = miss->p, gain = base->gain, offset = base->offset;
    gv_lane u = p[GV_U] + p[GV_UX] * gv_lane_ramp(), v = p[GV_V] + p[GV_VX] * gv_lane_ramp();
    GV_UNROLL_ROWS
    for (int row = 0; row < rows; row++, at += track->values.pitch) {
        gv_lane f = gv_lane_load(track->values.data + at), gradient = gv_lane_load(track->gradients + at);
        gv_lane e = gv_lane_load(track->overlap.samples + at) - offset - gain * f -
                    gv_gradient_along(gradient, 0) * u - gv_gradient_along(gradient, 1) * v;
        gv_column_add(sums, e, f, gradient, GV_AFFINE_TERMS);
        u += p[GV_UY], v += p[GV_VY];
    }
}

GV_GROUP gv_warp gv_cell_miss(const gv_overlap *overlap, int cell, int base, int x, int y) {
    gv_warp own = gv_cell_warp_at(overlap, base, x, y),
            miss = gv_warp_add(gv_cell_warp_at(overlap, cell, x, y), -1, own);
    float scale = gv_quotient(overlap->cells[base].gain, gv_warp_area_ratio(&own));
    GV_UNROLL
    for (int k = 0; k < 2 * GV_AFFINE_TERMS; k += 2) {
        float u = miss.p[k], v = miss.p[k + 1];
        miss.p[k] = scale * ((1 + own.p[GV_VY]) * u - own.p[GV_UY] * v);
        miss.p[k + 1] = scale * ((1 + own.p[GV_UX]) * v - own.p[GV_VX] * u);
    }
    return miss;
}

/* An item is a cell's width of a block of a band. Its sums are NaN where a cell has no warp, or is out of
 * view. */
GV_GROUP void gv_sum_band_item(const gv_track *track, int item) {
    enum { CELLS = GV_BLOCK_WIDTH / GV_CELL_SIDE };
    const gv_overlap *overlap = &track->overlap;
    int part = item % CELLS, block = item / CELLS % overlap->blocks_across,
        row = item / CELLS / overlap->blocks_across;
    int x = block * overlap->block_stride + part * GV_CELL_SIDE, y = track->grid.y0 + row * track->grid.step;
    int base = x < track->values.width ? gv_block_cell(overlap, block, y) : -1, half = track->half_subset;
    if (base < 0)
        return;
    gv_column_sums sums[GV_CELL_SIDE / GV_LANES] = {};
    bool known = true;
    for (int top = y - half, rows; known && top <= y + half; top += rows) {
        int cell = top / GV_CELL_SIDE * overlap->cells_across + x / GV_CELL_SIDE;
        rows = gv_min(GV_CELL_SIDE - top % GV_CELL_SIDE, y + half + 1 - top);
        known = overlap->cells[cell].gain > 0;
        gv_warp miss = gv_cell_miss(overlap, cell, base, x, top);
        GV_UNROLL
        for (int k = 0; k < GV_CELL_SIDE / GV_LANES; k++) {
            if (known)
                gv_band_add(track, &overlap->cells[base], &miss,
                            (ptrdiff_t)top * track->values.pitch + x + k * GV_LANES, rows, &sums[k]);
            miss = gv_warp_moved(miss, miss.p[GV_UX] * GV_LANES, miss.p[GV_VX] * GV_LANES);
        }
    }
    GV_UNROLL
    for (int k = 0; k < GV_CELL_SIDE / GV_LANES; k++) {
        float *to = gv_band_sums(overlap, row, block, part * GV_CELL_SIDE + k * GV_LANES);
        const gv_column_sums *own = &sums[k];
        const gv_lane values[GV_BAND_SUMS] = {known ? own->g : gv_lane_all(NAN),
                                              own->gg,
                                              own->fg,
                                              own->slope[0][0],
                                              own->slope[1][0],
                                              (float)(half + 1) * own->slope[0][0] - own->slope[0][1],
                                              (float)(half + 1) * own->slope[1][0] - own->slope[1][1]};
        GV_UNROLL
        for (int sum = 0; sum < GV_BAND_SUMS; sum++, to += GV_BLOCK_WIDTH)
            gv_lane_store(to, values[sum]);
    }
}

GV_GROUP void gv_band_gather(const float *columns, int half, float *sums) {
    float e = 0, ee = 0, fe = 0, u = 0, v = 0, ux = 0, vx = 0, uy = 0, vy = 0;
    const float *slopes = columns + (ptrdiff_t)GV_BAND_SLOPES * GV_BLOCK_WIDTH;
    const float *by_y = columns + (ptrdiff_t)GV_BAND_SLOPES_BY_Y * GV_BLOCK_WIDTH;
    GV_SUMMING(e, ee, fe, u, v, ux, vx, uy, vy)
    for (int i = 0; i <= 2 * half; i++) {
        e += columns[i], ee += columns[GV_BAND_EE * GV_BLOCK_WIDTH + i],
            fe += columns[GV_BAND_FE * GV_BLOCK_WIDTH + i];
        u += slopes[i], v += slopes[GV_BLOCK_WIDTH + i];
        ux += (float)(i - half) * slopes[i], vx += (float)(i - half) * slopes[GV_BLOCK_WIDTH + i];
        uy += by_y[i], vy += by_y[GV_BLOCK_WIDTH + i];
    }
    const float all[] = {e, ee, fe, 0, u, v, ux, vx, uy, vy};
    GV_UNROLL
    for (int k = 0; k < GV_SUM_SLOPES + 2 * GV_AFFINE_TERMS; k++)
        sums[k] = all[k];
}

/* The root mean square, over a subset's corners, of how far a warp is from the cells'. */
GV_GROUP float gv_way_from_cells(const gv_track *track, const gv_patch *patch, const gv_warp *warp) {
    float square = 0;
    GV_UNROLL
    for (int k = 0; k < 4; k++) {
        int dx = k & 1 ? track->half_subset : -track->half_subset,
            dy = k & 2 ? track->half_subset : -track->half_subset;
        int x = patch->x + dx, y = patch->y + dy;
        const gv_cell *cell =
            &track->overlap.cells[y / GV_CELL_SIDE * track->overlap.cells_across + x / GV_CELL_SIDE];
        gv_warp own = gv_warp_load(cell->warp, 0, GV_AFFINE_TERMS);
        GV_UNROLL
        for (int axis = 0; axis < 2; axis++) {
            float way = gv_warp_at(warp, axis, (float)dx, (float)dy, GV_AFFINE_TERMS) -
                        gv_warp_at(&own, axis, (float)(x - gv_cell_middle(x / GV_CELL_SIDE)),
                                   (float)(y - gv_cell_middle(y / GV_CELL_SIDE)), GV_AFFINE_TERMS);
            square += 0.25F * way * way;
        }
    }
    return gv_root(square);
}

/* Regresses the sums on the template and its steepest-descent images. False if they cannot be used. */
GV_GROUP bool gv_step_from_block(const gv_track *track, int index, const float *constants,
                                 gv_attempt *attempt) {
    const gv_overlap *overlap = &track->overlap;
    const gv_patch *patch = &track->patches[index];
    int left = patch->x - track->half_subset, block = left / overlap->block_stride;
    int base = gv_block_cell(overlap, block, patch->y);
    if (base < 0)
        return false;
    float sums[GV_SUM_COUNT], gain = overlap->cells[base].gain, energy = constants[GV_CONSTANT_ENERGY];
    gv_band_gather(
        gv_band_sums(overlap, index / track->grid.columns, block, left - block * overlap->block_stride),
        track->half_subset, sums);
    gv_match_sums match = {};
    gv_match_add(&match, sums, constants, 0, GV_AFFINE_TERMS);
    float excess = gv_quotient(match.fg, energy), residual = match.gg - excess * match.fg;
    GV_UNROLL
    for (int k = 0; k < 2 * GV_AFFINE_TERMS; k++)
        match.slopes.p[k] -= excess * constants[GV_CONSTANT_SLOPES + k];
    gv_warp step =
        gv_packed_descent(constants + gv_constant_inverse(GV_AFFINE_TERMS), &match.slopes, GV_AFFINE_TERMS);
    GV_UNROLL
    for (int k = 0; k < 2 * GV_AFFINE_TERMS; k++) {
        residual += step.p[k] * match.slopes.p[k];
        excess += gv_quotient(step.p[k] * constants[GV_CONSTANT_SLOPES + k], energy);
    }
    step = gv_warp_add(gv_warp_translation(0, 0), gv_quotient(1, gain), step);
    attempt->warp =
        gv_warp_compose(gv_cell_warp_at(overlap, base, patch->x, patch->y), step, GV_AFFINE_TERMS);
    attempt->contrast = gv_root((gain + excess) * (gain + excess) + gv_quotient(fmaxf(residual, 0), energy));
    attempt->zncc = gv_quotient(gain + excess, attempt->contrast);
    attempt->level = gain * constants[gv_constant_channel(GV_AFFINE_TERMS, 0)] + overlap->cells[base].offset +
                     gv_quotient(sums[GV_SUM_G], constants[GV_CONSTANT_PIXELS]);
    attempt->step = gv_way_from_cells(track, patch, &attempt->warp);
    return fabsf(step.p[GV_U]) + fabsf(step.p[GV_V]) < GV_FARTHEST_FROM_BLOCK &&
           fabsf(excess) < GV_UNLIKE_CONTRAST * gain;
}

/* A point that comes into view has neighbours that came a frame ago, and whose speed is not yet known. */
GV_GROUP void gv_seed_from_cell(const gv_track *track, int index) {
    const gv_patch *patch = &track->patches[index];
    int cell = patch->y / GV_CELL_SIDE * track->overlap.cells_across + patch->x / GV_CELL_SIDE;
    if (track->overlap.cells[cell].gain > 0)
        gv_seed(track, index, gv_cell_warp_at(&track->overlap, cell, patch->x, patch->y));
}

/* An item is a patch, and one thread's work. */
GV_GROUP void gv_solve_shared_item(const gv_track *track, int index) {
    const gv_point_state *state = &track->states[index];
    const gv_subset *subset = &track->subsets[index];
    if (!gv_wants_seed(track, index) || state->anchored || (subset->adapted && !state->pending) ||
        !gv_patch_is_whole(&track->patches[index], track->half_subset))
        return;
    const float *constants = gv_constants_of(track, index, GV_AFFINE_TERMS, true);
    gv_attempt attempt = {};
    if (!gv_step_from_block(track, index, constants, &attempt) ||
        !(attempt.zncc > constants[GV_CONSTANT_MIN_ZNCC] && attempt.step < GV_ALIKE_LEADERS)) {
        if (state->pending && state->fit == GV_STATUS_OUT_OF_VIEW)
            gv_seed_from_cell(track, index);
        return;
    }
    float sigma = gv_attempt_sigma(track, &attempt, constants);
    float left = attempt.step * gv_contraction(track, &attempt, constants, GV_AFFINE_TERMS);
    if (!(left < track->tolerance * (1 + GV_SHARED_TOLERANCE / GV_USUAL_TOLERANCE * sigma))) {
        gv_seed(track, index, attempt.warp);
        return;
    }
    attempt.iterations = 1, attempt.via = index;
    attempt.status = GV_STATUS_OK;
    gv_attempt_conclude(track, index, &attempt, GV_AFFINE_TERMS, true);
}
