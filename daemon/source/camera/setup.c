#include "source/camera/setup.h"

#include "base/image_array.h"
#include "source/camera/controls.h"
#include "source/camera/features.h"
#include "source/camera/packets.h"
#include "source/camera/pixel_format.h"
#include "source/camera/trigger.h"
#include "source/driver.h"

#include <math.h>
#include <string.h>

enum { PAGE = 4096 };
constexpr size_t max_payload = (size_t)GV_IMAGE_MAX_PIXELS * 4;

static bool set_number(ArvCamera *camera, const char *feature, double number, bool write, GError **error) {
    g_autoptr(cJSON) value = cJSON_CreateNumber(number);
    return (write ? gv_feature_apply : gv_feature_check)(camera, feature, value, error);
}

static bool set_word(ArvCamera *camera, const char *feature, const char *word, bool write, GError **error) {
    g_autoptr(cJSON) value = cJSON_CreateString(word);
    return (write ? gv_feature_apply : gv_feature_check)(camera, feature, value, error);
}

/* Each step applies one setting, or without `write` only checks it. Its `error` is never NULL. */
typedef bool setup_step(ArvCamera *camera, const gv_source_params *params, bool write, GError **error);

static bool set_mode(ArvCamera *camera, const gv_source_params *, bool write, GError **error) {
    if (!write)
        return true;
    /* An owner that was killed has left the camera acquiring, with its geometry locked. */
    arv_camera_stop_acquisition(camera, nullptr);
    return !gv_feature_can_take(camera, "AcquisitionMode", nullptr) ||
           set_word(camera, "AcquisitionMode", "Continuous", true, error);
}

static bool set_format(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    const char *format = params->camera.pixel_format;
    return !format[0] || gv_feature_reads(camera, "PixelFormat", format) ||
           set_word(camera, "PixelFormat", format, write, error);
}

static bool set_binning(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    int binning = params->camera.binning;
    if (binning == 0 || !gv_feature_is_offered(camera, "BinningHorizontal"))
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
    return (!gv_feature_can_take(camera, offset, nullptr) || set_number(camera, offset, 0, write, error)) &&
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
    double exposure = params->camera.exposure_us;
    return exposure == 0 || gv_control_set(camera, GV_CONTROL_EXPOSURE, exposure, write, error);
}

static bool set_gain(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    double gain = params->camera.gain_db;
    return isnan(gain) || gv_control_set(camera, GV_CONTROL_GAIN, gain, write, error);
}

static bool set_rate(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    return params->fps == 0 || ((!write || gv_trigger_clear(camera, error)) &&
                                gv_control_set(camera, GV_CONTROL_RATE, params->fps, write, error));
}

static bool set_trigger(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    const char *trigger = params->camera.trigger;
    if (!trigger[0])
        return true;
    if (g_ascii_strcasecmp(trigger, "off") == 0)
        return !write || gv_trigger_clear(camera, error);
    const char *input = g_ascii_strcasecmp(trigger, "software") == 0 ? "Software" : trigger;
    return set_word(camera, "TriggerSource", input, false, error) &&
           (!write || gv_trigger_set(camera, input, error));
}

static bool set_packets(ArvCamera *camera, const gv_source_params *params, bool write, GError **error) {
    return params->camera.packet_size == 0 ||
           gv_packets_set(camera, params->camera.packet_size, write, error);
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
    /* In some cameras the exposure limits the rate, and in others the rate limits the exposure. So the
     * exposure is tried before the rate, and again after whatever may have made room for it. */
    static const struct {
        const char *setting;
        setup_step *run;
        bool may_wait; /* if it fails, it has a last try at the end */
    } steps[] = {
        {"source.camera", set_mode, false},         {"camera.pixel_format", set_format, false},
        {"camera.binning", set_binning, false},     {"camera.region", set_region, false},
        {"camera.packet_size", set_packets, false}, {"camera.exposure_us", set_exposure, true},
        {"camera.gain", set_gain, false},           {"source.fps", set_rate, false},
        {"camera.trigger", set_trigger, false},     {"camera.exposure_us", set_exposure, true},
        {"camera.features", set_features, false},
    };
    bool waiting = false;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(GError) cause = nullptr;
        bool done = steps[i].run(camera, params, write, &cause);
        if (steps[i].may_wait && !gv_camera_error_is_silence(cause)) {
            waiting = !done;
        } else if (!done) {
            g_propagate_prefixed_error(error, g_steal_pointer(&cause), "%s: ", steps[i].setting);
            return false;
        }
    }
    if (!waiting || set_exposure(camera, params, write, error))
        return true;
    g_prefix_error(error, "camera.exposure_us: ");
    return false;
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
    int64_t pitch =
        gv_feature_is_offered(camera, "LinePitch") ? arv_camera_get_integer(camera, "LinePitch", nullptr) : 0;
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

double gv_camera_interval(ArvCamera *camera) {
    if (gv_trigger_is_awaited(camera))
        return INFINITY;
    double rate = gv_control_get(camera, GV_CONTROL_RATE);
    return fmax(rate > 0 ? 1 / rate : 0, gv_control_get(camera, GV_CONTROL_EXPOSURE) * 1e-6);
}
