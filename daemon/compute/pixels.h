/* How samples are read from a source's bytes, and how colour becomes luminance, on both back ends. */
#pragma once

#include "base/image.h"
#include "compute/common.h"

#include <string.h>

/* Pixels of a frame's three types pass through float, which holds each of them exactly. */
GV_INLINE float gv_pixel_load(const void *row, int x, gv_dtype dtype) {
    if (dtype == GV_U8)
        return ((const uint8_t *)row)[x];
    return dtype == GV_U16 ? (float)((const uint16_t *)row)[x] : ((const float *)row)[x];
}

/* Integer types round down. */
GV_INLINE void gv_pixel_store(void *row, int x, gv_dtype dtype, float value) {
    if (dtype == GV_U8)
        ((uint8_t *)row)[x] = (uint8_t)(int)value;
    else if (dtype == GV_U16)
        ((uint16_t *)row)[x] = (uint16_t)(int)value;
    else
        ((float *)row)[x] = value;
}

/* To the nearest value of the type, halves upwards. */
GV_INLINE float gv_pixel_round(float value, gv_dtype dtype) {
    return dtype == GV_F32 ? value : (float)(int)(value + 0.5f);
}

GV_INLINE float gv_half_to_float(uint16_t half) {
    uint32_t exponent = half >> 10 & 31U, fraction = half & 1023U;
    uint32_t bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
    float normal;
    memcpy(&normal, &bits, sizeof normal);
    float magnitude = exponent == 0 ? (float)fraction * 0x1p-24f : normal;
    return half >> 15 ? -magnitude : magnitude;
}

#define GV_SAMPLE_CASE(dtype, type, convert)                                                                 \
    case dtype: {                                                                                            \
        type sample;                                                                                         \
        memcpy(&sample, bytes + index * sizeof sample, sizeof sample);                                       \
        return (float)convert(sample);                                                                       \
    }

/* The bytes need no alignment. */
GV_INLINE float gv_sample_plain(const uint8_t *bytes, size_t index, gv_dtype dtype) {
    switch (dtype) {
        GV_SAMPLE_CASE(GV_I8, int8_t, +)
        GV_SAMPLE_CASE(GV_U16, uint16_t, +)
        GV_SAMPLE_CASE(GV_I16, int16_t, +)
        GV_SAMPLE_CASE(GV_U32, uint32_t, +)
        GV_SAMPLE_CASE(GV_I32, int32_t, +)
        GV_SAMPLE_CASE(GV_U64, uint64_t, +)
        GV_SAMPLE_CASE(GV_I64, int64_t, +)
        GV_SAMPLE_CASE(GV_F16, uint16_t, gv_half_to_float)
        GV_SAMPLE_CASE(GV_F32, float, +)
        GV_SAMPLE_CASE(GV_F64, double, +)
    default:
        return bytes[index];
    }
}

/* Reads no byte that the sample does not touch. */
GV_INLINE unsigned gv_sample_packed(const uint8_t *bytes, size_t index, gv_packing packing, int bits) {
    if (packing == GV_PACKING_GIGE) {
        /* A pair's outer bytes hold its high bits, and each nibble of the middle byte one sample's low bits.
         */
        const uint8_t *pair = bytes + index / 2 * 3;
        unsigned high = pair[index % 2 * 2], low = pair[1] >> (index % 2 * 4);
        return high << (bits - 8) | (low & ((1U << (bits - 8)) - 1));
    }
    const uint8_t *first = bytes + index * bits / 8;
    int shift = (int)(index * bits % 8);
    unsigned window = first[0];
    if (shift + bits > 8)
        window |= (unsigned)first[1] << 8;
    if (shift + bits > 16)
        window |= (unsigned)first[2] << 16;
    return window >> shift & ((1U << bits) - 1);
}

typedef struct {
    float red, green, blue;
} gv_rgb;

/* The weights of ITU-R BT.601 in 256ths: exact in float for 16-bit samples, and grey stays what it is. */
GV_INLINE float gv_rgb_luminance(gv_rgb colour) {
    return (77.0f / 256) * colour.red + (150.0f / 256) * colour.green + (29.0f / 256) * colour.blue;
}

GV_INLINE bool gv_colour_is_interleaved(gv_colour colour) {
    return colour == GV_COLOUR_RGB || colour == GV_COLOUR_BGR;
}

GV_INLINE int gv_row_samples(const gv_image_layout *layout) {
    return layout->width * (gv_colour_is_interleaved(layout->colour) ? 3 : 1);
}

GV_INLINE gv_rgb gv_rgb_interleaved(const void *row, int x, gv_colour colour, gv_dtype dtype) {
    float first = gv_pixel_load(row, 3 * x, dtype), last = gv_pixel_load(row, 3 * x + 2, dtype);
    gv_rgb rgb = {colour == GV_COLOUR_RGB ? first : last, gv_pixel_load(row, 3 * x + 1, dtype),
                  colour == GV_COLOUR_RGB ? last : first};
    return rgb;
}

/* A neighbour past the edge is mirrored, which keeps its place in the mosaic. */
GV_INLINE int gv_bayer_mirror(int index, int size) {
    return gv_clamp(index < 0 ? 1 : index >= size ? size - 2 : index, 0, size - 1);
}

/* Three rows of a mosaic, and where red lies in the middle one. */
typedef struct {
    const void *above, *middle, *below;
    bool red_row;
    int red_column; /* 0 or 1 */
} gv_bayer_rows;

GV_INLINE gv_bayer_rows gv_bayer_rows_at(const uint8_t *mosaic, size_t pitch, int y, int height,
                                         gv_colour colour) {
    bool red_on_top = colour == GV_COLOUR_BAYER_RG || colour == GV_COLOUR_BAYER_GR;
    gv_bayer_rows rows = {mosaic + pitch * gv_bayer_mirror(y - 1, height), mosaic + pitch * y,
                          mosaic + pitch * gv_bayer_mirror(y + 1, height), red_on_top == (y % 2 == 0),
                          colour == GV_COLOUR_BAYER_GR || colour == GV_COLOUR_BAYER_BG};
    return rows;
}

/* A choice made with bits, which a compiler cannot turn into branches that it then fails to vectorise. */
GV_INLINE float gv_pick(bool first, float a, float b) {
    uint32_t a_bits, b_bits;
    memcpy(&a_bits, &a, sizeof a);
    memcpy(&b_bits, &b, sizeof b);
    b_bits ^= (a_bits ^ b_bits) & -(uint32_t)first;
    memcpy(&b, &b_bits, sizeof b);
    return b;
}

/* Bilinear demosaicing. */
GV_INLINE gv_rgb gv_rgb_bayer(gv_bayer_rows rows, int left, int x, int right, gv_dtype dtype) {
    float own = gv_pixel_load(rows.middle, x, dtype);
    float across =
        0.5f * (gv_pixel_load(rows.middle, left, dtype) + gv_pixel_load(rows.middle, right, dtype));
    float down = 0.5f * (gv_pixel_load(rows.above, x, dtype) + gv_pixel_load(rows.below, x, dtype));
    float corners =
        0.25f * (gv_pixel_load(rows.above, left, dtype) + gv_pixel_load(rows.above, right, dtype) +
                 gv_pixel_load(rows.below, left, dtype) + gv_pixel_load(rows.below, right, dtype));
    float sides = 0.5f * (across + down);
    bool green_site = ((x ^ rows.red_column ^ (int)rows.red_row) & 1) == 0;
    float this_row = gv_pixel_round(gv_pick(green_site, across, own), dtype);
    float other_rows = gv_pixel_round(gv_pick(green_site, down, corners), dtype);
    gv_rgb rgb = {gv_pick(rows.red_row, this_row, other_rows),
                  gv_pixel_round(gv_pick(green_site, own, sides), dtype),
                  gv_pick(rows.red_row, other_rows, this_row)};
    return rgb;
}
