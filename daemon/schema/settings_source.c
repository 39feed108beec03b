/* The settings of the sources. */
#include "schema/settings_source.h"

#include "base/image.h"
#include "schema/addresses.h"
#include "schema/settings.h"

#include <math.h>

/* A serial number typed without quotes arrives as a number. */
static bool check_camera_name(const cJSON *value, GError **error) {
    double number = cJSON_GetNumberValue(value);
    return cJSON_IsString(value) || (number >= 1 && number < 1e15 && number == floor(number)) ||
           gv_fail(error, GV_ERROR_INVALID, "expected a serial number, an id or an IP address, in quotes");
}

static bool check_key(const cJSON *value, GError **error) {
    return !value->valuestring[0] || gv_key_valid(value->valuestring) ||
           gv_fail(error, GV_ERROR_INVALID, "expected a public key of 40 characters");
}

bool gv_slice_parse(const char *text, int64_t *first, int64_t *last) {
    g_auto(GStrv) ends = g_strsplit(text, ":", 3);
    *first = *last = 0;
    if (!text[0])
        return true;
    *last = INT64_MAX;
    return g_strv_length(ends) == 2 &&
           (!ends[0][0] || g_ascii_string_to_signed(ends[0], 10, 0, INT64_MAX, first, nullptr)) &&
           (!ends[1][0] || g_ascii_string_to_signed(ends[1], 10, 0, INT64_MAX, last, nullptr)) &&
           *first < *last;
}

static bool check_slice(const cJSON *value, GError **error) {
    return gv_slice_parse(value->valuestring, &(int64_t){}, &(int64_t){}) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "expected A:B, two whole numbers with A below B, such as 100:200");
}

static bool check_times(const cJSON *value, GError **error) {
    double seconds = cJSON_GetNumberValue(value);
    return cJSON_IsString(value) || (seconds >= 1e-9 && seconds <= 1e8) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "expected the path of a table, or the seconds between frames, from 1e-9 to 1e8");
}

static bool check_shift(const cJSON *value, GError **error) {
    double shift[2];
    return (gv_json_numbers(value, 2, shift) && MAX(fabs(shift[0]), fabs(shift[1])) <= GV_IMAGE_MAX_SIDE) ||
           gv_fail(error, GV_ERROR_INVALID, "expected [x, y], each within %d pixels", GV_IMAGE_MAX_SIDE);
}

static bool check_features(const cJSON *list, GError **error) {
    static const gv_row members[] = {
        {"name", GV_TYPE_STRING, .flags = GV_ROW_REQUIRED},
        {"value", GV_TYPE_STRING, .flags = GV_ROW_ANY},
        {0},
    };
    const cJSON *feature = nullptr;
    cJSON_ArrayForEach(feature, list) {
        if (!gv_rows_check_object(members, feature, error))
            return false;
        const cJSON *value = gv_json_at(feature, "value");
        if (cJSON_IsArray(value) || cJSON_IsObject(value) || cJSON_IsNull(value))
            return gv_fail(error, GV_ERROR_INVALID,
                           "the value of %s must be a string, a number, true or false",
                           gv_json_string(feature, "name", ""));
    }
    return true;
}

#define REOPENS .cost = GV_REBUILDS_SOURCE
#define OPTIONAL .initial = "null", .flags = GV_ROW_NULLABLE, REOPENS

GV_ENUM_CHOICES(source_types, gv_source_type, GV_SOURCE_SIMULATOR, "simulator", GV_SOURCE_CAMERA, "camera",
                GV_SOURCE_FILES, "files", GV_SOURCE_STREAM, "stream");

const gv_row gv_source_rows[] = {
    {"source.type", GV_TYPE_CHOICE, "\"simulator\"", REOPENS, .choices = source_types,
     .help = "Where frames come from."},
    {"source.fps", GV_TYPE_NUMBER, OPTIONAL, .max = 1e6, .unit = "1/s",
     .help =
         "Frames a second. Unset, a camera keeps its own rate, and files and the simulator play at 20. For "
         "those two, 0 means as fast as the pipeline goes, with none dropped. Above 0 it also gives "
         "image files their times, if nothing else does."},
    {"source.autostart", GV_TYPE_BOOL, "true", .help = "Start capturing as soon as the daemon is up."},
    {"source.camera", GV_TYPE_STRING, "\"\"", REOPENS, .flags = GV_ROW_ANY, .check = check_camera_name,
     .help = "The camera's serial number, Aravis id or IP address. Empty takes the only camera there is."},
    {"source.path", GV_TYPE_STRING, "\"\"", REOPENS, .flags = GV_ROW_PATH,
     .help = "The folder, image file or recording to replay."},
    {"source.reference", GV_TYPE_STRING, "\"\"", REOPENS,
     .help =
         "The name of the folder's reference image. Empty takes the one that is named as such, or else the "
         "first."},
    {"source.times", GV_TYPE_NUMBER, .initial = "null", REOPENS,
     .flags = GV_ROW_ANY | GV_ROW_NULLABLE | GV_ROW_PATH, .check = check_times,
     .help = "When the images were taken: the path of a table of their names and times, as capture programs "
             "write it, or the seconds between frames. Unset, EXIF or `source.fps` is used."},
    {"source.loop", GV_TYPE_BOOL, "false", REOPENS, .help = "Start the files again after the last one."},
    {"source.frames", GV_TYPE_STRING, "\"\"", REOPENS, .check = check_slice,
     .help =
         "A:B replays the reference and then only frames A to B-1, counting from 0. Either may be left out."},
    {"source.watch", GV_TYPE_BOOL, "false", REOPENS,
     .help = "Keep watching the folder, and take each new image once it is whole."},
    {"source.endpoint", GV_TYPE_STRING, "\"\"", .cost = GV_NEEDS_RESTART,
     .help = "Where a stream source listens for pushed frames. Empty is an ipc socket beside the control "
             "socket."},
    {"source.upstream", GV_TYPE_STRING, "\"\"", .cost = GV_NEEDS_RESTART,
     .help = "Another daemon's publish endpoint, whose frames a stream source subscribes to instead of "
             "listening."},
    {"source.upstream_key", GV_TYPE_STRING, "\"\"", .cost = GV_NEEDS_RESTART, .check = check_key,
     .help = "That daemon's public key, if it encrypts its results."},

    {"camera.pixel_format", GV_TYPE_STRING, OPTIONAL,
     .help = "A GenICam pixel format such as Mono8 or Mono12p. Like the next five, unset keeps the camera's "
             "own."},
    {"camera.binning", GV_TYPE_INT, OPTIONAL, .min = 1, .max = 64, .help = "Binning in both directions."},
    {"camera.region", GV_TYPE_LIST, OPTIONAL, .check = gv_check_rectangle, .unit = "px",
     .help = "The part of the sensor to read, as [x, y, width, height] after binning."},
    {"camera.exposure_us", GV_TYPE_NUMBER, OPTIONAL, .min = 0.001, .max = 1e10, .unit = "us",
     .help = "The exposure time. Setting it turns automatic exposure off."},
    {"camera.gain", GV_TYPE_NUMBER, OPTIONAL,
     .help = "The gain in the camera's own unit, usually dB. Setting it turns automatic gain off."},
    {"camera.trigger", GV_TYPE_STRING, OPTIONAL,
     .help = "What starts a frame: off (free running), software, or an input such as Line1."},
    {"camera.features", GV_TYPE_LIST, "[]", REOPENS, .check = check_features,
     .help =
         "Any GenICam features, as {\"name\": ..., \"value\": ...}, or a name alone for a command. They are "
         "applied last, in order, read back, and applied again when the camera returns."},
    {"camera.packet_size", GV_TYPE_INT, OPTIONAL, .min = 220, .max = 16404, .unit = "bytes",
     .help = "The size of GigE Vision packets. Unset keeps the camera's own if packets of that size get "
             "through."},
    {"camera.swap_bytes", GV_TYPE_BOOL, "false", REOPENS,
     .help = "For a camera that sends 16-bit samples with the high byte first."},
    {"camera.usb_sync", GV_TYPE_BOOL, "false", REOPENS,
     .help = "Reads a USB camera one transfer at a time. That is slower, and only for a host on which queued "
             "transfers misbehave."},
    {"camera.timeout", GV_TYPE_NUMBER, "3", REOPENS, .min = 0.1, .max = 86400, .unit = "s",
     .help = "A free-running camera that is this much overdue with a whole frame is reported and reopened."},

    {"simulator.width", GV_TYPE_INT, "800", REOPENS, .min = 1, .max = GV_IMAGE_MAX_SIDE, .unit = "px",
     .help = "The width of simulated frames."},
    {"simulator.height", GV_TYPE_INT, "600", REOPENS, .min = 1, .max = GV_IMAGE_MAX_SIDE, .unit = "px",
     .help = "The height of simulated frames."},
    {"simulator.bits", GV_TYPE_INT, "8", REOPENS, .min = 8, .max = 16,
     .help = "The depth of simulated frames."},
    {"simulator.period", GV_TYPE_INT, "60", REOPENS, .min = 1, .max = 1000000, .unit = "frames",
     .help = "The length of a load cycle, which starts unloaded and peaks half-way."},
    {"simulator.strain", GV_TYPE_NUMBER, "0.01", REOPENS, .min = -0.5, .max = 1.5,
     .help = "The peak engineering strain along x."},
    {"simulator.poisson", GV_TYPE_NUMBER, "0.3", REOPENS, .min = -1, .max = 0.5,
     .help = "The contraction along y over the strain along x."},
    {"simulator.necking", GV_TYPE_NUMBER, "0", REOPENS, .max = 10,
     .help = "Extra stretch in a band across the middle, as a multiple of the strain."},
    {"simulator.shift", GV_TYPE_LIST, "[2, 0.5]", REOPENS, .check = check_shift, .unit = "px",
     .help = "The peak rigid shift, as [x, y]."},
    {"simulator.rotation", GV_TYPE_NUMBER, "0", REOPENS, .min = -360, .max = 360, .unit = "degrees",
     .help = "The peak rigid rotation about the centre, clockwise on screen."},
    {"simulator.noise", GV_TYPE_NUMBER, "1", REOPENS, .max = 255,
     .help = "The standard deviation of the noise, in grey levels of an 8-bit image."},
    {"simulator.speckle", GV_TYPE_NUMBER, "5", REOPENS, .min = 2, .max = 100, .unit = "px",
     .help = "The typical diameter of a speckle."},
    {"simulator.dogbone", GV_TYPE_BOOL, "false", REOPENS,
     .help = "Show a waisted specimen on a dark ground, not one that fills the view."},
    {"simulator.seed", GV_TYPE_INT, "1", REOPENS, .max = 2e9,
     .help = "Chooses the speckle pattern and the noise."},
    {0},
};
