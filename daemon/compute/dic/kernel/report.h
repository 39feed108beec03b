/* Writes what users get of each patch, with its strain. An item is a patch. */
#pragma once

#include "compute/dic/kernel/window.h"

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
    args->strain_uncertainty[index] = track->claims[index] * sqrtf(looseness);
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
    args->uncertainty[index] = args->track.claims[index];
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
