/* Strain: a plane through nearby displacements, and the tensors of its gradient. */
#pragma once

#include "compute/dic/kernel/warp.h"

typedef struct {
    float moments[GV_QUADRATIC_TERMS]; /* of the positions */
    float u[GV_AFFINE_TERMS], v[GV_AFFINE_TERMS];
    float squares, count; /* of the displacements, unweighted */
} gv_plane_fit;

typedef struct {
    float xx, yy, xy, major, minor;
} gv_strain;

GV_INLINE void gv_plane_fit_add(gv_plane_fit *fit, float weight, float x, float y, float u, float v) {
    const float monomials[] = {weight,         weight * x,     weight * y,
                               weight * x * x, weight * x * y, weight * y * y};
    fit->squares += u * u + v * v, fit->count++;
    GV_UNROLL
    for (int term = 0; term < GV_QUADRATIC_TERMS; term++)
        fit->moments[term] += monomials[term];
    GV_UNROLL
    for (int term = 0; term < GV_AFFINE_TERMS; term++) {
        fit->u[term] += u * monomials[term];
        fit->v[term] += v * monomials[term];
    }
}

/* The points' mean position, and their second moments about it. */
typedef struct {
    float x, y, xx, xy, yy, determinant;
} gv_scatter;

GV_INLINE gv_scatter gv_plane_fit_scatter(const gv_plane_fit *fit) {
    const float *m = fit->moments;
    float x = m[1] / m[0], y = m[2] / m[0], xx = m[3] - x * m[1], xy = m[4] - x * m[2], yy = m[5] - y * m[2];
    gv_scatter scatter = {x, y, xx, xy, yy, xx * yy - xy * xy};
    return scatter;
}

/* False unless the points span a plane. */
GV_INLINE bool gv_plane_fit_solve(const gv_plane_fit *fit, gv_warp *plane) {
    const float *m = fit->moments;
    gv_scatter at = gv_plane_fit_scatter(fit);
    float x = at.x, y = at.y, xx = at.xx, xy = at.xy, yy = at.yy, determinant = at.determinant;
    *plane = gv_warp_translation(0, 0);
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *sums = axis == 0 ? fit->u : fit->v;
        float by_x = sums[1] - x * sums[0], by_y = sums[2] - y * sums[0], *p = plane->p + axis;
        p[GV_UX] = (yy * by_x - xy * by_y) / determinant;
        p[GV_UY] = (xx * by_y - xy * by_x) / determinant;
        p[GV_U] = sums[0] / m[0] - p[GV_UX] * x - p[GV_UY] * y;
    }
    return fit->count >= 3 && determinant > 1e-4F * (xx + yy) * (xx + yy);
}

/* The variance of the plane's slope along x or y, whichever is greater, over that of independent points. */
GV_INLINE float gv_plane_fit_looseness(const gv_plane_fit *fit) {
    gv_scatter scatter = gv_plane_fit_scatter(fit);
    return fmaxf(scatter.xx, scatter.yy) / scatter.determinant;
}

/* A principal strain from `excess`, the square of the principal stretch less one. */
GV_INLINE float gv_principal_strain(gv_strain_measure measure, float excess) {
    switch (measure) {
    case GV_STRAIN_ENGINEERING:
        return excess / (sqrtf(1 + excess) + 1);
    case GV_STRAIN_HENCKY:
        return 0.5F * log1pf(excess);
    case GV_STRAIN_ALMANSI:
        return 0.5F * excess / (1 + excess);
    default:
        return 0.5F * excess;
    }
}

/* Each measure is a function of FᵀF, or for Almansi's of FFᵀ, so none responds to a rigid rotation. */
GV_INLINE gv_strain gv_strain_of(const gv_warp *motion, gv_strain_measure measure) {
    bool spatial = measure == GV_STRAIN_ALMANSI;
    float ux = motion->p[GV_UX], vy = motion->p[GV_VY];
    float uy = spatial ? motion->p[GV_VX] : motion->p[GV_UY],
          vx = spatial ? motion->p[GV_UY] : motion->p[GV_VX];
    float xx = 2 * ux + ux * ux + vx * vx, yy = 2 * vy + uy * uy + vy * vy, xy = uy + vx + ux * uy + vx * vy;
    float mean = 0.5F * (xx + yy), half_difference = 0.5F * (xx - yy);
    float radius = sqrtf(half_difference * half_difference + xy * xy);
    float major = gv_principal_strain(measure, mean + radius),
          minor = gv_principal_strain(measure, mean - radius);
    float centre = 0.5F * (major + minor), gain = radius > 0 ? 0.5F * (major - minor) / radius : 0;
    gv_strain strain = {centre + gain * half_difference, centre - gain * half_difference, gain * xy, major,
                        minor};
    return strain;
}

GV_INLINE float gv_largest_strain(const gv_warp *warp) {
    gv_strain strain = gv_strain_of(warp, GV_STRAIN_GREEN);
    return fmaxf(strain.major, -strain.minor);
}
