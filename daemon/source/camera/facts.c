#include "source/camera/facts.h"

#include "source/camera/controls.h"
#include "source/camera/features.h"
#include "source/camera/packets.h"

#include <math.h>

static void add_text(cJSON *facts, const char *key, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    cJSON_AddStringToObject(facts, key, valid);
}

static void add_number(cJSON *facts, const char *key, double number) {
    if (isfinite(number))
        cJSON_AddNumberToObject(facts, key, number);
}

cJSON *gv_camera_moving_facts(ArvCamera *camera) {
    cJSON *facts = cJSON_CreateObject();
    int packet_size = gv_packets_size(camera);
    /* Each further question to a camera that has died would take seconds. */
    if (packet_size == 0 && arv_camera_is_gv_device(camera))
        return facts;
    add_number(facts, "exposure_us", gv_control_get(camera, GV_CONTROL_EXPOSURE));
    add_number(facts, "gain", gv_control_get(camera, GV_CONTROL_GAIN));
    add_number(facts, "packet_size", packet_size > 0 ? packet_size : NAN);
    return facts;
}

/* Lists those of the features that are offered and do not read as `off`. */
static void add_active(cJSON *facts, const char *key, ArvCamera *camera, const char *const *names,
                       const char *off) {
    cJSON *list = cJSON_AddArrayToObject(facts, key);
    for (; *names; names++) {
        g_autofree char *word = gv_feature_word(camera, *names);
        if (word && !g_str_equal(word, off))
            cJSON_AddItemToArray(list, cJSON_CreateString(*names));
    }
}

static double gamma_in_force(ArvCamera *camera) {
    const double srgb = 0.45;
    if (gv_feature_reads(camera, "GammaEnable", "false") || gv_feature_reads(camera, "GammaEnabled", "false"))
        return 1;
    return gv_feature_reads(camera, "GammaSelector", "sRGB") ? srgb : gv_feature_number(camera, "Gamma");
}

cJSON *gv_camera_facts(ArvCamera *camera) {
    static const char *const automatic[] = {"ExposureAuto",   "GainAuto",         "GammaAuto",
                                            "BlackLevelAuto", "BalanceWhiteAuto", nullptr};
    static const char *const processing[] = {"LUTEnable", "SharpeningEnable", "SharpnessEnabled", nullptr};
    cJSON *facts = gv_camera_moving_facts(camera);
    add_text(facts, "vendor", arv_camera_get_vendor_name(camera, nullptr));
    add_text(facts, "model", arv_camera_get_model_name(camera, nullptr));
    add_text(facts, "serial", arv_camera_get_device_serial_number(camera, nullptr));
    add_text(facts, "pixel_format", arv_camera_get_pixel_format_as_string(camera, nullptr));
    double white = gv_feature_number(camera, "PixelDynamicRangeMax"), gamma = gamma_in_force(camera);
    add_number(facts, "white", white > 0 ? white : NAN);
    add_number(facts, "gamma", gamma > 0 && fabs(gamma - 1) > 0.01 ? gamma : NAN);
    add_active(facts, "automatic", camera, automatic, "Off");
    add_active(facts, "processing", camera, processing, "false");
    return facts;
}
