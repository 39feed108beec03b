/* NumPy's .npy files, versions 1 to 3. Errors name the file. Any thread. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <stdio.h>

G_BEGIN_DECLS

/* Gives a C-ordered, little-endian array whatever the file's order; booleans become GV_U8. The array's data
 * lives in the returned bytes, which the caller unrefs. NULL on failure. */
GBytes *gv_npy_read(const char *path, gv_array *array, GError **error);

/* The same for a file's content. The result may be a reference to `content`. */
GBytes *gv_npy_parse(GBytes *content, gv_array *array, GError **error);

typedef struct {
    gv_array array; /* without data */
    size_t offset;  /* of the data in the file */
    bool fortran_order, big_endian;
} gv_npy_header;

enum { GV_NPY_MAX_HEADER = 16384 };

/* For reading part of a large file. `start` holds the file's first bytes, up to GV_NPY_MAX_HEADER of them. */
bool gv_npy_parse_header(const void *start, size_t file_size, gv_npy_header *header, GError **error);

/* NumPy's spelling of an element type in either byte order. */
bool gv_npy_parse_type(const char *text, gv_dtype *dtype, bool *big_endian);

/* Reverses the bytes of each element. */
void gv_swap_bytes(void *data, size_t bytes, size_t element_size);

/* An existing file is replaced, and only by a whole one. */
bool gv_npy_write(const char *path, const gv_array *array, GError **error);

/* For writing an array piece by piece: its data follows, in C order. */
void gv_npy_write_header(FILE *stream, const gv_array *array);

G_END_DECLS
