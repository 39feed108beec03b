#include "formats/text_series.h"

#include <string.h>

/* A number, a date or a time of day, whether or not it is well written. */
static bool is_value(const char *cell) {
    const char *at = cell + (g_str_has_prefix(cell, "−") ? strlen("−") : strspn(cell, "+-.,"));
    if (!g_ascii_isdigit(*at))
        return false;
    for (; *at; at++)
        if (g_ascii_isalpha(*at) && !strchr("eETZAPM", *at))
            return false;
    return true;
}

static bool is_word(const char *cell) {
    return !is_value(cell) && !gv_text_is_blank(cell);
}

static int count_cells(const gv_text_table *table, int row, bool (*is)(const char *cell)) {
    int count = 0;
    for (int column = 0; column < gv_text_table_columns(table, row); column++)
        count += is(gv_text_table_cell(table, row, column));
    return count;
}

static bool has_values(const gv_text_table *table, int row) {
    return count_cells(table, row, is_value) > 0;
}

/* A row in the middle of the longest run of readings, or -1. A title block's rows have a label and a value.
 */
static int typical_row(const gv_text_table *table) {
    int typical = -1, most = 0, first = 0, readings = 0;
    for (int row = 0; row < gv_text_table_rows(table); row++) {
        int values = count_cells(table, row, is_value);
        if (values == 0)
            readings = 0;
        if (values == 0 || (values == 1 && is_word(gv_text_table_cell(table, row, 0)) &&
                            !strchr(gv_text_table_cell(table, row, 0), '.')))
            continue;
        first = readings++ == 0 ? row : first;
        if (readings > most) {
            most = readings;
            typical = (first + row + 1) / 2;
        }
    }
    return typical;
}

/* `anchor` is a column in which readings have no words. */
static bool is_reading(const gv_text_table *table, int row, int anchor) {
    return !is_word(gv_text_table_cell(table, row, anchor)) && has_values(table, row);
}

static bool is_unit(const char *cell) {
    return *cell == '(' || *cell == '[' || strcmp(cell, "-") == 0 || gv_unit_named(cell).measures;
}

static bool may_be_headings(const gv_text_table *table, int row) {
    return count_cells(table, row, is_word) >= 2 && !has_values(table, row);
}

static void find_headings(gv_text_series *series, int first) {
    const gv_text_table *table = series->table;
    bool units = may_be_headings(table, first - 2) &&
                 2 * count_cells(table, first - 1, is_unit) >= MAX(count_cells(table, first - 1, is_word), 1);
    series->unit_row = units ? first - 1 : -1;
    series->heading_row = units ? first - 2 : may_be_headings(table, first - 1) ? first - 1 : -1;
}

static bool same_rows(const gv_text_table *table, int row, int other) {
    bool same = gv_text_table_columns(table, row) == gv_text_table_columns(table, other);
    for (int column = 0; same && column < gv_text_table_columns(table, row); column++)
        same = strcmp(gv_text_table_cell(table, row, column), gv_text_table_cell(table, other, column)) == 0;
    return same;
}

/* A remark between the readings is too short to be their headings. */
static bool heads_other_table(const gv_text_series *series, int row) {
    const gv_text_table *table = series->table;
    return may_be_headings(table, row) && !same_rows(table, row, series->unit_row) &&
           gv_text_table_columns(table, row) >= gv_text_table_columns(table, row + 1);
}

/* A row with a word for its first value is kept if it lies among readings or the word is repeated, so that it
 * is reported. Any other is a summary. */
static void gather_rows(gv_text_series *series, int first, int anchor) {
    const gv_text_table *table = series->table;
    bool inside = false;
    for (int row = 0; row < gv_text_table_rows(table); row++) {
        if (row == first || same_rows(table, row, series->heading_row))
            inside = true;
        else if (heads_other_table(series, row))
            inside = false;
        bool among =
            (row == first || is_reading(table, row - 1, anchor)) && is_reading(table, row + 1, anchor);
        bool repeated =
            strcmp(gv_text_table_cell(table, row, anchor), gv_text_table_cell(table, row + 1, anchor)) == 0;
        if (inside && (is_reading(table, row, anchor) ||
                       (row >= first && has_values(table, row) && (among || repeated))))
            g_array_append_val(series->rows, row);
    }
}

static bool count_columns(gv_text_series *series, GError **error) {
    int headings = MAX(gv_text_table_columns(series->table, series->heading_row),
                       gv_text_table_columns(series->table, series->unit_row));
    for (guint i = 0; i < series->rows->len; i++) {
        int row = g_array_index(series->rows, int, i), cells = gv_text_table_columns(series->table, row);
        if (headings > 0 && cells > headings && is_value(gv_text_table_cell(series->table, row, headings)))
            return gv_text_table_fail(series->table, row, error,
                                      "%d cells stand under %d headings; if commas lie both within and "
                                      "between the numbers, save the file with semicolons",
                                      cells, headings);
        series->columns = MAX(series->columns, cells);
    }
    return true;
}

bool gv_text_series_read(gv_text_series *series, const char *path, GError **error) {
    *series =
        (gv_text_series){gv_text_table_read(path, error), .rows = g_array_new(false, false, sizeof(int))};
    const gv_text_table *table = series->table;
    if (!table)
        return false;
    int first = typical_row(table), anchor = 0;
    if (first < 0)
        return gv_text_table_fail(table, -1, error, "it holds no rows of numbers");
    int columns = gv_text_table_columns(table, first);
    while (anchor < columns && is_word(gv_text_table_cell(table, first, anchor)) &&
           (is_word(gv_text_table_cell(table, first - 1, anchor)) || !has_values(table, first - 1)))
        anchor++;
    for (int row = first; has_values(table, row); row--) {
        bool under_headings = may_be_headings(table, row - 1) && gv_text_table_columns(table, row) == columns;
        first = under_headings || is_reading(table, row, anchor) ? row : first;
    }
    find_headings(series, first);
    gather_rows(series, first, anchor);
    return count_columns(series, error);
}

void gv_text_series_clear(gv_text_series *series) {
    g_clear_pointer(&series->table, gv_text_table_free);
    g_clear_pointer(&series->rows, g_array_unref);
}

const char *gv_text_series_heading(const gv_text_series *series, int column) {
    return gv_text_table_cell(series->table, series->heading_row, column);
}

gv_unit gv_text_series_unit(const gv_text_series *series, int column) {
    /* LabVIEW has its units in the title block. */
    int row = series->unit_row >= 0 ? series->unit_row : gv_text_series_titled(series, "Y_Unit_Label");
    gv_unit unit = gv_unit_named(gv_text_table_cell(series->table, row, column));
    return unit.measures ? unit : gv_unit_in_heading(gv_text_series_heading(series, column));
}

gv_text_column gv_text_series_cells(const gv_text_series *series, int column) {
    return (gv_text_column){series->table, column, (const int *)series->rows->data, series->rows->len};
}

int gv_text_series_titled(const gv_text_series *series, const char *label) {
    for (int row = 0; row < series->heading_row; row++)
        if (g_ascii_strcasecmp(gv_text_table_cell(series->table, row, 0), label) == 0)
            return row;
    return -1;
}

char *gv_text_series_list(const gv_text_series *series) {
    enum { MOST_LISTED = 64 };
    GString *list = g_string_new(nullptr);
    for (int column = 0; column < MIN(series->columns, MOST_LISTED); column++)
        g_string_append_printf(list, "%s%d \"%s\"", column ? ", " : "", column + 1,
                               gv_text_series_heading(series, column));
    return g_string_free(list, false);
}
