#include "source/camera/setup.h"

#include "base/image_array.h"
#include "source/camera/features.h"
#include "source/camera/pixel_format.h"
#include "source/driver.h"

#include <math.h>
#include <string.h>

enum { PAGE = 4096 };
constexpr size_t max_payload = (size_t)GV_IMAGE_MAX_PIXELS * 4;

static bool has(ArvCamera *camera, const char *feature) {
    return arv_camera_is_feature_available(camera, feature, nullptr);
}

static bool set_number(ArvCamera *camera, const char *feature, double number, bool write, GError **error) {
    g_autoptr(cJSON) value = cJSON_CreateNumber(number);
    return (write ? gv_feature_apply : gv_feature_check)(camera, feature, value, error);
}

static bool set_word(ArvCamera *camera, const char *feature, const char *word, bool write, GError **error) {
    g_autoptr(cJSON) value = cJSON_CreateString(word);
    return (write ? gv_feature_apply : gv_feature_check)(camera, feature, value, error);
}

/* Exposure, gain and rate go through Aravis, which knows each vendor's names for them. */
typedef struct {
    const char *automatic;
    void (*bounds)(ArvCamera *camera, double *min, double *max, GError **error);
    void (*set)(ArvCamera *camera, double value, GError **error);
    double (*get)(ArvCamera *camera, GError **error);
    double step; /* the coarsest that sensors have */
} quantity;

static bool set_quantity(ArvCamera *camera, const quantity *which, double value, bool write, GError **error) {
    if (write && which->automatic && has(camera, which->automatic) &&
        !set_word(camera, which->automatic, "Off", true, error))
        return false;
    double min = 0;
    double max = 0;
    g_autoptr(GError) unknown = nullptr;
    which->bounds(camera, &min, &max, &unknown);
    if (!unknown && (value < min || value > max))
        return gv_fail(error, GV_ERROR_INVALID, "%g is outside the camera's range, %g to %g", value, min,
                       max);
    if (write)
        which->set(camera, value, error);
    double kept = write && !*error ? which->get(camera, error) : value;
    return !*error &&
           (gv_feature_nearly(kept, value, which->step) ||
            gv_fail(error, GV_ERROR_INVALID, "%g was written, but the camera reads back %g", value, kept));
}

/* Each step applies one setting, or without `write` only checks it. Its `error` is never NULL. */
typedef bool setup_step(ArvCamera *camera, const gv_source_params *params, bool write, GError **error);

static bool set_mode(ArvCamera *camera, const gv_source_params *, bool write, GError **error) {
    if (!write)
        return true;
    /* An owner that was killed has left the camera acquiring, with its geometry locked. */
    arv_camera_stop_acquisition(camera, nullptr);
    return !has(camera, "AcquisitionMode") || set_word(camera, "AcquisitionMode", "Continuous", true, error);
}

static bool set_format(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    const char *format = params->camera.pixel_format;
    return !format[0] || set_word(camera, "PixelFormat", format, write, error);
}

static bool set_binning(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    int binning = params->camera.binning;
    if (binning == 0 || !has(camera, "BinningHorizontal"))
        return binning <= 1 || gv_fail(error, GV_ERROR_INVALID, "the camera has no binning");
    if (!write)
        return true;
    /* Some cameras bin both ways through one of the two features, and make the other follow. */
    set_number(camera, "BinningVertical", binning, true, nullptr);
    set_number(camera, "BinningHorizontal", binning, true, nullptr);
    int across = 0;
    int down = 0;
    arv_camera_get_binning(camera, &across, &down, nullptr);
    return (across == binning && down == binning) ||
           gv_fail(error, GV_ERROR_INVALID, "the camera cannot bin by %d both ways", binning);
}

static bool set_axis(ArvCamera *camera, const char *offset, const char *size, int start, int length,
                     bool write, GError **error) {
    /* The offset is cleared first, since it limits the size. */
    return (!has(camera, offset) || set_number(camera, offset, 0, write, error)) &&
           set_number(camera, size, length, write, error) &&
           (start == 0 || set_number(camera, offset, start, write, error));
}

static bool set_region(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    const int *region = params->camera.region;
    int sensor[2] = {};
    if (region[2] == 0)
        return true;
    arv_camera_get_sensor_size(camera, &sensor[0], &sensor[1], nullptr);
    if (sensor[0] > 0 && sensor[1] > 0 &&
        (region[0] + region[2] > sensor[0] || region[1] + region[3] > sensor[1]))
        return gv_fail(error, GV_ERROR_INVALID, "it reaches past the sensor, which is %d x %d", sensor[0],
                       sensor[1]);
    return set_axis(camera, "OffsetX", "Width", region[0], region[2], write, error) &&
           set_axis(camera, "OffsetY", "Height", region[1], region[3], write, error);
}

static bool set_exposure(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    static const quantity exposure = {"ExposureAuto", arv_camera_get_exposure_time_bounds,
                                      arv_camera_set_exposure_time, arv_camera_get_exposure_time, 50};
    return params->camera.exposure_us == 0 ||
           set_quantity(camera, &exposure, params->camera.exposure_us, write, error);
}

static bool set_gain(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    static const quantity gain = {"GainAuto", arv_camera_get_gain_bounds, arv_camera_set_gain,
                                  arv_camera_get_gain, 1};
    return isnan(params->camera.gain_db) || set_quantity(camera, &gain, params->camera.gain_db, write, error);
}

static bool set_rate(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    static const quantity rate = {nullptr, arv_camera_get_frame_rate_bounds, arv_camera_set_frame_rate,
                                  arv_camera_get_frame_rate, 0};
    return params->fps == 0 || set_quantity(camera, &rate, params->fps, write, error);
}

static bool set_trigger(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    const char *trigger = params->camera.trigger;
    if (!trigger[0])
        return true;
    if (g_ascii_strcasecmp(trigger, "off") == 0) {
        if (write && has(camera, "TriggerMode"))
            arv_camera_clear_triggers(camera, error);
        return !*error;
    }
    const char *input = g_ascii_strcasecmp(trigger, "software") == 0 ? "Software" : trigger;
    if (set_word(camera, "TriggerSource", input, false, error) && write)
        arv_camera_set_trigger(camera, input, error);
    return !*error && set_word(camera, "TriggerSource", input, write, error);
}

static bool set_packets(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    int size = params->camera.packet_size;
    if (size == 0 || !write || !arv_camera_is_gv_device(camera))
        return true;
    arv_camera_gv_set_packet_size_adjustment(camera, ARV_GV_PACKET_SIZE_ADJUSTMENT_NEVER);
    arv_camera_gv_set_packet_size(camera, size, error);
    return !*error;
}

static bool visit_features(ArvCamera *camera, const cJSON *features, bool write, GError **error) {
    const cJSON *feature = nullptr;
    cJSON_ArrayForEach(feature, features) {
        if (!(write ? gv_feature_apply : gv_feature_check)(camera, gv_json_string(feature, "name", ""),
                                                           gv_json_at(feature, "value"), error))
            return false;
    }
    return true;
}

static bool set_features(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    return visit_features(camera, params->camera.features, write, error);
}

bool gv_camera_apply_features(ArvCamera *camera, const cJSON *features, GError **error) {
    return visit_features(camera, features, true, error);
}

static bool run_steps(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    /* Setting a rate turns the trigger off, so the trigger comes after it. */
    static const struct {
        const char *setting;
        setup_step *run;
    } steps[] = {
        {"source.camera", set_mode},         {"camera.pixel_format", set_format},
        {"camera.binning", set_binning},     {"camera.region", set_region},
        {"camera.packet_size", set_packets}, {"camera.exposure_us", set_exposure},
        {"camera.gain", set_gain},           {"source.fps", set_rate},
        {"camera.trigger", set_trigger},     {"camera.features", set_features},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        GError *cause = nullptr;
        if (!steps[i].run(camera, params, write, &cause)) {
            g_propagate_prefixed_error(error, cause, "%s: ", steps[i].setting);
            return false;
        }
    }
    return true;
}

bool gv_camera_configure(ArvCamera *camera, const gv_source_params *params, GError **error) {
    return run_steps(camera, params, true, error);
}

bool gv_camera_check(ArvCamera *camera, const gv_source_params *params, GError **error) {
    return run_steps(camera, params, false, error);
}

static bool read_integer(ArvCamera *camera, const char *feature, int64_t *value, GError **error) {
    GError *cause = nullptr;
    *value = arv_camera_get_integer(camera, feature, &cause);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

static size_t declared_padding(ArvCamera *camera, uint32_t format, int width) {
    int64_t pitch = has(camera, "LinePitch") ? arv_camera_get_integer(camera, "LinePitch", nullptr) : 0;
    return (size_t)CLAMP(pitch - (int64_t)gv_pixel_format_row_bytes(format, width), 0, UINT16_MAX);
}

bool gv_camera_measure(ArvCamera *camera, int padding, gv_source_info *info, GError **error) {
    int64_t width = 0;
    int64_t height = 0;
    int64_t format = 0;
    int64_t payload = 0;
    if (!read_integer(camera, "Width", &width, error) || !read_integer(camera, "Height", &height, error) ||
        !read_integer(camera, "PixelFormat", &format, error) ||
        !read_integer(camera, "PayloadSize", &payload, error) || !gv_image_check_size(width, height, error))
        return false;
    gv_image_layout layout;
    if (!gv_pixel_format_layout(format, (int)width, (int)height,
                                padding < 0 ? declared_padding(camera, format, (int)width) : (size_t)padding,
                                &layout)) {
        const char *name = arv_camera_get_pixel_format_as_string(camera, nullptr);
        return gv_pixel_format_check(name ? name : "of this camera", error) &&
               gv_fail(error, GV_ERROR_INVALID, "the camera's %s has the unknown code 0x%08x", name,
                       (unsigned)format);
    }
    if ((uint64_t)payload > max_payload)
        return gv_fail(error, GV_ERROR_LIMIT, "the camera's PayloadSize is past the limit of %zu bytes",
                       max_payload);
    *info = gv_source_info_of(&layout, false, -1);
    info->slot_bytes = MAX(info->slot_bytes, (size_t)payload);
    info->alignment = PAGE;
    return true;
}

static bool trigger_is_on(ArvCamera *camera) {
    return g_strcmp0(arv_camera_get_string(camera, "TriggerMode", nullptr), "On") == 0;
}

static bool waits_for_trigger(ArvCamera *camera) {
    if (!has(camera, "TriggerMode"))
        return false;
    bool waits = trigger_is_on(camera);
    if (waits || !has(camera, "TriggerSelector"))
        return waits;
    g_autofree char *selected = g_strdup(arv_camera_get_string(camera, "TriggerSelector", nullptr));
    unsigned count = 0;
    g_autofree const char **triggers = arv_camera_dup_available_triggers(camera, &count, nullptr);
    for (unsigned i = 0; i < count && !waits; i++) {
        arv_camera_set_string(camera, "TriggerSelector", triggers[i], nullptr);
        waits = trigger_is_on(camera);
    }
    if (selected)
        arv_camera_set_string(camera, "TriggerSelector", selected, nullptr);
    return waits;
}

double gv_camera_interval(ArvCamera *camera) {
    if (waits_for_trigger(camera))
        return INFINITY;
    double rate = arv_camera_get_frame_rate(camera, nullptr);
    return MAX(rate > 0 ? 1 / rate : 0, arv_camera_get_exposure_time(camera, nullptr) * 1e-6);
}

static void add_text(cJSON *facts, const char *key, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    cJSON_AddStringToObject(facts, key, valid);
}

cJSON *gv_camera_facts(ArvCamera *camera) {
    cJSON *facts = cJSON_CreateObject();
    add_text(facts, "vendor", arv_camera_get_vendor_name(camera, nullptr));
    add_text(facts, "model", arv_camera_get_model_name(camera, nullptr));
    add_text(facts, "serial", arv_camera_get_device_serial_number(camera, nullptr));
    add_text(facts, "pixel_format", arv_camera_get_pixel_format_as_string(camera, nullptr));
    if (arv_camera_is_exposure_time_available(camera, nullptr))
        cJSON_AddNumberToObject(facts, "exposure_us", arv_camera_get_exposure_time(camera, nullptr));
    if (arv_camera_is_gain_available(camera, nullptr))
        cJSON_AddNumberToObject(facts, "gain", arv_camera_get_gain(camera, nullptr));
    if (arv_camera_is_gv_device(camera))
        cJSON_AddNumberToObject(facts, "packet_size", arv_camera_gv_get_packet_size(camera, nullptr));
    return facts;
}
