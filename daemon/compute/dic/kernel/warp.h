/* Warps: displacement as a polynomial of the offset (x, y) from a centre. `terms` says how many of the
 * monomials 1, x, y, x², xy, y² are in use; it is a constant wherever speed matters. */
#pragma once

#include "compute/common.h"
#include "compute/dic/params.h"

enum { GV_AFFINE_TERMS = 3, GV_QUADRATIC_TERMS = 6, GV_MAX_PARAMETERS = 2 * GV_QUADRATIC_TERMS };

/* p[2 * term + axis]. */
enum { GV_U, GV_V, GV_UX, GV_VX, GV_UY, GV_VY, GV_UXX, GV_VXX, GV_UXY, GV_VXY, GV_UYY, GV_VYY };

typedef struct {
    float p[GV_MAX_PARAMETERS];
} gv_warp;

GV_INLINE int gv_model_terms(gv_model model) {
    return model == GV_MODEL_QUADRATIC ? GV_QUADRATIC_TERMS : GV_AFFINE_TERMS;
}

GV_INLINE bool gv_model_strains(gv_model model) {
    return model == GV_MODEL_AFFINE || model == GV_MODEL_QUADRATIC;
}

/* Monomials are ordered by degree, then by the power of y. */
GV_INLINE int gv_monomial(int x_power, int y_power) {
    return (x_power + y_power) * (x_power + y_power + 1) / 2 + y_power;
}

GV_INLINE int gv_term_y_power(int term) {
    return term < GV_AFFINE_TERMS ? term / 2 : term - GV_AFFINE_TERMS;
}

GV_INLINE int gv_term_x_power(int term) {
    return (term == 0 ? 0 : term < GV_AFFINE_TERMS ? 1 : 2) - gv_term_y_power(term);
}

/* A parameter times this is the displacement's derivative. */
GV_INLINE float gv_derivative_factor(int parameter) {
    return gv_term_x_power(parameter / 2) == 2 || gv_term_y_power(parameter / 2) == 2 ? 2.0F : 1.0F;
}

GV_INLINE gv_warp gv_warp_translation(float u, float v) {
    gv_warp warp = {{u, v}};
    return warp;
}

/* Arrays of warps hold only the terms in use. */
GV_INLINE gv_warp gv_warp_load(const float *warps, int index, int terms) {
    gv_warp warp;
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++)
        warp.p[k] = k < 2 * terms ? warps[(size_t)index * 2 * terms + k] : 0;
    return warp;
}

GV_INLINE void gv_warp_store(float *warps, int index, int terms, gv_warp warp) {
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++)
        if (k < 2 * terms)
            warps[(size_t)index * 2 * terms + k] = warp.p[k];
}

/* a + scale b, parameter by parameter. */
GV_INLINE gv_warp gv_warp_add(gv_warp a, float scale, gv_warp b) {
    GV_UNROLL
    for (int k = 0; k < GV_MAX_PARAMETERS; k++)
        a.p[k] += scale * b.p[k];
    return a;
}

GV_INLINE gv_warp gv_warp_moved(gv_warp warp, float u, float v) {
    warp.p[GV_U] += u;
    warp.p[GV_V] += v;
    return warp;
}

/* The displacement along one axis at an offset. */
GV_INLINE float gv_warp_at(const gv_warp *warp, int axis, float x, float y, int terms) {
    const float *p = warp->p + axis;
    float value = p[GV_U] + p[GV_UX] * x + p[GV_UY] * y;
    return terms == GV_AFFINE_TERMS ? value
                                    : value + p[GV_UXX] * x * x + p[GV_UXY] * x * y + p[GV_UYY] * y * y;
}

/* The most that the second-order terms add along one axis, within these distances of the centre. */
GV_INLINE float gv_warp_bend(const gv_warp *warp, int axis, float x, float y, int terms) {
    const float *p = warp->p + axis;
    if (terms == GV_AFFINE_TERMS)
        return 0;
    return fabsf(p[GV_UXX]) * x * x + fabsf(p[GV_UXY]) * x * y + fabsf(p[GV_UYY]) * y * y;
}

/* sum += scale a b, without the terms above second order. */
GV_INLINE void gv_polynomial_add_product(float *sum, float scale, const float *a, const float *b) {
    sum[0] += scale * a[0] * b[0];
    sum[1] += scale * (a[0] * b[1] + a[1] * b[0]);
    sum[2] += scale * (a[0] * b[2] + a[2] * b[0]);
    sum[3] += scale * (a[0] * b[3] + a[1] * b[1] + a[3] * b[0]);
    sum[4] += scale * (a[0] * b[4] + a[1] * b[2] + a[2] * b[1] + a[4] * b[0]);
    sum[5] += scale * (a[0] * b[5] + a[2] * b[2] + a[5] * b[0]);
}

/* First `inner`, then `outer`. */
GV_INLINE gv_warp gv_warp_compose(gv_warp outer, gv_warp inner, int terms) {
    const float *in = inner.p;
    const float x[] = {in[GV_U], 1 + in[GV_UX], in[GV_UY], in[GV_UXX], in[GV_UXY], in[GV_UYY]};
    const float y[] = {in[GV_V], in[GV_VX], 1 + in[GV_VY], in[GV_VXX], in[GV_VXY], in[GV_VYY]};
    gv_warp result = {};
    GV_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        const float *out = outer.p + axis;
        float sum[GV_QUADRATIC_TERMS];
        GV_UNROLL
        for (int term = 0; term < GV_QUADRATIC_TERMS; term++)
            sum[term] = in[2 * term + axis] + out[GV_UX] * x[term] + out[GV_UY] * y[term];
        sum[0] += out[GV_U];
        if (terms == GV_QUADRATIC_TERMS) {
            gv_polynomial_add_product(sum, out[GV_UXX], x, x);
            gv_polynomial_add_product(sum, out[GV_UXY], x, y);
            gv_polynomial_add_product(sum, out[GV_UYY], y, y);
        }
        GV_UNROLL
        for (int term = 0; term < GV_QUADRATIC_TERMS; term++)
            result.p[2 * term + axis] = term < terms ? sum[term] : 0;
    }
    return result;
}

/* The same motion, described about a centre that lies (x, y) from the present one. */
GV_INLINE gv_warp gv_warp_recentre(gv_warp warp, float x, float y, int terms) {
    return gv_warp_moved(gv_warp_compose(warp, gv_warp_translation(x, y), terms), -x, -y);
}

GV_INLINE float gv_warp_area_ratio(const gv_warp *warp) {
    return (1 + warp->p[GV_UX]) * (1 + warp->p[GV_VY]) - warp->p[GV_UY] * warp->p[GV_VX];
}

/* The way back, about the point where the centre lands. */
GV_INLINE gv_warp gv_warp_reverse(gv_warp warp, int terms) {
    float u = warp.p[GV_U], v = warp.p[GV_V], scale = 1 / gv_warp_area_ratio(&warp);
    gv_warp back = {{0, 0, (1 + warp.p[GV_VY]) * scale - 1, -warp.p[GV_VX] * scale, -warp.p[GV_UY] * scale,
                     (1 + warp.p[GV_UX]) * scale - 1}};
    if (terms == GV_QUADRATIC_TERMS) {
        gv_warp left_over = gv_warp_compose(gv_warp_moved(warp, -u, -v), back, terms);
        back = gv_warp_compose(back, gv_warp_add(gv_warp_translation(0, 0), -1, left_over), terms);
    }
    return gv_warp_moved(back, -u, -v);
}

/* The way back, about the same centre. */
GV_INLINE gv_warp gv_warp_invert(gv_warp warp, int terms) {
    return gv_warp_recentre(gv_warp_reverse(warp, terms), -warp.p[GV_U], -warp.p[GV_V], terms);
}

/* Of the polar decomposition, in radians from +x towards +y. */
GV_INLINE float gv_warp_rotation(const gv_warp *warp) {
    return atan2f(warp->p[GV_VX] - warp->p[GV_UY], 2 + warp->p[GV_UX] + warp->p[GV_VY]);
}

/* The nearest warp that the model allows. */
GV_INLINE gv_warp gv_warp_constrain(gv_warp warp, gv_model model) {
    if (gv_model_strains(model))
        return warp;
    gv_warp result = gv_warp_translation(warp.p[GV_U], model == GV_MODEL_U ? 0 : warp.p[GV_V]);
    if (model == GV_MODEL_RIGID) {
        float cosine = 2 + warp.p[GV_UX] + warp.p[GV_VY], sine = warp.p[GV_VX] - warp.p[GV_UY];
        float scale = 1 / sqrtf(cosine * cosine + sine * sine);
        result.p[GV_UX] = result.p[GV_VY] = cosine * scale - 1;
        result.p[GV_VX] = sine * scale;
        result.p[GV_UY] = -sine * scale;
    }
    return result;
}
