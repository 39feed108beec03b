/* The files of a recording that went on after restarts: NAME.h5, NAME.part2.h5, and so on. Any thread. */
#pragma once

#include "recording/recording_file.h"

/* The path of a part, from that of the first. The caller frees it. */
char *gv_parts_path(const char *first, int64_t part);

/* Opens the file and the parts that can be read as one with it: an array of gv_recording_file, in order.
 * Adds a sentence to `caveats` for each part of the test that is left out. */
GPtrArray *gv_parts_open(const char *path, GString *caveats, GError **error);
