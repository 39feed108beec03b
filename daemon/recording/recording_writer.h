/* Makes a recording's file and appends to its tables. Used by one thread at a time. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "recording/format.h"

#include <cjson/cJSON.h>

/* The tables that are not the same in every recording. Once a file has been made they cannot change. */
typedef struct {
    gv_array_list columns[GV_TABLE_GAPS]; /* a table with none is left out; names and units are interned */
    cJSON *attributes[GV_TABLE_GAPS];     /* NULL, or whole numbers, strings and lists; owned */
    gv_lineage lineage;
} gv_recording_shape;

void gv_recording_shape_free(gv_recording_shape *shape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_recording_shape, gv_recording_shape_free)

/* The path of a table that differs, or NULL. */
const char *gv_recording_shape_difference(const gv_recording_shape *a, const gv_recording_shape *b);

typedef struct gv_recording_writer gv_recording_writer;

/* Empties the file if it exists. When this returns, others can read the file while it grows. */
gv_recording_writer *gv_recording_writer_new(const char *path, const char *title,
                                             const gv_recording_shape *shape, bool compress, GError **error);

/* Flushes, closes and frees. After an earlier failure it is false, and sets no second error. */
bool gv_recording_writer_close(gv_recording_writer *writer, GError **error);

/* `bytes` holds a row of each column in turn, with no padding, or else the document. */
bool gv_recording_writer_append(gv_recording_writer *writer, gv_table_id table, gv_row_key key,
                                const void *bytes, size_t size, GError **error);

/* After this, every appended row survives the end of the process. */
bool gv_recording_writer_flush(gv_recording_writer *writer, GError **error);

int64_t gv_recording_writer_rows(const gv_recording_writer *writer, gv_table_id table);
