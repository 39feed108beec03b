#include "lab/load_file.h"

#include "formats/image_file.h"
#include "formats/text_names.h"
#include "formats/text_times.h"
#include "lab/load_columns.h"

#include <math.h>
#include <string.h>

typedef struct {
    gv_load_file *file;
    const gv_text_series *series;
    const gv_settings *settings;
    GString *how;
} reading;

static void tell(const reading *self, const char *role, int column) {
    g_string_append_printf(self->how, "%s%s from column %d (%s)", self->how->len ? ", " : "", role,
                           column + 1, gv_text_series_heading(self->series, column));
}

static bool read_numbers(const reading *self, const char *role, gv_load_column from, double **numbers,
                         GError **error) {
    gv_text_column cells = gv_text_series_cells(self->series, from.column);
    *numbers = g_new(double, cells.count);
    if (!gv_text_numbers(&cells, *numbers, error))
        return false;
    size_t given = 0;
    for (size_t row = 0; row < cells.count; row++) {
        (*numbers)[row] *= from.factor;
        given += !isnan((*numbers)[row]);
    }
    tell(self, role, from.column);
    return given > 0 ||
           gv_text_table_fail(cells.table, -1, error, "column %d, the %s, is empty", from.column + 1, role);
}

static bool find(const reading *self, gv_load_role role, gv_load_column *found, GError **error) {
    return gv_load_column_find(self->series, self->settings, role, found, error);
}

static bool user_names(const reading *self, const char *role) {
    return gv_json_at(gv_settings_json(self->settings, "load.columns"), role) != nullptr;
}

/* A force is taken before a stress, unless only the stress is named or has a unit. */
static bool read_load(const reading *self, GError **error) {
    gv_load_column force = {-1, NAN}, stress = {-1, NAN};
    if ((!user_names(self, "stress") || user_names(self, "force")) &&
        !find(self, GV_LOAD_FORCE, &force, error))
        return false;
    if (isnan(force.factor) && !user_names(self, "force") && !find(self, GV_LOAD_STRESS, &stress, error))
        return false;
    bool stressed = stress.column >= 0 && (force.column < 0 || !isnan(stress.factor));
    gv_load_column load = stressed ? stress : force;
    const char *role = stressed ? "stress" : "force";
    if (load.column < 0)
        return gv_load_column_fail(self->series, GV_LOAD_FORCE, "no column is a force or a stress", error);
    if (isnan(load.factor)) {
        g_autofree char *trouble = g_strdup_printf(
            "column %d states no unit of %s; if it has one, and is not in volts, give it as in "
            "load.units={\"%s\": \"%s\"}",
            load.column + 1, role, role, stressed ? "MPa" : "kN");
        return gv_load_column_fail(self->series, stressed ? GV_LOAD_STRESS : GV_LOAD_FORCE, trouble, error);
    }
    bool kilo = !stressed && load.factor == 1e3;
    self->file->unit = stressed ? "MPa" : kilo ? "kN" : "N";
    load.factor = kilo ? 1 : load.factor;
    return read_numbers(self, role, load, &self->file->load, error);
}

/* A strain with no unit is a ratio, as long as that is plausible. */
static bool read_strain(const reading *self, gv_load_role role, double **strain, GError **error) {
    const char *key = role == GV_LOAD_STRAIN ? "strain" : "transverse";
    gv_load_column found;
    if (!find(self, role, &found, error))
        return false;
    if (found.column < 0)
        return role != GV_LOAD_STRAIN ||
               gv_load_column_fail(self->series, role, "no column is a strain", error);
    bool stated = !isnan(found.factor);
    if (!read_numbers(self, key, (gv_load_column){found.column, stated ? found.factor : 1}, strain, error))
        return false;
    g_string_append(self->how, stated ? "" : " as a ratio");
    for (size_t row = 0; !stated && row < self->file->rows; row++)
        if (fabs((*strain)[row]) > 1)
            return gv_text_table_fail(
                self->series->table, g_array_index(self->series->rows, int, row), error,
                "the strain %g has no unit; give load.units={\"%s\": \"%%\"} or \"mm/mm\"", (*strain)[row],
                key);
    return true;
}

/* NaN unless the title block has such a number. */
static double titled_number(const gv_text_series *series, const char *label) {
    int row = gv_text_series_titled(series, label);
    double number = NAN;
    return row >= 0 && gv_text_numbers(&(gv_text_column){series->table, 1, &row, 1}, &number, nullptr)
               ? number
               : NAN;
}

static double titled_area(const gv_text_series *series) {
    static const char *const labels[] = {"Area", "Section", "Cross-section", "Querschnitt", "S0"};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        const char *unit = gv_text_table_cell(series->table, gv_text_series_titled(series, labels[i]), 2);
        double area = titled_number(series, labels[i]);
        if (g_str_has_prefix(unit, "mm") && unit[2] && area > 0)
            return area;
    }
    return NAN;
}

/* LabVIEW may give the first time and the interval, and no column. */
static void count_times(const reading *self) {
    double first = titled_number(self->series, "X0"), step = titled_number(self->series, "Delta_X");
    if (isnan(first) || !(step > 0))
        return;
    self->file->time = g_new(double, self->file->rows);
    for (size_t row = 0; row < self->file->rows; row++)
        self->file->time[row] = first + (double)row * step;
    g_string_append(self->how, ", time from X0 and Delta_X");
}

static bool check_order(const gv_text_column *cells, const double *time, GError **error) {
    double latest = -INFINITY;
    for (size_t row = 0; row < cells->count; row++) {
        if (time[row] < latest)
            return gv_text_table_fail(cells->table, cells->rows[row], error,
                                      "the time goes back from %.10g to %.10g s; a file must hold one test",
                                      latest, time[row]);
        latest = fmax(latest, time[row]);
    }
    return true;
}

static bool read_time(const reading *self, GError **error) {
    const gv_text_series *series = self->series;
    gv_load_column found;
    if (!find(self, GV_LOAD_TIME, &found, error))
        return false;
    if (found.column < 0 && strcmp(gv_text_series_heading(series, 0), "X_Value") == 0 &&
        *gv_text_table_cell(series->table, g_array_index(series->rows, int, 0), 0))
        found = (gv_load_column){0, 1};
    if (found.column < 0) {
        count_times(self);
        return true;
    }
    int dates = series->columns - 1;
    while (dates >= 0 && !gv_heading_is_date(gv_text_series_heading(series, dates)))
        dates--;
    gv_text_column cells = gv_text_series_cells(series, found.column);
    self->file->time = g_new(double, cells.count);
    tell(self, "time", found.column);
    return gv_text_times(&cells, found.factor, dates, self->file->time, error) &&
           check_order(&cells, self->file->time, error);
}

static bool list_images(const reading *self, GError **error) {
    const gv_text_series *series = self->series;
    const double *load = self->file->load;
    for (size_t i = 0; i < self->file->rows; i++) {
        int row = g_array_index(series->rows, int, i);
        for (int column = 0; column < gv_text_table_columns(series->table, row); column++) {
            const char *cell = gv_text_table_cell(series->table, row, column);
            if (!*cell || !g_ascii_isalpha(cell[strlen(cell) - 1]) || !gv_image_file_named(cell))
                continue;
            char *key = gv_key_of_listed_image(cell);
            size_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(self->file->images, key));
            g_hash_table_insert(self->file->images, key, GSIZE_TO_POINTER(i + 1));
            if (earlier && fabs(load[earlier - 1] - load[i]) > 0)
                return gv_text_table_fail(series->table, row, error,
                                          "%s is listed twice, with different loads", cell);
        }
    }
    return true;
}

static bool read_columns(const reading *self, bool as_curve, GError **error) {
    gv_load_file *file = self->file;
    if (!read_load(self, error) || !file->load || !read_time(self, error))
        return false;
    if (as_curve)
        return read_strain(self, GV_LOAD_STRAIN, &file->strain, error) &&
               read_strain(self, GV_LOAD_TRANSVERSE, &file->transverse, error);
    return list_images(self, error) &&
           (file->time || g_hash_table_size(file->images) > 0 ||
            gv_load_column_fail(self->series, GV_LOAD_TIME, "no column is a time or names images", error));
}

gv_load_file *gv_load_file_read(const char *path, const gv_settings *settings, bool as_curve,
                                GError **error) {
    g_auto(gv_text_series) series = {};
    if (!gv_text_series_read(&series, path, error))
        return nullptr;
    g_autoptr(gv_load_file) file = g_new(gv_load_file, 1);
    *file = (gv_load_file){.path = g_strdup(path),
                           .rows = series.rows->len,
                           .images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                           .area = titled_area(&series)};
    g_autoptr(GString) how = g_string_new(nullptr);
    if (!read_columns(&(reading){file, &series, settings, how}, as_curve, error))
        return nullptr;
    file->how = g_strdup(how->str);
    return g_steal_pointer(&file);
}

void gv_load_file_free(gv_load_file *file) {
    g_hash_table_unref(file->images);
    g_free(file->path);
    g_free(file->time);
    g_free(file->load);
    g_free(file->strain);
    g_free(file->transverse);
    g_free(file->how);
    g_free(file);
}
