/* Times in a table of text: numbers in some unit, times of day, or dates with them. Any thread. */
#pragma once

#include "formats/text_table.h"

/* Whether a heading names a time at which something happened, unlike an exposure time or an interval. */
bool gv_heading_is_time(const char *heading);

/* Whether it names a date alone. */
bool gv_heading_is_date(const char *heading);

/* The seconds in the unit that a heading or a unit's own cell names: 0.001 for "Time [ms]". Else NaN. */
double gv_heading_seconds(const char *heading);

/* Reads the cells as seconds, on a clock of which only differences count. `unit` is the seconds in a plain
 * number, or NaN if that is not stated. `date_column` holds the dates of times of day, or is negative. An
 * empty cell is NaN. */
bool gv_text_times(const gv_text_column *cells, double unit, int date_column, double *seconds,
                   GError **error);
