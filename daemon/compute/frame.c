/* Staging is up to three steps, each skipped where it has nothing to do: the bytes cross the bus, they are
 * decoded into samples, and colour samples become planes. */
#include "compute/frame_kernels.h"

enum { PITCH_ALIGNMENT = 256, FETCH_ALIGNMENT = 16 };

static float white_of(const gv_image_layout *layout) {
    int bits = 8 * (int)gv_dtype_size(layout->dtype);
    switch (layout->dtype) {
    case GV_U8:
    case GV_U16:
        return ldexpf(1, layout->bits ? layout->bits : bits) - 1;
    case GV_U32:
    case GV_U64:
        return ldexpf(1, bits);
    case GV_F16:
    case GV_F32:
    case GV_F64:
        return INFINITY;
    default:
        return ldexpf(1, bits - 1) - 1;
    }
}

gv_frame_shape gv_frame_shape_of(const gv_image_layout *layout, bool keep_colour) {
    return (gv_frame_shape){
        .width = layout->width,
        .height = layout->height,
        .dtype = layout->dtype == GV_U8 || layout->dtype == GV_U16 ? layout->dtype : GV_F32,
        .channels = keep_colour && layout->colour != GV_COLOUR_MONO ? 3 : 1,
        .white = white_of(layout),
    };
}

static bool packing_is_known(const gv_image_layout *layout) {
    bool unsigned_samples = layout->dtype == GV_U8 || layout->dtype == GV_U16;
    if (layout->bits < 0 || (size_t)layout->bits > 8 * gv_dtype_size(layout->dtype))
        return false;
    if (layout->packing == GV_PACKING_PLAIN)
        return true;
    if (!unsigned_samples || gv_colour_is_interleaved(layout->colour))
        return false;
    return layout->packing == GV_PACKING_LSB ? layout->bits > 0 : layout->bits == 10 || layout->bits == 12;
}

static bool check_layout(const gv_image_layout *layout, GError **error) {
    if (layout->width < 1 || layout->height < 1)
        return gv_fail(error, GV_ERROR_INVALID, "an image of %dx%d is empty", layout->width, layout->height);
    if (MAX(layout->width, layout->height) > GV_IMAGE_MAX_SIDE ||
        (int64_t)layout->width * layout->height > GV_IMAGE_MAX_PIXELS)
        return gv_fail(error, GV_ERROR_LIMIT,
                       "an image of %dx%d is past the limit of %d a side and %d pixels", layout->width,
                       layout->height, GV_IMAGE_MAX_SIDE, GV_IMAGE_MAX_PIXELS);
    if (!packing_is_known(layout))
        return gv_fail(error, GV_ERROR_INVALID, "no pixel format packs %d bits of %s in this way",
                       layout->bits, gv_dtype_word(layout->dtype));
    gv_image_layout one_row = *layout;
    one_row.height = 1;
    one_row.stride =
        layout->packing == GV_PACKING_PLAIN ? gv_row_samples(layout) * gv_dtype_size(layout->dtype) : 0;
    bool bit_stream = layout->stride == 0 && layout->packing != GV_PACKING_PLAIN;
    if (!bit_stream && layout->stride < gv_layout_bytes(&one_row))
        return gv_fail(error, GV_ERROR_INVALID, "rows of %zu bytes cannot hold %d pixels", layout->stride,
                       layout->width);
    return true;
}

/* Whether the source's bytes are already samples of the frame's type. */
static bool is_decoded(const gv_image_layout *layout, gv_dtype dtype) {
    return layout->packing == GV_PACKING_PLAIN && layout->dtype == dtype;
}

static size_t samples_pitch(const gv_image_layout *layout, gv_dtype dtype) {
    return gv_round_up(gv_row_samples(layout) * gv_dtype_size(dtype), PITCH_ALIGNMENT);
}

gv_frame *gv_frame_new(gv_backend *backend, const gv_image_layout *layout, bool keep_colour, GError **error) {
    if (!check_layout(layout, error))
        return nullptr;
    gv_frame *frame = g_new0(gv_frame, 1);
    frame->shape = gv_frame_shape_of(layout, keep_colour);
    gv_dtype dtype = frame->shape.dtype;
    size_t height = layout->height;
    frame->pitch = gv_round_up(layout->width * gv_dtype_size(dtype), PITCH_ALIGNMENT);
    frame->arena = gv_arena_new(backend, GV_PURPOSE_FRAMES);
    frame->luminance = gv_arena_alloc(frame->arena, GV_MEMORY_DEVICE, frame->pitch * height);
    for (int plane = 0; plane < 3 && frame->shape.channels == 3; plane++)
        frame->colour[plane] = gv_arena_alloc(frame->arena, GV_MEMORY_DEVICE, frame->pitch * height);
    if (layout->colour != GV_COLOUR_MONO)
        frame->samples =
            gv_arena_alloc(frame->arena, GV_MEMORY_DEVICE, samples_pitch(layout, dtype) * height);
    if (gv_backend_has_gpu(backend) && !is_decoded(layout, dtype))
        frame->raw = gv_arena_alloc(frame->arena, GV_MEMORY_DEVICE, gv_layout_bytes(layout));
    if (gv_arena_check(frame->arena, error))
        return frame;
    gv_frame_free(frame);
    return nullptr;
}

void gv_frame_free(gv_frame *frame) {
    if (frame)
        gv_arena_free(frame->arena);
    g_free(frame);
}

static bool can_fetch(const void *data, gv_memory_kind kind) {
    return kind != GV_MEMORY_HOST && kind != GV_MEMORY_PINNED && (uintptr_t)data % FETCH_ALIGNMENT == 0;
}

static gv_transfer rows_transfer(const gv_image *image, void *device, size_t pitch) {
    const gv_image_layout *layout = &image->layout;
    return (gv_transfer){.host = image->data,
                         .device = device,
                         .stride = layout->stride,
                         .pitch = pitch,
                         .row_bytes = gv_row_samples(layout) * gv_dtype_size(layout->dtype),
                         .rows = layout->height};
}

bool gv_frame_direct_transfer(const gv_frame *frame, const gv_image *image, gv_memory_kind kind,
                              gv_transfer *transfer) {
    *transfer = rows_transfer(image, frame->luminance, frame->pitch);
    return !frame->samples && is_decoded(&image->layout, frame->shape.dtype) && can_fetch(image->data, kind);
}

static void cross_bus(gv_queue *queue, gv_transfer transfer, gv_memory_kind kind) {
    if (can_fetch(transfer.host, kind))
        gv_queue_kernels(queue)->frame->fetch(queue, &transfer);
    else
        gv_queue_copy_rows(queue, transfer.device, transfer.pitch, transfer.host, transfer.stride,
                           transfer.row_bytes, transfer.rows);
}

static void stage_samples(gv_queue *queue, const gv_frame *frame, gv_decode_job job, gv_memory_kind kind) {
    const struct gv_frame_kernels *kernels = gv_queue_kernels(queue)->frame;
    if (kernels->fetch && is_decoded(&job.source.layout, job.dtype)) {
        cross_bus(queue, rows_transfer(&job.source, job.samples, job.pitch), kind);
        return;
    }
    if (kernels->fetch) {
        const gv_image_layout *layout = &job.source.layout;
        size_t bytes = gv_layout_bytes(layout);
        /* The last row of a crop may end with its buffer. */
        if (kind == GV_MEMORY_HOST && layout->packing == GV_PACKING_PLAIN)
            bytes -= layout->stride - gv_row_samples(layout) * gv_dtype_size(layout->dtype);
        cross_bus(queue, (gv_transfer){job.source.data, frame->raw, bytes, bytes, bytes, 1}, kind);
        job.source.data = frame->raw;
    }
    kernels->decode(queue, &job);
}

void gv_frame_stage(gv_queue *queue, gv_frame *frame, const gv_image *image, gv_memory_kind kind) {
    const gv_image_layout *layout = &image->layout;
    gv_dtype dtype = frame->shape.dtype;
    gv_decode_job job = {.source = *image,
                         .row_samples = gv_row_samples(layout),
                         .dtype = dtype,
                         .samples = frame->samples ? frame->samples : frame->luminance,
                         .pitch = samples_pitch(layout, dtype)};
    gv_range_push(queue, "stage");
    stage_samples(queue, frame, job, kind);
    if (frame->samples)
        gv_queue_kernels(queue)->frame->colour(
            queue, &(gv_colour_job){job.samples, job.pitch, layout->colour, *frame});
    gv_range_pop(queue);
}

void gv_frame_download(gv_queue *queue, const gv_frame *frame, void *pixels) {
    size_t row_bytes = frame->shape.width * gv_dtype_size(frame->shape.dtype);
    gv_queue_copy_rows(queue, pixels, row_bytes, frame->luminance, frame->pitch, row_bytes,
                       frame->shape.height);
}
