/* What a back end provides for staging frames. Jobs own nothing and are copied when they are queued. */
#pragma once

#include "compute/frame.h"
#include "compute/pixels.h"

G_BEGIN_DECLS

/* Rows that cross the bus: `stride` apart in a run of host memory, `pitch` apart on the device. */
typedef struct {
    uint8_t *host, *device;
    size_t stride, pitch, row_bytes, rows;
} gv_transfer;

/* Turns a source's bytes into rows of samples of the frame's type. */
typedef struct {
    gv_image source;
    int row_samples;
    gv_dtype dtype;
    uint8_t *samples;
    size_t pitch;
} gv_decode_job;

/* Turns such rows into the frame's planes. */
typedef struct {
    const uint8_t *samples;
    size_t pitch;
    gv_colour colour;
    gv_frame frame;
} gv_colour_job;

struct gv_frame_kernels {
    /* Reads host memory in place, each byte once; the run starts on a multiple of 16 bytes. Only on a GPU. */
    void (*fetch)(gv_queue *queue, const gv_transfer *transfer);
    void (*decode)(gv_queue *queue, const gv_decode_job *job);
    void (*colour)(gv_queue *queue, const gv_colour_job *job);
};

/* Whether the image's rows are the frame's as they stand, and a GPU can fetch them. If so, describes that. */
bool gv_frame_direct_transfer(const gv_frame *frame, const gv_image *image, gv_memory_kind kind,
                              gv_transfer *transfer);

/* The bytes that row y is counted from, and the index there of its first sample. */
GV_INLINE const uint8_t *gv_decode_row(const gv_decode_job *job, int y, size_t *first) {
    *first = job->source.layout.stride == 0 ? (size_t)y * job->row_samples : 0;
    return (const uint8_t *)job->source.data + job->source.layout.stride * y;
}

GV_INLINE void gv_colour_store(const gv_frame *frame, int x, int y, gv_rgb rgb, gv_dtype dtype, bool planes) {
    size_t row = frame->pitch * y;
    gv_pixel_store((uint8_t *)frame->luminance + row, x, dtype, gv_pixel_round(gv_rgb_luminance(rgb), dtype));
    if (planes) {
        gv_pixel_store((uint8_t *)frame->colour[0] + row, x, dtype, rgb.red);
        gv_pixel_store((uint8_t *)frame->colour[1] + row, x, dtype, rgb.green);
        gv_pixel_store((uint8_t *)frame->colour[2] + row, x, dtype, rgb.blue);
    }
}

G_END_DECLS
