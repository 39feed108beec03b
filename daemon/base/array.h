/* Named, typed, C-ordered arrays: the form in which every result reaches a sink. They own nothing. */
#pragma once

#include <glib.h>
#include <stddef.h>

G_BEGIN_DECLS

typedef enum {
    GV_U8,
    GV_I8,
    GV_U16,
    GV_I16,
    GV_U32,
    GV_I32,
    GV_U64,
    GV_I64,
    GV_F16,
    GV_F32,
    GV_F64,
    GV_DTYPE_COUNT
} gv_dtype;

size_t gv_dtype_size(gv_dtype dtype);

/* NumPy's little-endian spelling: "|u1", "<f4". */
const char *gv_dtype_name(gv_dtype dtype);

/* For messages: "uint8", "float32". */
const char *gv_dtype_word(gv_dtype dtype);

/* The inverse of gv_dtype_name. False for any other text. */
bool gv_dtype_parse(const char *name, gv_dtype *dtype);

enum { GV_ARRAY_MAX_RANK = 4, GV_ARRAY_LIST_MAX = 64 };

typedef struct {
    const char *name;
    const char *unit; /* "" for a pure number */
    gv_dtype dtype;
    int rank;
    size_t shape[GV_ARRAY_MAX_RANK];
    const void *data;
} gv_array;

typedef struct {
    int count;
    gv_array items[GV_ARRAY_LIST_MAX];
} gv_array_list;

size_t gv_array_elements(const gv_array *array);
size_t gv_array_bytes(const gv_array *array);

void gv_array_list_add(gv_array_list *list, gv_array array);
void gv_array_list_extend(gv_array_list *list, const gv_array_list *more);

/* Of all its arrays. */
size_t gv_array_list_bytes(const gv_array_list *list);

/* NULL if the list has no such array. */
const gv_array *gv_array_list_find(const gv_array_list *list, const char *name);

G_END_DECLS
