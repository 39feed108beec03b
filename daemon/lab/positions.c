#include "lab/positions.h"

#include "base/words.h"
#include "formats/text_series.h"

#include <math.h>

static const char OTHER_LENGTHS[] = "m cm um µm μm nm inch inches ft";

static char **words_of_column(const gv_text_series *series, int column) {
    g_autofree char *both = g_strconcat(gv_text_series_heading(series, column), " ",
                                        gv_text_table_cell(series->table, series->unit_row, column), nullptr);
    return gv_words_of(both);
}

/* Sets *found to -1 if no heading has one of these words. */
static bool find_column(const gv_text_series *series, const char *known, int *found, GError **error) {
    *found = -1;
    for (int column = 0; column < series->columns; column++) {
        g_auto(GStrv) words = gv_words_of(gv_text_series_heading(series, column));
        if (!gv_words_have(words, known))
            continue;
        if (*found >= 0)
            return gv_text_table_fail(series->table, -1, error, "%s may be column %d or %d; rename one",
                                      known, *found + 1, column + 1);
        *found = column;
    }
    return true;
}

static bool read_axis(const gv_text_series *series, const char *axis, bool scaled, double **values,
                      bool *in_mm, GError **error) {
    int column = -1;
    if (!find_column(series, axis, &column, error))
        return false;
    g_autofree char *list = gv_text_series_list(series);
    if (column < 0)
        return gv_text_table_fail(series->table, -1, error,
                                  "no column is headed %s_mm or %s_px. The columns are %s", axis, axis, list);
    g_auto(GStrv) words = words_of_column(series, column);
    *in_mm = gv_words_have(words, "mm");
    bool in_pixels = gv_words_have(words, "px pixel pixels");
    bool foreign = gv_words_have(words, OTHER_LENGTHS) || gv_words_have(words, "in");
    if (*in_mm == in_pixels && (scaled || *in_mm || foreign))
        return gv_text_table_fail(series->table, -1, error,
                                  "column %d must be in millimetres or pixels, and say which: %s_mm or %s_px",
                                  column + 1, axis, axis);
    gv_text_column cells = gv_text_series_cells(series, column);
    *values = g_new(double, cells.count);
    if (!gv_text_numbers(&cells, *values, error))
        return false;
    for (size_t i = 0; i < cells.count; i++)
        if (isnan((*values)[i]))
            return gv_text_table_fail(series->table, cells.rows[i], error, "it has no %s", axis);
    return true;
}

static int naming_column(const gv_text_series *series) {
    for (int column = 0; column < series->columns; column++) {
        g_auto(GStrv) words = gv_words_of(gv_text_series_heading(series, column));
        if (gv_words_have(words, "node id name label point number") && !gv_words_have(words, "x y z"))
            return column;
    }
    return -1;
}

gv_positions *gv_positions_read(const char *path, bool scaled, GError **error) {
    g_auto(gv_text_series) series = {};
    g_autoptr(gv_positions) positions = g_new0(gv_positions, 1);
    bool y_in_mm = false;
    if (!gv_text_series_read(&series, path, error) ||
        !read_axis(&series, "x", scaled, &positions->x, &positions->in_mm, error) ||
        !read_axis(&series, "y", scaled, &positions->y, &y_in_mm, error))
        return nullptr;
    if (y_in_mm != positions->in_mm) {
        gv_text_table_fail(series.table, -1, error, "x and y are in different units");
        return nullptr;
    }
    int names = naming_column(&series);
    positions->count = series.rows->len;
    positions->names = g_new0(char *, positions->count + 1);
    for (size_t i = 0; i < positions->count; i++)
        positions->names[i] =
            names < 0 ? g_strdup_printf("%zu", i + 1)
                      : g_strdup(gv_text_table_cell(series.table, g_array_index(series.rows, int, i), names));
    return g_steal_pointer(&positions);
}

void gv_positions_free(gv_positions *positions) {
    g_strfreev(positions->names);
    g_free(positions->x);
    g_free(positions->y);
    g_free(positions);
}
