#include "source/replay_settings.h"

#include <string.h>

bool gv_recording_named(const char *path) {
    return g_regex_match_simple("\\.(h5|hdf5|nxs)$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool gv_replay_carries(const gv_row *row) {
    static const char *const families[] = {"pipeline", "correlation.", "strain.",   "gauges",   "scale.",
                                           "lens.",    "load.",        "specimen.", "fatigue.", "report.",
                                           "match.",   "stereo.",      "axes.",     "probes",   "derive."};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_has_prefix(row->key, families[i]))
            return !(row->cost & GV_NEEDS_RESTART);
    return false;
}

static cJSON *carried_patch(const cJSON *document, const char *path) {
    const cJSON *recorded = gv_json_at(document, "settings");
    cJSON *patch = cJSON_CreateObject();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        const cJSON *value = gv_json_at(recorded, (*row)->key);
        if (value && gv_replay_carries(*row) && strcmp((*row)->key, "correlation.mask") != 0)
            cJSON_AddItemToObject(patch, (*row)->key, cJSON_Duplicate(value, true));
    }
    double mask = gv_json_number(document, "mask", -1);
    if (mask >= 0) {
        g_autofree char *absolute = g_canonicalize_filename(path, nullptr);
        g_autofree char *name = g_strdup_printf("%s#%.0f", absolute, mask);
        cJSON_AddStringToObject(patch, "correlation.mask", name);
    }
    return patch;
}

gv_settings *gv_replay_settings_at(const gv_recording *recording, const char *path, int64_t row,
                                   cJSON **document, GError **error) {
    g_autoptr(cJSON) stored = gv_recording_settings(recording, row, error);
    if (!stored)
        return nullptr;
    g_autoptr(cJSON) patch = carried_patch(stored, path);
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    gv_settings *settings = gv_settings_patch(defaults, patch, error);
    if (!settings)
        g_prefix_error(error, "%s: ", path);
    else if (document)
        *document = g_steal_pointer(&stored);
    return settings;
}

static bool first_generation(const gv_recording *recording, int64_t *generation, GError **error) {
    *generation = INT64_MIN;
    for (int table = GV_TABLE_FRAMES; table <= GV_TABLE_FIELD; table++)
        if (gv_recording_rows(recording, table) > 0)
            return gv_table_integer(gv_recording_table(recording, table), 0, "generation", generation, error);
    return true;
}

bool gv_replay_first_settings(const gv_recording *recording, int64_t *row, GError **error) {
    int64_t generation = 0;
    if (!first_generation(recording, &generation, error))
        return false;
    for (*row = 0; *row + 1 < gv_recording_rows(recording, GV_TABLE_SETTINGS); ++*row) {
        g_autoptr(cJSON) next =
            gv_table_json(gv_recording_table(recording, GV_TABLE_SETTINGS), *row + 1, error);
        if (!next)
            return false;
        if (gv_json_number(next, "generation", 0) > (double)generation)
            break;
    }
    return true;
}

/* The stages that give results to keep. A recording with no field still gets one, as any other input does. */
static cJSON *replay_pipeline(const cJSON *recorded) {
    cJSON *stages = cJSON_CreateArray();
    bool field = false, strain = false;
    for (const cJSON *stage = recorded->child; stage; stage = stage->next) {
        field |= strcmp(stage->valuestring, "correlation") == 0;
        strain |= strcmp(stage->valuestring, "strain") == 0;
        if (strcmp(stage->valuestring, "gauges") == 0 || strcmp(stage->valuestring, "match") == 0)
            cJSON_AddItemToArray(stages, cJSON_CreateString(stage->valuestring));
    }
    if (strain || !field)
        cJSON_InsertItemInArray(stages, 0, cJSON_CreateString("strain"));
    cJSON_InsertItemInArray(stages, 0, cJSON_CreateString("correlation"));
    return stages;
}

cJSON *gv_replay_settings(const char *path, GError **error) {
    g_autoptr(gv_recording) recording = gv_recording_open(path, error);
    int64_t row = 0;
    if (!recording || !gv_replay_first_settings(recording, &row, error))
        return nullptr;
    g_autoptr(cJSON) document = nullptr;
    g_autoptr(gv_settings) settings = gv_replay_settings_at(recording, path, row, &document, error);
    if (!settings)
        return nullptr;
    cJSON *patch = carried_patch(document, path);
    cJSON_DeleteItemFromObjectCaseSensitive(patch, "pipeline");
    cJSON_AddItemToObject(patch, "pipeline", replay_pipeline(gv_settings_json(settings, "pipeline")));
    return patch;
}

bool gv_replay_mask_named(const char *name) {
    const char *mark = strrchr(name, '#');
    g_autofree char *path = mark ? g_strndup(name, mark - name) : nullptr;
    return path && gv_recording_named(path) &&
           g_ascii_string_to_signed(mark + 1, 10, 0, G_MAXINT, nullptr, nullptr);
}

bool gv_replay_read_mask(const char *name, gv_image *image, GError **error) {
    const char *mark = strrchr(name, '#');
    g_autofree char *path = g_strndup(name, mark - name);
    g_autoptr(gv_recording) recording = gv_recording_open(path, error);
    if (!recording)
        return false;
    int64_t row = g_ascii_strtoll(mark + 1, nullptr, 10);
    if (row >= gv_recording_rows(recording, GV_TABLE_MASKS))
        return gv_fail(error, GV_ERROR_IO, "%s has no mask %s", path, mark + 1);
    return gv_recording_image(recording, GV_TABLE_MASKS, row, image, error);
}
