/* Staging on the CPU. Each switch hands a loop its format as constants, so that the compiler vectorises it.
 */
#include "compute/packed_rows.h"
#include "cpu/cpu.h"

/* Fewer than this are not worth waking a thread for. */
enum { SAMPLES_PER_TASK = 1 << 19 };

GV_INLINE void convert_row(const uint8_t *restrict bytes, float *restrict row, int count, gv_dtype dtype) {
    for (int x = 0; x < count; x++)
        row[x] = gv_sample_plain(bytes, x, dtype);
}

static void decode_plain_row(const gv_decode_job *job, const uint8_t *bytes, void *row) {
    gv_dtype dtype = job->source.layout.dtype;
    if (dtype == job->dtype)
        memcpy(row, bytes, job->row_samples * gv_dtype_size(dtype));
    else if (dtype == GV_I16)
        convert_row(bytes, row, job->row_samples, GV_I16);
    else if (dtype == GV_I32)
        convert_row(bytes, row, job->row_samples, GV_I32);
    else if (dtype == GV_F16)
        convert_row(bytes, row, job->row_samples, GV_F16);
    else if (dtype == GV_F64)
        convert_row(bytes, row, job->row_samples, GV_F64);
    else
        convert_row(bytes, row, job->row_samples, dtype);
}

static void decode_rows(const void *context, int begin, int end, int) {
    const gv_decode_job *job = context;
    for (int y = begin; y < end; y++) {
        size_t first = 0;
        const uint8_t *bytes = gv_decode_row(job, y, &first);
        if (job->source.layout.packing == GV_PACKING_PLAIN)
            decode_plain_row(job, bytes, job->samples + job->pitch * y);
        else
            gv_decode_packed_row(job, bytes, first, job->samples + job->pitch * y);
    }
}

static void decode(gv_queue *queue, const gv_decode_job *job) {
    gv_cpu_parallel(queue, job->source.layout.height, gv_div_up(SAMPLES_PER_TASK, job->row_samples),
                    decode_rows, job);
}

GV_INLINE void colour_row(const gv_colour_job *job, int y, gv_dtype dtype, bool planes) {
    const gv_frame frame = job->frame;
    int width = frame.shape.width;
    gv_colour colour = job->colour;
    if (gv_colour_is_interleaved(colour)) {
        const uint8_t *row = job->samples + job->pitch * y;
#pragma GCC ivdep
        for (int x = 0; x < width; x++)
            gv_colour_store(&frame, x, y, gv_rgb_interleaved(row, x, colour, dtype), dtype, planes);
        return;
    }
    gv_bayer_rows rows = gv_bayer_rows_at(job->samples, job->pitch, y, frame.shape.height, colour);
#pragma GCC ivdep
    for (int x = 1; x < width - 1; x++)
        gv_colour_store(&frame, x, y, gv_rgb_bayer(rows, x - 1, x, x + 1, dtype), dtype, planes);
    for (int x = 0; x < width; x += gv_max(width - 1, 1)) {
        gv_rgb rgb =
            gv_rgb_bayer(rows, gv_bayer_mirror(x - 1, width), x, gv_bayer_mirror(x + 1, width), dtype);
        gv_colour_store(&frame, x, y, rgb, dtype, planes);
    }
}

GV_INLINE void colour_row_of_type(const gv_colour_job *job, int y, gv_dtype dtype) {
    if (job->frame.shape.channels == 3)
        colour_row(job, y, dtype, true);
    else
        colour_row(job, y, dtype, false);
}

static void colour_rows(const void *context, int begin, int end, int) {
    const gv_colour_job *job = context;
    for (int y = begin; y < end; y++) {
        if (job->frame.shape.dtype == GV_U8)
            colour_row_of_type(job, y, GV_U8);
        else if (job->frame.shape.dtype == GV_U16)
            colour_row_of_type(job, y, GV_U16);
        else
            colour_row_of_type(job, y, GV_F32);
    }
}

static void colour(gv_queue *queue, const gv_colour_job *job) {
    const gv_frame_shape *shape = &job->frame.shape;
    gv_cpu_parallel(queue, shape->height, gv_div_up(SAMPLES_PER_TASK / 3, shape->width), colour_rows, job);
}

const struct gv_frame_kernels GV_ISA_NAME(gv_cpu_frame_kernels) = {.decode = decode, .colour = colour};
