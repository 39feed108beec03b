/* Nearly periodic patterns, on which a match one pitch off is almost as good as the right one. With the
 * reference, each node learns how good such a rival is; after a loss, it tries every pitch. Needs the back
 * end's lane operations. */
#pragma once

#include "compute/dic/kernel/robust.h"
#include "compute/dic/kernel/search.h"

/* A shift by whole pixels with less ZNCC than this is not refined. Lower costs time on coarse speckle. */
constexpr float GV_LEAST_PEAK = 0.65F;
/* A rival under this ZNCC cannot be taken for the match. Lower makes coarse speckle periodic. */
constexpr float GV_LEAST_RIVAL = 0.85F;

enum {
    GV_RIVAL_SPAN = 64, /* shifts along each axis, so pitches up to 31 px */
    GV_RIVAL_REACH = GV_RIVAL_SPAN / 2,
    GV_RIVAL_STRIPS = GV_RIVAL_SPAN / GV_LANES,
    GV_RIVAL_SAMPLES = 11, /* along each axis of the subset */
    GV_MOST_RIVALS = 12,
    GV_MOST_CANDIDATES = 96,
    GV_RIVAL_PASSES = 4,
};

/* The ZNCC, squared and signed, at each shift. A lane keeps a column of shifts. */
typedef struct {
    gv_lane rows[GV_RIVAL_SPAN][GV_RIVAL_STRIPS];
    int first_row;
} gv_peaks;

GV_GROUP gv_lane gv_peak_shifts(int strip) {
    return gv_lane_ramp() + (float)(strip * GV_LANES - GV_RIVAL_REACH);
}

/* False if the subset, as the warp leaves it, is not in view. */
GV_GROUP bool gv_peaks_map(const gv_problem *problem, const gv_warp *warp, gv_peaks *peaks) {
    enum { COUNT = GV_RIVAL_SAMPLES * GV_RIVAL_SAMPLES, MIDDLE = GV_RIVAL_SAMPLES / 2 };
    const gv_track *track = problem->track;
    const gv_plane *target = &track->target;
    int stride = gv_max(track->half_subset / MIDDLE, 1), reach = MIDDLE * stride;
    float u = (float)problem->shape.x + warp->p[GV_U], v = (float)problem->shape.y + warp->p[GV_V];
    if (!(u >= (float)reach && v >= (float)reach && u < (float)(target->width - reach - 1) &&
          v < (float)(target->height - reach - 1)))
        return false;
    gv_warp back = gv_warp_reverse(*warp, GV_AFFINE_TERMS);
    back.p[GV_U] = back.p[GV_V] = 0;
    float window[COUNT], mean = 0, energy = 0;
    for (int k = 0; k < COUNT; k++) {
        int column = k % GV_RIVAL_SAMPLES - MIDDLE, row = k / GV_RIVAL_SAMPLES - MIDDLE;
        float x = (float)(column * stride) + floorf(u) - u, y = (float)(row * stride) + floorf(v) - v;
        window[k] = gv_plane_sample(
            &track->values, (float)problem->shape.x + x + gv_warp_at(&back, 0, x, y, GV_AFFINE_TERMS),
            (float)problem->shape.y + y + gv_warp_at(&back, 1, x, y, GV_AFFINE_TERMS));
        mean += window[k] / (float)COUNT;
    }
    for (int k = 0; k < COUNT; k++)
        window[k] -= mean, energy += window[k] * window[k];
    for (int row = peaks->first_row; row < GV_RIVAL_SPAN; row++) {
        int top = (int)v + row - GV_RIVAL_REACH - reach;
        for (int strip = 0; strip < GV_RIVAL_STRIPS; strip++) {
            gv_lane left = gv_peak_shifts(strip) + (floorf(u) - (float)reach), score = gv_lane_all(0);
            if (top >= 0 && top + 2 * reach < target->height)
                score = gv_search_scores(
                    window, gv_plane_at(target, 0, (int)u - reach + strip * GV_LANES - GV_RIVAL_REACH, top),
                    target->pitch, GV_RIVAL_SAMPLES, stride);
            peaks->rows[row][strip] =
                gv_lane_select((left >= 0.0F) & (left < (float)(target->width - 2 * reach)),
                               score * gv_quotient(1, energy), gv_lane_all(0));
        }
    }
    return true;
}

/* Clears the shifts within `radius` of `at`, then moves `at` to the highest that is left and returns its
 * ZNCC. */
GV_GROUP float gv_peaks_next(gv_peaks *peaks, gv_point *at, float radius) {
    gv_lane best = gv_lane_all(0), place = best;
    for (int row = peaks->first_row; row < GV_RIVAL_SPAN; row++) {
        float y = (float)(row - GV_RIVAL_REACH) - at->y;
        for (int strip = 0; strip < GV_RIVAL_STRIPS; strip++) {
            gv_lane x = gv_peak_shifts(strip) - at->x;
            gv_lane score =
                gv_lane_select(x * x + y * y > radius * radius, peaks->rows[row][strip], gv_lane_all(0));
            peaks->rows[row][strip] = score;
            place = gv_lane_select(score > best,
                                   gv_lane_ramp() + (float)(row * GV_RIVAL_SPAN + strip * GV_LANES), place);
            best = gv_lane_max(score, best);
        }
    }
    float highest = gv_lane_highest(best);
    int found = (int)gv_lane_highest(gv_lane_select(best == highest, place, gv_lane_all(0)));
    int column = found % GV_RIVAL_SPAN - GV_RIVAL_REACH, row = found / GV_RIVAL_SPAN - GV_RIVAL_REACH;
    at->x = (float)column, at->y = (float)row;
    return gv_root(highest);
}

/* Refines the highest peaks about a warp and returns the best of them; its ZNCC is 0 if there is none. With
 * `rivals`, the warp is a match: its own peak is passed over, and ridges, as along an edge, do not count. */
GV_APART void gv_best_peak(const gv_problem *problem, const gv_warp *about, bool rivals, gv_fit *best) {
    gv_peaks peaks;
    /* A pattern's likeness to itself is the same in opposite directions. */
    peaks.first_row = rivals ? GV_RIVAL_REACH : 0;
    best->zncc = 0;
    if (!gv_peaks_map(problem, about, &peaks))
        return;
    float radius = fmaxf(gv_quotient(1.7F, gv_root(problem->constants[GV_CONSTANT_FREQUENCY])), 1.5F);
    gv_point at = {rivals ? 0 : INFINITY, 0};
    bool periodic = !rivals;
    for (int k = 0; k < (rivals ? GV_MOST_RIVALS : GV_MOST_CANDIDATES) &&
                    gv_peaks_next(&peaks, &at, radius) > GV_LEAST_PEAK;
         k++) {
        gv_fit fit = gv_fit_from(problem, gv_warp_moved(*about, at.x, at.y), GV_AFFINE_TERMS), between = fit;
        fit.unweighted = between.unweighted = true;
        gv_fit_run(problem, &fit, GV_RIVAL_PASSES, false);
        if ((fit.status != GV_STATUS_OK && fit.status != GV_STATUS_NOT_CONVERGED) ||
            (rivals && hypotf(fit.warp.p[GV_U], fit.warp.p[GV_V]) < radius))
            continue;
        if (!periodic && fit.zncc > GV_LEAST_RIVAL) {
            between.warp = gv_warp_translation(0.5F * at.x, 0.5F * at.y);
            gv_fit_pass_affine(problem, &between);
            periodic = between.zncc < 0.5F;
        }
        if (fit.zncc > best->zncc)
            *best = fit;
    }
    best->zncc = periodic ? best->zncc : 0;
}

/* An item is a node. With the reference as the target it finds the node's rival; after a loss, it seeds the
 * node. */
GV_GROUP void gv_peaks_item(const gv_search_args *args, int node) {
    const gv_track *track = &args->track;
    int index = args->nodes[node];
    const gv_point_state *state = &track->states[index];
    bool rivals = track->sizing;
    if (rivals ? !state->usable || gv_is_mark(track->textures[index].kind)
               : !gv_wants_seed(track, index) || track->textures[index].rival == 0)
        return;
    gv_problem problem = gv_problem_of(track, index);
    gv_warp about = rivals        ? gv_warp_translation(0, 0)
                    : state->seen ? gv_warp_load(track->history, index, track->terms)
                                  : gv_given_warp(track);
    gv_fit best;
    gv_best_peak(&problem, &about, rivals, &best);
    if (!gv_lane_leads() || best.zncc == 0)
        return;
    if (rivals)
        track->rivals[gv_node_cell(track, index)] = fminf(best.zncc, 1);
    else
        gv_seed(track, index, best.warp);
}
