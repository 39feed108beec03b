/* Vector operations that C's operators do not give, for *.simd.c files. */
#pragma once

#include "compute/common.h"

#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

typedef int32_t gv_ilane __attribute__((vector_size(4 * GV_LANES)));

GV_INLINE gv_lane gv_lane_load(const float *from) {
    gv_lane value;
    memcpy(&value, from, sizeof value);
    return value;
}

GV_INLINE void gv_lane_store(float *to, gv_lane value) {
    memcpy(to, &value, sizeof value);
}

GV_INLINE gv_lane gv_lane_all(float value) {
    return value - (gv_lane){};
}

/* 0, 1, 2, ... */
GV_INLINE gv_lane gv_lane_ramp(void) {
    static const float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return gv_lane_load(ramp);
}

/* The mask is the result of a vector comparison. */
GV_INLINE gv_lane gv_lane_select(gv_ilane mask, gv_lane yes, gv_lane no) {
    return (gv_lane)((mask & (gv_ilane)yes) | (~mask & (gv_ilane)no));
}

GV_INLINE bool gv_lane_any(gv_ilane mask) {
#if GV_LANES == 16
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif GV_LANES == 8
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

GV_INLINE float gv_lane_sum(gv_lane value) {
#if GV_LANES == 16
    return _mm512_reduce_add_ps(value);
#elif GV_LANES == 8
    __m128 half = _mm256_castps256_ps128(value) + _mm256_extractf128_ps(value, 1);
    return (half[0] + half[2]) + (half[1] + half[3]);
#else
    return (value[0] + value[2]) + (value[1] + value[3]);
#endif
}

/* For values that fit an int. */
GV_INLINE gv_lane gv_lane_floor(gv_lane value) {
#if GV_LANES == 16
    return _mm512_floor_ps(value);
#elif GV_LANES == 8
    return _mm256_floor_ps(value);
#else
    gv_lane whole = __builtin_convertvector(__builtin_convertvector(value, gv_ilane), gv_lane);
    return whole + __builtin_convertvector(whole > value, gv_lane);
#endif
}

GV_INLINE gv_lane gv_lane_gather(const float *base, gv_ilane index) {
#if GV_LANES == 16
    return _mm512_i32gather_ps((__m512i)index, base, 4);
#elif GV_LANES == 8
    return _mm256_i32gather_ps(base, (__m256i)index, 4);
#else
    return (gv_lane){base[index[0]], base[index[1]], base[index[2]], base[index[3]]};
#endif
}

/* A bit for each lane of a comparison's result. */
GV_INLINE unsigned gv_lanes_bits(gv_ilane mask) {
#if GV_LANES == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif GV_LANES == 8
    return _mm256_movemask_ps((__m256)mask);
#else
    gv_ilane bits = mask & (gv_ilane){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* Bit i is set where lane i of a is below that of b. */
GV_INLINE unsigned gv_lanes_below(gv_lane a, gv_lane b) {
#if GV_LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#else
    return gv_lanes_bits(a < b);
#endif
}
