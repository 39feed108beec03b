/* A frame where kernels can reach it: unpacked, pitched, in the back end's memory. Staging reads the source's
 * buffer once, after which the buffer can go back to the source.
 *
 * The creator owns a frame. Once the staging queue has been waited for, any queue may read it. */
#pragma once

#include "base/image.h"
#include "compute/backend.h"

G_BEGIN_DECLS

typedef struct {
    int width, height;
    gv_dtype dtype; /* GV_U8 or GV_U16 for sources of those types, GV_F32 for any other */
    int channels;   /* 1, or 3 when the colour planes are kept */
    float white;    /* the largest value that the source can deliver; infinite for floating-point sources */
} gv_frame_shape;

typedef struct {
    gv_frame_shape shape;
    size_t pitch;    /* bytes, a multiple of 256 */
    void *luminance; /* the image itself for a monochrome source */
    void *colour[3]; /* red, green and blue when channels is 3 */
    gv_arena *arena;
    void *raw;     /* on a GPU, the source's bytes, where they need unpacking */
    void *samples; /* a colour source's samples in the frame's type */
} gv_frame;

/* The shape that staging gives to images of this layout. */
gv_frame_shape gv_frame_shape_of(const gv_image_layout *layout, bool keep_colour);

/* Refuses a layout that contradicts itself or is past the limits of base/image.h. */
gv_frame *gv_frame_new(gv_backend *backend, const gv_image_layout *layout, bool keep_colour, GError **error);
void gv_frame_free(gv_frame *frame);

/* Queues the transfer and unpacking of an image with the frame's layout, held in memory of this kind. */
void gv_frame_stage(gv_queue *queue, gv_frame *frame, const gv_image *image, gv_memory_kind kind);

/* Queues a copy of the luminance into unpadded host rows. */
void gv_frame_download(gv_queue *queue, const gv_frame *frame, void *pixels);

G_END_DECLS
