#include "base/array.h"

#include <string.h>

static const char *const dtype_names[GV_DTYPE_COUNT] = {
    [GV_U8] = "|u1",  [GV_I8] = "|i1",  [GV_U16] = "<u2", [GV_I16] = "<i2",
    [GV_U32] = "<u4", [GV_I32] = "<i4", [GV_U64] = "<u8", [GV_I64] = "<i8",
    [GV_F16] = "<f2", [GV_F32] = "<f4", [GV_F64] = "<f8",
};

size_t gv_dtype_size(gv_dtype dtype) {
    return (size_t)(dtype_names[dtype][2] - '0');
}

const char *gv_dtype_name(gv_dtype dtype) {
    return dtype_names[dtype];
}

const char *gv_dtype_word(gv_dtype dtype) {
    static const char *const names[GV_DTYPE_COUNT] = {"uint8",   "int8",    "uint16", "int16",
                                                      "uint32",  "int32",   "uint64", "int64",
                                                      "float16", "float32", "float64"};
    return names[dtype];
}

bool gv_dtype_parse(const char *name, gv_dtype *dtype) {
    for (int i = 0; i < GV_DTYPE_COUNT; i++) {
        if (strcmp(name, dtype_names[i]) == 0) {
            *dtype = (gv_dtype)i;
            return true;
        }
    }
    return false;
}

size_t gv_array_elements(const gv_array *array) {
    size_t elements = 1;
    for (int i = 0; i < array->rank; i++)
        elements *= array->shape[i];
    return elements;
}

size_t gv_array_bytes(const gv_array *array) {
    return gv_array_elements(array) * gv_dtype_size(array->dtype);
}

void gv_array_list_add(gv_array_list *list, gv_array array) {
    g_return_if_fail(list->count < GV_ARRAY_LIST_MAX);
    list->items[list->count++] = array;
}

void gv_array_list_extend(gv_array_list *list, const gv_array_list *more) {
    for (int i = 0; i < more->count; i++)
        gv_array_list_add(list, more->items[i]);
}

size_t gv_array_list_bytes(const gv_array_list *list) {
    size_t bytes = 0;
    for (int i = 0; i < list->count; i++)
        bytes += gv_array_bytes(&list->items[i]);
    return bytes;
}

const gv_array *gv_array_list_find(const gv_array_list *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return nullptr;
}
