/* A growing table of a recording: a group of columns that share their first axis.
 * Used by one thread at a time; after a failure, gv_hdf_fail has the reason. */
#pragma once

#include "recording/format.h"
#include "recording/hdf.h"

typedef struct gv_table_writer gv_table_writer;

/* `row` gives the columns beside the key's; empty arrays get none. `compress` applies to one named "data". */
gv_table_writer *gv_table_writer_new(hid_t file, const char *path, const char *nexus_class,
                                     const gv_array_list *row, bool compress);

/* A table whose rows are documents of any length. */
gv_table_writer *gv_table_writer_new_documents(hid_t file, const char *path);

void gv_table_writer_free(gv_table_writer *table);

hid_t gv_table_writer_group(const gv_table_writer *table);
int64_t gv_table_writer_rows(const gv_table_writer *table);

/* `bytes` holds a row of each column in turn, with no padding, or else the document. */
bool gv_table_writer_append(gv_table_writer *table, gv_row_key key, const void *bytes, size_t size);

bool gv_table_writer_flush(gv_table_writer *table);
