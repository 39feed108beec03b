#include "source/params.h"

#include "schema/settings_source.h"

#include <math.h>

enum { DEFAULT_PLAYBACK_FPS = 20 };

static gv_simulator_params simulator_params(const gv_settings *settings) {
    double shift[2] = {};
    gv_json_numbers(gv_settings_json(settings, "simulator.shift"), 2, shift);
    return (gv_simulator_params){
        .width = gv_settings_int(settings, "simulator.width"),
        .height = gv_settings_int(settings, "simulator.height"),
        .bits = gv_settings_int(settings, "simulator.bits"),
        .period = gv_settings_int(settings, "simulator.period"),
        .strain = gv_settings_number(settings, "simulator.strain"),
        .poisson = gv_settings_number(settings, "simulator.poisson"),
        .necking = gv_settings_number(settings, "simulator.necking"),
        .shift_x = shift[0],
        .shift_y = shift[1],
        .lift = gv_settings_number(settings, "simulator.lift"),
        .bend = gv_settings_number(settings, "simulator.bend"),
        .rotation = gv_settings_number(settings, "simulator.rotation"),
        .noise = gv_settings_number(settings, "simulator.noise"),
        .speckle = gv_settings_number(settings, "simulator.speckle"),
        .dogbone = gv_settings_bool(settings, "simulator.dogbone"),
        .seed = (uint32_t)gv_settings_int(settings, "simulator.seed"),
    };
}

static gv_camera_params camera_params(const gv_settings *settings) {
    const cJSON *name = gv_settings_json(settings, "source.camera");
    double exposure = gv_settings_number(settings, "camera.exposure_us");
    double region[4] = {};
    gv_json_numbers(gv_settings_json(settings, "camera.region"), 4, region);
    return (gv_camera_params){
        .name = cJSON_IsString(name) ? name->valuestring : "",
        .serial = cJSON_IsNumber(name) ? (int64_t)name->valuedouble : 0,
        .pixel_format = gv_settings_string(settings, "camera.pixel_format"),
        .trigger = gv_settings_string(settings, "camera.trigger"),
        .exposure_us = isnan(exposure) ? 0 : exposure,
        .gain_db = gv_settings_number(settings, "camera.gain"),
        .region = {(int)region[0], (int)region[1], (int)region[2], (int)region[3]},
        .binning = gv_settings_int(settings, "camera.binning"),
        .packet_size = gv_settings_int(settings, "camera.packet_size"),
        .swap_bytes = gv_settings_bool(settings, "camera.swap_bytes"),
        .timeout_s = gv_settings_number(settings, "camera.timeout"),
        .features = gv_settings_json(settings, "camera.features"),
    };
}

gv_source_params gv_source_params_from_settings(gv_settings *settings, const char *const *inputs) {
    gv_source_params params = {
        .settings = settings,
        .type = (gv_source_type)gv_settings_choice(settings, "source.type"),
        .fps = gv_settings_number(settings, "source.fps"),
        .simulator = simulator_params(settings),
        .files = {.path = gv_settings_string(settings, "source.path"),
                  .reference = gv_settings_string(settings, "source.reference"),
                  .loop = gv_settings_bool(settings, "source.loop"),
                  .watch = gv_settings_bool(settings, "source.watch")},
        .camera = camera_params(settings),
        .stream = {.endpoint = gv_settings_string(settings, "source.endpoint"),
                   .upstream = gv_settings_string(settings, "source.upstream"),
                   .upstream_key = gv_settings_string(settings, "source.upstream_key")},
    };
    if (isnan(params.fps))
        params.fps = params.type == GV_SOURCE_CAMERA ? 0 : DEFAULT_PLAYBACK_FPS;
    gv_slice_parse(gv_settings_string(settings, "source.frames"), &params.files.first, &params.files.last);
    if (inputs) {
        params.type = GV_SOURCE_FILES;
        params.fps = 0;
        params.files = (gv_files_params){.inputs = inputs,
                                         .reference = params.files.reference,
                                         .first = params.files.first,
                                         .last = params.files.last};
    }
    return params;
}
