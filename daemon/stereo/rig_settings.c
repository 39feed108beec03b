#include "stereo/rig_settings.h"

#include "stereo/rig_file.h"

static bool add_lens(cJSON *patch, const char *path, GError **error) {
    gv_rig rig = {};
    if (!gv_rig_read(path, &rig, error))
        return false;
    if (rig.count != 1)
        return gv_fail(error, GV_ERROR_INVALID, "%s holds two cameras, which is for stereo.calibration",
                       path);
    g_autoptr(cJSON) written = gv_rig_to_json(&rig);
    const cJSON *camera = gv_json_at(written, "cameras")->child;
    cJSON_AddItemToObject(patch, "lens.camera_matrix",
                          cJSON_Duplicate(gv_json_at(camera, "camera_matrix"), true));
    cJSON_AddItemToObject(patch, "lens.distortion", cJSON_Duplicate(gv_json_at(camera, "distortion"), true));
    return true;
}

static bool add_rig(cJSON *patch, const char *path, GError **error) {
    gv_rig rig = {};
    if (!gv_rig_read(path, &rig, error))
        return false;
    if (rig.count != 2)
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s holds one camera, so it is no whole rig; it suits lens.file", path);
    cJSON_AddItemToObject(patch, "stereo.rig", gv_rig_to_json(&rig));
    return true;
}

gv_settings *gv_calibration_files_apply(gv_settings *settings, GError **error) {
    static const struct {
        const char *key;
        bool (*add)(cJSON *patch, const char *path, GError **error);
    } files[] = {{"lens.file", add_lens}, {"stereo.calibration", add_rig}};
    g_autoptr(gv_settings) given = settings;
    g_autoptr(cJSON) patch = cJSON_CreateObject();
    for (size_t i = 0; given && i < G_N_ELEMENTS(files); i++) {
        const char *path = gv_settings_string(given, files[i].key);
        if (*path && !files[i].add(patch, path, error)) {
            g_prefix_error(error, "%s: ", files[i].key);
            return nullptr;
        }
    }
    return patch->child ? gv_settings_patch_named(given, patch, error) : g_steal_pointer(&given);
}

bool gv_settings_hold_rig(const gv_settings *settings) {
    return cJSON_IsObject(gv_settings_json(settings, "stereo.rig"));
}

/* It is read from its text, as a recording holds it, so that a replay gets the same bits. */
bool gv_rig_from_settings(const gv_settings *settings, gv_rig *rig, GError **error) {
    g_autofree char *text = gv_json_print(gv_settings_json(settings, "stereo.rig"));
    if (gv_rig_parse(text, rig, error) &&
        (rig->count == 2 || gv_fail(error, GV_ERROR_INVALID, "it holds one camera, and needs two")))
        return true;
    g_prefix_error(error, "stereo.rig: ");
    return false;
}

char *gv_rig_name(const gv_settings *settings) {
    const char *path = gv_settings_string(settings, "stereo.calibration");
    return *path ? g_strconcat("stereo.calibration: ", path, nullptr) : g_strdup("stereo.rig");
}
