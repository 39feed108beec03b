/* Lines of numbers, as instruments and spreadsheets write them, read as samples of named channels. */
#pragma once

#include "base/json.h"

typedef struct {
    const GPtrArray *names; /* of the columns of values */
    const GPtrArray *units; /* of their channels; "" for none */
    bool timed;             /* a column of times comes first */
    bool started;           /* a line of numbers has been read, so no more headings can come */
    bool in_heading;        /* the last line was of words */
    char decimal;           /* the mark that the readings have proved, or 0 */
    int last_decimals;      /* of every line's last number, or -1 if they differ */
    double last_value;
} gv_sample_format;

/* Sets *sample to a new {"time_ns", "values"}, or to NULL for a blank line, a comment or a heading. A heading
 * that puts a channel in another column or unit is GV_ERROR_INVALID; any other bad line is GV_ERROR_IO. */
bool gv_sample_line_parse(gv_sample_format *format, const char *line, cJSON **sample, GError **error);

/* Whether a last line, which no line end follows, can be taken not to have been cut short. */
bool gv_sample_line_is_whole(const gv_sample_format *format, const char *line);
