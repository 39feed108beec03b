/* What results are measured from: the reference, and the gauges' tare. */
#include "compute/dic/extensometer.h"
#include "engine/private.h"

#include <string.h>

void gv_engine_request_reference(gv_engine *engine) {
    engine->reference_wanted = true;
}

static bool adopt_reference(gv_engine *engine, const gv_image *image, GError **error) {
    gv_plan *plan = engine->plan;
    const gv_image_layout *layout = plan->outline.layout;
    gv_reference given = {.serial = engine->driver.reference_serial + 1,
                          .image = *image,
                          .info = engine->latest,
                          .given = true};
    given.info.time_ns = gv_clock_wall();
    given.info.taken_ns = GV_UNTIMED;
    given.info.is_reference = true;
    if (layout && !gv_reference_suits(&given, layout, plan->keep_colour))
        return gv_fail(error, GV_ERROR_INVALID,
                       "image: it is %dx%d of %s, and does not match frames of %dx%d of %s",
                       image->layout.width, image->layout.height, gv_dtype_word(image->layout.dtype),
                       layout->width, layout->height, gv_dtype_word(layout->dtype));
    /* An array does not say how many of its bits the camera uses. */
    if (layout && layout->dtype == image->layout.dtype)
        given.image.layout.bits = layout->bits;
    g_autoptr(gv_part) kept = gv_reference_keep(&given, error);
    if (!kept)
        return false;
    gv_field_lane_drain(engine);
    engine->driver.reference_serial++;
    if (!gv_plan_prime(plan, GV_ALL_STAGES, kept->object, error))
        return false;
    engine->reference_wanted = false;
    gv_change_reference(engine, g_steal_pointer(&kept));
    gv_engine_emit(engine,
                   &(gv_message){.topic = GV_TOPIC_REFERENCE, .frame = &given.info, .image = &given.image});
    gv_engine_event(engine, GV_EVENT_INFO, "reference", nullptr, "a client's image is the reference");
    return true;
}

bool gv_engine_set_reference(gv_engine *engine, const gv_image *image, GError **error) {
    gv_engine_pause(engine);
    bool adopted = adopt_reference(engine, image, error);
    gv_engine_resume(engine);
    return adopted;
}

static bool find_gauge(const gv_settings *settings, const char *name, int *index, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const cJSON *gauge = gv_settings_json(settings, "gauges")->child; gauge; gauge = gauge->next)
        g_ptr_array_add(names, (void *)gv_json_string(gauge, "name", ""));
    g_ptr_array_add(names, nullptr);
    *index = gv_choice_index((const char *const *)names->pdata, name);
    return !name || *index >= 0 || gv_fail_unknown(error, "gauge", name, (const char *const *)names->pdata);
}

static bool tare(gv_engine *engine, const char *name, GError **error) {
    const gv_plan *plan = engine->plan;
    int index = -1;
    if (!find_gauge(plan->outline.settings, name, &index, error))
        return false;
    if (!engine->reference || !plan->gauges || !plan->gauges->reference)
        return gv_fail(error, GV_ERROR_STATE, "no gauge has a reading to tare");
    if (!gv_extensometer_tare(plan->gauges->object, index, error))
        return false;
    gv_learning_keep_tare(engine);
    cJSON *details = cJSON_CreateObject();
    if (name)
        cJSON_AddStringToObject(details, "name", name);
    gv_engine_event(engine, GV_EVENT_INFO, "tare", details, "tared %s", name ? name : "every gauge");
    return true;
}

void gv_zero_carry_tares(gv_engine *engine, const gv_part *old, const gv_part *gauges) {
    if (old && gauges && old != gauges && old->reference && old->reference == gauges->reference &&
        !gv_extensometer_inherit_tares(gauges->object, old->object))
        gv_engine_event(engine, GV_EVENT_WARNING, "tare_cleared", nullptr,
                        "a tared gauge has other ends, another lens or another model, and reads from the "
                        "reference again");
}

char *gv_zero_explain(const char *why) {
    return g_strdup_printf("the test cannot be resumed (%s), so readings are NaN until a reference is taken",
                           why);
}

void gv_zero_give_up(gv_engine *engine, const char *why) {
    pthread_mutex_lock(&engine->lock);
    g_free(engine->no_zero);
    engine->no_zero = g_strdup(why);
    pthread_mutex_unlock(&engine->lock);
    gv_change_reference(engine, nullptr);
    g_autofree char *text = gv_zero_explain(why);
    gv_engine_event(engine, GV_EVENT_ERROR, "resume_failed", nullptr, "%s", text);
}

bool gv_engine_tare(gv_engine *engine, const char *name, GError **error) {
    gv_engine_pause(engine);
    bool tared = tare(engine, name, error);
    gv_engine_resume(engine);
    return tared;
}
