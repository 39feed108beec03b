/* A table of text, as capture programs, testing machines and spreadsheets write one: cells between tabs,
 * semicolons, commas, bars or spaces, perhaps in quotes, under any title block. Which rows are headings and
 * which are data is for the caller to say. Errors name the file and the line, and are GV_ERROR_INVALID.
 * Any thread. */
#pragma once

#include "base/error.h"

enum { GV_TEXT_TABLE_MAX_BYTES = 256 << 20 };

typedef struct gv_text_table gv_text_table;

gv_text_table *gv_text_table_read(const char *path, GError **error);
void gv_text_table_free(gv_text_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_text_table, gv_text_table_free)

/* Rows with nothing in them, and those that begin with `#` and have one cell, are left out. */
int gv_text_table_rows(const gv_text_table *table);

/* Up to the row's last cell that is not empty. */
int gv_text_table_columns(const gv_text_table *table, int row);

/* Valid UTF-8, without its quotes and outer spaces; "" where there is no such cell. */
const char *gv_text_table_cell(const gv_text_table *table, int row, int column);

/* Sets *error to the message, after the file and the row's line; a negative row has no line. Always false. */
bool gv_text_table_fail(const gv_text_table *table, int row, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A new list of the cells of one line, read as a table's are. NULL if a quote is never closed. */
char **gv_text_split(const char *line, char separator);

/* Some cells of one column. */
typedef struct {
    const gv_text_table *table;
    int column;
    const int *rows;
    size_t count;
} gv_text_column;

/* Whether a cell is empty, or says that it has no number, as NaN does. */
bool gv_text_is_blank(const char *cell);

/* Reads numbers with a decimal point or comma, and perhaps with marks between the thousands. An empty cell
 * is NaN. It refuses what is no number, and 1,234 where nothing in the table tells what the comma means. */
bool gv_text_numbers(const gv_text_column *cells, double *numbers, GError **error);

/* The same for one cell of a stream. *decimal is the mark that earlier cells have proved, or 0. */
bool gv_text_number(const char *cell, char *decimal, double *number);
