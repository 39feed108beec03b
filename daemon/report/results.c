#include "report/results.h"

#include "base/array_values.h"
#include "schema/evaluation.h"
#include "source/replay_settings.h"

#include <string.h>

bool gv_results_may_come_late(const char *key) {
    return g_str_has_prefix(key, "scale.") || g_str_has_prefix(key, "specimen.") ||
           g_str_has_prefix(key, "report.") || strcmp(key, "load.force") == 0 || gv_setting_evaluates(key);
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
                cJSON_Duplicate(gv_settings_json(gv_results_may_come_late(key) ? last : settings, key),
                                true));
    }
    return patch;
}

bool gv_results_check_settings(const gv_settings *settings, const cJSON *recorded, const cJSON *first,
                               GError **error) {
    for (const cJSON *value = recorded->child; value; value = value->next) {
        const char *key = value->string;
        const cJSON *now = gv_settings_json(settings, key);
        /* The test's own configuration names the mask by its original file. */
        if (!gv_results_may_come_late(key) && !cJSON_Compare(value, now, true) &&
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

bool gv_results_latest(const gv_recording *recording, gv_table_id table, gv_row_key key, int64_t *row,
                       GError **error) {
    key.seq += key.seq < INT64_MAX;
    *row = 0;
    bool found = gv_recording_rows(recording, table) == 0 ||
                 gv_table_seek(gv_recording_table(recording, table), key, row, error);
    --*row;
    return found;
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

/* The columns that hold one number, and come before the frame's stamp. */
static bool read_attributes(gv_table_reader *table, int64_t row, gv_attributes *attributes, GError **error) {
    const gv_array_list *columns = gv_table_columns(table);
    for (int i = 0; i < columns->count && strcmp(columns->items[i].name, "frame_id") != 0; i++) {
        gv_array cell = columns->items[i];
        if (cell.rank > 0)
            continue;
        if (row >= 0 && !gv_table_cell(table, row, cell.name, &cell, error))
            return false;
        double value = row < 0 ? 0 : gv_array_value(&cell, 0);
        if (attributes->count == GV_ATTRIBUTES_MAX)
            return gv_fail(error, GV_ERROR_IO, "the recording is damaged: a table has too many columns");
        if (cell.dtype == GV_I64)
            gv_attributes_add_int(attributes, columns->items[i].name, (int64_t)CLAMP(value, -1e15, 1e15));
        else
            gv_attributes_add_number(attributes, columns->items[i].name, value);
    }
    return true;
}

/* A row has room for every keypoint, and for a transform. */
static bool trim_matches(gv_result *result, bool is_description, GError **error) {
    gv_array_list *arrays = &result->arrays;
    double pairs = gv_attributes_number(&result->attributes, "pairs");
    const gv_array *transform = gv_array_list_find(arrays, "transform");
    bool whole = arrays->count > 1 && transform == &arrays->items[arrays->count - 1] &&
                 gv_array_elements(transform) == 6;
    for (gv_array *array = arrays->items; whole && array < transform; array++) {
        whole = array->rank <= 2 && pairs >= 0 && pairs <= (double)array->shape[0];
        if (whole && !is_description)
            array->shape[0] = (size_t)pairs;
    }
    arrays->count -= whole && !is_description && gv_attributes_number(&result->attributes, "found") == 0;
    return whole || gv_fail(error, GV_ERROR_IO, "the recording is damaged: its matches are no list of pairs");
}

bool gv_results_read(const gv_recording *recording, gv_table_id table, int64_t row, gv_result *result,
                     gv_field *field, GError **error) {
    *result = (gv_result){.field = table == GV_TABLE_FIELD ? field : nullptr};
    if (!gv_results_arrays(recording, table, row, &result->arrays, error))
        return false;
    if (table == GV_TABLE_MATCHES)
        return read_attributes(gv_recording_table(recording, table), row, &result->attributes, error) &&
               trim_matches(result, row < 0, error);
    return table != GV_TABLE_FIELD || gv_results_field(recording, row, field, error);
}
