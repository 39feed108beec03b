/* The gradient image, and the figures of focus and exposure. */
#include "compute/sobel.h"
#include "pipeline/stage.h"

static void *create(const gv_stage_spec *spec, GError **error) {
    gv_sobel_params params = {.norm = (gv_sobel_norm)gv_settings_choice(spec->settings, "sobel.norm"),
                              .gradients = gv_settings_bool(spec->settings, "sobel.gradients"),
                              .threshold = gv_settings_number(spec->settings, "sobel.threshold")};
    return gv_sobel_new(spec->backend, &params, &spec->shape, error);
}

static void destroy(void *self) {
    gv_sobel_free(self);
}

static void describe(const void *self, gv_result *result) {
    gv_array_list_extend(&result->arrays, gv_sobel_arrays(self));
}

static void upload(void *self, const gv_stage_input *input, gv_frame *frame, const gv_image *image,
                   gv_memory_kind kind) {
    gv_sobel_upload(input->queue, self, frame, image, kind, !input->stays_on_device);
}

static bool run(void *self, const gv_stage_input *input, gv_result *result, GError **error) {
    if (!input->begun) {
        gv_sobel_run(input->queue, self, input->views.frames[0], !input->stays_on_device);
        if (!gv_queue_wait(input->queue, error))
            return false;
    }
    const gv_sobel_result *figures = gv_sobel_finish(self);
    describe(self, result);
    gv_attributes_add_number(&result->attributes, "mean_gradient", figures->mean_gradient);
    gv_attributes_add_number(&result->attributes, "saturated_fraction", figures->saturated_fraction);
    return true;
}

static gv_device_rows locate(const void *self, int array) {
    gv_device_rows rows;
    rows.data = gv_sobel_device_rows(self, array, &rows.pitch);
    return rows;
}

const gv_stage_ops gv_sobel_stage = {.turn = GV_TURN_IMAGE,
                                     .create = create,
                                     .free = destroy,
                                     .describe = describe,
                                     .run = run,
                                     .upload = upload,
                                     .locate = locate};
