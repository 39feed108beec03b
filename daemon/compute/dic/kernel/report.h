/* Writes what users get of each patch, with its strain. An item is a patch. */
#pragma once

#include "compute/dic/kernel/judge.h"

/* A neighbour that lies within this many pixels of where a point's own warp puts it is on its side of any
 * crack that matters to strain. The others get a closer look, which takes time. */
constexpr float GV_PLAINLY_JOINED = 0.06F;
/* Without a cut to show it, there is a crack between a point and a neighbour if their gradients miss by more
 * than this many pixels, plus four times the point's noise, and its strain over that distance. Lower leaves
 * good points out, and the strain is noisier. */
constexpr float GV_LEAST_UNCUT_CRACK = 0.04F;
/* A curved subset with more strain than this is in a neck, whose shoulders may be cut though the material is
 * whole. */
constexpr float GV_LEAST_NECK = 0.008F;

GV_SHARED bool gv_crack_between(const gv_track *track, int index, int other, float x, float y) {
    const gv_subset *subset = &track->subsets[index];
    gv_warp own = gv_affine_load(track->warps, index, track->terms);
    float strain = gv_largest_strain(&own), distance = sqrtf(x * x + y * y);
    bool in_a_neck = subset->adapted && subset->curved && !gv_is_cut(subset) && strain > GV_LEAST_NECK;
    if (!in_a_neck && (gv_cut_parts(track, index, x, y) || gv_cut_parts(track, other, -x, -y)))
        return true;
    gv_warp theirs = gv_affine_load(track->warps, other, track->terms);
    if (!gv_model_strains(track->model))
        return false;
    float noise = track->states[index].sigma * (1 + distance / (float)track->half_subset);
    return gv_disagreement(&own, &theirs, x, y) >
           GV_LEAST_UNCUT_CRACK + 4 * noise + distance * fminf(strain, 0.25F) +
               (in_a_neck ? GV_AGREEMENT_IN_A_BEND * gv_gradient_gap(&own, &theirs, x, y) : 0);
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

/* The motion about a point from a plane through the ok points of its window, without those across a masked
 * gap or a crack. Returns the variance of its gradients over that of a displacement; NaN if there is no
 * plane. */
GV_INLINE float gv_local_motion(const gv_track *track, int index, int window, gv_warp *motion) {
    const gv_grid *grid = &track->grid;
    const gv_sample centre = track->samples[index];
    int column = index % grid->columns, row = index / grid->columns, half = window / 2;
    float sense = track->description == GV_EULERIAN ? -1.0F : 1.0F;
    gv_warp own =
        gv_warp_add(gv_warp_translation(0, 0), sense, gv_warp_load(track->warps, index, track->terms));
    own.p[GV_U] = own.p[GV_V] = 0;
    float plainly = gv_is_cut(&track->subsets[index]) ? 0 : GV_PLAINLY_JOINED;
    gv_plane_fit fit = {};
    for (int dy = -gv_min(half, row); dy <= gv_min(half, grid->rows - 1 - row); dy++) {
        for (int dx = -gv_min(half, column); dx <= gv_min(half, grid->columns - 1 - column); dx++) {
            int at = index + dy * grid->columns + dx;
            gv_sample other = track->samples[at];
            float x = other.x - centre.x, y = other.y - centre.y;
            /* Fitting only what the point's own warp leaves over keeps the sums small. */
            float u = other.u - centre.u - gv_warp_at(&own, 0, x, y, GV_AFFINE_TERMS);
            float v = other.v - centre.v - gv_warp_at(&own, 1, x, y, GV_AFFINE_TERMS);
            if ((fabsf(u) + fabsf(v) <= plainly ||
                 (!isnan(u) &&
                  !gv_crack_between(track, index, at, (float)(dx * grid->step), (float)(dy * grid->step)))) &&
                gv_grid_joined(track, index, dx, dy))
                gv_plane_fit_add(&fit, x, y, u, v);
        }
    }
    bool spans = gv_plane_fit_solve(&fit, motion);
    *motion = gv_warp_add(gv_warp_translation(0, 0), sense, gv_warp_add(*motion, 1, own));
    if (track->description == GV_EULERIAN)
        *motion = gv_warp_reverse(*motion, GV_AFFINE_TERMS);
    return spans ? gv_plane_fit_looseness(&fit) : NAN;
}

GV_INLINE int gv_side_used(const gv_track *track, int index) {
    const gv_subset *subset = &track->subsets[index];
    return 2 * (subset->adapted ? subset->half : track->textures[index].half) + 1;
}

GV_INLINE void gv_report_strain(const gv_report_args *args, int index, bool ok) {
    const gv_track *track = &args->track;
    gv_strain strain = {NAN, NAN, NAN, NAN, NAN};
    gv_warp motion;
    float looseness = ok ? gv_local_motion(track, index, args->strain_window, &motion) : NAN;
    if (!isnan(looseness)) {
        float side = (float)gv_side_used(track, index) / (float)track->grid.step;
        strain = gv_strain_of(&motion, args->measure);
        looseness *= gv_overlap_factor(args->strain_window, side, true) *
                     gv_overlap_factor(args->strain_window, side, false);
    }
    args->exx[index] = strain.xx;
    args->eyy[index] = strain.yy;
    args->exy[index] = strain.xy;
    args->e1[index] = strain.major;
    args->e2[index] = strain.minor;
    args->strain_uncertainty[index] = track->states[index].sigma * sqrtf(looseness);
}

GV_INLINE void gv_report_subset(const gv_report_args *args, int index, bool ok) {
    const gv_track *track = &args->track;
    const gv_subset *subset = &track->subsets[index];
    bool curved = track->terms == GV_QUADRATIC_TERMS || (subset->adapted && subset->curved);
    args->subset[index] = (uint8_t)(ok ? gv_side_used(track, index) : 0);
    args->order[index] = (uint8_t)(ok && gv_model_strains(track->model) ? 1 + curved : 0);
    args->cut[index] = ok && gv_is_cut(subset) ? fmaxf(subset->cut.distance, 0) : NAN;
}

GV_INLINE void gv_report_warp(const gv_report_args *args, int index, bool ok) {
    const gv_track *track = &args->track;
    gv_warp warp = gv_warp_load(track->warps, index, track->terms);
    if (track->description == GV_EULERIAN)
        warp = gv_warp_reverse(warp, track->terms);
    if (args->rotation)
        args->rotation[index] = ok ? gv_warp_rotation(&warp) : NAN;
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++)
        if (args->warp[k])
            args->warp[k][index] = ok ? gv_derivative_factor(k) * warp.p[k] : NAN;
}

GV_INLINE void gv_report_item(const gv_report_args *args, int index) {
    const gv_point_state *state = &args->track.states[index];
    bool ok = state->status == GV_STATUS_OK;
    args->u[index] = args->track.samples[index].u;
    args->v[index] = args->track.samples[index].v;
    args->zncc[index] = ok ? state->zncc : NAN;
    args->uncertainty[index] = ok ? state->sigma : NAN;
    args->status[index] = state->status;
    if (args->exx)
        gv_report_strain(args, index, ok);
    if (args->rotation || args->warp[GV_UX])
        gv_report_warp(args, index, ok);
    if (args->subset)
        gv_report_subset(args, index, ok);
    if (args->residual)
        args->residual[index] = ok ? state->residual / args->grey_level : NAN;
    if (args->iterations)
        args->iterations[index] = state->iterations;
    if (args->pixels)
        args->pixels[index] = ok ? state->pixels : 0;
}
