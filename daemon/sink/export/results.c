#include "sink/export/results.h"

#include "source/replay_settings.h"

#include <string.h>

/* No stored result depends on these. */
static bool may_come_late(const char *key) {
    return g_str_has_prefix(key, "scale.") || g_str_has_prefix(key, "specimen.") ||
           g_str_has_prefix(key, "report.") || strcmp(key, "load.force") == 0;
}

cJSON *gv_results_settings(const gv_recording *recording, const char *path, cJSON **first, GError **error) {
    int64_t row = 0, last_row = gv_recording_rows(recording, GV_TABLE_SETTINGS) - 1;
    if (!gv_replay_first_settings(recording, &row, error))
        return nullptr;
    g_autoptr(gv_settings) last = gv_replay_settings_at(recording, path, last_row, nullptr, error);
    g_autoptr(gv_settings) settings =
        last ? gv_replay_settings_at(recording, path, row, first, error) : nullptr;
    if (!settings)
        return nullptr;
    cJSON_AddBoolToObject(*first, "has_images", gv_recording_rows(recording, GV_TABLE_FRAMES) > 0);
    cJSON *patch = cJSON_CreateObject();
    for (const gv_row *const *each = gv_settings_rows(); *each; each++) {
        const char *key = (*each)->key;
        if (gv_replay_carries(*each))
            cJSON_AddItemToObject(
                patch, key,
                cJSON_Duplicate(gv_settings_json(may_come_late(key) ? last : settings, key), true));
    }
    return patch;
}

bool gv_results_check_settings(const gv_settings *settings, const cJSON *recorded, const cJSON *first,
                               GError **error) {
    for (const cJSON *value = recorded->child; value; value = value->next) {
        const char *key = value->string;
        const cJSON *now = gv_settings_json(settings, key);
        /* The test's own configuration names the mask by its original file. */
        if (!may_come_late(key) && !cJSON_Compare(value, now, true) &&
            !cJSON_Compare(gv_json_at(gv_json_at(first, "settings"), key), now, true))
            return gv_fail(
                error, GV_ERROR_INVALID, "%s: the stored results were made with another value%s", key,
                cJSON_IsTrue(gv_json_at(first, "has_images"))
                    ? "; `gpuvisiond analyze` makes new ones from this recording"
                    : ", and this file holds no images to make new ones from; give the original images, "
                      "or a recording that has its frames, to `gpuvisiond analyze`");
    }
    return true;
}

bool gv_results_arrays(const gv_recording *recording, gv_table_id table, int64_t row, gv_array_list *arrays,
                       GError **error) {
    gv_table_reader *reader = gv_recording_table(recording, table);
    const gv_array_list *columns = gv_table_columns(reader);
    arrays->count = 0;
    for (int i = 0; i < columns->count; i++) {
        gv_array array = columns->items[i];
        if (array.rank == 0)
            continue;
        if (row >= 0 && !gv_table_cell(reader, row, array.name, &array, error))
            return false;
        gv_array_list_add(arrays, array);
    }
    return true;
}

static bool check_points(const gv_field *field, GError **error) {
    static const struct {
        const char *name;
        gv_dtype dtype;
    } needed[] = {{"u", GV_F32}, {"v", GV_F32}, {"zncc", GV_F32}, {"status", GV_U8}};
    bool ok = field->grid.step > 0 && field->grid.step <= GV_IMAGE_MAX_SIDE &&
              (int64_t)field->grid.rows * field->grid.columns <= GV_MAX_POINTS;
    for (size_t i = 0; field->points.count > 0 && i < G_N_ELEMENTS(needed); i++) {
        const gv_array *array = gv_array_list_find(&field->points, needed[i].name);
        ok = ok && array && array->dtype == needed[i].dtype;
    }
    for (const gv_array *array = field->points.items; array < field->points.items + field->points.count;
         array++)
        ok = ok && array->rank == 2 && array->shape[0] == (size_t)field->grid.rows &&
             array->shape[1] == (size_t)field->grid.columns;
    return ok || gv_fail(error, GV_ERROR_IO, "the recording is damaged: its field is no grid of points");
}

bool gv_results_field(const gv_recording *recording, int64_t row, gv_field *field, GError **error) {
    gv_array_list arrays;
    if (!gv_results_arrays(recording, GV_TABLE_FIELD, row, &arrays, error))
        return false;
    hid_t group = gv_table_group(gv_recording_table(recording, GV_TABLE_FIELD));
    *field =
        (gv_field){.grid = {(int)gv_hdf_get_integer(group, "x0", 0), (int)gv_hdf_get_integer(group, "y0", 0),
                            (int)gv_hdf_get_integer(group, "step", 0)}};
    for (int i = 0; i < arrays.count; i++)
        gv_array_list_add(g_str_has_prefix(arrays.items[i].name, "sector_") ? &field->sectors
                                                                            : &field->points,
                          arrays.items[i]);
    if (field->points.count > 0) {
        field->grid.rows = (int)field->points.items[0].shape[0];
        field->grid.columns = (int)field->points.items[0].shape[1];
    }
    return check_points(field, error);
}
