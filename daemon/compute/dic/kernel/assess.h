/* What a template's sums say of each patch: whether it has texture, whether it should grow, and within what
 * limits a match of it can be trusted. An item is a patch. */
#pragma once

#include "compute/dic/kernel/grid.h"
#include "compute/dic/kernel/texture.h"

/* A match must stand this many standard deviations above what unrelated texture gives. Lower admits chance
 * matches; higher refuses worn coarse speckle. */
constexpr float GV_SIGNIFICANCE = 6.0F;
/* A subset grows until it holds this many speckles, and noise moves it by less than this many pixels. Asking
 * more costs detail, and time. */
constexpr float GV_ENOUGH_SPECKLES = 12.0F;
constexpr float GV_ENOUGH_TO_ONE_SIDE = 18.0F; /* as at an edge, where growing would only blur */
constexpr float GV_WANTED_UNCERTAINTY = 0.03F;
/* The variance of noise is taken as up to this many times what the finest detail shows, which is a rough
 * figure. Compression removes that detail, so up to this part of the brightness is always believed. */
constexpr float GV_RAW_NOISE_MARGIN = 1.7F;
constexpr float GV_PLAUSIBLE_NOISE = 0.01F;
/* How hard a line is held against sliding, over how hard its texture holds it across. */
constexpr float GV_LINE_STIFFNESS = 1000.0F;

/* A blank subset, or a mark, looks this far around for speckle. Farther costs time on every background. */
enum { GV_FARTHEST_LOOK = 31 };

GV_INLINE bool gv_needs_constants(const gv_track *track, int index) {
    if (track->working)
        return track->states[index].anchored;
    return track->patches[index].box.width > 0 && !(track->sizing && track->textures[index].settled);
}

/* The ZNCC that unrelated texture with so many speckles does not reach. */
GV_INLINE float gv_chance_zncc(float speckles) {
    return tanhf(GV_SIGNIFICANCE / sqrtf(fmaxf(speckles - 4, 3)));
}

/* A match one pitch off has the rival's mismatch, so the right one must have under half of that. */
GV_INLINE float gv_unambiguous_zncc(const gv_texture *texture) {
    return texture->rival > 0 ? 0.5F * (1 + texture->rival) : 0;
}

/* The displacement's variance under white noise of variance 1. */
GV_INLINE float gv_constants_spread(const gv_track *track, const float *constants, int terms) {
    const float *inverse = constants + gv_constant_inverse(terms);
    return track->model == GV_MODEL_U ? inverse[0] : 0.5F * (inverse[0] + inverse[gv_packed(1, 1)]);
}

/* Sets the limits of trust from the texture. */
GV_INLINE void gv_constants_assess(const gv_track *track, float *constants, gv_gradients gradients,
                                   const gv_texture *texture) {
    float energy = constants[GV_CONSTANT_ENERGY],
          samples = constants[GV_CONSTANT_PIXELS] * (float)track->channels;
    float spread = gv_constants_spread(track, constants, track->terms);
    if (texture->kind == GV_TEXTURE_LINE)
        gradients.weak = gradients.strong, spread *= 2;
    float frequency = 0.5F * (gradients.weak + gradients.strong) / energy;
    constants[GV_CONSTANT_FREQUENCY] = gradients.weak / energy;
    /* A mark is told from its likes by where it is, not by how well it matches. */
    float chance = gv_is_mark(texture->kind) ? 0 : gv_chance_zncc(gradients.speckles);
    constants[GV_CONSTANT_MIN_ZNCC] = fmaxf(fmaxf(track->min_zncc, chance), gv_unambiguous_zncc(texture));

    /* Smoothing hides noise from the residual but not from the result, whose share of it is `passed`. */
    const gv_noise_gains *gain = &track->noise;
    float passed = 1 / (1 + 2 * gain->smoothing * gain->smoothing * frequency);
    constants[GV_CONSTANT_VARIANCE] = spread * passed * passed / gain->value;
    /* For a Gaussian spectrum, π / (2 × frequency) pixels err as one. */
    constants[GV_CONSTANT_WORN_VARIANCE] =
        fmaxf(spread * (float)M_PI_2 / frequency, constants[GV_CONSTANT_VARIANCE]);

    float bearable_noise = gradients.weak / GV_BELIEVED_OVER_NOISE;
    constants[GV_CONSTANT_RESIDUAL_LIMIT] =
        gradients.noise < bearable_noise ? INFINITY
                                         : 2 * gain->value * bearable_noise / (gain->gradient * samples);
}

/* The template's finest detail bounds the variance of its noise. */
GV_INLINE float gv_most_noise(const gv_track *track, const float *constants) {
    return constants[GV_CONSTANT_ROUGHNESS] * track->noise.value /
           (track->noise.roughness * constants[GV_CONSTANT_PIXELS] * (float)track->channels);
}

/* It is looked for only where it could matter. */
GV_INLINE float gv_noise_part(const gv_track *track, int index, const float *constants,
                              const gv_gradients *gradients) {
    const float negligible = 1.0F / 64;
    gv_texture *texture = &track->textures[index];
    if (texture->noise_part == 0 && track->sizing && gradients->noise > negligible * gradients->weak) {
        float plausible = GV_PLAUSIBLE_NOISE * constants[gv_constant_channel(track->terms, 0)];
        float noise =
            fmaxf(GV_RAW_NOISE_MARGIN * gv_raw_noise(track, &track->patches[index]), plausible * plausible);
        texture->noise_part = fminf(noise * track->noise.value / gv_most_noise(track, constants), 1);
    }
    return texture->noise_part > 0 ? texture->noise_part : 1;
}

GV_INLINE float gv_likely_noise(const gv_track *track, int index, const float *constants) {
    float part = track->textures[index].noise_part;
    return (part > 0 ? part : 1) * gv_most_noise(track, constants);
}

GV_INLINE void gv_resize(const gv_track *track, int index, int half) {
    gv_patch *patch = &track->patches[index];
    gv_rectangle bounds = track->bounds;
    bounds.x -= patch->x, bounds.y -= patch->y;
    patch->box =
        half == track->half_subset ? track->laid[index].box : gv_rectangle_meet(gv_square(half), bounds);
    track->textures[index].half = (uint8_t)half;
}

/* Settles the subset, or gives it another size to be assessed at. */
GV_INLINE void gv_choose_size(const gv_track *track, int index, const float *constants, const float *hessian,
                              const gv_gradients *gradients) {
    gv_texture *texture = &track->textures[index];
    const gv_patch *patch = &track->patches[index];
    bool area = texture->kind == GV_TEXTURE_AREA, mark = gv_is_mark(texture->kind);
    bool textured = gradients->weak > GV_TEXTURED_OVER_NOISE * gradients->noise;
    float offset =
        textured ? gv_texture_offset(hessian, gradients->across, gv_box_middle(&patch->box)) : INFINITY;
    if (texture->fallback == texture->half) {
        texture->settled = true;
        return;
    }
    if (texture->half == track->half_subset) {
        float energy = mark ? gradients->strong : gradients->weak;
        texture->textured = energy > GV_TEXTURED_OVER_NOISE * gradients->noise;
        texture->crisp = energy > GV_CRISP_OVER_NOISE * gradients->likely_noise;
    }
    /* Gradients that noise could explain give no reason to grow: they are either noise, or very fine speckle.
     */
    bool enough = area && (!textured ||
                           (gradients->speckles >= (offset < GV_MOST_GROWN_OFFSET ? GV_ENOUGH_SPECKLES
                                                                                  : GV_ENOUGH_TO_ONE_SIDE) &&
                            2 * gv_likely_noise(track, index, constants) * constants[GV_CONSTANT_VARIANCE] <
                                GV_WANTED_UNCERTAINTY * GV_WANTED_UNCERTAINTY));
    if (texture->half == track->half_subset)
        texture->ample = enough && texture->crisp && gradients->speckles >= GV_ENOUGH_TO_ONE_SIDE;
    if (area || (mark && texture->fallback == 0))
        texture->fallback = texture->half;
    bool promising = !texture->hollow && (texture->half < GV_FARTHEST_LOOK || (!mark && textured));
    int larger = gv_min(gv_next_half(texture->half), texture->room);
    if (!enough && promising && larger > texture->half) {
        gv_resize(track, index, larger);
    } else if (gv_max(texture->fallback, track->half_subset) == texture->half) {
        texture->settled = true;
    } else {
        gv_resize(track, index, gv_max(texture->fallback, track->half_subset));
        texture->settled = texture->fallback == 0;
    }
}

/* A subset that has grown over others that need no growing is off the specimen, or on its edge, and would
 * only repeat what they measure. */
GV_INLINE bool gv_reaches_ample_texture(const gv_track *track, int index) {
    enum { ONE_SIDE = 3 };
    int found = 0;
    for (int direction = 0; direction < GV_DIRECTIONS && track->grid.columns > 0; direction++) {
        int other =
            gv_witness(track, index, direction, gv_max(track->textures[index].half / track->grid.step, 1));
        found += other >= 0 && track->textures[other].ample;
    }
    return found >= ONE_SIDE;
}

GV_INLINE void gv_hold_line(float *hessian, const gv_gradients *gradients) {
    const float along[] = {-gradients->across.y, gradients->across.x};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j <= i; j++)
            hessian[gv_packed(i, j)] += GV_LINE_STIFFNESS * gradients->strong * along[i] * along[j];
}

GV_INLINE void gv_assess_item(const gv_track *track, int index) {
    if (!gv_needs_constants(track, index))
        return;
    float *constants = track->constants + (size_t)index * gv_constant_count(track->terms, track->channels);
    float *hessian = constants + gv_constant_hessian(track->terms, track->channels);
    const float *slopes = constants + GV_CONSTANT_SLOPES;
    float energy = constants[GV_CONSTANT_ENERGY], mean = constants[gv_constant_channel(track->terms, 0)];
    /* Normalising the contrast takes away whatever a step does along the template itself. */
    for (int i = 0; i < 2 * track->terms; i++)
        for (int j = 0; j <= i; j++)
            hessian[gv_packed(i, j)] -= slopes[i] / energy * slopes[j];
    gv_gradients gradients = gv_gradients_of(track, constants, hessian);
    gradients.likely_noise = gradients.noise * gv_noise_part(track, index, constants, &gradients);
    gv_texture *texture = &track->textures[index];
    bool usable = energy > 1e-10F * constants[GV_CONSTANT_PIXELS] * (float)track->channels * mean * mean;
    if (!track->working)
        texture->kind = usable
                            ? gv_texture_kind_of(track, hessian, &track->patches[index], &gradients, texture)
                            : GV_TEXTURE_NONE;
    if (track->sizing && texture->half == track->half_subset) {
        texture->level = mean;
        texture->slopes = usable ? gradients.weak / constants[GV_CONSTANT_PIXELS] : 0;
    } else if (track->sizing && (gv_spans_a_hole(track, constants, &gradients, texture) ||
                                 gv_reaches_ample_texture(track, index))) {
        texture->kind = GV_TEXTURE_NONE;
        texture->hollow = true;
    }
    if (texture->kind == GV_TEXTURE_LINE)
        gv_hold_line(hessian, &gradients);
    else
        usable &= gradients.weak > GV_LEAST_ISOTROPY * gradients.strong;
    usable = usable && texture->kind != GV_TEXTURE_NONE &&
             gv_model_inverse(gv_model_of(track, index), hessian, 0,
                              constants + gv_constant_inverse(track->terms));
    if (usable)
        gv_constants_assess(track, constants, gradients, texture);
    else
        constants[GV_CONSTANT_ENERGY] = 0;
    if (track->working)
        return;
    track->states[index].usable = usable;
    texture->kind = usable ? texture->kind : GV_TEXTURE_NONE;
    if (track->sizing)
        gv_choose_size(track, index, constants, hessian, &gradients);
}

/* Starts the choice of sizes. */
GV_INLINE void gv_unsize_item(const gv_track *track, int index) {
    gv_texture texture = {};
    texture.half = (uint8_t)track->half_subset;
    texture.room = track->textures[index].room;
    texture.settled = track->laid[index].box.width == 0;
    track->textures[index] = texture;
    track->patches[index] = track->laid[index];
}

GV_INLINE unsigned gv_survey_item(const gv_track *track, int index) {
    const gv_texture *texture = &track->textures[index];
    return (unsigned)!texture->settled << GV_SURVEY_UNSETTLED |
           (unsigned)texture->textured << GV_SURVEY_TEXTURED | (unsigned)texture->crisp << GV_SURVEY_CRISP |
           (unsigned)(texture->rival > 0) << GV_SURVEY_PERIODIC;
}

GV_INLINE float gv_template_variance(const float *constants) {
    return constants[GV_CONSTANT_ENERGY] > 0 ? constants[GV_CONSTANT_ENERGY] / constants[GV_CONSTANT_PIXELS]
                                             : 0;
}

/* Texture is the background's if it is faint beside other patches' and noise would explain it, or if it is
 * fainter by far and not crisp. Lower ratios lose faint speckle beside a bold grip; higher ones measure the
 * sensor's pattern. */
GV_INLINE void gv_sift_item(const gv_track *track, int index) {
    enum { WITNESSES = 256, FAINT_ONE_IN = 6, FAINTER_ONE_IN = 28 };
    size_t stride = gv_constant_count(track->terms, track->channels);
    const float *own = track->constants + index * stride;
    const gv_texture *texture = &track->textures[index];
    if (texture->crisp)
        return;
    float ratio = texture->textured || isinf(own[GV_CONSTANT_RESIDUAL_LIMIT]) ? FAINTER_ONE_IN : FAINT_ONE_IN;
    float bold = ratio * ratio * gv_template_variance(own);
    /* A stride of the golden ratio spreads the witnesses over rows and columns alike. */
    for (uint32_t k = 0; k < WITNESSES && track->states[index].usable; k++) {
        const float *other = track->constants + ((uint64_t)(k * 0x9e3779b9U) * track->count >> 32) * stride;
        if (isinf(other[GV_CONSTANT_RESIDUAL_LIMIT]) && gv_template_variance(other) > bold)
            track->states[index].usable = false;
    }
}

/* A patch takes the best rival of the four nearest nodes. */
GV_INLINE void gv_share_rivals_item(const gv_track *track, int index) {
    const gv_grid *grid = &track->grid;
    float rival = track->rivals[gv_node_cell(track, index)];
    for (int k = 0; k < 4 && grid->columns > 0; k++) {
        int reach = track->node_side / 2;
        int other = gv_grid_index(
            grid, gv_clamp(index % grid->columns + (k & 1 ? reach : -reach), 0, grid->columns - 1),
            gv_clamp(index / grid->columns + (k & 2 ? reach : -reach), 0, grid->rows - 1));
        rival = fmaxf(rival, track->rivals[gv_node_cell(track, other)]);
    }
    if (!track->states[index].usable)
        return;
    float *constants = track->constants + (size_t)index * gv_constant_count(track->terms, track->channels);
    track->textures[index].rival = rival;
    constants[GV_CONSTANT_MIN_ZNCC] =
        fmaxf(constants[GV_CONSTANT_MIN_ZNCC], gv_unambiguous_zncc(&track->textures[index]));
}
