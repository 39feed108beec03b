/* What is worked out once for each patch of a template, and the small linear algebra on it. */
#pragma once

#include "compute/dic/kernel/warp.h"

/* Offsets into a patch's constants. Matrices are symmetric and packed by rows of their lower triangle. */
enum {
    GV_CONSTANT_ENERGY,         /* the template's sum of squares about its mean; 0 if it cannot be matched */
    GV_CONSTANT_PIXELS,         /* in one channel */
    GV_CONSTANT_MIN_ZNCC,       /* below this a match could be chance */
    GV_CONSTANT_VARIANCE,       /* of the displacement, for each unit of residual variance */
    GV_CONSTANT_WORN_VARIANCE,  /* likewise, for a residual as coarse as the speckle */
    GV_CONSTANT_RESIDUAL_LIMIT, /* with more residual variance than this, the texture may be mere noise */
    GV_CONSTANT_FREQUENCY,      /* the square of the texture's spatial frequency, in its weaker direction */
    GV_CONSTANT_ROUGHNESS,      /* the energy of its finest detail, which bounds its noise */
    GV_CONSTANT_PEAK,           /* its highest value, if it has one channel and no tiles */
    GV_CONSTANT_SLOPES,         /* steepest-descent images times the template; then the inverse Hessian */
};

enum { GV_MAX_PACKED = GV_MAX_PARAMETERS * (GV_MAX_PARAMETERS + 1) / 2 };

GV_INLINE int gv_packed(int row, int column) {
    return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
}

GV_INLINE int gv_constant_inverse(int terms) {
    return GV_CONSTANT_SLOPES + 2 * terms;
}

/* The channel's mean, then the sums of its steepest-descent images. */
GV_INLINE int gv_constant_channel(int terms, int channel) {
    return gv_constant_inverse(terms) + gv_packed(2 * terms, 0) + channel * (1 + 2 * terms);
}

GV_INLINE int gv_constant_hessian(int terms, int channels) {
    return gv_constant_channel(terms, channels);
}

GV_INLINE int gv_constant_count(int terms, int channels) {
    return (gv_constant_hessian(terms, channels) + gv_packed(2 * terms, 0) + 3) / 4 * 4;
}

/* Inverts in place by symmetric sweeps. False if the matrix is not safely positive definite. */
GV_INLINE bool gv_packed_invert(float *matrix, int size) {
    float least_pivot[GV_MAX_PARAMETERS];
    for (int k = 0; k < size; k++)
        least_pivot[k] = 1e-5F * fabsf(matrix[gv_packed(k, k)]);
    for (int k = 0; k < size; k++) {
        if (!(matrix[gv_packed(k, k)] > least_pivot[k]))
            return false;
        float column[GV_MAX_PARAMETERS], scale = 1 / matrix[gv_packed(k, k)];
        for (int i = 0; i < size; i++)
            column[i] = matrix[gv_packed(i, k)];
        for (int i = 0; i < size; i++)
            for (int j = 0; j <= i; j++)
                matrix[gv_packed(i, j)] -= column[i] * scale * column[j];
        for (int i = 0; i < size; i++)
            matrix[gv_packed(i, k)] = i == k ? -scale : column[i] * scale;
    }
    for (int i = 0; i < gv_packed(size, 0); i++)
        matrix[i] = -matrix[i];
    return true;
}

/* Which of the model's own unknowns a warp parameter follows (negative for none), and with what sign. */
GV_INLINE int gv_model_unknown(gv_model model, int parameter, float *sign) {
    bool turns = model == GV_MODEL_RIGID && (parameter == GV_VX || parameter == GV_UY);
    *sign = turns && parameter == GV_UY ? -1.0F : 1.0F;
    if (turns)
        return 2;
    return gv_model_strains(model) || parameter <= (model == GV_MODEL_U ? GV_U : GV_V) ? parameter : -1;
}

/* The matrix that turns a gradient into a step within the model, so that one solver serves every model.
 * `damping` is Marquardt's. */
GV_INLINE bool gv_model_inverse(gv_model model, const float *hessian, float damping, float *inverse) {
    int size = 2 * gv_model_terms(model), unknowns = 0, unknown[GV_MAX_PARAMETERS];
    float sign[GV_MAX_PARAMETERS], reduced[GV_MAX_PACKED] = {};
    for (int i = 0; i < size; i++) {
        unknown[i] = gv_model_unknown(model, i, &sign[i]);
        unknowns = gv_max(unknowns, unknown[i] + 1);
    }
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            if (unknown[j] >= 0 && unknown[i] >= unknown[j])
                reduced[gv_packed(unknown[i], unknown[j])] += sign[i] * sign[j] * hessian[gv_packed(i, j)];
    for (int k = 0; k < unknowns; k++)
        reduced[gv_packed(k, k)] *= 1 + damping;
    bool definite = gv_packed_invert(reduced, unknowns);
    for (int i = 0; i < size; i++)
        for (int j = 0; j <= i; j++)
            inverse[gv_packed(i, j)] = unknown[i] < 0 || unknown[j] < 0
                                           ? 0
                                           : sign[i] * sign[j] * reduced[gv_packed(unknown[i], unknown[j])];
    return definite;
}

/* -matrix × vector. */
GV_INLINE gv_warp gv_packed_descent(const float *matrix, const gv_warp *vector, int terms) {
    gv_warp step = {};
    GV_UNROLL
    for (int i = 0; i < GV_MAX_PARAMETERS; i++) {
        GV_UNROLL
        for (int j = 0; j < GV_MAX_PARAMETERS; j++)
            if (i < 2 * terms && j < 2 * terms)
                step.p[i] -= matrix[gv_packed(i, j)] * vector->p[j];
    }
    return step;
}

/* Replaces `vector` by -matrix⁻¹ × vector, by Cholesky's method, and gives the mean of the inverse's first
 * two diagonal entries. False if the matrix, which is used up, is not safely positive definite. */
GV_INLINE bool gv_packed_solve(float *matrix, gv_warp *vector, float *spread, int terms) {
    float *x = vector->p, u[GV_MAX_PARAMETERS] = {1}, v[GV_MAX_PARAMETERS] = {0, 1};
    bool definite = true;
    *spread = 0;
    GV_UNROLL
    for (int i = 0; i < 2 * terms; i++) {
        GV_UNROLL
        for (int j = 0; j <= i; j++) {
            float entry = matrix[gv_packed(i, j)], rest = entry;
            GV_UNROLL
            for (int k = 0; k < j; k++)
                rest -= matrix[gv_packed(i, k)] * matrix[gv_packed(j, k)];
            definite &= j < i || rest > 1e-5F * entry;
            /* The diagonal keeps its reciprocals. */
            rest = matrix[gv_packed(i, j)] = j < i ? rest * matrix[gv_packed(j, j)] : gv_inverse_root(rest);
            if (j < i)
                x[i] -= rest * x[j], u[i] -= rest * u[j], v[i] -= rest * v[j];
            else
                x[i] *= rest, u[i] *= rest, v[i] *= rest;
        }
        *spread += 0.5F * (u[i] * u[i] + v[i] * v[i]);
    }
    GV_UNROLL
    for (int i = 2 * terms - 1; i >= 0; i--) {
        GV_UNROLL
        for (int j = i + 1; j < 2 * terms; j++)
            x[i] += matrix[gv_packed(j, i)] * x[j];
        x[i] *= -matrix[gv_packed(i, i)];
    }
    return definite;
}
