/* Exact distances between vectors, and the order of neighbours, on both back ends. */
#pragma once

#include "compute/common.h"
#include "compute/nearest/nearest.h"
#include "compute/summing.h"

#include <string.h>

#ifdef __CUDA_ARCH__
#define gv_count_bits __popcll
#else
#define gv_count_bits __builtin_popcountll
#endif

/* Calls CASE(metric, dtype) for every search that a back end must do. Signed integers are shifted into
 * unsigned ones when they are loaded, and bits are taken 64 at a time. */
// clang-format off
#define GV_EACH_SPACE(CASE) \
    CASE(GV_METRIC_SAD, GV_U8) CASE(GV_METRIC_SAD, GV_U16) CASE(GV_METRIC_SAD, GV_U32) \
    CASE(GV_METRIC_SAD, GV_F32) CASE(GV_METRIC_SAD, GV_F64) \
    CASE(GV_METRIC_SSD, GV_U8) CASE(GV_METRIC_SSD, GV_U16) CASE(GV_METRIC_SSD, GV_U32) \
    CASE(GV_METRIC_SSD, GV_F32) CASE(GV_METRIC_SSD, GV_F64) CASE(GV_METRIC_HAMMING, GV_U64)
// clang-format on
#define GV_SPACE_KEY(metric, dtype) ((int)(metric) * (int)GV_DTYPE_COUNT + (int)(dtype))

/* A distance being added up: `real` for floating-point vectors, else high * 2^32 + low. */
typedef struct {
    double real;
    uint64_t high, low;
} gv_distance_sum;

/* An integer distance is exactly `distance + excess`, even past the 53 bits of a double. */
typedef struct {
    double distance;
    int64_t excess;
    int index;
} gv_neighbour;

/* As it is written out: which member is a matter of gv_distance_is_real. */
typedef union {
    double real;
    int64_t whole;
} gv_distance;

/* gv_distance_add takes at most this many bytes at a time, so that sums over bytes fit 32 bits. */
enum { GV_DISTANCE_PIECE = 1 << 16 };

GV_INLINE bool gv_distance_is_real(gv_metric metric, gv_dtype dtype) {
    return dtype == GV_F32 || dtype == GV_F64 || (dtype == GV_U32 && metric == GV_METRIC_SSD);
}

GV_INLINE uint32_t gv_element_whole(const void *vector, int i, gv_dtype dtype) {
    if (dtype == GV_U8)
        return ((const uint8_t *)vector)[i];
    return dtype == GV_U16 ? ((const uint16_t *)vector)[i] : ((const uint32_t *)vector)[i];
}

GV_INLINE double gv_element(const void *vector, int i, gv_dtype dtype) {
    if (dtype == GV_F32)
        return ((const float *)vector)[i];
    return dtype == GV_F64 ? ((const double *)vector)[i] : gv_element_whole(vector, i, dtype);
}

GV_INLINE void gv_distance_add_real(gv_distance_sum *sum, const void *a, const void *b, int count,
                                    gv_metric metric, gv_dtype dtype) {
    double real = 0;
    GV_SUMMING(real)
    for (int i = 0; i < count; i++) {
        double gap = gv_element(a, i, dtype) - gv_element(b, i, dtype);
        real += metric == GV_METRIC_SSD ? gap * gap : fabs(gap);
    }
    sum->real += real;
}

GV_INLINE void gv_distance_add_bytes(gv_distance_sum *sum, const uint8_t *a, const uint8_t *b, int count,
                                     gv_metric metric) {
    uint32_t total = 0;
    for (int i = 0; i < count; i++) {
        int gap = a[i] - b[i];
        total += metric == GV_METRIC_SSD ? gap * gap : gap < 0 ? -gap : gap;
    }
    sum->low += total;
}

GV_INLINE void gv_distance_add_words(gv_distance_sum *sum, const void *a, const void *b, int count,
                                     gv_metric metric, gv_dtype dtype) {
    uint64_t high = 0, low = 0;
    for (int i = 0; i < count; i++) {
        uint32_t x = gv_element_whole(a, i, dtype), y = gv_element_whole(b, i, dtype);
        uint64_t gap = x > y ? x - y : y - x, term = metric == GV_METRIC_SSD ? gap * gap : gap;
        if (gv_distance_is_real(metric, dtype))
            high += term >> 32;
        low += (uint32_t)term;
    }
    sum->high += high;
    sum->low += low;
}

GV_INLINE void gv_distance_add(gv_distance_sum *sum, const void *a, const void *b, int bytes,
                               gv_metric metric, gv_dtype dtype) {
    if (metric == GV_METRIC_HAMMING)
        for (int i = 0; i < bytes / 8; i++)
            sum->low += gv_count_bits(((const uint64_t *)a)[i] ^ ((const uint64_t *)b)[i]);
    else if (dtype == GV_F32 || dtype == GV_F64)
        gv_distance_add_real(sum, a, b, bytes / (dtype == GV_F32 ? 4 : 8), metric, dtype);
    else if (dtype == GV_U8)
        gv_distance_add_bytes(sum, (const uint8_t *)a, (const uint8_t *)b, bytes, metric);
    else
        gv_distance_add_words(sum, a, b, bytes / (dtype == GV_U16 ? 2 : 4), metric, dtype);
}

GV_INLINE gv_neighbour gv_neighbour_at(gv_distance_sum sum, int index) {
    gv_neighbour neighbour = {sum.real + (double)sum.low, 0, index};
    if (sum.high != 0 || sum.low >> 53 != 0) {
        __int128 exact = ((__int128)sum.high << 32) + sum.low;
        neighbour.distance = (double)exact;
        neighbour.excess = (int64_t)(exact - (__int128)neighbour.distance);
    }
    return neighbour;
}

/* What a list holds before it is full: every real neighbour comes before it. */
GV_INLINE gv_neighbour gv_neighbour_none(void) {
    gv_neighbour none = {INFINITY, 0, INT32_MAX};
    return none;
}

GV_INLINE bool gv_neighbour_before(gv_neighbour a, gv_neighbour b) {
    if (a.distance != b.distance)
        return a.distance < b.distance;
    return a.excess != b.excess ? a.excess < b.excess : a.index < b.index;
}

GV_INLINE gv_distance gv_neighbour_distance(gv_neighbour neighbour, gv_metric metric, gv_dtype dtype) {
    gv_distance distance;
    if (gv_distance_is_real(metric, dtype))
        distance.real = neighbour.distance;
    else
        distance.whole = (int64_t)neighbour.distance + neighbour.excess;
    return distance;
}
