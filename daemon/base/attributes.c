#include "base/attributes.h"

#include <math.h>
#include <string.h>

void gv_attributes_add(gv_attributes *list, gv_attribute attribute) {
    g_return_if_fail(list->count < GV_ATTRIBUTES_MAX);
    list->items[list->count++] = attribute;
}

void gv_attributes_add_bool(gv_attributes *list, const char *name, bool value) {
    gv_attributes_add(list, (gv_attribute){name, GV_ATTRIBUTE_BOOL, .integer = value});
}

void gv_attributes_add_int(gv_attributes *list, const char *name, int64_t value) {
    gv_attributes_add(list, (gv_attribute){name, GV_ATTRIBUTE_INT, .integer = value});
}

void gv_attributes_add_number(gv_attributes *list, const char *name, double value) {
    gv_attributes_add(list, (gv_attribute){name, GV_ATTRIBUTE_NUMBER, .number = value});
}

void gv_attributes_add_numbers(gv_attributes *list, const char *name, int count, const double *values) {
    gv_attribute attribute = {name, GV_ATTRIBUTE_NUMBERS, .count = MIN(count, GV_ATTRIBUTE_MAX_NUMBERS)};
    memcpy(attribute.numbers, values, (size_t)attribute.count * sizeof *values);
    gv_attributes_add(list, attribute);
}

void gv_attributes_add_text(gv_attributes *list, const char *name, const char *text) {
    gv_attributes_add(list, (gv_attribute){name, GV_ATTRIBUTE_TEXT, .text = text});
}

void gv_attributes_add_texts(gv_attributes *list, const char *name, const char *const *texts) {
    gv_attributes_add(list, (gv_attribute){name, GV_ATTRIBUTE_TEXTS, .texts = texts});
}

static bool is_scalar(const gv_attribute *attribute) {
    return attribute->type <= GV_ATTRIBUTE_SECONDS;
}

void gv_attributes_add_scalars(gv_attributes *list, const gv_attributes *from) {
    for (int i = 0; i < from->count; i++)
        if (is_scalar(&from->items[i]))
            gv_attributes_add(list, from->items[i]);
}

const gv_attribute *gv_attributes_find(const gv_attributes *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return nullptr;
}

double gv_attribute_number(const gv_attribute *attribute) {
    if (!attribute || !is_scalar(attribute))
        return NAN;
    return attribute->type <= GV_ATTRIBUTE_INT ? (double)attribute->integer : attribute->number;
}

double gv_attributes_number(const gv_attributes *list, const char *name) {
    return gv_attribute_number(gv_attributes_find(list, name));
}
