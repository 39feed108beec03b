/* The lane operations that the shared correlation code is written in, for SIMD vectors. cuda/dic/group.cuh
 * has the same for the threads of a warp. */
#pragma once

#include "compute/dic/kernel/interpolate.h"
#include "cpu/lanes.h"

#define GV_GROUP GV_INLINE
#define GV_APART GV_SHARED
#define GV_SELDOM static __attribute__((noinline, cold, unused))
#define GV_UNROLL_ROWS _Pragma("GCC unroll 4")
#define GV_UNROLL_ALL _Pragma("GCC unroll 128")

/* Lanes that load as one vector share a cell: this is how far a lane lies from the middle of them. */
#define GV_LANE_SPREAD (0.5F * (GV_LANES - 1))

typedef uint32_t gv_bit_lane __attribute__((vector_size(4 * GV_LANES)));

typedef struct {
    union {
        gv_ilane picks; /* from the first lane's offset */
        int32_t of[GV_LANES];
    };
    bool near; /* two vectors loaded at the first lane's offset hold every lane's taps */
} gv_lane_offsets;

/* True in the one lane that writes what all lanes have worked out. */
GV_GROUP bool gv_lane_leads(void) {
    return true;
}

/* These two may be a few units in the last place out. */
GV_GROUP float gv_quotient(float dividend, float divisor) {
    return dividend / divisor;
}

GV_GROUP float gv_root(float value) {
    return sqrtf(value);
}

GV_GROUP gv_ilane gv_lane_to_int(gv_lane value) {
    return __builtin_convertvector(value, gv_ilane);
}

GV_GROUP gv_ilane gv_lane_to_bits(gv_lane value) {
    return (gv_ilane)value;
}

GV_GROUP gv_lane gv_lane_from_bits(gv_ilane bits) {
    return (gv_lane)bits;
}

/* The float whose high half is this one's low half. */
GV_GROUP gv_lane gv_lane_low_half(gv_lane value) {
    return (gv_lane)((gv_bit_lane)value << 16);
}

GV_GROUP gv_lane gv_lane_min(gv_lane a, gv_lane b) {
    return gv_lane_select(a < b, a, b);
}

GV_GROUP gv_lane gv_lane_max(gv_lane a, gv_lane b) {
    return gv_lane_select(a > b, a, b);
}

GV_GROUP float gv_lane_highest(gv_lane value) {
    float highest = value[0];
    for (int lane = 1; lane < GV_LANES; lane++)
        highest = value[lane] > highest ? value[lane] : highest;
    return highest;
}

/* The cells of positions that rise by about `slope`, 0 or 1, from lane to lane. */
GV_GROUP gv_lane gv_lane_cell(gv_lane position, float slope) {
    float first = 0.5F * (position[0] + position[GV_LANES - 1]) - slope * GV_LANE_SPREAD;
    return gv_lane_floor(gv_lane_all(first)) + slope * gv_lane_ramp();
}

/* Addresses for gv_lane_read: at offsets made from gv_lane_cell, or one after another. */
GV_GROUP const float *gv_lane_address(const float *base, gv_ilane offsets) {
    return base + offsets[0];
}

GV_GROUP const float *gv_lane_start(const float *first) {
    return first;
}

GV_GROUP gv_lane gv_lane_read(const float *address) {
    return gv_lane_load(address);
}

/* An address for gv_lane_taps, where each lane has any offset of its own. */
GV_GROUP const float *gv_lane_address_apart(const float *base, gv_ilane values, gv_lane_offsets *offsets) {
    offsets->picks = values - values[0];
    offsets->near = GV_LANES == 16 && !gv_lane_any((gv_bit_lane)offsets->picks > 2 * GV_LANES - GV_MAX_TAPS);
    return base + values[0];
}

/* Four floats from each of every fourth lane's offset, starting with lane `first`. */
GV_GROUP gv_lane gv_lane_quads(const float *base, const gv_lane_offsets *offsets, int first) {
    const volatile int32_t *at = offsets->of + first; /* copies of them would only be spilt */
#if GV_LANES == 16
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu2_m128(base + at[4], base + at[0])),
                              _mm256_loadu2_m128(base + at[12], base + at[8]), 1);
#elif GV_LANES == 8
    return _mm256_loadu2_m128(base + at[4], base + at[0]);
#else
    return gv_lane_load(base + at[0]);
#endif
}

#if GV_LANES == 16
#define GV_QUAD_PICKS(a, b, c, d)                                                                            \
    a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4, (a) + 8, (b) + 8, (c) + 8, (d) + 8, (a) + 12, (b) + 12,  \
        (c) + 12, (d) + 12
#elif GV_LANES == 8
#define GV_QUAD_PICKS(a, b, c, d) a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4
#else
#define GV_QUAD_PICKS(a, b, c, d) a, b, c, d
#endif
/* Within each group of four lanes: elements i and j of x, then the same of y. */
#define GV_QUAD_SHUFFLE(x, y, i, j)                                                                          \
    __builtin_shufflevector(x, y, GV_QUAD_PICKS(i, j, GV_LANES + (i), GV_LANES + (j)))

/* `count` consecutive floats from each lane's offset. Short loads and a transpose are several times faster
 * than gather instructions. Up to three floats past the last are read. */
GV_GROUP void gv_lane_taps(const float *base, const gv_lane_offsets *offsets, int count, gv_lane *taps) {
#if GV_LANES == 16
    if (offsets->near) {
        gv_lane low = gv_lane_load(base), high = gv_lane_load(base + GV_LANES);
        GV_UNROLL
        for (int tap = 0; tap < count; tap++)
            taps[tap] = _mm512_permutex2var_ps(low, (__m512i)(offsets->picks + tap), high);
        return;
    }
#endif
    GV_UNROLL
    for (int first = 0; first < count; first += 4) {
        gv_lane a = gv_lane_quads(base + first, offsets, 0), b = gv_lane_quads(base + first, offsets, 1);
        gv_lane c = gv_lane_quads(base + first, offsets, 2), d = gv_lane_quads(base + first, offsets, 3);
        gv_lane low_ab = GV_QUAD_SHUFFLE(a, b, 0, 1), low_cd = GV_QUAD_SHUFFLE(c, d, 0, 1);
        gv_lane high_ab = GV_QUAD_SHUFFLE(a, b, 2, 3), high_cd = GV_QUAD_SHUFFLE(c, d, 2, 3);
        const gv_lane four[] = {GV_QUAD_SHUFFLE(low_ab, low_cd, 0, 2), GV_QUAD_SHUFFLE(low_ab, low_cd, 1, 3),
                                GV_QUAD_SHUFFLE(high_ab, high_cd, 0, 2),
                                GV_QUAD_SHUFFLE(high_ab, high_cd, 1, 3)};
        GV_UNROLL
        for (int tap = 0; tap < 4; tap++)
            if (first + tap < count)
                taps[first + tap] = four[tap];
    }
}

typedef struct {
    gv_lane of[GV_MAX_SUBSET + 1];
} gv_lane_rows;

#define GV_LANE_ALONG_PITCH GV_LANES

/* An address for gv_lane_read from which each lane goes along a row of its own, for `count` floats from its
 * start. The next float lies GV_LANE_ALONG_PITCH further. */
GV_GROUP const float *gv_lane_along(const float *base, gv_ilane starts, int count, gv_lane_rows *room) {
    gv_lane_offsets offsets;
    base = gv_lane_address_apart(base, starts, &offsets);
    for (int first = 0; first < count; first += 4)
        gv_lane_taps(base + first, &offsets, 4, room->of + first);
    return (const float *)room->of;
}

/* Each lane's own element of the vector that it chooses. */
GV_GROUP gv_lane gv_lane_pick(const gv_lane *vectors, gv_ilane which) {
    return gv_lane_gather((const float *)vectors, which * GV_LANES + gv_lane_to_int(gv_lane_ramp()));
}

/* Of positive values, to within 0.06, and true on average. */
GV_GROUP gv_lane gv_lane_log2(gv_lane value) {
    return __builtin_convertvector((gv_ilane)value, gv_lane) * 0x1p-23F - 126.943F;
}

#define GV_SWAPPED_4(d, at) ((at) ^ (d)), ((at) + 1) ^ (d), ((at) + 2) ^ (d), ((at) + 3) ^ (d)
#if GV_LANES == 16
#define GV_SWAPPED(d) GV_SWAPPED_4(d, 0), GV_SWAPPED_4(d, 4), GV_SWAPPED_4(d, 8), GV_SWAPPED_4(d, 12)
#elif GV_LANES == 8
#define GV_SWAPPED(d) GV_SWAPPED_4(d, 0), GV_SWAPPED_4(d, 4)
#else
#define GV_SWAPPED(d) GV_SWAPPED_4(d, 0)
#endif

/* Each lane gets the sum over its run of `side` lanes, 4 or 8, or over all lanes if they are fewer. */
GV_GROUP gv_lane gv_lane_cell_sum(gv_lane value, int side) {
    value += __builtin_shufflevector(value, value, GV_SWAPPED(1));
    value += __builtin_shufflevector(value, value, GV_SWAPPED(2));
    return side > 4 && GV_LANES > 4 ? value + __builtin_shufflevector(value, value, GV_SWAPPED(4)) : value;
}
