/* The motion about a point, from the points of its strain window that lie on its own side of any crack. */
#pragma once

#include "compute/dic/kernel/judge.h"

/* A neighbour that lies within this many pixels of where a point's own warp puts it is on its side of any
 * crack that matters to strain. The others get a closer look, which takes time. */
constexpr float GV_PLAINLY_JOINED = 0.06F;
/* Without a cut to show it, there is a crack between a point and a neighbour if their gradients miss by more
 * than this many pixels, plus four times the point's noise, and its strain over that distance. Lower leaves
 * good points out, and the strain is noisier. */
constexpr float GV_LEAST_UNCUT_CRACK = 0.04F;
/* Subsets with more strain than this may be in a neck, whose shoulders are cut though the material is whole.
 */
constexpr float GV_LEAST_NECK = 0.02F;
/* A slip too small to cut at, or a doubtful point, tilts the plane but not the surest subsets. Their strain
 * is taken if the plane's differs from it by this many times their scatter, and by more than the second
 * figure. Wider limits would flatten a narrow neck. */
constexpr float GV_TILT_OVER_SCATTER = 1.3F;
constexpr float GV_LEAST_TILT = 0.0005F;
/* More than the second part of the window must agree with them, to the first part of that difference. For a
 * difference over the third figure, it must be more than a neck one point wide would leave. */
constexpr float GV_NEAR_THE_SUREST = 0.45F;
constexpr float GV_LEAST_ALIKE = 0.35F;
constexpr float GV_MOST_TILT = 0.015F;
constexpr float GV_LEAST_ALIKE_IF_STEEP = 0.85F;
constexpr float GV_LEAST_CLAIM = 0.002F; /* added to each uncertainty there, so that none has all the say */

/* A point weighs less in the plane if its uncertainty is over this many times the centre's, plus this many
 * pixels times the centre's gradient. Lower narrows the window in a neck. */
constexpr float GV_BEARABLE_OVER_OWN = 1.2F;
constexpr float GV_BEARABLE_BY_STRAIN = 0.5F;

/* Noise leaves up to this many times a point's uncertainty between its warp and its window. */
constexpr float GV_LEFT_OVER_CLAIM = 6.0F;

GV_SHARED bool gv_crack_between(const gv_track *track, int index, int other, float x, float y) {
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
    float strain = gv_largest_strain(&own), distance = sqrtf(x * x + y * y);
    float miss = gv_disagreement(&own, &theirs, x, y);
    float bend = fminf(4 * strain, fmaxf(strain, gv_largest_strain(&theirs))) > GV_LEAST_NECK
                     ? GV_AGREEMENT_IN_A_BEND * gv_gradient_gap(&own, &theirs, x, y)
                     : 0;
    if (gv_cut_parts(track, index, x, y) || gv_cut_parts(track, other, -x, -y))
        return miss >= bend;
    float noise = track->states[index].sigma * (1 + distance / (float)track->half_subset);
    return gv_model_strains(track->model) &&
           miss > GV_LEAST_UNCUT_CRACK + 4 * noise + distance * fminf(strain, 0.25F) + bend;
}

/* How many times the variance of a line's mean, or of its slope, exceeds that from independent points, when
 * subsets `side` steps across share their pixels. */
GV_INLINE float gv_overlap_factor(int window, float side, bool slope) {
    float factor = 1, whole = (float)window;
    for (int lag = 1; lag < window && (float)lag < side; lag++) {
        float k = (float)lag, pairs = whole - k;
        float likeness =
            slope ? pairs * (pairs * pairs - 1 - 3 * k * k) / (whole * (whole * whole - 1)) : pairs / whole;
        factor += 2 * (1 - k / side) * likeness;
    }
    return factor;
}

/* The subsets' own gradients, weighted so that the surest few decide. */
typedef struct {
    gv_warp sum;
    float squares, weight, variance;
    float near, alike; /* the square of a gradient that counts as none, and how many have less */
} gv_gradient_votes;

GV_INLINE float gv_gradient_square(const gv_warp *warp) {
    const float *p = warp->p;
    return p[GV_UX] * p[GV_UX] + p[GV_VX] * p[GV_VX] + p[GV_UY] * p[GV_UY] + p[GV_VY] * p[GV_VY];
}

/* `gradient` is taken less the centre's, and `ratio` is the centre's uncertainty over the subset's. */
GV_INLINE void gv_gradient_vote(gv_gradient_votes *votes, gv_warp gradient, float ratio) {
    float square = ratio * ratio, weight = square * square * square * square;
    votes->sum = gv_warp_add(votes->sum, weight, gradient);
    votes->squares += weight * gv_gradient_square(&gradient);
    votes->variance += weight / square;
    votes->weight += weight;
    votes->alike += (float)(gv_gradient_square(&gradient) < votes->near);
}

/* As the solver found it, in the frame's own pixels. */
GV_INLINE gv_sample gv_raw_sample(const gv_track *track, int index) {
    const float *warp = track->warps + (size_t)index * 2 * track->terms;
    gv_sample sample = {(float)track->patches[index].x, (float)track->patches[index].y,
                        isnan(track->samples[index].u) ? NAN : warp[GV_U], warp[GV_V]};
    return sample;
}

/* Sums what the warp `own` leaves over of each point, which keeps the sums small. With `votes`, the points
 * are raw, and their gradients are taken less `own` and `off`. */
GV_INLINE gv_plane_fit gv_window_fit(const gv_track *track, int index, int window, gv_warp own, gv_warp off,
                                     gv_gradient_votes *votes) {
    const gv_grid *grid = &track->grid;
    const gv_sample centre = votes ? gv_raw_sample(track, index) : track->samples[index];
    int column = index % grid->columns, row = index / grid->columns, half = window / 2;
    float plainly = gv_is_cut(&track->subsets[index]) ? 0 : GV_PLAINLY_JOINED;
    float bearable = GV_BEARABLE_OVER_OWN * (track->claims[index] + GV_LEAST_CLAIM) +
                     GV_BEARABLE_BY_STRAIN * sqrtf(gv_gradient_square(&own));
    own.p[GV_U] = own.p[GV_V] = 0;
    gv_plane_fit fit = {};
    for (int dy = -gv_min(half, row); dy <= gv_min(half, grid->rows - 1 - row); dy++) {
        for (int dx = -gv_min(half, column); dx <= gv_min(half, grid->columns - 1 - column); dx++) {
            int at = index + dy * grid->columns + dx;
            gv_sample other = votes ? gv_raw_sample(track, at) : track->samples[at];
            float x = other.x - centre.x, y = other.y - centre.y;
            float u = other.u - centre.u - gv_warp_at(&own, 0, x, y, GV_AFFINE_TERMS);
            float v = other.v - centre.v - gv_warp_at(&own, 1, x, y, GV_AFFINE_TERMS);
            if (!(fabsf(u) + fabsf(v) <= plainly ||
                  (!isnan(u) && !gv_crack_between(track, index, at, (float)(dx * grid->step),
                                                  (float)(dy * grid->step)))) ||
                !gv_grid_joined(track, index, dx, dy))
                continue;
            float sureness = fminf(bearable / track->claims[at], 1);
            gv_plane_fit_add(&fit, sureness * sureness, x, y, u, v);
            if (votes)
                gv_gradient_vote(
                    votes,
                    gv_warp_add(gv_affine_load(track->warps, at, track->terms), -1, gv_warp_add(own, 1, off)),
                    (track->claims[index] + GV_LEAST_CLAIM) / (track->claims[at] + GV_LEAST_CLAIM));
        }
    }
    return fit;
}

/* What must be taken off the plane's gradients; nothing unless it is tilted. `looseness` is the plane's. */
GV_SHARED gv_warp gv_window_tilt(const gv_track *track, int index, int window, float looseness) {
    gv_gradient_votes votes = {};
    gv_warp plane, none = {}, own = gv_affine_load(track->warps, index, track->terms);
    gv_plane_fit fit = gv_window_fit(track, index, window, own, gv_warp_translation(0, 0), &votes);
    gv_plane_fit_solve(&fit, &plane);
    gv_warp surest = gv_warp_add(none, 1 / votes.weight, votes.sum), tilt = gv_warp_add(plane, -1, surest);
    float claim = track->claims[index], lever = (float)track->half_subset;
    float scatter = fmaxf(votes.squares / votes.weight - gv_gradient_square(&surest),
                          3 * claim * claim * votes.variance / (votes.weight * lever * lever));
    float size = sqrtf(gv_gradient_square(&tilt));
    float doubt = 3 * claim * sqrtf(looseness);
    if (!(size > fmaxf(GV_LEAST_TILT, GV_TILT_OVER_SCATTER * sqrtf(scatter))))
        return none;
    if (size < doubt)
        return tilt;
    /* Where strain varies smoothly, only a strip of the window has the surest subsets' strain. */
    votes.near = GV_NEAR_THE_SUREST * GV_NEAR_THE_SUREST * size * size;
    gv_window_fit(track, index, window, own, surest, &votes);
    float least =
        size < GV_MOST_TILT + doubt ? GV_LEAST_ALIKE * fit.count : GV_LEAST_ALIKE_IF_STEEP * fit.count;
    return votes.alike > least ? tilt : none;
}

/* The motion about a point from a plane through the ok points of its window, without those across a masked
 * gap or a crack. Returns the variance of its gradients over that of a displacement; NaN if there is no
 * plane. */
GV_INLINE float gv_local_motion(const gv_track *track, int index, int window, gv_warp *motion) {
    float sense = track->description == GV_EULERIAN ? -1.0F : 1.0F;
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    gv_plane_fit fit =
        gv_window_fit(track, index, window, gv_warp_add(gv_warp_translation(0, 0), sense, own), own, nullptr);
    if (!gv_plane_fit_solve(&fit, motion))
        return NAN;
    float looseness = gv_plane_fit_looseness(&fit);
    float noise = GV_LEAST_CLAIM + GV_LEFT_OVER_CLAIM * track->claims[index];
    bool doubted = gv_was_suspect(track, index) || fit.squares > noise * noise * fit.count;
    *motion = gv_warp_add(own, sense, *motion);
    if (doubted && gv_model_strains(track->model))
        *motion = gv_warp_add(*motion, -1, gv_window_tilt(track, index, window, looseness));
    if (track->description == GV_EULERIAN)
        *motion = gv_warp_reverse(*motion, GV_AFFINE_TERMS);
    return looseness;
}
