#include "base/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static cJSON *child_named(const cJSON *object, const char *name, size_t length) {
    if (!cJSON_IsObject(object))
        return nullptr;
    for (cJSON *child = object->child; child; child = child->next)
        if (strncmp(child->string, name, length) == 0 && child->string[length] == '\0')
            return child;
    return nullptr;
}

const cJSON *gv_json_at(const cJSON *object, const char *path) {
    size_t length = strcspn(path, ".");
    const cJSON *child = child_named(object, path, length);
    return path[length] == '\0' ? child : gv_json_at(child, path + length + 1);
}

double gv_json_number(const cJSON *object, const char *path, double fallback) {
    const cJSON *value = gv_json_at(object, path);
    return value && cJSON_IsNumber(value) ? value->valuedouble : fallback;
}

const char *gv_json_string(const cJSON *object, const char *path, const char *fallback) {
    const cJSON *value = gv_json_at(object, path);
    return value && cJSON_IsString(value) ? value->valuestring : fallback;
}

void gv_json_put(cJSON *object, const char *path, cJSON *value) {
    size_t length = strcspn(path, ".");
    bool last = path[length] == '\0';
    cJSON *child = child_named(object, path, length);
    if (last || !cJSON_IsObject(child)) {
        g_autofree char *name = g_strndup(path, length);
        cJSON_Delete(cJSON_DetachItemViaPointer(object, child));
        child = last ? value : cJSON_CreateObject();
        cJSON_AddItemToObject(object, name, child);
    }
    if (!last)
        gv_json_put(child, path + length + 1, value);
}

bool gv_json_numbers(const cJSON *list, int count, double *numbers) {
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) != count)
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!cJSON_IsNumber(item))
            return false;
        if (numbers)
            *numbers++ = item->valuedouble;
    }
    return true;
}

char *gv_json_print(const cJSON *value) {
    char *printed = cJSON_PrintUnformatted(value);
    /* File names and cameras' texts may hold any bytes, and JSON may not. */
    char *text = g_utf8_make_valid(printed ? printed : "null", -1);
    cJSON_free(printed);
    return text;
}

void gv_json_append_string(GString *text, const char *string) {
    g_autofree char *mended = g_utf8_validate(string, -1, nullptr) ? nullptr : g_utf8_make_valid(string, -1);
    g_string_append_c(text, '"');
    for (const char *at = mended ? mended : string; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(text, '\\');
        if ((unsigned char)*at < ' ')
            g_string_append_printf(text, "\\u%04x", *at);
        else
            g_string_append_c(text, *at);
    }
    g_string_append_c(text, '"');
}

static GString *append_key(GString *text, const char *key) {
    g_string_append_c(text, ',');
    gv_json_append_string(text, key);
    return g_string_append_c(text, ':');
}

void gv_json_member_int(GString *text, const char *key, int64_t value) {
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" PRId64, value);
    g_string_append(append_key(text, key), digits);
}

void gv_json_member_bool(GString *text, const char *key, bool value) {
    g_string_append(append_key(text, key), value ? "true" : "false");
}

void gv_json_member_string(GString *text, const char *key, const char *value) {
    gv_json_append_string(append_key(text, key), value);
}

void gv_json_member_nanoseconds(GString *text, const char *key, int64_t value) {
    char digits[24];
    g_snprintf(digits, sizeof digits, "\"%" PRId64 "\"", value);
    g_string_append(append_key(text, key), digits);
}

void gv_json_member(GString *text, const char *key, const cJSON *value) {
    g_autofree char *printed = gv_json_print(value);
    g_string_append(append_key(text, key), printed);
}
