/* The settings of calibration files and of two cameras. */
#include "schema/settings.h"
#include "schema/settings_source.h"

GV_ENUM_CHOICES(frames, gv_axes_frame, GV_AXES_SPECIMEN, "specimen", GV_AXES_CAMERA, "camera");

cJSON *gv_camera_patch(const cJSON *entry) {
    cJSON *patch = cJSON_CreateObject();
    if (!cJSON_IsObject(entry)) {
        cJSON_AddItemToObject(patch, "source.camera", cJSON_Duplicate(entry, true));
        return patch;
    }
    for (const cJSON *member = entry->child; member; member = member->next) {
        g_autofree char *key = g_strconcat(g_str_equal(member->string, "camera") ? "source." : "camera.",
                                           member->string, nullptr);
        cJSON_AddItemToObject(patch, key, cJSON_Duplicate(member, true));
    }
    return patch;
}

/* Gives a new text of the camera's name, or NULL. */
static char *check_camera(const cJSON *entry, GError **error) {
    g_autoptr(cJSON) patch = gv_camera_patch(entry);
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    g_autoptr(gv_settings) own = gv_settings_patch(defaults, patch, error);
    if (!own)
        return nullptr;
    if (gv_settings_differ(own, defaults, "source.camera"))
        return gv_json_print(gv_settings_json(own, "source.camera"));
    gv_error_set(error, GV_ERROR_INVALID, "each needs its serial number, id or IP address");
    return nullptr;
}

static bool check_cameras(const cJSON *list, GError **error) {
    if (!list->child)
        return true;
    if (cJSON_GetArraySize(list) != 2)
        return gv_fail(error, GV_ERROR_INVALID, "expected two cameras, or none; source.camera takes one");
    g_autofree char *first = check_camera(list->child, error);
    g_autofree char *second = first ? check_camera(list->child->next, error) : nullptr;
    return second &&
           (!g_str_equal(first, second) || gv_fail(error, GV_ERROR_INVALID, "it lists %s twice", first));
}

enum { SOLVERS = GV_REBUILDS_FIELD | GV_REBUILDS_GAUGES };

const gv_row gv_stereo_rows[] = {
    {"lens.file", GV_TYPE_STRING, .flags = GV_ROW_NULLABLE, .cost = GV_NEEDS_RESTART,
     .help = "The calibration file of one camera. It is read at the start, and replaces `lens.camera_matrix` "
             "and `lens.distortion`."},
    {"source.cameras", GV_TYPE_LIST, "[]", .cost = GV_REBUILDS_SOURCE, .check = check_cameras,
     .help = "Two cameras on one trigger, in place of `source.camera`. Each is a name, or an object such as "
             "`{\"camera\": \"1234\", \"gain\": 3}` whose other members replace `camera.*` for that camera."},
    {"stereo.calibration", GV_TYPE_STRING, .flags = GV_ROW_NULLABLE, .cost = GV_NEEDS_RESTART,
     .help = "The calibration file of two cameras. It is read at the start, and replaces `stereo.rig`."},
    {"stereo.rig", GV_TYPE_OBJECT, .flags = GV_ROW_NULLABLE, .cost = GV_REBUILDS_SOURCE | SOLVERS,
     .help = "Two calibrated cameras, with the members of `rig.json`. With it frames are pairs, and are "
             "measured in three dimensions."},
    {"stereo.max_epipolar", GV_TYPE_NUMBER, "0.5", .min = 0.01, .max = 100, .unit = "px", .cost = SOLVERS,
     .help = "A match that lies further from its epipolar line is an `outlier`."},
    {"stereo.fixed", GV_TYPE_LIST, .flags = GV_ROW_NULLABLE, .check = gv_check_rectangle, .unit = "px",
     .cost = GV_REBUILDS_FIELD,
     .help = "A speckled part of the field that does not move, as [x, y, width, height] in camera 0's "
             "reference. If it seems to, a camera is reported as bumped."},
    {"axes.frame", GV_TYPE_CHOICE, "\"specimen\"", .choices = frames, .cost = GV_REBUILDS_FIELD,
     .help = "The axes of stereo results: in the best-fit plane of the reference shape, or camera 0's own."},
    {"simulator.lift", GV_TYPE_NUMBER, "5", .min = -100, .max = 100, .unit = "px", .cost = GV_REBUILDS_SOURCE,
     .help = "With a rig, the peak motion towards camera 0, in the length that a pixel covers."},
    {"simulator.bend", GV_TYPE_NUMBER, "60", .min = 0.1, .max = 90, .unit = "degrees",
     .cost = GV_REBUILDS_SOURCE,
     .help = "With a rig, the arc through which the specimen curves over the height of the view."},
    {0},
};
