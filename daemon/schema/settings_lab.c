/* The settings of recording, replay, real units, load channels and export. */
#include "schema/lab.h"
#include "schema/lens.h"

#include <string.h>

static bool check_camera_matrix(const cJSON *value, GError **error) {
    double m[3][3];
    bool ok = cJSON_GetArraySize(value) == 3;
    for (int row = 0; ok && row < 3; row++)
        ok = gv_json_numbers(cJSON_GetArrayItem(value, row), 3, m[row]);
    if (ok && m[0][0] > 0 && m[1][1] > 0 && m[0][1] == 0 && m[1][0] == 0 && m[2][0] == 0 && m[2][1] == 0 &&
        m[2][2] == 1)
        return true;
    return gv_fail(
        error, GV_ERROR_INVALID,
        "must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with fx and fy above 0, as OpenCV gives it");
}

static bool check_distortion(const cJSON *value, GError **error) {
    double coefficients[GV_LENS_COEFFICIENTS];
    return gv_lens_coefficients(value, coefficients, error);
}

static bool check_positive(const cJSON *value, GError **error) {
    return value->valuedouble > 0 || gv_fail(error, GV_ERROR_INVALID, "must be above 0");
}

static bool check_range(const cJSON *value, GError **error) {
    double range[2];
    return (gv_json_numbers(value, 2, range) && range[0] < range[1]) ||
           gv_fail(error, GV_ERROR_INVALID, "must be [low, high], with low below high");
}

static bool check_label(const cJSON *value, GError **error) {
    size_t length = strlen(value->valuestring);
    return (length > 0 && length <= 64) || gv_fail(error, GV_ERROR_INVALID, "must be 1 to 64 bytes long");
}

static const gv_row channel_rows[] = {
    {.key = "name", .type = GV_TYPE_STRING, .flags = GV_ROW_REQUIRED, .check = check_label},
    {.key = "unit", .type = GV_TYPE_STRING, .check = check_label},
    {.key = "delay", .type = GV_TYPE_NUMBER, .min = -60, .max = 60},
    {.key = "latency", .type = GV_TYPE_NUMBER, .min = 0, .max = 60},
    {0},
};

static bool check_channels(const cJSON *value, GError **error) {
    if (cJSON_GetArraySize(value) > GV_MAX_LOAD_CHANNELS)
        return gv_fail(error, GV_ERROR_LIMIT, "holds more than %d channels", GV_MAX_LOAD_CHANNELS);
    for (const cJSON *channel = value->child; channel; channel = channel->next) {
        if (!gv_rows_check_object(channel_rows, channel, error))
            return false;
        const char *name = gv_json_string(channel, "name", "");
        for (const cJSON *earlier = value->child; earlier != channel; earlier = earlier->next)
            if (strcmp(name, gv_json_string(earlier, "name", "")) == 0)
                return gv_fail(error, GV_ERROR_INVALID, "names \"%s\" twice", name);
    }
    return true;
}

static bool check_roles(const cJSON *value, bool numbers, GError **error) {
    const char *const *roles = GV_CHOICES("time", "force", "stress", "strain", "transverse");
    for (const cJSON *member = value->child; member; member = member->next) {
        if (gv_choice_index(roles, member->string) < 0)
            return gv_fail_unknown(error, "quantity", member->string, roles);
        if (!cJSON_IsString(member) && !(numbers && cJSON_IsNumber(member) && member->valuedouble >= 1))
            return gv_fail(error, GV_ERROR_INVALID, "%s must be %s", member->string,
                           numbers ? "a heading, or a column counted from 1" : "a unit");
    }
    return true;
}

static bool check_load_columns(const cJSON *value, GError **error) {
    return check_roles(value, true, error);
}

static bool check_load_units(const cJSON *value, GError **error) {
    return check_roles(value, false, error);
}

GV_ENUM_CHOICES(triggers, gv_trigger_kind, GV_TRIGGER_NONE, "none", GV_TRIGGER_MANUAL, "manual",
                GV_TRIGGER_GAUGE, "gauge", GV_TRIGGER_BREAK, "break");
GV_FLAG_CHOICES(formats, gv_export_format, GV_EXPORT_CSV, "csv", GV_EXPORT_HDF5, "hdf5", GV_EXPORT_VTK, "vtk",
                GV_EXPORT_PNG, "png", GV_EXPORT_MP4, "mp4", GV_EXPORT_SERIES, "series");

const gv_row gv_lab_rows[] = {
    {.key = "record.directory",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .cost = GV_NEEDS_RESTART,
     .help =
         "Where recordings go; made if missing. Empty means the service's state folder under systemd, and "
         "else the working directory."},
    {.key = "record.frames",
     .type = GV_TYPE_BOOL,
     .initial = "true",
     .help = "Whether recordings hold the images. Without them they hold the results and the reference."},
    {.key = "record.every",
     .type = GV_TYPE_INT,
     .initial = "1",
     .min = 1,
     .max = 1e9,
     .unit = "frames",
     .help = "Keeps every n-th image. Results are kept for every frame."},
    {.key = "record.compress",
     .type = GV_TYPE_BOOL,
     .initial = "false",
     .help = "Compresses images without loss, at some cost in speed."},
    {.key = "record.trigger",
     .type = GV_TYPE_CHOICE,
     .initial = "\"none\"",
     .choices = triggers,
     .help = "What an armed recording waits for: nothing, a command, a gauge that reaches "
             "record.trigger_level, or the specimen's break."},
    {.key = "record.trigger_gauge",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help = "The gauge that the trigger watches. Empty means any."},
    {.key = "record.trigger_level",
     .type = GV_TYPE_NUMBER,
     .initial = "0.01",
     .min = -1,
     .max = 100,
     .help = "The gauge trigger fires at this strain or beyond; a negative level is for compression. The "
             "break trigger fires on a jump of this size from one frame to the next."},
    {.key = "record.pre_trigger",
     .type = GV_TYPE_INT,
     .initial = "0",
     .min = 0,
     .max = 1e7,
     .unit = "frames",
     .help = "At least this many frames from before the trigger are kept. They wait in memory."},
    {.key = "record.count",
     .type = GV_TYPE_INT,
     .initial = "0",
     .min = 0,
     .max = 2e9,
     .unit = "frames",
     .help = "A recording ends by itself after this many frames from its start or trigger. 0 means never."},
    {.key = "record.buffer",
     .type = GV_TYPE_INT,
     .initial = "256",
     .min = 1,
     .max = 1 << 20,
     .unit = "MiB",
     .help = "Memory that bridges the disk's pauses. It grows to hold at least eight frames."},
    {.key = "replay.exact",
     .type = GV_TYPE_BOOL,
     .initial = "true",
     .cost = GV_REBUILDS_SOURCE,
     .help = "Replaying a recording with its own settings solves the frames that were solved live, from the "
             "saved state, and so repeats the live numbers. With false, every frame is solved afresh."},
    {.key = "scale.from",
     .type = GV_TYPE_LIST,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = gv_check_point,
     .unit = "px",
     .help = "One of two points in the specimen's plane that are scale.distance apart."},
    {.key = "scale.to",
     .type = GV_TYPE_LIST,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = gv_check_point,
     .unit = "px",
     .help = "The other point."},
    {.key = "scale.distance",
     .type = GV_TYPE_NUMBER,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = check_positive,
     .unit = "mm",
     .help = "The true distance between the two points. With it, results come in millimetres too."},
    {.key = "lens.camera_matrix",
     .type = GV_TYPE_LIST,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .cost = GV_REBUILDS_FIELD | GV_REBUILDS_GAUGES,
     .check = check_camera_matrix,
     .unit = "px",
     .help = "OpenCV's camera matrix, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]."},
    {.key = "lens.distortion",
     .type = GV_TYPE_LIST,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .cost = GV_REBUILDS_FIELD | GV_REBUILDS_GAUGES,
     .check = check_distortion,
     .help = "OpenCV's distortion coefficients, [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4], of which "
             "the first 4, 5, 8 or all are given. Results are then those of a lens with no distortion."},
    {.key = "load.channels",
     .type = GV_TYPE_LIST,
     .initial = "[]",
     .check = check_channels,
     .help = "External channels, each {\"name\": \"force\", \"unit\": \"kN\"}. An optional \"delay\" is the "
             "seconds by which its timestamps are late. \"latency\" is the seconds that its samples take to "
             "arrive, where that is over 0.5."},
    {.key = "load.endpoint",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .cost = GV_NEEDS_RESTART,
     .help = "Where programs push samples. Empty means an ipc socket beside the control socket."},
    {.key = "load.max_gap",
     .type = GV_TYPE_NUMBER,
     .initial = "2",
     .min = 0.001,
     .max = 60,
     .unit = "s",
     .help = "A channel has no value between samples that are further apart, and a frame waits this long "
             "for the sample that follows it."},
    {.key = "load.force",
     .type = GV_TYPE_STRING,
     .initial = "\"force\"",
     .help = "The channel that holds the force, in N, kN, MN, lbf or kip."},
    {.key = "load.file",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .cost = GV_NEEDS_RESTART,
     .help = "A testing machine's export, from which `analyze`, `export`, `report` and the review take the "
             "force."},
    {.key = "load.columns",
     .type = GV_TYPE_OBJECT,
     .initial = "{}",
     .cost = GV_NEEDS_RESTART,
     .check = check_load_columns,
     .help =
         "Where its headings leave a doubt: a heading, or a column counted from 1, for any of time, force, "
         "stress, strain and transverse, as in {\"time\": \"Time\", \"force\": 3}."},
    {.key = "load.units",
     .type = GV_TYPE_OBJECT,
     .initial = "{}",
     .cost = GV_NEEDS_RESTART,
     .check = check_load_units,
     .help = "Units that the file does not state, as in {\"stress\": \"MPa\"}."},
    {.key = "load.offset",
     .type = GV_TYPE_NUMBER,
     .initial = "0",
     .cost = GV_NEEDS_RESTART,
     .unit = "s",
     .help = "The file's time at the reference image."},
    {.key = "specimen.area",
     .type = GV_TYPE_NUMBER,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = check_positive,
     .unit = "mm2",
     .help = "The original cross-section. With the force it gives engineering stress in MPa."},
    {.key = "fatigue.hysteresis",
     .type = GV_TYPE_NUMBER,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = check_positive,
     .help = "How far a gauge's strain must turn back for a peak or valley to count. null means twelve "
             "times the gauge's uncertainty, and at least 0.0001."},
    {.key = "export.formats",
     .type = GV_TYPE_CHOICES,
     .initial = "[\"csv\"]",
     .choices = formats,
     .cost = GV_NEEDS_RESTART,
     .help = "What `analyze` and `export` write: CSV tables, one HDF5 file, a time series for ParaView, "
             "pictures of the field over the specimen, and a movie. `series` is `csv` without the table of "
             "each field."},
    {.key = "export.quantity",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help =
         "The field array that pictures and movies show. Empty means exx where there is strain, and else u."},
    {.key = "export.range",
     .type = GV_TYPE_LIST,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = check_range,
     .help = "[low, high] of their colour scale, in the array's own unit. null fits it to each picture, and "
             "to a whole movie."},
    {.key = "report.specimen",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help = "For the report: what was tested."},
    {.key = "report.camera",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help = "For the report: the camera's maker and model. Empty takes them from the camera."},
    {.key = "report.lens",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help = "For the report: the lens's maker, model and focal length."},
    {.key = "report.aperture",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help = "For the report: the f-number."},
    {.key = "report.pattern",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help = "For the report: how the speckle was applied."},
    {.key = "report.distance",
     .type = GV_TYPE_NUMBER,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = check_positive,
     .unit = "mm",
     .help = "For the report: the stand-off distance from the lens to the specimen."},
    {.key = "report.axial",
     .type = GV_TYPE_STRING,
     .initial = "\"\"",
     .help = "The gauge along the load, for the modulus. Empty means the one called axial, and else the one "
             "that strains most."},
    {.key = "report.fit",
     .type = GV_TYPE_LIST,
     .initial = "null",
     .flags = GV_ROW_NULLABLE,
     .check = check_range,
     .unit = "MPa",
     .help = "[low, high] stress between which the modulus is fitted. null takes the widest straight part of "
             "the first loading."},
    {0},
};
