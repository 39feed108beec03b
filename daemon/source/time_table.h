/* A capture program's list of images and the times at which it took them. Errors name the file and the line.
 * One thread at a time. */
#pragma once

#include "base/error.h"

/* Sets seconds[i] to the time of the image whose name without its ending is stems[i], on a clock of which
 * only differences count; or to NaN if the table does not list it. `how` gets a new phrase that tells which
 * column was used, unless the table lists none of them. */
bool gv_time_table_read(const char *path, const GPtrArray *stems, double *seconds, char **how,
                        GError **error);
