/* Threads that write tables as CSV files, several tables and several pieces of one at a time. One thread at a
 * time gives them work. */
#pragma once

#include "base/error.h"
#include "formats/csv_table.h"

typedef struct gv_csv_writer gv_csv_writer;

gv_csv_writer *gv_csv_writer_new(GError **error);
void gv_csv_writer_free(gv_csv_writer *csv_writer);

/* Takes the table, and waits if too much is already queued. A file is never replaced, and one that cannot be
 * finished is removed. After any failure, this reports the first and writes nothing more. */
bool gv_csv_writer_write(gv_csv_writer *csv_writer, gv_csv_table *csv_table, const char *path,
                         GError **error);

/* Waits for all the files, and reports the first failure. */
bool gv_csv_writer_finish(gv_csv_writer *csv_writer, GError **error);
