/* What the headings and comments of a feed say, held against what the user has said of its columns. */
#pragma once

#include "lab/sample_lines.h"

/* `fields` are the line's. A channel in another column or another unit is GV_ERROR_INVALID. */
bool gv_heading_check(const gv_sample_format *format, const char *line, char **fields, GError **error);
