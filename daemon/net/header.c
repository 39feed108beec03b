#include "net/header.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void append_number(GString *header, const char *format, double number) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(header,
                    isfinite(number) ? g_ascii_formatd(digits, sizeof digits, format, number) : "null");
}

static void append_value(GString *header, const gv_attribute *attribute) {
    char digits[24];
    switch (attribute->type) {
    case GV_ATTRIBUTE_BOOL:
        g_string_append(header, attribute->integer ? "true" : "false");
        break;
    case GV_ATTRIBUTE_INT:
        g_snprintf(digits, sizeof digits, "%" PRId64, attribute->integer);
        g_string_append(header, digits);
        break;
    case GV_ATTRIBUTE_NUMBER:
    case GV_ATTRIBUTE_SECONDS:
        append_number(header, attribute->type == GV_ATTRIBUTE_SECONDS ? "%.6f" : "%.12g", attribute->number);
        break;
    case GV_ATTRIBUTE_NUMBERS:
        g_string_append_c(header, '[');
        for (int i = 0; i < attribute->count; i++)
            append_number(g_string_append(header, i ? "," : ""), "%.12g", attribute->numbers[i]);
        g_string_append_c(header, ']');
        break;
    case GV_ATTRIBUTE_TEXT:
        gv_json_append_string(header, attribute->text);
        break;
    case GV_ATTRIBUTE_TEXTS:
        g_string_append_c(header, '[');
        for (int i = 0; attribute->texts[i]; i++)
            gv_json_append_string(g_string_append(header, i ? "," : ""), attribute->texts[i]);
        g_string_append_c(header, ']');
        break;
    }
}

/* Names are the program's own, and need no escaping. */
static void append_key(GString *header, char before, const char *name, size_t length) {
    g_string_append_c(g_string_append_c(header, before), '"');
    g_string_append(g_string_append_len(header, name, (gssize)length), "\":");
}

void gv_header_append_attributes(GString *header, const gv_attributes *attributes) {
    bool open = false;
    for (int i = 0; i < attributes->count; i++) {
        const char *name = attributes->items[i].name, *dot = strchr(name, '.');
        const char *member = dot ? dot + 1 : name;
        if (dot && !open)
            append_key(header, ',', name, (size_t)(dot - name));
        append_key(header, dot && !open ? '{' : ',', member, strlen(member));
        append_value(header, &attributes->items[i]);
        open = dot && i + 1 < attributes->count &&
               strncmp(name, attributes->items[i + 1].name, (size_t)(member - name)) == 0;
        if (dot && !open)
            g_string_append_c(header, '}');
    }
}

void gv_header_append_arrays(GString *header, const gv_array_list *arrays) {
    g_string_append(header, ",\"arrays\":[");
    for (int i = 0; i < arrays->count; i++) {
        const gv_array *array = &arrays->items[i];
        g_string_append(header, i ? ",{\"name\":" : "{\"name\":");
        gv_json_append_string(header, array->name);
        gv_json_member_string(header, "dtype", gv_dtype_name(array->dtype));
        g_string_append(header, ",\"shape\":[");
        for (int axis = 0; axis < array->rank; axis++) {
            char digits[24];
            g_snprintf(digits, sizeof digits, axis ? ",%zu" : "%zu", array->shape[axis]);
            g_string_append(header, digits);
        }
        g_string_append_c(header, ']');
        gv_json_member_string(header, "unit", array->unit ? array->unit : "");
        g_string_append_c(header, '}');
    }
    g_string_append_c(header, ']');
}

static cJSON *value_of(const gv_attribute *attribute) {
    switch (attribute->type) {
    case GV_ATTRIBUTE_BOOL:
        return cJSON_CreateBool(attribute->integer != 0);
    case GV_ATTRIBUTE_INT:
        return cJSON_CreateNumber((double)attribute->integer);
    case GV_ATTRIBUTE_NUMBERS:
        return cJSON_CreateDoubleArray(attribute->numbers, attribute->count);
    case GV_ATTRIBUTE_TEXT:
        return cJSON_CreateString(attribute->text);
    case GV_ATTRIBUTE_TEXTS:
        return cJSON_CreateStringArray(attribute->texts, (int)g_strv_length((char **)attribute->texts));
    default:
        return cJSON_CreateNumber(attribute->number);
    }
}

void gv_header_put_attributes(cJSON *object, const gv_attributes *attributes) {
    for (int i = 0; i < attributes->count; i++)
        gv_json_put(object, attributes->items[i].name, value_of(&attributes->items[i]));
}
