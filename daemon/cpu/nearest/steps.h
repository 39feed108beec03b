/* The innermost step of each sketch's bound: one word of a query against the same word of a vector in each
 * lane. For *.simd.c files. */
#pragma once

#include "compute/nearest/sketch.h"
#include "cpu/lanes.h"

typedef uint32_t gv_words __attribute__((vector_size(4 * GV_LANES)));

#if GV_LANES == 16
#define GV_X86(name, ...) (gv_words) _mm512_##name(__VA_ARGS__)
typedef __m512i gv_x86;
#elif GV_LANES == 8
#define GV_X86(name, ...) (gv_words) _mm256_##name(__VA_ARGS__)
typedef __m256i gv_x86;
#elif defined(__SSE2__)
#include <emmintrin.h>
#define GV_X86(name, ...) (gv_words) _mm_##name(__VA_ARGS__)
typedef __m128i gv_x86;
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Most processors with AVX-512 can also count bits and multiply-add pairs in one instruction each. */
GV_INLINE bool gv_has_fused_steps(void) {
#if GV_LANES == 16
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vpopcntdq");
#else
    return false;
#endif
}

/* The sum of each lane's four bytes. */
GV_INLINE gv_words gv_words_sum_bytes(gv_words bytes) {
#if GV_LANES > 4
    gv_words pairs = GV_X86(maddubs_epi16, (gv_x86)bytes, (gv_x86)((gv_words){} + 0x01010101));
    return GV_X86(madd_epi16, (gv_x86)pairs, (gv_x86)((gv_words){} + 0x00010001));
#else
    gv_words pairs = (bytes & 0x00ff00ff) + (bytes >> 8 & 0x00ff00ff);
    return (pairs & 0xffff) + (pairs >> 16);
#endif
}

GV_INLINE gv_words gv_words_bits_in_bytes(gv_words bits) {
#if GV_LANES > 4
    static const uint32_t quarter[] = {0x02010100, 0x03020201, 0x03020201, 0x04030302};
    gv_words table;
    for (int lane = 0; lane < GV_LANES; lane++)
        table[lane] = quarter[lane % 4];
    return GV_X86(shuffle_epi8, (gv_x86)table, (gv_x86)(bits & 0x0f0f0f0f)) +
           GV_X86(shuffle_epi8, (gv_x86)table, (gv_x86)(bits >> 4 & 0x0f0f0f0f));
#elif defined(__aarch64__)
    return (gv_words)vcntq_u8((uint8x16_t)bits);
#else
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return (bits + (bits >> 4)) & 0x0f0f0f0f;
#endif
}

/* The larger of each two unsigned bytes. */
GV_INLINE gv_words gv_words_max_bytes(gv_words a, gv_words b) {
#ifdef GV_X86
    return GV_X86(max_epu8, (gv_x86)a, (gv_x86)b);
#else
    typedef uint8_t bytes __attribute__((vector_size(sizeof a)));
    return a ^ ((a ^ b) & (gv_words)((bytes)a < (bytes)b));
#endif
}

/* The larger of each two signed halves. */
GV_INLINE gv_words gv_words_max_halves(gv_words a, gv_words b) {
#ifdef GV_X86
    return GV_X86(max_epi16, (gv_x86)a, (gv_x86)b);
#else
    typedef int16_t halves __attribute__((vector_size(sizeof a)));
    return a ^ ((a ^ b) & (gv_words)((halves)a < (halves)b));
#endif
}

/* The dot product of each lane's two signed halves. */
GV_INLINE gv_words gv_words_dot(gv_words a, gv_words b) {
#ifdef GV_X86
    return GV_X86(madd_epi16, (gv_x86)a, (gv_x86)b);
#else
    return (gv_words)(((gv_ilane)a >> 16) * ((gv_ilane)b >> 16)) +
           (gv_words)(((gv_ilane)(a << 16) >> 16) * ((gv_ilane)(b << 16) >> 16));
#endif
}

#if GV_LANES == 16
/* In assembly, since the file as a whole must run without these instructions. */
GV_INLINE gv_words gv_step_fused(gv_words sum, gv_words a, gv_words b, gv_sketch_kind kind) {
    if (kind == GV_SKETCH_BITS) {
        gv_words bits = a ^ b;
        __asm__ volatile("vpopcntd %0, %0" : "+v"(bits));
        return sum + bits;
    }
    if (kind == GV_SKETCH_BYTES)
        __asm__ volatile("vpdpbusd %2, %1, %0"
                         : "+v"(sum)
                         : "v"(gv_words_max_bytes(a, b)), "v"((gv_words){} + 0x01010101));
    else
        __asm__ volatile("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#endif

/* Adds differing bits, larger bytes, larger halves or products of halves. */
GV_INLINE gv_words gv_step(gv_words sum, gv_words a, gv_words b, gv_sketch_kind kind,
                           [[maybe_unused]] bool fused) {
    if (kind == GV_SKETCH_BOX_PAIRS) {
        a = gv_words_max_halves(a, b);
        b = (gv_words){} + 0x00010001;
    }
#if GV_LANES == 16
    if (fused)
        return gv_step_fused(sum, a, b, kind);
#endif
    if (!gv_sketch_is_exact(kind))
        return sum + gv_words_dot(a, b);
    return sum + gv_words_sum_bytes(kind == GV_SKETCH_BITS ? gv_words_bits_in_bytes(a ^ b)
                                                           : gv_words_max_bytes(a, b));
}

/* Bit i is set where lane i of a is below that of b, as signed numbers. */
GV_INLINE unsigned gv_words_below(gv_words a, gv_words b) {
#if GV_LANES == 16
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
#else
    return gv_lanes_bits((gv_ilane)a < (gv_ilane)b);
#endif
}
