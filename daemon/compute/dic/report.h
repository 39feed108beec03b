/* Writes what users get of each patch, with its strain. An item is a patch. */
#pragma once

#include "compute/dic/grid.h"
#include "compute/dic/strain.h"

/* The motion about a point from a plane through the ok points of its window, without those across a masked
 * gap or, where the point's own warp shows one, across a crack. */
GV_INLINE bool gv_local_motion(const gv_track *track, int index, int window, gv_warp *motion) {
    const gv_grid *grid = &track->grid;
    const gv_sample centre = track->samples[index];
    int column = index % grid->columns, row = index / grid->columns, half = window / 2;
    float sense = track->description == GV_EULERIAN ? -1.0F : 1.0F;
    gv_warp own =
        gv_warp_add(gv_warp_translation(0, 0), sense, gv_warp_load(track->warps, index, track->terms));
    own.p[GV_U] = own.p[GV_V] = 0;
    float slack = gv_model_strains(track->model) ? 2 : INFINITY;
    gv_plane_fit fit = {{0}, {0}, {0}};
    for (int dy = -gv_min(half, row); dy <= gv_min(half, grid->rows - 1 - row); dy++) {
        for (int dx = -gv_min(half, column); dx <= gv_min(half, grid->columns - 1 - column); dx++) {
            gv_sample other = track->samples[index + dy * grid->columns + dx];
            float x = other.x - centre.x, y = other.y - centre.y;
            /* Fitting only what the point's own warp leaves over keeps the sums small. */
            float u = other.u - centre.u - gv_warp_at(&own, 0, x, y, GV_AFFINE_TERMS);
            float v = other.v - centre.v - gv_warp_at(&own, 1, x, y, GV_AFFINE_TERMS);
            if (fabsf(u) + fabsf(v) < slack + 0.2F * (fabsf(x) + fabsf(y)) &&
                gv_grid_joined(track, index, dx, dy))
                gv_plane_fit_add(&fit, x, y, u, v);
        }
    }
    bool spans = gv_plane_fit_solve(&fit, motion);
    *motion = gv_warp_add(gv_warp_translation(0, 0), sense, gv_warp_add(*motion, 1, own));
    if (track->description == GV_EULERIAN)
        *motion = gv_warp_reverse(*motion, GV_AFFINE_TERMS);
    return spans;
}

GV_INLINE void gv_report_strain(const gv_report_args *args, int index, bool ok) {
    gv_strain strain = {NAN, NAN, NAN, NAN, NAN};
    gv_warp motion;
    if (ok && gv_local_motion(&args->track, index, args->strain_window, &motion))
        strain = gv_strain_of(&motion, args->measure);
    args->exx[index] = strain.xx;
    args->eyy[index] = strain.yy;
    args->exy[index] = strain.xy;
    args->e1[index] = strain.major;
    args->e2[index] = strain.minor;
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
    if (args->residual)
        args->residual[index] = ok ? state->residual / args->grey_level : NAN;
    if (args->iterations)
        args->iterations[index] = state->iterations;
    if (args->pixels)
        args->pixels[index] = ok ? state->pixels : 0;
}
