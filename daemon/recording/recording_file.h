/* One file of a recording, opened for reading. Used by one thread at a time. */
#pragma once

#include "recording/format.h"
#include "recording/table_piece.h"

typedef struct {
    char *path;
    hid_t file;
    char *test;   /* what the parts of one recording share; NULL in a file that can have no others */
    int64_t part; /* from 1 */
    gv_table_piece *tables[GV_TABLE_COUNT];
} gv_recording_file;

/* Opening takes two steps, since the first tells whether the file matters. Errors name the file. */
gv_recording_file *gv_recording_file_open(const char *path, GError **error);
bool gv_recording_file_open_tables(gv_recording_file *self, GError **error);

void gv_recording_file_free(gv_recording_file *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_recording_file, gv_recording_file_free)

/* Whether it lacks even its settings, as when its writer was killed at once. */
bool gv_recording_file_is_empty(const gv_recording_file *self);
