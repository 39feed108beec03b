#include "schema/settings_private.h"

#include <math.h>
#include <pthread.h>

static struct {
    const gv_row **rows;
    int count;
    GHashTable *places; /* key to its entry in `rows` */
} table;

static void assemble_table(void) {
    const gv_row *const parts[] = {gv_service_rows, gv_source_rows, gv_correlation_rows, gv_stereo_rows,
                                   gv_vision_rows,  gv_lab_rows,    gv_evaluation_rows};
    GPtrArray *rows = g_ptr_array_new();
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
        for (const gv_row *row = parts[part]; row->key; row++)
            g_ptr_array_add(rows, (void *)row);
    table.count = (int)rows->len;
    g_ptr_array_add(rows, nullptr);
    table.rows = (const gv_row **)g_ptr_array_free(rows, false);
    table.places = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < table.count; i++)
        g_hash_table_insert(table.places, (void *)table.rows[i]->key, &table.rows[i]);
}

const gv_row *const *gv_settings_rows(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, assemble_table);
    return table.rows;
}

int gv_settings_index(const char *key) {
    const gv_row *const *rows = gv_settings_rows();
    const gv_row *const *place = g_hash_table_lookup(table.places, key);
    return place ? (int)(place - rows) : -1;
}

const gv_row *gv_settings_row(const char *key) {
    int index = gv_settings_index(key);
    return index < 0 ? nullptr : table.rows[index];
}

gv_settings *gv_settings_copy(const gv_settings *base) {
    const gv_row *const *rows = gv_settings_rows();
    gv_settings *settings = g_malloc(sizeof *settings + (size_t)table.count * sizeof(cJSON *));
    atomic_init(&settings->references, 1);
    settings->named = nullptr;
    for (int i = 0; i < table.count; i++)
        settings->values[i] = base ? cJSON_Duplicate(base->values[i], true) : gv_row_default(rows[i]);
    return settings;
}

gv_settings *gv_settings_defaults(void) {
    return gv_settings_copy(nullptr);
}

gv_settings *gv_settings_ref(gv_settings *settings) {
    atomic_fetch_add(&settings->references, 1);
    return settings;
}

void gv_settings_unref(gv_settings *settings) {
    if (!settings || atomic_fetch_sub(&settings->references, 1) > 1)
        return;
    for (int i = 0; i < table.count; i++)
        cJSON_Delete(settings->values[i]);
    cJSON_Delete(settings->named);
    g_free(settings);
}

cJSON *gv_settings_to_json(const gv_settings *settings) {
    cJSON *object = cJSON_CreateObject();
    for (int i = 0; i < table.count; i++)
        gv_json_put(object, table.rows[i]->key, cJSON_Duplicate(settings->values[i], true));
    return object;
}

cJSON *gv_settings_describe(void) {
    cJSON *list = cJSON_CreateArray();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        cJSON_AddItemToArray(list, gv_row_describe(*row));
    return list;
}

bool gv_settings_differ(const gv_settings *a, const gv_settings *b, const char *key) {
    return !cJSON_Compare(gv_settings_json(a, key), gv_settings_json(b, key), true);
}

unsigned gv_settings_cost(const gv_settings *a, const gv_settings *b) {
    unsigned toggled = gv_settings_choices(a, "pipeline") ^ gv_settings_choices(b, "pipeline");
    unsigned cost = toggled & GV_LISTS_STRAIN ? GV_REBUILDS_FIELD : 0;
    for (int i = 0; i < table.count; i++)
        if (!cJSON_Compare(a->values[i], b->values[i], true))
            cost |= table.rows[i]->cost;
    return cost;
}

const cJSON *gv_settings_json(const gv_settings *settings, const char *key) {
    int index = gv_settings_index(key);
    if (index < 0)
        g_critical("there is no setting named %s", key);
    return index < 0 ? nullptr : settings->values[index];
}

bool gv_settings_bool(const gv_settings *settings, const char *key) {
    return cJSON_IsTrue(gv_settings_json(settings, key));
}

int gv_settings_int(const gv_settings *settings, const char *key) {
    const cJSON *value = gv_settings_json(settings, key);
    return value && cJSON_IsNumber(value) ? value->valueint : 0;
}

double gv_settings_number(const gv_settings *settings, const char *key) {
    const cJSON *value = gv_settings_json(settings, key);
    return value && cJSON_IsNumber(value) ? value->valuedouble : NAN;
}

const char *gv_settings_string(const gv_settings *settings, const char *key) {
    const char *value = cJSON_GetStringValue(gv_settings_json(settings, key));
    return value ? value : "";
}

int gv_settings_choice(const gv_settings *settings, const char *key) {
    const gv_row *row = gv_settings_row(key);
    const char *word = gv_settings_string(settings, key);
    return row ? gv_choice_index(row->choices, word) : 0;
}

unsigned gv_settings_choices(const gv_settings *settings, const char *key) {
    const gv_row *row = gv_settings_row(key);
    const cJSON *list = gv_settings_json(settings, key);
    unsigned bits = 0;
    for (const cJSON *item = list ? list->child : nullptr; row && item; item = item->next)
        bits |= 1U << (unsigned)gv_choice_index(row->choices, item->valuestring);
    return bits;
}
