/* Fast number formatting for tables. Any thread. */
#pragma once

enum { GV_CSV_NUMBER_MAX = 24 };

/* Writes a number to seven significant digits, or `nan`, whatever the locale, and returns the end of it.
 * Needs GV_CSV_NUMBER_MAX bytes, and adds no terminator. */
char *gv_csv_number(char *to, float value);
