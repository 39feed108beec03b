#include "recording/dimensions.h"

static const char *const KEYS[] = {"scale.from", "scale.to", "scale.distance", "specimen.area", "load.force"};

typedef struct {
    int64_t generation; /* the first that it holds for */
    gv_settings *settings;
} stretch;

struct gv_dimensions {
    GArray *stretches;
};

/* They are often measured late, so a first value also holds for the frames before it. */
static void give_to_earlier(cJSON *history, const char *key, const cJSON *value) {
    for (cJSON *entry = history->child; entry; entry = entry->next)
        cJSON_AddItemToObject(cJSON_GetObjectItem(entry, "values"), key, cJSON_Duplicate(value, true));
}

static void tell_change(GString *changes, const char *key, const cJSON *before, const cJSON *after,
                        double seconds) {
    g_autofree char *from = gv_json_print(before), *to = gv_json_print(after);
    g_string_append_printf(changes, "%s%s went from %s to %s at %.1f s", changes->len ? "; " : "", key, from,
                           to, seconds);
}

/* A value that is unset again stays as it was. */
static void add_row(cJSON *history, const cJSON *row, const cJSON *named, double seconds, GString *changes) {
    const cJSON *last = gv_json_at(history->child ? history->child->prev : nullptr, "values");
    cJSON *values = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        const cJSON *before = cJSON_GetObjectItemCaseSensitive(last, KEYS[i]);
        const cJSON *value = gv_json_at(gv_json_at(row, "settings"), KEYS[i]);
        value = value && !cJSON_IsNull(value) ? value : before;
        if (!value || cJSON_GetObjectItemCaseSensitive(named, KEYS[i]))
            continue;
        if (!before)
            give_to_earlier(history, KEYS[i], value);
        else if (!cJSON_Compare(before, value, true))
            tell_change(changes, KEYS[i], before, value, seconds);
        cJSON_AddItemToObject(values, KEYS[i], cJSON_Duplicate(value, true));
    }
    if (last && cJSON_Compare(last, values, true)) {
        cJSON_Delete(values);
        return;
    }
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddNumberToObject(entry, "generation", gv_json_number(row, "generation", 0));
    cJSON_AddItemToObject(entry, "values", values);
    cJSON_AddItemToArray(history, entry);
}

bool gv_dimensions_trace(const gv_recording *recording, const gv_settings *settings, cJSON *document,
                         GError **error) {
    gv_table_reader *table = gv_recording_table(recording, GV_TABLE_SETTINGS);
    g_autoptr(cJSON) named = gv_settings_named(settings);
    g_autoptr(cJSON) history = cJSON_CreateArray();
    g_autoptr(GString) changes = g_string_new(nullptr);
    int64_t first_ns = 0, time_ns = 0;
    for (int64_t row = 0; row < gv_table_rows(table); row++) {
        g_autoptr(cJSON) stored = gv_table_json(table, row, error);
        if (!stored || !gv_table_integer(table, row, "time_ns", &time_ns, error))
            return false;
        first_ns = row == 0 ? time_ns : first_ns;
        add_row(history, stored, named, gv_seconds_between(first_ns, time_ns), changes);
    }
    gv_json_put(document, "dimensions.history", g_steal_pointer(&history));
    if (changes->len == 0)
        return true;
    g_string_prepend(changes, "During the recording, ");
    g_string_append(changes,
                    ". Each frame has the value that was in force when it was taken; give one with --set "
                    "to use it for all.");
    gv_json_put(document, "dimensions.warning", cJSON_CreateString(changes->str));
    return true;
}

const char *gv_dimensions_warning(const cJSON *document) {
    return gv_json_string(document, "dimensions.warning", nullptr);
}

static void clear_stretch(void *data) {
    gv_settings_unref(((stretch *)data)->settings);
}

gv_dimensions *gv_dimensions_new(gv_settings *settings, const cJSON *document) {
    gv_dimensions *dimensions = g_new(gv_dimensions, 1);
    GArray *stretches = dimensions->stretches = g_array_new(false, false, sizeof(stretch));
    g_array_set_clear_func(stretches, clear_stretch);
    const cJSON *entry = nullptr;
    cJSON_ArrayForEach(entry, gv_json_at(document, "dimensions.history")) {
        stretch next = {(int64_t)gv_json_number(entry, "generation", 0),
                        gv_settings_patch(settings, gv_json_at(entry, "values"), nullptr)};
        if (next.settings)
            g_array_append_val(stretches, next);
    }
    if (stretches->len == 0)
        g_array_append_vals(stretches, &(stretch){0, gv_settings_ref(settings)}, 1);
    return dimensions;
}

void gv_dimensions_free(gv_dimensions *dimensions) {
    g_array_unref(dimensions->stretches);
    g_free(dimensions);
}

gv_settings *gv_dimensions_at(const gv_dimensions *dimensions, int64_t generation) {
    const stretch *first = (const stretch *)dimensions->stretches->data;
    const stretch *found = first + dimensions->stretches->len - 1;
    while (found > first && found->generation > generation)
        found--;
    return found->settings;
}
