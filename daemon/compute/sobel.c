#include "compute/sobel_kernels.h"

/* Device rows hold whole strips of pixels, and host arrays whole units of a transfer. */
enum { ROW_PIXELS = 128, HOST_ALIGNMENT = 16, MAX_OUTPUTS = 3 };

struct gv_sobel {
    gv_arena *arena;
    gv_sobel_job job;
    gv_transfer outputs[MAX_OUTPUTS]; /* one for each of the result's arrays; the magnitude is first */
    gv_sobel_result result;
};

/* The CPU writes straight into the result; a GPU has a pitched copy of its own. */
static gv_sobel_plane add_output(gv_sobel *sobel, bool gpu, const char *name, gv_dtype dtype) {
    size_t width = sobel->job.shape.width, height = sobel->job.shape.height;
    gv_transfer *output = &sobel->outputs[sobel->result.arrays.count];
    output->rows = height;
    output->stride = output->row_bytes = width * gv_dtype_size(dtype);
    output->host =
        gv_arena_alloc(sobel->arena, GV_MEMORY_SHARED, gv_round_up(output->stride * height, HOST_ALIGNMENT));
    output->pitch = gpu ? gv_round_up(width, ROW_PIXELS) * gv_dtype_size(dtype) : output->stride;
    output->device =
        gpu ? gv_arena_alloc(sobel->arena, GV_MEMORY_DEVICE, output->pitch * height) : output->host;
    gv_array_list_add(&sobel->result.arrays, (gv_array){name, "", dtype, 2, {height, width}, output->host});
    return (gv_sobel_plane){output->device, output->pitch};
}

static gv_dtype gradient_type(gv_dtype pixel) {
    if (pixel == GV_F32)
        return GV_F32;
    return pixel == GV_U8 ? GV_I16 : GV_I32;
}

gv_sobel *gv_sobel_new(gv_backend *backend, const gv_sobel_params *params, const gv_frame_shape *shape,
                       GError **error) {
    bool gpu = gv_backend_has_gpu(backend);
    gv_sobel *sobel = g_new0(gv_sobel, 1);
    sobel->arena = gv_arena_new(backend, GV_PURPOSE_SOBEL);
    gv_sobel_job *job = &sobel->job;
    job->shape = *shape;
    job->norm = params->norm;
    job->threshold = (float)(shape->dtype == GV_F32 ? params->threshold : ceil(params->threshold));
    job->magnitude = add_output(sobel, gpu, "magnitude", shape->dtype);
    if (params->gradients) {
        job->gx = add_output(sobel, gpu, "gx", gradient_type(shape->dtype));
        job->gy = add_output(sobel, gpu, "gy", gradient_type(shape->dtype));
    }
    job->scratch = gv_arena_array(sobel->arena, GV_MEMORY_DEVICE, gv_sobel_totals, shape->height + 2);
    job->totals = gv_arena_array(sobel->arena, GV_MEMORY_SHARED, gv_sobel_totals, 1);
    if (gv_arena_check(sobel->arena, error))
        return sobel;
    gv_sobel_free(sobel);
    return nullptr;
}

void gv_sobel_free(gv_sobel *sobel) {
    if (sobel)
        gv_arena_free(sobel->arena);
    g_free(sobel);
}

static const gv_sobel_job *job_on(gv_sobel *sobel, const gv_frame *frame) {
    sobel->job.image = (gv_sobel_plane){frame->luminance, frame->pitch};
    return &sobel->job;
}

static void deliver_from(gv_queue *queue, const gv_sobel *sobel, int first) {
    for (int i = first; i < sobel->result.arrays.count; i++) {
        const gv_transfer *output = &sobel->outputs[i];
        if (output->device != output->host)
            gv_queue_copy_rows(queue, output->host, output->stride, output->device, output->pitch,
                               output->row_bytes, output->rows);
    }
}

void gv_sobel_run(gv_queue *queue, gv_sobel *sobel, const gv_frame *frame, bool deliver) {
    gv_range_push(queue, "sobel");
    gv_queue_kernels(queue)->sobel->filter(queue, job_on(sobel, frame));
    if (deliver)
        deliver_from(queue, sobel, 0);
    gv_range_pop(queue);
}

void gv_sobel_upload(gv_queue *queue, gv_sobel *sobel, gv_frame *frame, const gv_image *image,
                     gv_memory_kind kind, bool deliver) {
    const struct gv_sobel_kernels *kernels = gv_queue_kernels(queue)->sobel;
    gv_transfer input;
    if (!deliver || !kernels->stream || !gv_frame_direct_transfer(frame, image, kind, &input)) {
        gv_frame_stage(queue, frame, image, kind);
        gv_sobel_run(queue, sobel, frame, deliver);
        return;
    }
    gv_range_push(queue, "stage and sobel");
    kernels->stream(queue, job_on(sobel, frame), &input, &sobel->outputs[0]);
    deliver_from(queue, sobel, 1);
    gv_range_pop(queue);
}

const gv_sobel_result *gv_sobel_finish(gv_sobel *sobel) {
    double pixels = (double)sobel->job.shape.width * sobel->job.shape.height;
    sobel->result.mean_gradient = sobel->job.totals->gradient / 2 / pixels;
    sobel->result.saturated_fraction = sobel->job.totals->saturated / pixels;
    return &sobel->result;
}

const gv_array_list *gv_sobel_arrays(const gv_sobel *sobel) {
    return &sobel->result.arrays;
}

const void *gv_sobel_device_rows(const gv_sobel *sobel, int array, size_t *pitch) {
    *pitch = sobel->outputs[array].pitch;
    return sobel->outputs[array].device;
}
