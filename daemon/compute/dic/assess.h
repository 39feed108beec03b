/* What a template's sums say of each patch: whether it has texture, and within what limits a match of it can
 * be trusted. An item is a patch. */
#pragma once

#include "compute/dic/constants.h"
#include "compute/dic/kernels.h"

/* A match must stand this many standard deviations above what unrelated texture gives. */
constexpr float GV_SIGNIFICANCE = 6.0F;
/* The weaker direction's gradient energy must be this part of the stronger's, and this many times noise's. */
constexpr float GV_LEAST_ISOTROPY = 0.01F;
constexpr float GV_TEXTURE_OVER_NOISE = 2.5F;
/* The square of how many standard deviations the centre may lie from the texture. Even texture over half of a
 * subset gives 3, over a corner 6, and over a strip of 30% along one side 16. */
constexpr float GV_MOST_OFFSET = 16.0F;

GV_INLINE bool gv_needs_constants(const gv_track *track, int index) {
    return track->working ? track->states[index].anchored : track->patches[index].box.width > 0;
}

/* The gradient energy along a direction, weighted by two of the affine terms. */
GV_INLINE float gv_energy_along(const float *hessian, gv_point along, int a, int b) {
    return along.x * along.x * hessian[gv_packed(2 * a, 2 * b)] +
           along.y * along.y * hessian[gv_packed(2 * a + 1, 2 * b + 1)] +
           along.x * along.y * (hessian[gv_packed(2 * a, 2 * b + 1)] + hessian[gv_packed(2 * a + 1, 2 * b)]);
}

/* The centre's squared Mahalanobis distance from the texture in one direction. A subset on the background
 * that holds a sliver of the specimen would report a motion for a point that is not on it. */
GV_INLINE float gv_texture_offset(const float *hessian, float angle) {
    gv_point along = {cosf(angle), sinf(angle)};
    float share = 1 / gv_energy_along(hessian, along, 0, 0);
    float x = share * gv_energy_along(hessian, along, 0, 1),
          y = share * gv_energy_along(hessian, along, 0, 2);
    float xx = share * gv_energy_along(hessian, along, 1, 1) - x * x,
          xy = share * gv_energy_along(hessian, along, 1, 2) - x * y;
    float yy = share * gv_energy_along(hessian, along, 2, 2) - y * y;
    return (yy * x * x - 2 * xy * x * y + xx * y * y) / fmaxf(xx * yy - xy * xy, 0);
}

/* Sets the limits of trust from the texture. False if there is none in some direction. */
GV_INLINE bool gv_constants_assess(const gv_track *track, float *constants, int terms) {
    const float *hessian = constants + gv_constant_hessian(terms, track->channels);
    const float *inverse = constants + gv_constant_inverse(terms);
    float energy = constants[GV_CONSTANT_ENERGY], pixels = constants[GV_CONSTANT_PIXELS];
    float samples = pixels * (float)track->channels, mean = constants[gv_constant_channel(terms, 0)];
    /* The structure tensor's eigenvalues, over the energy: the squares of the texture's spatial frequencies.
     */
    float xx = hessian[gv_packed(0, 0)] / energy, xy = hessian[gv_packed(1, 0)] / energy;
    float yy = hessian[gv_packed(1, 1)] / energy, average = 0.5F * (xx + yy);
    float spread = sqrtf(0.25F * (xx - yy) * (xx - yy) + xy * xy), weak = average - spread,
          strong = average + spread;
    if (!(energy > 1e-10F * samples * mean * mean && weak > GV_LEAST_ISOTROPY * strong))
        return false;

    float weak_angle = 0.5F * atan2f(-2 * xy, yy - xx);
    for (int quarter = 0; quarter < 2 && track->tiles == 0; quarter++)
        if (!(gv_texture_offset(hessian, weak_angle + (float)quarter * (float)M_PI_2) < GV_MOST_OFFSET))
            return false;

    constants[GV_CONSTANT_FREQUENCY] = weak;
    float speckles = pixels * sqrtf(weak * strong) / (float)M_PI;
    float chance = tanhf(GV_SIGNIFICANCE / sqrtf(fmaxf(speckles - 4, 3)));
    constants[GV_CONSTANT_MIN_ZNCC] = fmaxf(track->min_zncc, chance);

    /* Smoothing hides noise from the residual but not from the result, whose share of it is `passed`. */
    const gv_noise_gains *gain = &track->noise;
    float passed = 1 / (1 + 2 * gain->smoothing * gain->smoothing * average);
    float spread_uv =
        track->model == GV_MODEL_U ? inverse[0] : 0.5F * (inverse[0] + inverse[gv_packed(1, 1)]);
    constants[GV_CONSTANT_VARIANCE] = spread_uv * passed * passed / gain->value;
    /* For a Gaussian spectrum, π / (2 × average) pixels err as one. */
    constants[GV_CONSTANT_WORN_VARIANCE] =
        fmaxf(spread_uv * (float)M_PI_2 / average, constants[GV_CONSTANT_VARIANCE]);

    /* Texture that noise could explain is believed only if the residual shows that the noise is not there. */
    float bearable_noise = weak * energy / (GV_TEXTURE_OVER_NOISE * gain->gradient);
    constants[GV_CONSTANT_RESIDUAL_LIMIT] =
        constants[GV_CONSTANT_ROUGHNESS] / gain->roughness < bearable_noise
            ? INFINITY
            : 2 * gain->value * bearable_noise / samples;
    return true;
}

GV_INLINE void gv_assess_item(const gv_track *track, int index) {
    if (!gv_needs_constants(track, index))
        return;
    float *constants = track->constants + (size_t)index * gv_constant_count(track->terms, track->channels);
    float *hessian = constants + gv_constant_hessian(track->terms, track->channels);
    const float *slopes = constants + GV_CONSTANT_SLOPES;
    /* Normalising the contrast takes away whatever a step does along the template itself. */
    for (int i = 0; i < 2 * track->terms; i++)
        for (int j = 0; j <= i; j++)
            hessian[gv_packed(i, j)] -= slopes[i] / constants[GV_CONSTANT_ENERGY] * slopes[j];
    bool textured =
        gv_model_inverse(track->model, hessian, 0, constants + gv_constant_inverse(track->terms)) &&
        gv_constants_assess(track, constants, track->terms);
    if (!textured)
        constants[GV_CONSTANT_ENERGY] = 0;
    if (!track->working)
        track->states[index].usable = textured;
}

GV_INLINE float gv_template_variance(const float *constants) {
    return constants[GV_CONSTANT_ENERGY] > 0 ? constants[GV_CONSTANT_ENERGY] / constants[GV_CONSTANT_PIXELS]
                                             : 0;
}

/* Texture that looks like noise, and is faint beside that of other patches, is the background's. */
GV_INLINE void gv_sift_item(const gv_track *track, int index) {
    enum { WITNESSES = 256, FAINT_CONTRAST_ONE_IN = 6 };
    size_t stride = gv_constant_count(track->terms, track->channels);
    const float *own = track->constants + index * stride;
    if (isinf(own[GV_CONSTANT_RESIDUAL_LIMIT]))
        return;
    float bold = FAINT_CONTRAST_ONE_IN * FAINT_CONTRAST_ONE_IN * gv_template_variance(own);
    /* A stride of the golden ratio spreads the witnesses over rows and columns alike. */
    for (uint32_t k = 0; k < WITNESSES && track->states[index].usable; k++) {
        const float *other = track->constants + ((uint64_t)(k * 0x9e3779b9U) * track->count >> 32) * stride;
        if (isinf(other[GV_CONSTANT_RESIDUAL_LIMIT]) && gv_template_variance(other) > bold)
            track->states[index].usable = false;
    }
}
