/* The cells of CSV tables that hold users' names. All but the first begin with their comma. Any thread. */
#pragma once

#include <glib.h>

/* A spreadsheet would run a cell that begins like a formula, so such a one gets an apostrophe. */
void gv_csv_append_text(GString *row, const char *text);

/* OWNER_NAME_UNIT, without a part that is empty or a unit that the name already ends in. */
void gv_csv_append_heading(GString *row, const char *owner, const char *name, const char *unit);

void gv_csv_append_number(GString *row, const char *format, double value);
