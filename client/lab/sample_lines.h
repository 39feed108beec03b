/* Lines of numbers, as instruments and spreadsheets write them, read as samples of named channels. */
#pragma once

#include "schema/json.h"

typedef struct {
    const GPtrArray *names; /* of the columns of values */
    bool timed;             /* a column of times comes first */
    bool started;           /* a line of numbers has been read, so no more headings can come */
} gv_sample_format;

/* Sets *sample to a new {"time_ns", "values"}, or to NULL for a blank line, a comment or a heading. A heading
 * that puts a channel in another column is GV_ERROR_INVALID; any other bad line is GV_ERROR_IO. */
bool gv_sample_line_parse(gv_sample_format *format, const char *line, cJSON **sample, GError **error);
