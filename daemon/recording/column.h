/* One HDF5 dataset that grows along its first axis. Small rows are gathered and written together.
 * A column is used by one thread at a time; after a failure, gv_hdf_fail has the reason. */
#pragma once

#include "recording/hdf.h"

typedef struct gv_column gv_column;

/* `row` gives the name, unit, type and shape of one row. Only images are compressed. */
gv_column *gv_column_new(hid_t group, const gv_array *row, bool compress);
void gv_column_free(gv_column *column);

size_t gv_column_row_bytes(const gv_column *column);
int64_t gv_column_rows(const gv_column *column);

bool gv_column_append(gv_column *column, const void *rows, size_t count);

/* Hands every appended row to the operating system, so that readers see it. */
bool gv_column_flush(gv_column *column);

/* Whether two tables have columns of the same names, units, types and shapes. */
bool gv_columns_alike(const gv_array_list *a, const gv_array_list *b);
