/* Reads a table of a recording, as long as it was when opened, in memory that does not grow with it.
 * Used by one thread at a time. */
#pragma once

#include "recording/format.h"
#include "recording/table_piece.h"

typedef struct gv_table_reader gv_table_reader;

/* A table is made of one or more pieces, one after the other, which must outlive it. It has a piece's rows
 * from `first` on, with `runs_before` added to the run of each key. */
gv_table_reader *gv_table_reader_new(void);
void gv_table_reader_append(gv_table_reader *table, gv_table_piece *piece, int64_t first,
                            int64_t runs_before);
void gv_table_reader_free(gv_table_reader *table);

/* 0 for NULL, which stands for an absent table. */
int64_t gv_table_rows(const gv_table_reader *table);

hid_t gv_table_group(const gv_table_reader *table);

/* The name, unit, type and row shape of each column but the key's. */
const gv_array_list *gv_table_columns(const gv_table_reader *table);

bool gv_table_key(gv_table_reader *table, int64_t row, gv_row_key *key, GError **error);

/* The first row that is not before the key, or the row count, in a table that is in order. */
bool gv_table_seek(gv_table_reader *table, gv_row_key key, int64_t *row, GError **error);

/* Sets *row to the key's row, or to -1 if it has none. The table may be NULL. */
bool gv_table_find(gv_table_reader *table, gv_row_key key, int64_t *row, GError **error);

/* One row of one column. Its data holds until that column is next read. */
bool gv_table_cell(gv_table_reader *table, int64_t row, const char *column, gv_array *cell, GError **error);

/* One row of a column of 64-bit integers. */
bool gv_table_integer(gv_table_reader *table, int64_t row, const char *column, int64_t *value,
                      GError **error);

/* Reads one row of one column straight into the caller's memory. */
bool gv_table_read_into(gv_table_reader *table, int64_t row, const char *column, void *into, GError **error);

/* A row of a table of documents, which the caller frees. */
GBytes *gv_table_document(gv_table_reader *table, int64_t row, GError **error);
cJSON *gv_table_json(gv_table_reader *table, int64_t row, GError **error);
