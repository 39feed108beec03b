/* Measures of a template's texture, from its Hessian, and what they say that it can fix. */
#pragma once

#include "compute/dic/kernel/constants.h"
#include "compute/dic/kernel/kernels.h"
#include "compute/pixels.h"

/* The weaker direction's gradient energy must be this part of the stronger's. Lower admits stripes, along
 * which a match slides; higher loses speckle beside a bold edge. */
constexpr float GV_LEAST_ISOTROPY = 0.01F;
/* The square of how many standard deviations the centre may lie from the texture. Even texture over half of a
 * subset gives 3, over a corner 6, and over a strip of 30% along one side 16. Higher measures background. */
constexpr float GV_MOST_OFFSET = 16.0F;
/* The same for a subset that has grown, which would otherwise reach a specimen from far out on the
 * background. */
constexpr float GV_MOST_GROWN_OFFSET = 2.5F;
/* A hole has under this part of the gradient energy around it, and a mean this many standard deviations from
 * that of its surroundings, which hold this many speckles. Wider tests lose the ground between sparse dots,
 * and the inside of coarse speckles. */
constexpr float GV_BLANK_PART = 0.6F;
constexpr float GV_OTHER_BRIGHTNESS = 0.45F;
constexpr float GV_SPECKLES_AROUND_A_HOLE = 100.0F;
/* How many times less certain than on even texture a stretch or a turn may be, in variance. Texture over half
 * of a subset gives 4, and a lone dot over 30. Higher lets the warp of a dot run away. */
constexpr float GV_MOST_LOOSENESS = 14.0F;
/* The part of the likely noise that is taken off before that is judged: noise seems to fix everything. Nearer
 * 1, its chance variations loosen good subsets. */
constexpr float GV_NOISE_TAKEN_OFF = 0.85F;
/* Gradient energy over what noise could give. Pure noise stays under the first. Under the second, a match
 * must show by its residual that the noise is not there. Above the third, more smoothing has nothing to give.
 */
constexpr float GV_TEXTURED_OVER_NOISE = 1.6F;
constexpr float GV_BELIEVED_OVER_NOISE = 2.5F;
constexpr float GV_CRISP_OVER_NOISE = 8.0F;
/* A mark's gradient energy must be this many times noise's. Lower follows stains. */
constexpr float GV_MARK_OVER_NOISE = 4.0F;
/* A mark is a line if its weaker direction has less than this part of the stronger's energy. Stepped pixels
 * alone give a slanted line about 1%; higher takes short dashes for lines, and they then slip out of the
 * subset. */
constexpr float GV_LINE_ISOTROPY = 0.03F;
/* A mark fixes a turn if turning moves its edges by this many px² a radian² (mean square). A round dot gives
 * 0, and a cross that fills the subset 80. Lower lets a blot spin. */
constexpr float GV_LEAST_TURNING_LEVER = 15.0F;
/* The part of half the subset by which a mark may lie off the centre. Higher may follow the wrong mark. */
constexpr float GV_MOST_MARK_OFFSET = 0.6F;

typedef struct {
    float weak, strong; /* gradient energy, in the directions of the least and the most */
    gv_point across;    /* the direction of the most */
    float noise;        /* the most of either that can be noise */
    float likely_noise;
    float speckles; /* how many independent features the subset holds */
} gv_gradients;

GV_INLINE gv_gradients gv_gradients_of(const gv_track *track, const float *constants, const float *hessian) {
    float xx = hessian[gv_packed(0, 0)], xy = hessian[gv_packed(1, 0)], yy = hessian[gv_packed(1, 1)];
    float average = 0.5F * (xx + yy), spread = hypotf(0.5F * (xx - yy), xy);
    float angle = 0.5F * atan2f(2 * xy, xx - yy), energy = constants[GV_CONSTANT_ENERGY];
    gv_gradients found = {average - spread, average + spread, {cosf(angle), sinf(angle)}, 0, 0, 0};
    found.noise = constants[GV_CONSTANT_ROUGHNESS] / track->noise.roughness * track->noise.gradient;
    found.speckles = constants[GV_CONSTANT_PIXELS] *
                     sqrtf(fmaxf(found.weak / energy * found.strong / energy, 0)) / (float)M_PI;
    return found;
}

/* The variance of white noise that would explain the reference's very finest detail about a patch. No lens
 * passes that, so it tells noise from sharp speckle, which the template's roughness cannot. */
GV_INLINE float gv_raw_noise(const gv_track *track, const gv_patch *patch) {
    enum { SAMPLES = 5, TAPS = 5 };
    const float taps[TAPS] = {1, -4, 6, -4, 1}, power = 70 * 70;
    float sum = 0;
    GV_ROLLED
    for (int k = 0; k < SAMPLES * SAMPLES; k++) {
        int x =
            gv_clamp(patch->x + (k % SAMPLES - 2) * track->half_subset / 2, 2, track->values.width - 3) - 2;
        int y =
            gv_clamp(patch->y + (k / SAMPLES - 2) * track->half_subset / 2, 2, track->values.height - 3) - 2;
        float detail = 0;
        GV_ROLLED
        for (int row = 0; row < TAPS; row++)
            for (int column = 0; column < TAPS; column++)
                detail += taps[row] * taps[column] *
                          gv_pixel_load((const char *)track->raw.pixels + (y + row) * track->raw.pitch,
                                        x + column, track->raw.dtype);
        sum += detail * detail;
    }
    return sum * track->raw.gain * track->raw.gain / (power * (float)(SAMPLES * SAMPLES));
}

/* The gradient energy along a direction, weighted by two of the affine terms. */
GV_INLINE float gv_energy_along(const float *hessian, gv_point along, int a, int b) {
    return along.x * along.x * hessian[gv_packed(2 * a, 2 * b)] +
           along.y * along.y * hessian[gv_packed(2 * a + 1, 2 * b + 1)] +
           along.x * along.y * (hessian[gv_packed(2 * a, 2 * b + 1)] + hessian[gv_packed(2 * a + 1, 2 * b)]);
}

GV_INLINE gv_point gv_box_middle(const gv_rectangle *box) {
    gv_point middle = {(float)box->x + 0.5F * (float)(box->width - 1),
                       (float)box->y + 0.5F * (float)(box->height - 1)};
    return middle;
}

/* A point's squared Mahalanobis distance from the texture, in the worse of its two directions. A subset on
 * the background that holds a sliver of the specimen would report a motion for a point that is not on it. */
GV_INLINE float gv_texture_offset(const float *hessian, gv_point along, gv_point from) {
    float worst = 0;
    for (int quarter = 0; quarter < 2; quarter++) {
        float share = 1 / gv_energy_along(hessian, along, 0, 0);
        float x = share * gv_energy_along(hessian, along, 0, 1),
              y = share * gv_energy_along(hessian, along, 0, 2);
        float xx = share * gv_energy_along(hessian, along, 1, 1) - x * x;
        float xy = share * gv_energy_along(hessian, along, 1, 2) - x * y;
        float yy = share * gv_energy_along(hessian, along, 2, 2) - y * y;
        x -= from.x, y -= from.y;
        float offset = (yy * x * x - 2 * xy * x * y + xx * y * y) / fmaxf(xx * yy - xy * xy, 0);
        worst = offset < worst ? worst : offset;
        gv_point turned = {-along.y, along.x};
        along = turned;
    }
    return worst;
}

enum { GV_AFFINE_PACKED = GV_AFFINE_TERMS * (2 * GV_AFFINE_TERMS + 1) };

/* The affine part of the Hessian, less what this much noise adds to it over the box. */
GV_INLINE void gv_hessian_without_noise(const float *hessian, const gv_rectangle *box, float noise,
                                        float *clean) {
    gv_point middle = gv_box_middle(box);
    const float means[] = {1, middle.x, middle.y};
    const float spreads[] = {0, (float)(box->width * box->width) / 12,
                             (float)(box->height * box->height) / 12};
    GV_UNROLL
    for (int i = 0; i < 2 * GV_AFFINE_TERMS; i++) {
        GV_UNROLL
        for (int j = 0; j <= i; j++)
            clean[gv_packed(i, j)] =
                hessian[gv_packed(i, j)] -
                (i % 2 != j % 2 ? 0 : noise * (means[i / 2] * means[j / 2] + (i == j ? spreads[i / 2] : 0)));
    }
}

/* Whether the texture fixes stretches and turns about as well as its weaker direction fixes a shift. */
GV_INLINE bool gv_texture_fixes_shape(const float *hessian, const gv_patch *patch,
                                      const gv_gradients *gradients) {
    /* Where all may be noise there is nothing to go by, and the residual must decide. */
    bool textured = gradients->weak > GV_TEXTURED_OVER_NOISE * gradients->noise;
    float noise = patch->mask < 0 && textured ? GV_NOISE_TAKEN_OFF * gradients->likely_noise : 0,
          inverse[GV_AFFINE_PACKED];
    gv_hessian_without_noise(hessian, &patch->box, noise, inverse);
    int side = gv_min(patch->box.width, patch->box.height) / (patch->mask < 0 ? 1 : 2);
    bool fixed = gv_packed_invert(inverse, 2 * GV_AFFINE_TERMS);
    for (int k = GV_UX; k <= GV_VY; k++)
        fixed &= inverse[gv_packed(k, k)] * (gradients->weak - noise) * (float)(side * side) / 12 <
                 GV_MOST_LOOSENESS;
    return fixed;
}

/* What kind of mark the patch holds, if any, and where. */
GV_INLINE gv_texture_kind gv_mark_of(const float *hessian, const gv_patch *patch,
                                     const gv_gradients *gradients, gv_texture *texture) {
    float noise = fminf(gradients->noise, gradients->weak), h[GV_AFFINE_PACKED];
    gv_hessian_without_noise(hessian, &patch->box, noise, h);
    float total = h[gv_packed(GV_U, GV_U)] + h[gv_packed(GV_V, GV_V)];
    gv_point centre = {(h[gv_packed(GV_U, GV_UX)] + h[gv_packed(GV_V, GV_VX)]) / total,
                       (h[gv_packed(GV_U, GV_UY)] + h[gv_packed(GV_V, GV_VY)]) / total};
    if (!(gradients->strong > GV_MARK_OVER_NOISE * gradients->noise &&
          hypotf(centre.x, centre.y) < GV_MOST_MARK_OFFSET * (float)texture->half))
        return GV_TEXTURE_NONE;
    texture->centre = centre;
    texture->normal = gradients->across;
    if (gradients->weak - noise < GV_LINE_ISOTROPY * gradients->strong)
        return GV_TEXTURE_LINE;
    const float turn[] = {centre.y, -centre.x, 0, 1, -1, 0};
    float lever = 0;
    for (int i = 0; i < 2 * GV_AFFINE_TERMS; i++)
        for (int j = 0; j < 2 * GV_AFFINE_TERMS; j++)
            lever += turn[i] * h[gv_packed(i, j)] * turn[j] / total;
    return lever > GV_LEAST_TURNING_LEVER ? GV_TEXTURE_CROSS : GV_TEXTURE_DOT;
}

/* Whether a subset that has grown has only reached across a hole: its middle is blank and of another
 * brightness, among speckles too many for that to be one of them. */
GV_INLINE bool gv_spans_a_hole(const gv_track *track, const float *constants, const gv_gradients *gradients,
                               const gv_texture *texture) {
    float pixels = constants[GV_CONSTANT_PIXELS],
          step = texture->level - constants[gv_constant_channel(track->terms, 0)];
    return gradients->speckles > GV_SPECKLES_AROUND_A_HOLE &&
           texture->slopes * pixels < GV_BLANK_PART * gradients->weak &&
           step * step * pixels * (float)track->channels >
               GV_OTHER_BRIGHTNESS * GV_OTHER_BRIGHTNESS * constants[GV_CONSTANT_ENERGY];
}

/* What the texture can fix. */
GV_INLINE gv_texture_kind gv_texture_kind_of(const gv_track *track, const float *hessian,
                                             const gv_patch *patch, const gv_gradients *gradients,
                                             gv_texture *texture) {
    bool both_ways = gradients->weak > GV_LEAST_ISOTROPY * gradients->strong;
    if (track->tiles > 0)
        return both_ways ? GV_TEXTURE_AREA : GV_TEXTURE_NONE;
    if (!both_ways || (gv_model_strains(track->model) && !gv_texture_fixes_shape(hessian, patch, gradients)))
        return track->follows_marks ? gv_mark_of(hessian, patch, gradients, texture) : GV_TEXTURE_NONE;
    bool grown = texture->half > track->half_subset;
    gv_point centre = {0, 0};
    return gv_texture_offset(hessian, gradients->across, grown ? gv_box_middle(&patch->box) : centre) <
                   (grown ? GV_MOST_GROWN_OFFSET : GV_MOST_OFFSET)
               ? GV_TEXTURE_AREA
               : GV_TEXTURE_NONE;
}

/* A mark's texture leaves its stretch free, and a dot's its turn, so they are not fitted. */
GV_INLINE gv_model gv_model_of(const gv_track *track, int index) {
    gv_texture_kind kind = track->follows_marks ? track->textures[index].kind : GV_TEXTURE_AREA;
    return !gv_is_mark(kind) ? track->model : kind == GV_TEXTURE_DOT ? GV_MODEL_TRANSLATION : GV_MODEL_RIGID;
}
