#include "source/camera/controls.h"

#include "source/camera/features.h"

#include <math.h>

typedef struct {
    const char *feature, *value;
} switch_setting;

typedef struct {
    const char *what;
    const char *names[4]; /* the standard's first */
    switch_setting switches[4];
    double step; /* the coarsest that sensors have */
} control_traits;

static const control_traits controls[] = {
    [GV_CONTROL_EXPOSURE] = {"exposure time",
                             {"ExposureTime", "ExposureTimeAbs", "ExposureTimeRaw"},
                             {{"ExposureMode", "Timed"}, {"ExposureAuto", "Off"}},
                             50},
    [GV_CONTROL_GAIN] = {"gain", {"Gain", "GainAbs", "GainRaw"}, {{"GainAuto", "Off"}}, 1},
    [GV_CONTROL_RATE] = {"frame rate",
                         {"AcquisitionFrameRate", "AcquisitionFrameRateAbs", "FPS"},
                         {{"AcquisitionFrameRateEnable", "true"},
                          {"AcquisitionFrameRateEnabled", "true"},
                          {"AcquisitionFrameRateAuto", "Off"}},
                         0},
};

/* One description serves a family of cameras, so it names features that this member does not implement. */
static const char *name_of(ArvCamera *camera, gv_control control) {
    for (const char *const *name = controls[control].names; *name; name++)
        if (gv_feature_is_number(camera, *name))
            return *name;
    return nullptr;
}

/* Two families need more than a number written, and Aravis knows how: The Imaging Source's list of rates, and
 * the time base of Basler's scout. */
static bool needs_aravis(ArvCamera *camera, gv_control control) {
    if (control == GV_CONTROL_RATE)
        return !name_of(camera, control) && gv_feature_is_offered(camera, "FPS");
    if (control != GV_CONTROL_EXPOSURE || !gv_feature_is_offered(camera, "ExposureTimeBaseAbs"))
        return false;
    const char *model = arv_camera_get_model_name(camera, nullptr);
    return model && g_str_has_prefix(model, "scA");
}

double gv_control_get(ArvCamera *camera, gv_control control) {
    const char *name = name_of(camera, control);
    if (name)
        return gv_feature_number(camera, name);
    return needs_aravis(camera, control) ? arv_camera_get_frame_rate(camera, nullptr) : NAN;
}

/* A switch that is fixed, or lacks the choice, is left: the read-back shows whether that mattered. */
static bool set_switches(ArvCamera *camera, gv_control control, GError **error) {
    for (const switch_setting *each = controls[control].switches; each->feature; each++)
        if (gv_feature_can_take(camera, each->feature, each->value) &&
            !gv_feature_apply_word(camera, each->feature, each->value, error))
            return false;
    return true;
}

static bool check_range(ArvCamera *camera, const char *name, double value, GError **error) {
    double min = 0, max = 0;
    if (!gv_feature_range(camera, name, &min, &max) || (value >= min && value <= max))
        return true;
    return gv_fail(error, GV_ERROR_INVALID, "%g is outside the camera's range, %g to %g", value, min, max);
}

static bool write_through_aravis(ArvCamera *camera, gv_control control, double value, GError **error) {
    GError *cause = nullptr;
    (control == GV_CONTROL_RATE ? arv_camera_set_frame_rate : arv_camera_set_exposure_time)(camera, value,
                                                                                            &cause);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

bool gv_control_set(ArvCamera *camera, gv_control control, double value, bool write, GError **error) {
    if (write && !set_switches(camera, control, error))
        return false;
    const char *name = name_of(camera, control);
    bool special = needs_aravis(camera, control);
    if (!name && !special)
        return gv_fail(error, GV_ERROR_INVALID, "the camera has no %s that can be set",
                       controls[control].what);
    if (!special && !check_range(camera, name, value, error))
        return false;
    if (!write)
        return true;
    if (!(special ? write_through_aravis(camera, control, value, error)
                  : gv_feature_write_number(camera, name, value, error)))
        return false;
    double kept = gv_control_get(camera, control);
    return gv_feature_nearly(kept, value, controls[control].step) ||
           gv_fail(error, GV_ERROR_INVALID, "%g was written, but the camera reads back %g", value, kept);
}
