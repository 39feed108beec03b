/* Starts for patches whose motion is not known: a coarse-to-fine search over whole pixels. A lane takes one
 * candidate shift. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/seed.h"

enum { GV_SEARCH_WINDOW = 16, GV_SEARCH_REACH = 8 };

/* An item is a row of the smaller plane, whose pixel k lies between pixels 2k and 2k + 1 of the larger. */
GV_GROUP void gv_halve_row_item(const gv_halve_args *args, int row) {
    const float weights[] = {1.0F / 8, 3.0F / 8, 3.0F / 8, 1.0F / 8};
    for (int x = 0; x < args->to.width; x += GV_LANES) {
        gv_lane first = gv_lane_min(2.0F * (gv_lane_ramp() + (float)x) - 1.0F,
                                    gv_lane_all((float)(args->from.width - 4)));
        gv_lane_offsets offsets;
        const float *top = gv_lane_address_apart(
            args->from.data, gv_lane_to_int(gv_lane_max(first, gv_lane_all(0))), &offsets);
        gv_lane sum = gv_lane_all(0), taps[4];
        GV_UNROLL
        for (int j = 0; j < 4; j++) {
            int y = gv_mirror(2 * row + j - 1, args->from.height);
            gv_lane_taps(top + (ptrdiff_t)y * args->from.pitch, &offsets, 4, taps);
            sum += weights[j] * (weights[0] * (taps[0] + taps[3]) + weights[1] * (taps[1] + taps[2]));
        }
        gv_lane_store(gv_plane_at(&args->to, 0, x, row), sum);
    }
}

GV_GROUP float gv_plane_sample(const gv_plane *plane, float x, float y) {
    x = fminf(fmaxf(x, 0), (float)plane->width - 1.001F);
    y = fminf(fmaxf(y, 0), (float)plane->height - 1.001F);
    const float *at = gv_plane_at(plane, 0, (int)x, (int)y), *below = at + plane->pitch;
    float across = x - (float)(int)x, upper = at[0] + across * (at[1] - at[0]);
    return upper + (y - (float)(int)y) * (below[0] + across * (below[1] - below[0]) - upper);
}

/* The template as the target would show it at (left, top) if the warp were right, less its mean. */
GV_GROUP void gv_search_window(const gv_plane *plane, gv_point centre, const gv_warp *warp, float scale,
                               int left, int top, float *window) {
    gv_warp back = gv_warp_reverse(*warp, GV_AFFINE_TERMS);
    back.p[GV_U] = back.p[GV_V] = 0;
    float mean = 0;
    for (int k = 0; k < GV_SEARCH_WINDOW * GV_SEARCH_WINDOW; k++) {
        int column = left + k % GV_SEARCH_WINDOW, row = top + k / GV_SEARCH_WINDOW;
        float x = (float)column - (centre.x + warp->p[GV_U] * scale),
              y = (float)row - (centre.y + warp->p[GV_V] * scale);
        window[k] = gv_plane_sample(plane, centre.x + x + gv_warp_at(&back, 0, x, y, GV_AFFINE_TERMS),
                                    centre.y + y + gv_warp_at(&back, 1, x, y, GV_AFFINE_TERMS));
        mean += window[k] / (GV_SEARCH_WINDOW * GV_SEARCH_WINDOW);
    }
    for (int k = 0; k < GV_SEARCH_WINDOW * GV_SEARCH_WINDOW; k++)
        window[k] -= mean;
}

/* The square of the ZNCC, times the window's energy, at `corner` and at the positions to its right; 0 where
 * it is negative. The window has `side` samples along each axis, `stride` pixels apart. */
GV_GROUP gv_lane gv_search_scores(const float *window, const float *corner, int pitch, int side, int stride) {
    gv_lane sum = gv_lane_all(0), square = sum, product = sum, pedestal = gv_lane_load(corner);
    GV_ROLLED
    for (int y = 0; y < side; y++) {
        GV_UNROLL
        for (int x = 0; x < side; x++) {
            gv_lane g = gv_lane_load(corner + ((ptrdiff_t)y * pitch + x) * stride) - pedestal;
            sum += g;
            square += g * g;
            product += g * window[y * side + x];
        }
    }
    gv_lane energy = square - sum * sum * (1.0F / (float)(side * side));
    return gv_lane_select((product > 0.0F) & (energy > 0.0F), product / energy * product, gv_lane_all(0));
}

GV_GROUP gv_warp gv_search_level(const gv_search_args *args, const gv_patch *patch, gv_warp warp, int level,
                                 int reach) {
    const gv_plane *target = &args->targets[level];
    int last_left = target->width - GV_SEARCH_WINDOW, last_top = target->height - GV_SEARCH_WINDOW;
    float scale = 1.0F / (float)(1 << level), window[GV_SEARCH_WINDOW * GV_SEARCH_WINDOW], best = 0;
    gv_point centre = {((float)patch->x + 0.5F) * scale - 0.5F, ((float)patch->y + 0.5F) * scale - 0.5F};
    float x = centre.x + warp.p[GV_U] * scale, y = centre.y + warp.p[GV_V] * scale;
    int left = (int)fminf(fmaxf(x - 0.5F * GV_SEARCH_WINDOW + 1, 0), (float)last_left);
    int top = (int)fminf(fmaxf(y - 0.5F * GV_SEARCH_WINDOW + 1, 0), (float)last_top), best_left = left,
        best_top = top;
    gv_search_window(&args->templates[level], centre, &warp, scale, left, top, window);
    int end = gv_min(left + reach, last_left + 1);
    for (int row = gv_max(top - reach, 0); row < gv_min(top + reach, last_top + 1); row++) {
        for (int column = gv_max(left - reach, 0); column < end; column += GV_LANES) {
            gv_lane scores = gv_search_scores(window, gv_plane_at(target, 0, column, row), target->pitch,
                                              GV_SEARCH_WINDOW, 1);
            scores = gv_lane_select(gv_lane_ramp() < (float)(end - column), scores, gv_lane_all(0));
            float highest = gv_lane_highest(scores);
            if (highest > best) {
                best = highest;
                best_top = row;
                best_left = column - (int)gv_lane_highest(gv_lane_select(scores == highest, -gv_lane_ramp(),
                                                                         gv_lane_all(-GV_LANES)));
            }
        }
    }
    return gv_warp_moved(warp, (float)(best_left - left) / scale, (float)(best_top - top) / scale);
}

/* Gives a node that is not matched yet a new seed. */
GV_GROUP void gv_search_item(const gv_search_args *args, int node) {
    const gv_track *track = &args->track;
    int index = args->nodes[node];
    if (!gv_wants_seed(track, index))
        return;
    bool from_given = args->restart == GV_RESTART_GIVEN || !track->states[index].seen;
    gv_warp warp = from_given ? gv_given_warp(track) : gv_warp_load(track->history, index, track->terms);
    for (int level = args->first_level, reach = GV_SEARCH_REACH; args->restart == GV_RESTART_SEARCH;) {
        warp = gv_search_level(args, &track->patches[index], warp, level, reach);
        if (level <= args->last_level)
            break;
        int finer = gv_max(level - args->stride, args->last_level);
        reach = (1 << (level - finer)) + 2;
        level = finer;
    }
    if (gv_lane_leads())
        gv_seed(track, index, warp);
}
