/* What a back end provides for the Sobel stage, and the arithmetic of one pixel. Jobs own nothing. */
#pragma once

#include "compute/frame_kernels.h"
#include "compute/sobel.h"

G_BEGIN_DECLS

/* Whole numbers for integer frames, so the order of adding cannot matter. */
typedef struct {
    double gradient; /* the sum of |gx| + |gy| */
    double saturated;
} gv_sobel_totals;

typedef struct {
    uint8_t *pixels;
    size_t pitch; /* on a GPU, with room for 16 whole pixels at the end of a row */
} gv_sobel_plane;

typedef struct {
    gv_frame_shape shape;
    gv_sobel_norm norm;
    float threshold;
    gv_sobel_plane image, magnitude, gx, gy; /* gx and gy may have no pixels */
    gv_sobel_totals *scratch;                /* height + 2 of them, zero when the stage is made */
    gv_sobel_totals *totals;                 /* in shared memory */
} gv_sobel_job;

struct gv_sobel_kernels {
    void (*filter)(gv_queue *queue, const gv_sobel_job *job);
    /* Fetches the image, filters it and sends the magnitude, band by band. Only on a GPU. */
    void (*stream)(gv_queue *queue, const gv_sobel_job *job, const gv_transfer *in, const gv_transfer *out);
};

/* Both back ends have a path in 16-bit arithmetic for this, the default on most cameras. */
GV_INLINE bool gv_sobel_is_plain(const gv_sobel_job *job) {
    return job->shape.dtype == GV_U8 && job->norm == GV_SOBEL_L1 && job->threshold <= 0 && !job->gx.pixels;
}

/* One row's part in the two gradients of a pixel. Float holds every sum of 16-bit pixels exactly. */
typedef struct {
    float difference, sum;
} gv_sobel_row;

GV_INLINE gv_sobel_row gv_sobel_across(float left, float centre, float right) {
    gv_sobel_row row = {right - left, left + right + 2 * centre};
    return row;
}

GV_INLINE float gv_sobel_gx(gv_sobel_row above, gv_sobel_row middle, gv_sobel_row below) {
    return above.difference + below.difference + 2 * middle.difference;
}

GV_INLINE float gv_sobel_gy(gv_sobel_row above, gv_sobel_row below) {
    return below.sum - above.sum;
}

/* Integer magnitudes keep their fraction, which storing drops; their threshold is a whole number. */
GV_INLINE float gv_sobel_magnitude(float gx, float gy, gv_sobel_norm norm, float threshold, gv_dtype dtype) {
    float magnitude = 0.5f * (fabsf(gx) + fabsf(gy));
    if (norm == GV_SOBEL_L2 && dtype == GV_U8) {
        magnitude = sqrtf(gx * gx + gy * gy);
    } else if (norm == GV_SOBEL_L2) {
        /* In float, 16-bit squares are rounded and float squares overflow. */
        double exact = sqrt((double)gx * gx + (double)gy * gy);
        magnitude = dtype == GV_U16 ? (float)(int)exact : (float)exact;
    }
    float ceiling = dtype == GV_U8 ? UINT8_MAX : UINT16_MAX;
    magnitude = dtype != GV_F32 && magnitude > ceiling ? ceiling : magnitude;
    return magnitude < threshold ? 0 : magnitude;
}

GV_INLINE void gv_sobel_store_gradient(void *row, int x, gv_dtype dtype, float gradient) {
    if (dtype == GV_U8)
        ((int16_t *)row)[x] = (int16_t)(int)gradient;
    else if (dtype == GV_U16)
        ((int32_t *)row)[x] = (int32_t)gradient;
    else
        ((float *)row)[x] = gradient;
}

G_END_DECLS
