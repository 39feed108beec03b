/* The ground for mathematics that both back ends compile: write it in the common subset of C and CUDA, as
 * GV_INLINE functions over float or over gv_lane, which is one float under nvcc and a vector under gcc. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__

#define GV_INLINE static __host__ __device__ __forceinline__
#define GV_SHARED [[maybe_unused]] static __host__ __device__ __noinline__
#define GV_UNROLL _Pragma("unroll")
#define GV_ROLLED _Pragma("unroll 1")
typedef float gv_lane;

#else

#define GV_INLINE static inline __attribute__((always_inline, unused))
/* For what is too large to copy into every caller. */
#if __has_c_attribute(gnu::noclone)
#define GV_SHARED [[maybe_unused, gnu::noinline, gnu::noclone]] static
#else
#define GV_SHARED [[maybe_unused, gnu::noinline]] static
#endif
#define GV_UNROLL _Pragma("GCC unroll 32")
#define GV_ROLLED _Pragma("GCC unroll 1")
#if defined(__AVX512F__)
#define GV_LANES 16
#elif defined(__AVX2__)
#define GV_LANES 8
#else
#define GV_LANES 4
#endif
typedef float gv_lane __attribute__((vector_size(4 * GV_LANES)));

#endif

GV_INLINE int gv_min(int a, int b) {
    return a < b ? a : b;
}

GV_INLINE int gv_max(int a, int b) {
    return a > b ? a : b;
}

GV_INLINE int gv_clamp(int value, int low, int high) {
    return gv_min(gv_max(value, low), high);
}

GV_INLINE float gv_inverse_root(float value) {
#ifdef __CUDACC__
    return rsqrtf(value);
#else
    return 1 / sqrtf(value);
#endif
}

GV_INLINE int gv_div_up(int value, int divisor) {
    return (value + divisor - 1) / divisor;
}

GV_INLINE size_t gv_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}
