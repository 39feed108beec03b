/* The Sobel stage: gradients of a frame's luminance, with the border replicated.
 *
 * A gv_sobel owns one set of results and is used by one thread at a time; keep one for each frame in flight.
 */
#pragma once

#include "compute/frame.h"

G_BEGIN_DECLS

typedef struct gv_sobel gv_sobel;

/* Integer magnitudes are rounded down and stop at the type's maximum. */
typedef enum {
    GV_SOBEL_L1, /* (|gx| + |gy|) / 2 */
    GV_SOBEL_L2, /* sqrt(gx * gx + gy * gy) */
} gv_sobel_norm;

/* All zero is the default. */
typedef struct {
    gv_sobel_norm norm;
    bool gradients;   /* also give gx and gy */
    double threshold; /* magnitudes below it become 0 */
} gv_sobel_params;

typedef struct {
    /* Each [height, width], in host memory: magnitude, of the frame's type; with `gradients` also gx and gy,
     * int16 for 8-bit frames, int32 for 16-bit ones, else float. */
    gv_array_list arrays;
    double mean_gradient;      /* the mean of (|gx| + |gy|) / 2 before any clipping or threshold */
    double saturated_fraction; /* of the frame's pixels, those at or above its white */
} gv_sobel_result;

gv_sobel *gv_sobel_new(gv_backend *backend, const gv_sobel_params *params, const gv_frame_shape *shape,
                       GError **error);
void gv_sobel_free(gv_sobel *sobel);

/* Queues the filter. Without `deliver` the arrays stay on the GPU and only the two figures reach the host. */
void gv_sobel_run(gv_queue *queue, gv_sobel *sobel, const gv_frame *frame, bool deliver);

/* The same as gv_frame_stage and then gv_sobel_run, but results leave the GPU while pixels still arrive. */
void gv_sobel_upload(gv_queue *queue, gv_sobel *sobel, gv_frame *frame, const gv_image *image,
                     gv_memory_kind kind, bool deliver);

/* Call once the queue has been waited for. Names and shapes hold from creation, values until the next run. */
const gv_sobel_result *gv_sobel_finish(gv_sobel *sobel);

/* The result's arrays. Any thread may read their names and shapes. */
const gv_array_list *gv_sobel_arrays(const gv_sobel *sobel);

/* Where the back end keeps one of them, delivered or not. */
const void *gv_sobel_device_rows(const gv_sobel *sobel, int array, size_t *pitch);

G_END_DECLS
