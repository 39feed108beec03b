#include "source/time_table.h"

#include "formats/image_file.h"
#include "formats/text_names.h"
#include "formats/text_times.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 1024 };

typedef struct {
    const gv_text_table *table;
    GHashTable *wanted; /* the keys of the stems */
    int names, columns; /* the column of the names, and how many the rows have */
    GArray *rows;       /* of int: those that name a wanted image */
    int first_row;      /* that names any image */
    int heading_row;    /* or -1 */
} listing;

static bool is_wanted(const listing *self, const char *cell) {
    g_autofree char *key = gv_key_of_listed_image(cell);
    return g_hash_table_contains(self->wanted, key);
}

/* A name with an ending counts double, so that a column of counts does not pass for images 1, 2 and 3. */
static void find_names(listing *self) {
    int scores[MOST_COLUMNS] = {};
    for (int row = 0; row < gv_text_table_rows(self->table); row++) {
        for (int column = 0; column < MIN(gv_text_table_columns(self->table, row), MOST_COLUMNS); column++) {
            const char *cell = gv_text_table_cell(self->table, row, column);
            if (is_wanted(self, cell))
                scores[column] += gv_image_file_named(cell) ? 2 : 1;
            if (scores[column] > scores[self->names])
                self->names = column;
        }
    }
    for (int row = 0; row < gv_text_table_rows(self->table); row++) {
        if (!is_wanted(self, gv_text_table_cell(self->table, row, self->names)))
            continue;
        g_array_append_val(self->rows, row);
        self->columns = CLAMP(gv_text_table_columns(self->table, row), self->columns, MOST_COLUMNS);
    }
}

static gv_text_column cells_of(const listing *self, int column) {
    return (gv_text_column){self->table, column, (const int *)self->rows->data, self->rows->len};
}

static bool holds_values(const listing *self, int row) {
    for (int column = 0; column < gv_text_table_columns(self->table, row); column++) {
        const char *cell = gv_text_table_cell(self->table, row, column);
        if (column == self->names ? gv_image_file_named(cell) : g_ascii_isdigit(cell[*cell == '-']))
            return true;
    }
    return false;
}

static bool holds_units(const listing *self, int row) {
    const char *name = gv_text_table_cell(self->table, row, self->names);
    return row > 0 && !holds_values(self, row - 1) && strspn(name, "-()[] ") == strlen(name) &&
           *gv_text_table_cell(self->table, row - 1, self->names);
}

/* The headings are the last words above the first values, but for a row of units. */
static void find_headings(listing *self) {
    self->first_row = g_array_index(self->rows, int, 0);
    while (self->first_row > 0 && holds_values(self, self->first_row - 1))
        self->first_row--;
    self->heading_row = self->first_row - 1;
    if (self->heading_row >= 0 && holds_units(self, self->heading_row))
        self->heading_row--;
    /* A title is no heading. */
    if (gv_text_table_columns(self->table, self->heading_row) < 2)
        self->heading_row = -1;
}

static const char *heading(const listing *self, int column) {
    return gv_text_table_cell(self->table, self->heading_row, column);
}

static double unit_of(const listing *self, int column) {
    double below = gv_heading_seconds(gv_text_table_cell(self->table, self->first_row - 1, column));
    return self->heading_row < 0 ? NAN : isnan(below) ? gv_heading_seconds(heading(self, column)) : below;
}

/* With several cameras, Time_0_1 goes with Filename_0_1. */
static bool same_camera(const listing *self, int column) {
    const char *ours = heading(self, self->names), *theirs = heading(self, column);
    return g_strcmp0(strpbrk(ours, "0123456789"), strpbrk(theirs, "0123456789")) == 0;
}

static GArray *time_columns(const listing *self) {
    GArray *columns = g_array_new(false, false, sizeof(int));
    for (int pass = 0; pass < 3 && columns->len == 0; pass++) {
        for (int column = 0; column < self->columns; column++) {
            const char *cell = gv_text_table_cell(self->table, g_array_index(self->rows, int, 0), column);
            bool timely = gv_heading_is_time(heading(self, column));
            bool by_form = (g_ascii_isdigit(*cell) && strchr(cell, ':')) ||
                           (self->heading_row < 0 && self->columns == 2);
            if (column != self->names && (pass == 0   ? timely && same_camera(self, column)
                                          : pass == 1 ? timely
                                                      : by_form))
                g_array_append_val(columns, column);
        }
    }
    return columns;
}

static bool read_column(const listing *self, int column, double *seconds, GError **error) {
    int dates = self->columns - 1;
    while (dates >= 0 && (dates == column || !gv_heading_is_date(heading(self, dates))))
        dates--;
    gv_text_column cells = cells_of(self, column);
    return gv_text_times(&cells, unit_of(self, column), dates, seconds, error);
}

static bool has_fractions(const double *seconds, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (seconds[i] > floor(seconds[i]))
            return true;
    return false;
}

/* Columns that tell the same time are no doubt, though one may have whole seconds only. */
static bool read_times(const listing *self, double *seconds, int *chosen, GError **error) {
    g_autoptr(GArray) columns = time_columns(self);
    size_t count = self->rows->len;
    if (columns->len == 0)
        return gv_text_table_fail(self->table, MAX(self->heading_row, 0), error,
                                  "no column is headed as a time; call it \"Time [s]\"");
    *chosen = g_array_index(columns, int, 0);
    if (!read_column(self, *chosen, seconds, error))
        return false;
    g_autofree double *other = g_new(double, count);
    for (guint i = 1; i < columns->len; i++) {
        int column = g_array_index(columns, int, i);
        if (!read_column(self, column, other, error))
            return false;
        bool fine = has_fractions(seconds, count), other_fine = has_fractions(other, count);
        for (size_t row = 0; row < count; row++) {
            double elapsed = seconds[row] - seconds[0];
            if (fabs(other[row] - other[0] - elapsed) > (fine && other_fine ? 0.1 : 1) + 1e-3 * fabs(elapsed))
                return gv_text_table_fail(
                    self->table, self->heading_row, error,
                    "columns %d (%s) and %d (%s) give different times; rename the wrong one", *chosen + 1,
                    heading(self, *chosen), column + 1, heading(self, column));
        }
        if (other_fine && !fine) {
            memcpy(seconds, other, count * sizeof *other);
            *chosen = column;
        }
    }
    return true;
}

static bool note_times(const listing *self, double *times, GError **error) {
    for (guint i = 0; i < self->rows->len; i++) {
        int row = g_array_index(self->rows, int, i);
        const char *name = gv_text_table_cell(self->table, row, self->names);
        char *key = gv_key_of_listed_image(name);
        const double *earlier = g_hash_table_lookup(self->wanted, key);
        g_hash_table_insert(self->wanted, key, &times[i]);
        if (earlier && *earlier != times[i])
            return gv_text_table_fail(self->table, row, error, "%s is listed twice, with different times",
                                      name);
    }
    return true;
}

bool gv_time_table_read(const char *path, const GPtrArray *stems, double *seconds, char **how,
                        GError **error) {
    g_autoptr(gv_text_table) table = gv_text_table_read(path, error);
    if (!table)
        return false;
    g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = 0; i < stems->len; i++)
        g_hash_table_insert(wanted, gv_key_of_stem(stems->pdata[i]), nullptr);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(int));
    listing self = {table, wanted, .rows = rows};
    find_names(&self);
    g_autofree double *times = g_new(double, rows->len);
    if (rows->len > 0) {
        int column = 0;
        find_headings(&self);
        if (!read_times(&self, times, &column, error) || !note_times(&self, times, error))
            return false;
        *how = *heading(&self, column) ? g_strdup_printf("the column \"%s\"", heading(&self, column))
                                       : g_strdup_printf("column %d", column + 1);
    }
    for (guint i = 0; i < stems->len; i++) {
        g_autofree char *key = gv_key_of_stem(stems->pdata[i]);
        const double *time = g_hash_table_lookup(wanted, key);
        seconds[i] = time ? *time : NAN;
    }
    return true;
}
