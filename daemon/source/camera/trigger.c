#include "source/camera/trigger.h"

#include "source/camera/features.h"

/* The triggers that can be selected; or one empty name where there is no selector, or it is fixed. */
static char **selectable(ArvCamera *camera) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    unsigned count = 0;
    g_autofree const char **triggers = gv_feature_can_take(camera, "TriggerSelector", nullptr)
                                           ? arv_camera_dup_available_triggers(camera, &count, nullptr)
                                           : nullptr;
    for (unsigned i = 0; i < count; i++)
        g_strv_builder_add(names, triggers[i]);
    if (count == 0)
        g_strv_builder_add(names, "");
    return g_strv_builder_end(names);
}

static bool choose(ArvCamera *camera, const char *trigger, GError **error) {
    return !*trigger || gv_feature_apply_word(camera, "TriggerSelector", trigger, error);
}

static bool is_on(ArvCamera *camera) {
    return gv_feature_reads(camera, "TriggerMode", "On");
}

/* Leaves the selector as it was. */
static bool visit_triggers(ArvCamera *camera, bool (*visit)(ArvCamera *, const char *, GError **),
                           GError **error) {
    g_auto(GStrv) triggers = selectable(camera);
    g_autofree char *selected =
        *triggers[0] ? g_strdup(arv_camera_get_string(camera, "TriggerSelector", nullptr)) : nullptr;
    bool ok = true;
    for (char **trigger = triggers; ok && *trigger; trigger++)
        ok = visit(camera, *trigger, error);
    if (selected)
        choose(camera, selected, nullptr);
    return ok;
}

static bool turn_off(ArvCamera *camera, const char *trigger, GError **error) {
    return choose(camera, trigger, error) &&
           (!is_on(camera) || gv_feature_apply_word(camera, "TriggerMode", "Off", error));
}

bool gv_trigger_clear(ArvCamera *camera, GError **error) {
    return visit_triggers(camera, turn_off, error);
}

/* Allied Vision's cameras leave the factory with a trigger that is on, and that the camera itself fires. */
static bool lets_frames_run(ArvCamera *camera, const char *trigger, GError **) {
    return g_str_has_suffix(trigger, "End") || !choose(camera, trigger, nullptr) || !is_on(camera) ||
           gv_feature_reads(camera, "TriggerSource", "Freerun") ||
           gv_feature_reads(camera, "TriggerSource", "FixedRate");
}

bool gv_trigger_is_awaited(ArvCamera *camera) {
    return !visit_triggers(camera, lets_frames_run, nullptr);
}

static bool choose_frame_trigger(ArvCamera *camera, GError **error) {
    static const char *const preferred[] = {"FrameStart", "FrameBurstStart", "AcquisitionStart",
                                            "ExposureStart"};
    g_auto(GStrv) triggers = selectable(camera);
    for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++)
        if (g_strv_contains((const char *const *)triggers, preferred[i]))
            return choose(camera, preferred[i], error);
    return !*triggers[0] || gv_fail(error, GV_ERROR_INVALID, "the camera has no trigger that starts a frame");
}

static bool set_if_possible(ArvCamera *camera, const char *feature, const char *word, GError **error) {
    return !gv_feature_can_take(camera, feature, word) || gv_feature_apply_word(camera, feature, word, error);
}

/* Some cameras take a source only while the trigger is off, and others only while it is on. */
bool gv_trigger_set(ArvCamera *camera, const char *source, GError **error) {
    return set_if_possible(camera, "AcquisitionFrameRateEnable", "false", error) &&
           gv_trigger_clear(camera, error) && choose_frame_trigger(camera, error) &&
           set_if_possible(camera, "TriggerSource", source, error) &&
           gv_feature_apply_word(camera, "TriggerMode", "On", error) &&
           (gv_feature_reads(camera, "TriggerSource", source) ||
            gv_feature_apply_word(camera, "TriggerSource", source, error)) &&
           set_if_possible(camera, "TriggerActivation", "RisingEdge", error);
}
