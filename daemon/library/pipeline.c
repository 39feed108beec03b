/* A pipeline that takes images as they are, and is made when it first sees one. */
#include "library/private.h"

#include "base/image_array.h"
#include "base/sync.h"
#include "formats/mask.h"
#include "library/backends.h"
#include "pipeline/pipeline.h"
#include "pipeline/staging.h"
#include "stereo/rig_settings.h"

#include <math.h>

struct gpuvision_pipeline {
    pthread_mutex_t lock;
    gv_settings *settings;
    gv_backend *backend;
    bool results_on_gpu;
    int views;
    double fps; /* source.fps, which gives rates their times */
    gv_staging staging;
    gv_shared *file_mask, *mask; /* of the settings, and in force; either may be NULL */
    gv_pipeline *stages;         /* NULL before the first image */
    int64_t references;          /* taken so far */
    bool has_reference;
    int64_t seq;
};

static bool open_pipeline(gpuvision_pipeline *self, const char *settings, unsigned flags, GError **error) {
    if (flags & ~(unsigned)GPUVISION_RESULTS_ON_DEVICE)
        return gv_fail(error, GV_ERROR_INVALID, "flags: %#x has a bit that this release does not know",
                       flags);
    self->settings = gv_library_settings(settings, error);
    if (!self->settings || !gv_pipeline_check(self->settings, error))
        return false;
    self->views = gv_settings_hold_rig(self->settings) ? 2 : 1;
    self->fps = gv_settings_number(self->settings, "source.fps");
    const char *mask = gv_settings_string(self->settings, "correlation.mask");
    if (*mask) {
        self->file_mask = gv_mask_load(mask, error);
        if (!self->file_mask)
            return false;
    }
    self->backend = self->staging.backend = gv_backend_open(self->settings, nullptr, error);
    self->results_on_gpu = flags && self->backend && gv_backend_has_gpu(self->backend);
    return self->backend != nullptr;
}

gpuvision_pipeline *gpuvision_pipeline_new(const char *settings, unsigned flags, gpuvision_error *error) {
    g_autoptr(GError) problem = nullptr;
    gpuvision_pipeline *self = g_new0(gpuvision_pipeline, 1);
    pthread_mutex_init(&self->lock, nullptr);
    if (open_pipeline(self, settings, flags, &problem))
        return self;
    gv_library_fail(error, problem);
    gpuvision_pipeline_free(self);
    return nullptr;
}

void gpuvision_pipeline_free(gpuvision_pipeline *pipeline) {
    if (!pipeline)
        return;
    gv_pipeline_free(pipeline->stages);
    gv_staging_clear(&pipeline->staging);
    gv_shared_unref(pipeline->mask);
    gv_shared_unref(pipeline->file_mask);
    gv_backend_free(pipeline->backend);
    gv_settings_unref(pipeline->settings);
    pthread_mutex_destroy(&pipeline->lock);
    g_free(pipeline);
}

int gpuvision_pipeline_gpu(const gpuvision_pipeline *pipeline) {
    return gv_backend_gpu(pipeline->backend);
}

/* Keeps the stages that suit the image and the mask already. */
static bool fit_stages(gpuvision_pipeline *self, const gv_image *image, gv_shared *mask, GError **error) {
    gv_image_layout layout = image->layout;
    layout.stride = 0; /* a crop needs the same stages as a whole image */
    gv_pipeline_spec spec = {.backend = self->backend,
                             .settings = self->settings,
                             .layout = &layout,
                             .views = self->views,
                             .mask = gv_shared_object(mask),
                             .mask_changed = mask != self->mask && !gv_mask_equal(mask, self->mask)};
    g_autoptr(gv_pipeline) next = gv_pipeline_new(&spec, self->stages, error);
    if (!next)
        return false;
    if (!(next->turns[GV_TURN_URGENT] | next->turns[GV_TURN_BACKGROUND] | next->turns[GV_TURN_IMAGE]))
        return gv_fail(error, GV_ERROR_INVALID, "pipeline: it lists no stage that has anything to do");
    gv_pipeline_free(self->stages);
    self->stages = g_steal_pointer(&next);
    self->staging.keep_colour = self->stages->keep_colour;
    gv_shared *before = self->mask;
    self->mask = gv_shared_ref(mask);
    gv_shared_unref(before);
    return true;
}

static bool read_image(const gpuvision_pipeline *self, const gpuvision_array *given, const char *name,
                       gv_image *image, GError **error) {
    return gv_library_image(given, name, image, error) &&
           (!given->on_gpu || gv_backend_has_gpu(self->backend) ||
            gv_fail(error, GV_ERROR_INVALID, "%s: it is in a GPU's memory, but the back end is cpu", name));
}

/* One moment: an image for each camera. */
typedef struct {
    int count;
    const gpuvision_array *given[2];
    gv_image images[2];
} moment;

static bool read_moment(const gpuvision_pipeline *self, moment *now, const char *name, GError **error) {
    if (now->count != self->views)
        return gv_fail(error, GV_ERROR_INVALID, "%s: %s", name,
                       self->views == 2 ? "stereo.calibration needs a pair of images"
                                        : "a pair of images needs stereo.calibration");
    for (int view = 0; view < now->count; view++)
        if (!read_image(self, now->given[view], name, &now->images[view], error))
            return false;
    const gv_image_layout *first = &now->images[0].layout, *last = &now->images[now->count - 1].layout;
    return (first->width == last->width && first->height == last->height && first->dtype == last->dtype &&
            first->colour == last->colour) ||
           gv_fail(error, GV_ERROR_INVALID, "%s: the two images differ in size or type", name);
}

static bool load(gpuvision_pipeline *self, const moment *now, GError **error) {
    gv_queue *queue = gv_staging_queue(&self->staging, error);
    if (queue && (now->given[0]->on_gpu || now->given[now->count - 1]->on_gpu))
        gv_queue_follow_others(queue);
    return queue && gv_staging_load(&self->staging, now->images, now->count, error);
}

static gv_shared *read_mask(const gpuvision_array *given, GError **error) {
    gv_image image;
    if (!gv_library_image(given, "mask", &image, error))
        return nullptr;
    if (given->on_gpu)
        gv_error_set(error, GV_ERROR_INVALID, "mask: it must be in host memory");
    return given->on_gpu ? nullptr : gv_mask_from_image(&image, error);
}

static bool take_reference(gpuvision_pipeline *pipeline, moment now, const gpuvision_array *mask,
                           gpuvision_error *error) {
    g_autoptr(GError) problem = nullptr;
    g_autoptr(gv_shared) specimen = mask ? read_mask(mask, &problem) : gv_shared_ref(pipeline->file_mask);
    GV_LOCKED(&pipeline->lock);
    pipeline->seq = 0;
    pipeline->has_reference =
        !problem && read_moment(pipeline, &now, "reference", &problem) &&
        fit_stages(pipeline, now.images, specimen, &problem) && load(pipeline, &now, &problem) &&
        gv_pipeline_set_reference(pipeline->stages, GV_ALL_STAGES, &pipeline->staging.views,
                                  ++pipeline->references, &problem) &&
        gv_pipeline_vet(pipeline->stages, &problem);
    return pipeline->has_reference || gv_library_fail(error, problem);
}

bool gpuvision_pipeline_reference(gpuvision_pipeline *pipeline, const gpuvision_array *image,
                                  const gpuvision_array *mask, gpuvision_error *error) {
    return take_reference(pipeline, (moment){1, .given = {image}}, mask, error);
}

bool gpuvision_pipeline_reference_pair(gpuvision_pipeline *pipeline, const gpuvision_array *first,
                                       const gpuvision_array *second, const gpuvision_array *mask,
                                       gpuvision_error *error) {
    return take_reference(pipeline, (moment){2, .given = {first, second}}, mask, error);
}

static bool get_ready(gpuvision_pipeline *self, const gv_image *image, GError **error) {
    const gv_image_layout *given = &image->layout;
    const gv_pipeline *stages = self->stages;
    if (!stages || (!stages->comparing && !gv_pipeline_suits(stages, given))) {
        if (!fit_stages(self, image, self->file_mask, error))
            return false;
        stages = self->stages;
    }
    if (stages->comparing && !self->has_reference)
        return gv_fail(error, GV_ERROR_STATE, "there is no reference yet");
    const gv_image_layout *reference = &stages->layout;
    return gv_pipeline_suits(stages, given) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "image: it is %dx%d of %s %s, but the reference is %dx%d of %s %s", given->width,
                   given->height, gv_colour_names[given->colour], gv_dtype_word(given->dtype),
                   reference->width, reference->height, gv_colour_names[reference->colour],
                   gv_dtype_word(reference->dtype));
}

static gpuvision_result *hand_over(gpuvision_pipeline *self, const gv_result *const results[GV_RESULT_COUNT],
                                   GError **error) {
    gv_topic_content contents[GV_RESULT_COUNT];
    gv_device_rows rows[GV_RESULT_COUNT][GV_ARRAY_LIST_MAX];
    int count = 0;
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++) {
        const gv_result *result = results[maker];
        if (!result)
            continue;
        g_autofree char *objection = gv_pipeline_objection(self->stages, result);
        if (objection) {
            gv_error_set(error, GV_ERROR_STATE, "%s", objection);
            return nullptr;
        }
        const gv_stage *stage = self->stages->stages[maker];
        bool located = self->results_on_gpu && stage->ops->locate;
        for (int i = 0; located && i < result->arrays.count; i++)
            rows[maker][i] = stage->ops->locate(stage->self, i);
        contents[count++] = (gv_topic_content){gv_topic_names[gv_topic_of(maker)], &result->attributes,
                                               &result->arrays, located ? rows[maker] : nullptr};
    }
    return gv_library_result(contents, count, self->results_on_gpu ? self->staging.queue : nullptr, error);
}

static gpuvision_result *process(gpuvision_pipeline *self, moment *now, GError **error) {
    if (!read_moment(self, now, "image", error) || !get_ready(self, now->images, error) ||
        !load(self, now, error))
        return nullptr;
    self->seq++;
    gv_stage_input input = {self->staging.views,
                            self->staging.queue,
                            self->seq,
                            (uint64_t)self->seq,
                            .stays_on_device = self->results_on_gpu,
                            .reference = self->references,
                            .time_s = self->fps > 0 ? (double)self->seq / self->fps : NAN};
    const gv_result *results[GV_RESULT_COUNT];
    return gv_pipeline_process(self->stages, &input, results, error) ? hand_over(self, results, error)
                                                                     : nullptr;
}

static gpuvision_result *process_in_turn(gpuvision_pipeline *pipeline, moment now, gpuvision_error *error) {
    g_autoptr(GError) problem = nullptr;
    GV_LOCKED(&pipeline->lock);
    gpuvision_result *result = process(pipeline, &now, &problem);
    if (!result)
        gv_library_fail(error, problem);
    return result;
}

gpuvision_result *gpuvision_pipeline_process(gpuvision_pipeline *pipeline, const gpuvision_array *image,
                                             gpuvision_error *error) {
    return process_in_turn(pipeline, (moment){1, .given = {image}}, error);
}

gpuvision_result *gpuvision_pipeline_process_pair(gpuvision_pipeline *pipeline, const gpuvision_array *first,
                                                  const gpuvision_array *second, gpuvision_error *error) {
    return process_in_turn(pipeline, (moment){2, .given = {first, second}}, error);
}
