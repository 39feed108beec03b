#include "schema/row.h"

#include "base/image.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *name, *phrase;
    int json_types;
} types[] = {
    [GV_TYPE_BOOL] = {"bool", "true or false", cJSON_True | cJSON_False},
    [GV_TYPE_INT] = {"int", "a whole number", cJSON_Number},
    [GV_TYPE_NUMBER] = {"number", "a number", cJSON_Number},
    [GV_TYPE_STRING] = {"string", "a string", cJSON_String},
    [GV_TYPE_CHOICE] = {"choice", "one of", cJSON_String},
    [GV_TYPE_CHOICES] = {"choices", "a list of", cJSON_Array},
    [GV_TYPE_STRINGS] = {"strings", "a list of strings", cJSON_Array},
    [GV_TYPE_LIST] = {"list", "a list", cJSON_Array},
    [GV_TYPE_OBJECT] = {"object", "an object", cJSON_Object},
};

int gv_choice_index(const char *const *choices, const char *word) {
    for (int i = 0; word && choices[i]; i++)
        if (strcmp(choices[i], word) == 0)
            return i;
    return -1;
}

static bool has_range(const gv_row *row) {
    return row->min != 0 || row->max != 0;
}

static bool fail_value(const gv_row *row, const cJSON *value, GError **error) {
    enum { SHOWN = 60 };
    g_autoptr(GString) wanted = g_string_new(types[row->type].phrase);
    for (int i = 0; row->choices && row->choices[i]; i++)
        g_string_append_printf(wanted, "%s %s", i ? "," : "", row->choices[i]);
    if (has_range(row))
        g_string_append_printf(wanted, " from %.12g to %.12g", row->min, row->max);
    if (row->flags & GV_ROW_AUTO)
        g_string_append(wanted, ", or auto");
    g_autofree char *given = gv_json_print(value);
    g_autofree char *shown = g_utf8_make_valid(given, (gssize)strnlen(given, SHOWN));
    return gv_fail(error, GV_ERROR_INVALID, "%s: must be %s, not %s%s", row->key, wanted->str, shown,
                   strlen(given) > SHOWN ? "..." : "");
}

static bool number_fits(const gv_row *row, double number) {
    if (row->type == GV_TYPE_INT && (number != floor(number) || (!has_range(row) && fabs(number) > INT_MAX)))
        return false;
    return isfinite(number) && (!has_range(row) || (number >= row->min && number <= row->max));
}

static bool check_items(const gv_row *row, const cJSON *list, GError **error) {
    unsigned seen = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!cJSON_IsString(item))
            return fail_value(row, item, error);
        if (row->type == GV_TYPE_STRINGS)
            continue;
        int index = gv_choice_index(row->choices, item->valuestring);
        if (index < 0)
            return fail_value(row, item, error);
        if (seen & (1U << index))
            return gv_fail(error, GV_ERROR_INVALID, "%s: \"%s\" is listed twice", row->key,
                           item->valuestring);
        seen |= 1U << index;
    }
    return true;
}

static bool check_type(const gv_row *row, const cJSON *value, GError **error) {
    if (!(value->type & types[row->type].json_types))
        return fail_value(row, value, error);
    switch (row->type) {
    case GV_TYPE_INT:
    case GV_TYPE_NUMBER:
        return number_fits(row, value->valuedouble) || fail_value(row, value, error);
    case GV_TYPE_CHOICE:
        return gv_choice_index(row->choices, value->valuestring) >= 0 || fail_value(row, value, error);
    case GV_TYPE_CHOICES:
    case GV_TYPE_STRINGS:
        return check_items(row, value, error);
    default:
        return true;
    }
}

bool gv_row_check(const gv_row *row, const cJSON *value, GError **error) {
    if ((cJSON_IsNull(value) && (row->flags & GV_ROW_NULLABLE)) ||
        ((row->flags & GV_ROW_AUTO) && g_strcmp0(cJSON_GetStringValue(value), "auto") == 0))
        return true;
    if (!(row->flags & GV_ROW_ANY) && !check_type(row, value, error))
        return false;
    if (row->check && !row->check(value, error)) {
        g_prefix_error(error, "%s: ", row->key);
        return false;
    }
    return true;
}

cJSON *gv_row_default(const gv_row *row) {
    if (row->initial_int)
        return cJSON_CreateNumber(*row->initial_int);
    if (row->initial_double)
        return cJSON_CreateNumber(*row->initial_double);
    if (row->initial_float) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE]; /* so that 0.7F shows as 0.7 */
        g_ascii_formatd(digits, sizeof digits, "%.6g", *row->initial_float);
        return cJSON_CreateNumber(g_ascii_strtod(digits, nullptr));
    }
    return row->initial ? cJSON_Parse(row->initial) : cJSON_CreateNull();
}

#define REBUILT_WORD(ID, name, topic, word) word,

cJSON *gv_cost_describe(unsigned cost) {
    static const char *const names[] = {"source", "ring", GV_MAKERS(REBUILT_WORD) "restart", nullptr};
    cJSON *list = cJSON_CreateArray();
    for (int bit = 0; names[bit]; bit++)
        if (cost & (1U << bit))
            cJSON_AddItemToArray(list, cJSON_CreateString(names[bit]));
    return list;
}

cJSON *gv_row_describe(const gv_row *row) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "key", row->key);
    cJSON_AddStringToObject(object, "type", row->flags & GV_ROW_ANY ? "any" : types[row->type].name);
    cJSON_AddItemToObject(object, "default", gv_row_default(row));
    if (has_range(row)) {
        cJSON_AddNumberToObject(object, "min", row->min);
        cJSON_AddNumberToObject(object, "max", row->max);
    }
    if (row->choices)
        cJSON_AddItemToObject(
            object, "choices",
            cJSON_CreateStringArray(row->choices, (int)g_strv_length((char **)row->choices)));
    if (row->unit)
        cJSON_AddStringToObject(object, "unit", row->unit);
    if (row->flags & GV_ROW_NULLABLE)
        cJSON_AddTrueToObject(object, "nullable");
    if (row->flags & GV_ROW_AUTO)
        cJSON_AddTrueToObject(object, "auto");
    if (row->flags & GV_ROW_REQUIRED)
        cJSON_AddTrueToObject(object, "required");
    if (row->cost)
        cJSON_AddItemToObject(object, "change", gv_cost_describe(row->cost));
    cJSON_AddStringToObject(object, "help", row->help ? row->help : "");
    return object;
}

static bool check_member(const gv_row *rows, const cJSON *member, GError **error) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const gv_row *row = rows; row && row->key; row++) {
        if (strcmp(row->key, member->string) == 0)
            return gv_row_check(row, member, error);
        g_ptr_array_add(keys, (void *)row->key);
    }
    g_ptr_array_add(keys, nullptr);
    return gv_fail_unknown(error, "key", member->string, (const char *const *)keys->pdata);
}

bool gv_rows_check_object(const gv_row *rows, const cJSON *object, GError **error) {
    if (!cJSON_IsObject(object))
        return gv_fail(error, GV_ERROR_INVALID, "must be an object");
    for (const cJSON *member = object->child; member; member = member->next)
        if (!check_member(rows, member, error))
            return false;
    for (const gv_row *row = rows; row && row->key; row++)
        if ((row->flags & GV_ROW_REQUIRED) && !cJSON_GetObjectItemCaseSensitive(object, row->key))
            return gv_fail(error, GV_ERROR_INVALID, "\"%s\" is missing", row->key);
    return true;
}

bool gv_check_point(const cJSON *value, GError **error) {
    double point[2];
    if (!gv_json_numbers(value, 2, point) || fmax(fabs(point[0]), fabs(point[1])) > 4 * GV_IMAGE_MAX_SIDE)
        return gv_fail(error, GV_ERROR_INVALID, "a point must be [x, y], in pixels");
    return true;
}

bool gv_check_rectangle(const cJSON *value, GError **error) {
    double numbers[4];
    bool good = gv_json_numbers(value, 4, numbers);
    for (int i = 0; good && i < 4; i++)
        good = numbers[i] == floor(numbers[i]) && numbers[i] >= (i < 2 ? 0 : 1) &&
               numbers[i] <= GV_IMAGE_MAX_SIDE;
    return good || gv_fail(error, GV_ERROR_INVALID,
                           "must be [x, y, width, height] in whole pixels, not empty and not negative");
}
