/* Threads that write sheets as CSV files, several sheets and several pieces of one at a time. One thread at a
 * time gives them work. */
#pragma once

#include "base/error.h"
#include "sink/sheet.h"

typedef struct gv_scribes gv_scribes;

gv_scribes *gv_scribes_new(GError **error);
void gv_scribes_free(gv_scribes *scribes);

/* Takes the sheet, and waits if too much is already queued. A file is never replaced, and one that cannot be
 * finished is removed. After any failure, this reports the first and writes nothing more. */
bool gv_scribes_write(gv_scribes *scribes, gv_sheet *sheet, const char *path, GError **error);

/* Waits for all the files, and reports the first failure. */
bool gv_scribes_finish(gv_scribes *scribes, GError **error);
