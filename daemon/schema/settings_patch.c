/* Makes new settings from a patch, a file or KEY=VALUE texts. */
#include "schema/settings_private.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    gv_settings *settings;
    GHashTable *given;    /* the keys that this patch has set */
    const cJSON *culprit; /* the member that was refused */
} patching;

static bool is_group(const char *key) {
    size_t length = strlen(key);
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        if (strncmp((*row)->key, key, length) == 0 && (*row)->key[length] == '.')
            return true;
    return false;
}

static bool fail_unknown(const char *key, GError **error) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        g_ptr_array_add(keys, (void *)(*row)->key);
    g_ptr_array_add(keys, nullptr);
    return gv_fail_unknown(error, "setting", key, (const char *const *)keys->pdata);
}

static bool store(patching *patch, int index, const cJSON *value, GError **error) {
    const gv_row *row = gv_settings_rows()[index];
    if (!g_hash_table_add(patch->given, (void *)row->key))
        return gv_fail(error, GV_ERROR_INVALID, "%s: is given twice", row->key);
    if (!gv_row_check(row, value, error))
        return false;
    cJSON_Delete(patch->settings->values[index]);
    patch->settings->values[index] = cJSON_Duplicate(value, true);
    if (patch->settings->named) {
        cJSON_DeleteItemFromObjectCaseSensitive(patch->settings->named, row->key);
        cJSON_AddItemToObject(patch->settings->named, row->key, cJSON_Duplicate(value, true));
    }
    return true;
}

static bool apply_members(patching *patch, const char *prefix, const cJSON *object, GError **error) {
    for (const cJSON *member = object->child; member; member = member->next) {
        g_autofree char *key = g_strconcat(prefix, member->string, nullptr);
        g_autofree char *inner = g_strconcat(key, ".", nullptr);
        int index = gv_settings_index(key);
        bool applied = false;
        patch->culprit = member;
        if (index >= 0)
            applied = store(patch, index, member, error);
        else if (cJSON_IsObject(member) && (member->child || is_group(key)))
            applied = apply_members(patch, inner, member, error);
        else if (is_group(key))
            gv_error_set(error, GV_ERROR_INVALID, "%s: is a group of settings, and must be an object", key);
        else
            fail_unknown(key, error);
        if (!applied)
            return false;
    }
    return true;
}

static bool apply(gv_settings *settings, const cJSON *object, const cJSON **culprit, GError **error) {
    if (!cJSON_IsObject(object))
        return gv_fail(error, GV_ERROR_INVALID, "settings must be a JSON object");
    g_autoptr(GHashTable) given = g_hash_table_new(nullptr, nullptr);
    patching patch = {.settings = settings, .given = given};
    bool applied = apply_members(&patch, "", object, error);
    if (culprit)
        *culprit = patch.culprit;
    return applied;
}

static bool check_together(const gv_settings *settings, GError **error) {
    unsigned stages = gv_settings_choices(settings, "pipeline");
    if ((stages & GV_LISTS_STRAIN) && !(stages & GV_LISTS_FIELD))
        return gv_fail(error, GV_ERROR_INVALID, "pipeline: strain needs correlation in the list too");
    int first = gv_settings_int(settings, "correlation.pyramid.first");
    if (first >= 0 && first < gv_settings_int(settings, "correlation.pyramid.last"))
        return gv_fail(error, GV_ERROR_INVALID,
                       "correlation.pyramid.first: must not be below correlation.pyramid.last");
    return true;
}

gv_settings *gv_settings_patch(const gv_settings *base, const cJSON *patch, GError **error) {
    g_autoptr(gv_settings) settings = gv_settings_copy(base);
    return apply(settings, patch, nullptr, error) && check_together(settings, error)
               ? g_steal_pointer(&settings)
               : nullptr;
}

/* Reads one byte past the limit at most, so that a wrong file is refused at once. */
static char *read_file(const char *path, size_t *length, GError **error) {
    g_autofree char *text = g_malloc(GV_JSON_MAX_BYTES + 1);
    FILE *file = fopen(path, "rbe");
    *length = file ? fread(text, 1, GV_JSON_MAX_BYTES + 1, file) : 0;
    int failure = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);
    if (failure)
        gv_error_set(error, GV_ERROR_INVALID, "%s", g_strerror(failure));
    return failure ? nullptr : g_steal_pointer(&text);
}

static bool apply_file(gv_settings *settings, const char *path, GError **error) {
    size_t length = 0;
    g_autofree char *text = read_file(path, &length, error);
    g_autoptr(cJSON) root = text ? gv_json_parse(text, length, error) : nullptr;
    const cJSON *culprit = nullptr;
    if (root && apply(settings, root, &culprit, error))
        return true;
    if (root)
        g_prefix_error(error, "line %d: ", gv_json_line(text, length, root, culprit));
    g_prefix_error(error, "%s: ", path);
    return false;
}

/* `a,b` for a list of words, as people type one. */
static cJSON *split_words(const char *text) {
    g_auto(GStrv) words = g_strsplit_set(text, ",[]", -1);
    cJSON *list = cJSON_CreateArray();
    for (char **word = words; *word; word++)
        if (*g_strstrip(*word))
            cJSON_AddItemToArray(list, cJSON_CreateString(*word));
    return list;
}

static cJSON *parse_value(const gv_row *row, const char *text, GError **error) {
    g_autoptr(GError) problem = nullptr;
    g_autoptr(cJSON) value = gv_json_parse(text, strlen(text), &problem);
    /* A serial number or a folder named 2024 is text, though it reads as JSON. */
    bool wants_text = row && (row->type == GV_TYPE_STRING || row->type == GV_TYPE_CHOICE);
    if (value && !(wants_text && (cJSON_IsNumber(value) || cJSON_IsBool(value))))
        return g_steal_pointer(&value);
    if (row && row->type == GV_TYPE_CHOICES && !strchr(text, '"'))
        return split_words(text);
    bool meant_as_json = *text == '"' || (!wants_text && (*text == '[' || *text == '{'));
    if (!meant_as_json)
        return cJSON_CreateString(text);
    g_propagate_error(error, g_steal_pointer(&problem));
    return nullptr;
}

bool gv_settings_parse_assignment(cJSON *patch, const char *assignment, GError **error) {
    const char *equals = strchr(assignment, '=');
    if (!g_utf8_validate(assignment, -1, nullptr))
        return gv_fail(error, GV_ERROR_INVALID, "a KEY=VALUE is not valid UTF-8");
    if (!equals || equals == assignment)
        return gv_fail(error, GV_ERROR_INVALID, "\"%s\" is not KEY=VALUE", assignment);
    g_autofree char *key = g_strstrip(g_strndup(assignment, (size_t)(equals - assignment)));
    cJSON *value = parse_value(gv_settings_row(key), equals + 1, error);
    if (!value) {
        g_prefix_error(error, "%s: ", key);
        return false;
    }
    cJSON_DeleteItemFromObjectCaseSensitive(patch, key);
    cJSON_AddItemToObject(patch, key, value);
    return true;
}

gv_settings *gv_settings_gather(const gv_settings *base, const char *path, char *const *assignments,
                                GError **error) {
    g_autoptr(gv_settings) settings = gv_settings_copy(base);
    settings->named = cJSON_CreateObject();
    if (path && !apply_file(settings, path, error))
        return nullptr;
    for (; assignments && *assignments; assignments++) {
        g_autoptr(cJSON) patch = cJSON_CreateObject();
        if (!gv_settings_parse_assignment(patch, *assignments, error) ||
            !apply(settings, patch, nullptr, error))
            return nullptr;
    }
    return check_together(settings, error) ? g_steal_pointer(&settings) : nullptr;
}

cJSON *gv_settings_named(const gv_settings *settings) {
    return settings->named ? cJSON_Duplicate(settings->named, true) : cJSON_CreateObject();
}

gv_settings *gv_settings_follow_edits(const cJSON *in_force, const cJSON *named_before,
                                      const gv_settings *configured, GError **error) {
    g_autoptr(cJSON) kept = cJSON_CreateObject();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        const char *key = (*row)->key;
        const cJSON *before = cJSON_GetObjectItemCaseSensitive(named_before, key);
        const cJSON *now = cJSON_GetObjectItemCaseSensitive(configured->named, key);
        const cJSON *value = gv_json_at(in_force, key);
        bool edited = before != now && !cJSON_Compare(before, now, true);
        if (value && !edited && !((*row)->cost & GV_NEEDS_RESTART))
            cJSON_AddItemToObject(kept, key, cJSON_Duplicate(value, true));
    }
    return gv_settings_patch(configured, kept, error);
}

gv_settings *gv_settings_patch_named(const gv_settings *base, const cJSON *patch, GError **error) {
    gv_settings *settings = gv_settings_patch(base, patch, error);
    if (!settings || !base->named)
        return settings;
    settings->named = cJSON_Duplicate(base->named, true);
    for (const cJSON *item = patch->child; item; item = item->next) {
        cJSON_DeleteItemFromObjectCaseSensitive(settings->named, item->string);
        cJSON_AddItemToObject(settings->named, item->string, cJSON_Duplicate(item, true));
    }
    return settings;
}
