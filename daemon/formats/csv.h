/* Fast number formatting for tables. Any thread. */
#pragma once

#include <stdint.h>

enum { GV_CSV_BLOCK = 64, GV_CSV_TEXT_MAX = 16 };

typedef struct {
    char text[GV_CSV_TEXT_MAX + 7]; /* not terminated; it is written in words that may pass its end */
    uint8_t length;
} gv_csv_cell;

/* Spells up to GV_CSV_BLOCK numbers to seven significant digits, or as `nan`, whatever the locale. */
void gv_csv_numbers(const float *values, int count, gv_csv_cell *cells);
