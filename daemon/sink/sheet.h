/* A table held as columns of numbers, and its text as CSV. One thread fills it; then any number may read it.
 */
#pragma once

#include "base/array.h"

typedef struct gv_sheet gv_sheet;

gv_sheet *gv_sheet_new(size_t rows);
void gv_sheet_free(gv_sheet *sheet);

size_t gv_sheet_rows(const gv_sheet *sheet);

/* A new column, for the caller to fill. The unit is added to the name, unless that already ends in it. A
 * column named `status` is written as the names of gv_status values. */
float *gv_sheet_add(gv_sheet *sheet, const char *name, const char *unit);

/* A column from an array that has the same number of elements for each row: the one at `offset` of each. */
void gv_sheet_add_array(gv_sheet *sheet, const char *name, const gv_array *array, size_t offset);

/* The header row, without its line end. */
const char *gv_sheet_header(const gv_sheet *sheet);

/* The most bytes that gv_sheet_format may use for one row. */
size_t gv_sheet_row_bytes(const gv_sheet *sheet);

/* Writes rows first..last-1, and returns the end of the text. */
char *gv_sheet_format(const gv_sheet *sheet, size_t first, size_t last, char *to);
