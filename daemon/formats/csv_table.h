/* A table held as columns of numbers, and its text as CSV. One thread fills it; then any number may read it.
 */
#pragma once

#include "base/array.h"

typedef struct gv_csv_table gv_csv_table;

gv_csv_table *gv_csv_table_new(size_t rows);
void gv_csv_table_free(gv_csv_table *csv_table);

size_t gv_csv_table_rows(const gv_csv_table *csv_table);

/* A new column, for the caller to fill. The unit is added to the name, unless that already ends in it. A
 * column named `status` is written as the names of gv_status values. */
float *gv_csv_table_add(gv_csv_table *csv_table, const char *name, const char *unit);

/* A column from an array that has the same number of elements for each row: the one at `offset` of each. */
void gv_csv_table_add_array(gv_csv_table *csv_table, const char *name, const gv_array *array, size_t offset);

/* The header row, without its line end. */
const char *gv_csv_table_header(const gv_csv_table *csv_table);

/* The most bytes that gv_csv_table_format may use for one row. */
size_t gv_csv_table_row_bytes(const gv_csv_table *csv_table);

/* Writes rows first..last-1, and returns the end of the text. */
char *gv_csv_table_format(const gv_csv_table *csv_table, size_t first, size_t last, char *to);
