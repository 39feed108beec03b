/* Interpolation along one axis: the taps around a cell become a polynomial in the position within it. */
#pragma once

#include "compute/common.h"
#include "compute/dic/params.h"

enum { GV_MAX_TAPS = 6 };

GV_INLINE int gv_taps(gv_interpolation kind) {
    return kind == GV_BSPLINE5 ? 6 : kind == GV_BILINEAR ? 2 : kind == GV_NEAREST ? 1 : 4;
}

/* Taps to the left of the cell's own. */
GV_INLINE int gv_taps_before(gv_interpolation kind) {
    return (gv_taps(kind) - 1) / 2;
}

/* The polynomial is this many times the interpolant. Correlation ignores scale, and 2 saves multiplications.
 */
GV_INLINE float gv_interpolation_gain(gv_interpolation kind) {
    return kind == GV_BSPLINE3 ? 2.0F : 1.0F;
}

/* The same over both axes. */
GV_INLINE float gv_sampling_gain(gv_interpolation kind) {
    return gv_interpolation_gain(kind) * gv_interpolation_gain(kind);
}

GV_INLINE void gv_quintic_piece(const gv_lane *c, gv_lane *a) {
    gv_lane outer = c[4] + c[0], inner = c[3] + c[1], outer_slope = c[4] - c[0], inner_slope = c[3] - c[1];
    a[0] = (outer + 26.0F * inner + 66.0F * c[2]) * (1.0F / 120);
    a[1] = (outer_slope + 10.0F * inner_slope) * (1.0F / 24);
    a[2] = (outer + 2.0F * inner - 6.0F * c[2]) * (1.0F / 12);
    a[3] = (outer_slope - 2.0F * inner_slope) * (1.0F / 12);
    a[4] = (outer - 4.0F * inner + 6.0F * c[2]) * (1.0F / 24);
    a[5] = (c[5] - c[0] + 5.0F * (c[1] - c[4]) + 10.0F * (c[3] - c[2])) * (1.0F / 120);
}

/* Fills a[0 .. taps) with the coefficients, lowest power first, of the polynomial plus `offset`. */
GV_INLINE void gv_piece(gv_interpolation kind, const gv_lane *c, float offset, gv_lane *a) {
    switch (kind) {
    case GV_BSPLINE3:
        a[1] = c[2] - c[0];
        a[2] = (c[0] + c[2]) - 2.0F * c[1];
        a[3] = (c[3] - c[0]) * (1.0F / 3) + (c[1] - c[2]);
        a[0] = a[2] * (1.0F / 3) + (2.0F * c[1] + offset);
        return;
    case GV_BSPLINE5:
        gv_quintic_piece(c, a);
        break;
    case GV_BICUBIC: /* Keys' kernel with a = -1/2 */
        a[0] = c[1];
        a[1] = 0.5F * (c[2] - c[0]);
        a[3] = 0.5F * (c[3] - c[0]) + 1.5F * (c[1] - c[2]);
        a[2] = (c[2] - c[1]) - a[1] - a[3];
        break;
    case GV_BILINEAR:
        a[0] = c[0];
        a[1] = c[1] - c[0];
        break;
    default:
        a[0] = c[0];
    }
    a[0] += offset;
}

GV_INLINE gv_lane gv_piece_at(gv_interpolation kind, const gv_lane *a, gv_lane t) {
    gv_lane value = a[gv_taps(kind) - 1];
    GV_UNROLL
    for (int power = GV_MAX_TAPS - 2; power >= 0; power--)
        if (power < gv_taps(kind) - 1)
            value = value * t + a[power];
    return value;
}

GV_INLINE gv_lane gv_interpolate(gv_interpolation kind, const gv_lane *c, float offset, gv_lane t) {
    gv_lane a[GV_MAX_TAPS];
    gv_piece(kind, c, offset, a);
    return gv_piece_at(kind, a, t);
}

/* What each tap adds at `t`: cheaper than pieces where many rows are taken at one position. */
GV_INLINE void gv_weights(gv_interpolation kind, gv_lane t, gv_lane *weights) {
    GV_UNROLL
    for (int tap = 0; tap < GV_MAX_TAPS; tap++) {
        gv_lane unit[GV_MAX_TAPS];
        GV_UNROLL
        for (int k = 0; k < GV_MAX_TAPS; k++)
            unit[k] = (gv_lane){} + (float)(k == tap);
        if (tap < gv_taps(kind))
            weights[tap] = gv_interpolate(kind, unit, -0.0F, t);
    }
}
