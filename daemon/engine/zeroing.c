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
    if (layout && !gv_plan_suits(plan, &given))
        return gv_fail(error, GV_ERROR_INVALID,
                       "image: it is %dx%d of %s, and does not match frames of %dx%d of %s",
                       image->layout.width, image->layout.height, gv_dtype_word(image->layout.dtype),
                       layout->width, layout->height, gv_dtype_word(layout->dtype));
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
