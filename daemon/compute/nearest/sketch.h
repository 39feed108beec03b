/* How vectors are rounded into sketches, and why a bound is safe, on both back ends.
 *
 * A bound is bias(p) + bias(r) + a multiple of one sum over the two sketches. Vectors far from the rest are
 * first pulled in to the edge of a ball or a box, which brings no two of them further apart.
 *
 * SSD: let e and f be the lengths of what rounding changed in p and r, and s the share below. The true
 * distance is at least |p - r| - e - f, whose square is at least (1 - s) |p - r|^2 - 2 (e^2 + f^2) / s  =  (1
 * - s) (bias(p) + bias(r) - 2 p.r). SAD: |a - b| = 2 max(a, b) - a - b, and rounding adds no more to the sum
 * than it changed in the two vectors. */
#pragma once

#include "compute/nearest/search.h"

constexpr double GV_SKETCH_SHARE = 0x1p-8;

/* The ball's radius, which keeps bounds within 31 bits. */
constexpr double GV_SKETCH_BALL = 20000.0;

/* Half of the box's side. Its elements are positive, and in order also when read as halves. */
constexpr double GV_SKETCH_BOX = 15000.0;

GV_INLINE bool gv_sketch_is_exact(gv_sketch_kind kind) {
    return kind == GV_SKETCH_BITS || kind == GV_SKETCH_BYTES;
}

/* Where a word of a vector's sketch lies, when a panel interleaves its vectors `run` words at a time. */
GV_INLINE size_t gv_sketch_index(const gv_space *space, int vector, int word, int run) {
    return ((size_t)(vector / GV_PANEL) * space->words + (size_t)(word / run * run)) * GV_PANEL +
           (size_t)(vector % GV_PANEL * run + word % run);
}

GV_INLINE double gv_sketch_offset(const gv_space *space, const void *vector, int i, gv_dtype dtype) {
    return gv_element(vector, i, dtype) - space->centre[i];
}

/* What the offsets of a vector this far from the centre are multiplied by, for SSD. */
GV_INLINE double gv_sketch_ball_scale(const gv_space *space, double squared_reach) {
    return fmin(space->scale, GV_SKETCH_BALL / sqrt(squared_reach));
}

/* An element before it is rounded, for SAD. */
GV_INLINE double gv_sketch_in_box(double offset, double scale) {
    double scaled = offset * scale;
    scaled = scaled < GV_SKETCH_BOX ? scaled : GV_SKETCH_BOX;
    return GV_SKETCH_BOX + (scaled > -GV_SKETCH_BOX ? scaled : -GV_SKETCH_BOX);
}

/* From the sums of squares of the elements and of their changes. `product_error` bounds the error of the back
 * end's p.r, as a share of |p| |r|. */
GV_INLINE int32_t gv_sketch_ssd_bias(double size, double change, double product_error) {
    return (int32_t)floor(size * (1 - product_error) -
                          2 * change / (GV_SKETCH_SHARE * (1 - GV_SKETCH_SHARE)) - 0.01);
}

/* From the sums of the elements and of the magnitudes of their changes. */
GV_INLINE int32_t gv_sketch_sad_bias(double size, double change) {
    return (int32_t)floor(-size - change - 0.01);
}
