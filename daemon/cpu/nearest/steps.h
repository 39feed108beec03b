/* The innermost step of each sketch's bound: one word of a query against the same word of a vector in each
 * lane. For *.simd.c files. */
#pragma once

#include "compute/nearest/search.h"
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
    gv_words pairs = GV_X86(maddubs_epi16, (gv_x86)bytes, (gv_x86)((gv_words){0} + 0x01010101));
    return GV_X86(madd_epi16, (gv_x86)pairs, (gv_x86)((gv_words){0} + 0x00010001));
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

GV_INLINE gv_words gv_words_byte_gaps(gv_words a, gv_words b) {
#ifdef GV_X86
    return GV_X86(subs_epu8, (gv_x86)a, (gv_x86)b) | GV_X86(subs_epu8, (gv_x86)b, (gv_x86)a);
#else
    typedef uint8_t bytes __attribute__((vector_size(sizeof a)));
    bytes below = (bytes)((bytes)a < (bytes)b);
    return (gv_words)((((bytes)a - (bytes)b) ^ below) - below);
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
                         : "v"(gv_words_byte_gaps(a, b)), "v"((gv_words){0} + 0x01010101));
    else
        __asm__ volatile("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#endif

/* The sum is a float for GV_SKETCH_FLOATS, and otherwise an integer. */
GV_INLINE gv_words gv_step(gv_words sum, gv_words a, gv_words b, gv_sketch_kind kind,
                           G_GNUC_UNUSED bool fused) {
    if (kind == GV_SKETCH_FLOATS)
        return (gv_words)((gv_lane)sum + (gv_lane)((gv_words)((gv_lane)a - (gv_lane)b) & 0x7fffffff));
#if GV_LANES == 16
    if (fused)
        return gv_step_fused(sum, a, b, kind);
#endif
    if (kind == GV_SKETCH_PAIRS)
        return sum + gv_words_dot(a, b);
    return sum + gv_words_sum_bytes(kind == GV_SKETCH_BITS ? gv_words_bits_in_bytes(a ^ b)
                                                           : gv_words_byte_gaps(a, b));
}
