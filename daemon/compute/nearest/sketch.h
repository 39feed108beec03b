/* Why a sketch's bound is safe, on both back ends.
 *
 * SSD: let p and r be two rounded vectors, e and f the lengths of what rounding changed, and s the share
 * below. The true distance is at least |p - r| - e - f, whose square is at least (1 - s) |p - r|^2 - 2 (e^2 +
 * f^2) / s  =  (1 - s) (bias(p) + bias(r) - 2 p.r). SAD: the sum over the rounded vectors is off by no more
 * than what rounding changed in each. */
#pragma once

#include "compute/nearest/search.h"

#define GV_SKETCH_SHARE 0x1p-8

/* Sketches are scaled to about this length: their elements fit 16 bits and their products 32. */
#define GV_SKETCH_RADIUS 30000.0

GV_INLINE bool gv_sketch_is_exact(gv_sketch_kind kind) {
    return kind == GV_SKETCH_BITS || kind == GV_SKETCH_BYTES;
}

/* Where a word of a vector's sketch lies, when a panel interleaves its vectors `run` words at a time. */
GV_INLINE size_t gv_sketch_index(const gv_space *space, int vector, int word, int run) {
    return ((size_t)(vector / GV_PANEL) * space->words + (size_t)(word / run * run)) * GV_PANEL +
           (size_t)(vector % GV_PANEL * run + word % run);
}

/* Element i before it is rounded. */
GV_INLINE double gv_sketch_element(const gv_space *space, const void *vector, int i, gv_dtype dtype) {
    return (gv_element(vector, i, dtype) - space->centre[i]) * space->scale;
}

/* `product_error` bounds the error of the back end's product, as a share of |p| |r|. */
GV_INLINE float gv_sketch_ssd_bias(double squared_length, double squared_change, double product_error) {
    const double float_rounding = 0x1p-20;
    double change = 2 * squared_change / (GV_SKETCH_SHARE * (1 - GV_SKETCH_SHARE));
    return (float)(squared_length * (1 - product_error - float_rounding) - change * (1 + float_rounding) -
                   1e-30);
}

GV_INLINE float gv_sketch_sad_bias(double absolute_sum) {
    return (float)(-0x1p-22 * absolute_sum - 1e-30);
}
