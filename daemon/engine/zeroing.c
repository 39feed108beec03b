/* What results are measured from: the reference, and the gauges' tare. */
#include "engine/private.h"

void gv_engine_request_reference(gv_engine *engine) {
    engine->reference_wanted = true;
}

static bool adopt_reference(gv_engine *engine, const gv_image *image, GError **error) {
    gv_plan *plan = engine->plan;
    const gv_image_layout *layout = plan->overview.layout;
    gv_reference given = {.serial = engine->runner.reference_serial + 1,
                          .image = *image,
                          .info = engine->latest,
                          .given = true};
    given.info.time_ns = gv_clock_wall();
    given.info.taken_ns = GV_UNTIMED;
    given.info.is_reference = true;
    if (layout && !gv_plan_suits(plan, &given)) {
        g_autofree char *own = gv_layout_words(&image->layout), *frames = gv_layout_words(layout);
        return gv_fail(error, GV_ERROR_INVALID, "image: it is %s, and does not match frames of %s", own,
                       frames);
    }
    /* An array does not say how many of its bits the camera uses. */
    if (layout && layout->dtype == image->layout.dtype)
        given.image.layout.bits = layout->bits;
    g_autoptr(gv_shared) kept = gv_reference_keep(&given, error);
    if (!kept)
        return false;
    gv_field_thread_drain(engine);
    engine->runner.reference_serial++;
    if (!gv_plan_prime(plan, GV_ALL_STAGES, kept->object, error))
        return false;
    engine->reference_wanted = false;
    gv_zero_begin_test(engine, g_steal_pointer(&kept), &given.info);
    gv_engine_event(engine, GV_EVENT_INFO, "reference", nullptr, "a client's image is the reference");
    return true;
}

bool gv_engine_set_reference(gv_engine *engine, const gv_image *image, GError **error) {
    gv_engine_pause(engine);
    bool adopted = adopt_reference(engine, image, error);
    gv_engine_resume(engine);
    return adopted;
}

/* The stages get it under the number that it will have, and so need not take it again. */
static bool try_first_frame(gv_engine *engine, GError **error) {
    gv_capture capture = {};
    if (!gv_run_start_capture(engine, error))
        return false;
    gv_source_event event = GV_SOURCE_IDLE;
    while (event == GV_SOURCE_IDLE)
        event = gv_source_next(gv_source_of(engine), GV_SECOND, &capture, error);
    if (event != GV_SOURCE_FRAME)
        return !*error;
    gv_pipeline *pipeline = engine->plan->pipeline;
    return gv_pipeline_prime(pipeline, GV_ALL_STAGES, &capture.image, engine->runner.reference_serial + 1,
                             error) &&
           gv_pipeline_vet(pipeline, error);
}

bool gv_engine_try_first_frame(gv_engine *engine, GError **error) {
    gv_engine_pause(engine);
    bool fit = try_first_frame(engine, error);
    gv_run_stop_capture(engine);
    gv_engine_resume(engine);
    return fit;
}

static bool tare(gv_engine *engine, const char *name, GError **error) {
    gv_stage_id tared = 0;
    const gv_reference *reference = gv_shared_object(engine->reference);
    if (!gv_pipeline_tare(engine->plan->pipeline, name, reference ? reference->serial : 0, &tared, error))
        return false;
    gv_learning_keep_tare(engine, tared);
    cJSON *details = cJSON_CreateObject();
    if (name)
        cJSON_AddStringToObject(details, "name", name);
    gv_engine_event(engine, GV_EVENT_INFO, "tare", details, "tared %s", name ? name : "every gauge");
    return true;
}

bool gv_engine_tare(gv_engine *engine, const char *name, GError **error) {
    gv_engine_pause(engine);
    bool tared = tare(engine, name, error);
    gv_engine_resume(engine);
    return tared;
}
