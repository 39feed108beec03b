/* The rows of a table that lie in one file. Its calls are those of table_reader.h, which is built on it.
 * Used by one thread at a time. */
#pragma once

#include "recording/hdf.h"

#include <cjson/cJSON.h>

typedef struct gv_table_piece gv_table_piece;

gv_table_piece *gv_table_piece_open(hid_t file, const char *path, GError **error);
void gv_table_piece_free(gv_table_piece *table);

/* 0 for NULL, which stands for an absent table. */
int64_t gv_table_piece_rows(const gv_table_piece *table);

/* How long the file must be to hold the table's last rows. */
uint64_t gv_table_piece_end(const gv_table_piece *table);

hid_t gv_table_piece_group(const gv_table_piece *table);
const gv_array_list *gv_table_piece_columns(const gv_table_piece *table);

/* Whether the rows of one could follow those of the other. Either may be NULL. */
bool gv_table_pieces_alike(const gv_table_piece *a, const gv_table_piece *b);

/* The first and the last of the rows whose keys are in memory. */
void gv_table_piece_at_hand(const gv_table_piece *table, int64_t *first, int64_t *last);

bool gv_table_piece_cell(gv_table_piece *table, int64_t row, const char *name, gv_array *cell,
                         GError **error);
bool gv_table_piece_integer(gv_table_piece *table, int64_t row, const char *name, int64_t *value,
                            GError **error);
bool gv_table_piece_read_into(gv_table_piece *table, int64_t row, const char *name, void *into,
                              GError **error);
GBytes *gv_table_piece_document(gv_table_piece *table, int64_t row, GError **error);
cJSON *gv_table_piece_json(gv_table_piece *table, int64_t row, GError **error);
