#include "control/check.h"

#include "base/image_array.h"
#include "engine/snapshot.h"
#include "formats/mask.h"
#include "lab/verdict.h"
#include "pipeline/pipeline.h"
#include "pipeline/staging.h"

#include <math.h>

constexpr int64_t FRAME_TIMEOUT_NS = 4000000000;

typedef struct {
    gv_array_list burst;
    gv_image_layout layout; /* of one camera's images */
    int views;
    gv_settings *settings;
    gv_shared *mask;
    gv_pipeline *pipeline;
    gv_staging staging;
} bench;

static void clear_bench(bench *self) {
    gv_pipeline_free(self->pipeline);
    gv_shared_unref(self->mask);
    gv_staging_clear(&self->staging);
    g_clear_pointer(&self->settings, gv_settings_unref);
    for (int i = 0; i < self->burst.count; i++)
        g_free((void *)self->burst.items[i].data);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bench, clear_bench)

static bool copy_setup(void *data, const gv_overview *overview, const gv_image *, const gv_frame_info *,
                       GError **error) {
    bench *self = data;
    const gv_image_layout *source = overview->layout;
    const gv_array *images = gv_array_list_find(&self->burst, "images");
    if (source) {
        self->layout =
            gv_layout_plain(source->width, source->height, source->dtype, gv_layout_samples(source));
        self->layout.bits = source->bits;
        self->layout.colour = source->colour;
    }
    self->views = gv_array_list_find(&self->burst, "images_1") ? 2 : 1;
    if (!source || gv_layout_views(source) != self->views ||
        gv_array_bytes(images) != images->shape[0] * gv_layout_bytes(&self->layout))
        return gv_fail(error, GV_ERROR_STATE, "the frame's format changed during the check");
    g_autoptr(cJSON) patch = cJSON_Parse(
        "{\"pipeline\": [\"correlation\", \"strain\"], \"correlation\": "
        "{\"reference\": \"first\", \"start\": \"zero\", \"colour\": \"luminance\", \"sectors\": []}}");
    self->settings = gv_settings_patch(overview->settings, patch, error);
    return self->settings && (!overview->mask || (self->mask = gv_mask_from_image(overview->mask, error)));
}

static bool prepare(bench *self, gv_engine *engine, int frames, GError **error) {
    gv_backend *backend = gv_engine_backend(engine);
    g_autoptr(cJSON) facts = cJSON_CreateObject();
    gv_snapshot_request request = {.count = frames, .slot = -1, .timeout_ns = FRAME_TIMEOUT_NS};
    if (!gv_engine_snapshot(engine, &request, &self->burst, facts, error) ||
        !gv_engine_while_paused(engine, copy_setup, self, error))
        return false;
    gv_pipeline_spec spec = {.backend = backend,
                             .settings = self->settings,
                             .layout = &self->layout,
                             .views = self->views,
                             .mask = gv_shared_object(self->mask)};
    self->staging.backend = backend;
    self->pipeline = gv_pipeline_new(&spec, nullptr, error);
    return self->pipeline != nullptr;
}

static bool stage(bench *self, int index, GError **error) {
    gv_image images[2];
    for (int view = 0; view < self->views; view++) {
        const uint8_t *all = gv_array_list_find(&self->burst, view ? "images_1" : "images")->data;
        images[view] = (gv_image){self->layout, (void *)(all + index * gv_layout_bytes(&self->layout))};
    }
    return gv_staging_load(&self->staging, images, self->views, error);
}

static bool measure_noise(bench *self, gv_findings *findings, GError **error) {
    const gv_field *field = self->pipeline->described[GV_STAGE_FIELD]->field;
    if (!stage(self, 0, error) ||
        !gv_pipeline_set_reference(self->pipeline, GV_ALL_STAGES, &self->staging.views, 1, error) ||
        !gv_pipeline_vet(self->pipeline, error))
        return false;
    for (int index = 1; index < findings->frames; index++) {
        const gv_result *result =
            stage(self, index, error)
                ? gv_pipeline_run(self->pipeline, GV_STAGE_FIELD,
                                  &(gv_stage_input){.views = self->staging.views}, error)
                : nullptr;
        if (!result)
            return false;
        field = result->field;
        findings->epipolar = gv_attributes_number(&result->attributes, "epipolar_median");
        gv_noise_floor_add(&findings->noise, field);
        findings->measured += (double)field->ok / field->measurable / (findings->frames - 1);
    }
    const gv_array *status = gv_array_list_find(&field->points, "status");
    double blank = 0;
    for (size_t point = 0; point < gv_array_elements(status); point++)
        blank += ((const uint8_t *)status->data)[point] == GV_STATUS_NO_TEXTURE;
    findings->textured = field->measurable / (field->measurable + blank);
    findings->gauge_size = field->gauge_size;
    return true;
}

static bool assess_image(bench *self, gv_findings *findings, GError **error) {
    const gv_frame_shape *shape = &self->staging.frames[0]->shape;
    gv_array luminance = {.dtype = shape->dtype, .rank = 2, .shape = {shape->height, shape->width}};
    g_autofree void *pixels = g_try_malloc(gv_array_bytes(&luminance));
    if (!pixels)
        return gv_fail(error, GV_ERROR_MEMORY, "no memory for the check");
    gv_frame_download(self->staging.queue, self->staging.frames[0], pixels);
    if (!gv_queue_wait(self->staging.queue, error))
        return false;
    luminance.data = pixels;
    const double least_noise_px = 1e-4;
    gv_white white = {shape->white, gv_json_number(findings->source, "white", NAN),
                      gv_noise_floor_was_still(&findings->noise) &&
                          gv_noise_floor_displacement(&findings->noise) > least_noise_px};
    findings->speckle =
        gv_speckle_assess(&luminance, white, self->pipeline->described[GV_STAGE_FIELD]->field);
    return true;
}

cJSON *gv_check_setup(gv_engine *engine, int frames, GError **error) {
    g_auto(bench) self = {};
    if (!prepare(&self, engine, frames, error))
        return nullptr;
    gv_source *source = gv_engine_borrow_source(engine);
    g_autoptr(cJSON) facts = source ? gv_source_status(source) : nullptr;
    gv_engine_return_source(engine, source);
    gv_findings findings = {.frames = frames, .source = facts};
    if (!measure_noise(&self, &findings, error) || !assess_image(&self, &findings, error))
        return nullptr;
    cJSON *result = gv_verdict(&findings, self.settings), *details = cJSON_CreateObject();
    cJSON_AddItemToObject(details, "check", cJSON_Duplicate(result, true));
    gv_engine_event(engine, GV_EVENT_INFO, "check", details, "checked the set-up: the noise floor is %.4f px",
                    gv_noise_floor_displacement(&findings.noise));
    return result;
}
