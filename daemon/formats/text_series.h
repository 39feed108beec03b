/* The series of readings in a table of text: its headings, its units and its rows, without the title block,
 * the summaries and other tables. Any thread. */
#pragma once

#include "formats/text_table.h"
#include "formats/text_units.h"

typedef struct {
    gv_text_table *table;
    int heading_row, unit_row; /* each -1 if there is none */
    int columns;
    GArray *rows; /* of int, through all blocks that have these headings; never empty */
} gv_text_series;

bool gv_text_series_read(gv_text_series *series, const char *path, GError **error);
void gv_text_series_clear(gv_text_series *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_text_series, gv_text_series_clear)

const char *gv_text_series_heading(const gv_text_series *series, int column);
gv_unit gv_text_series_unit(const gv_text_series *series, int column);
gv_text_column gv_text_series_cells(const gv_text_series *series, int column);

/* The row of the title block that begins with this label, in either case; or -1. */
int gv_text_series_titled(const gv_text_series *series, const char *label);

/* A new string such as `1 "Time", 2 "Load"`. */
char *gv_text_series_list(const gv_text_series *series);
