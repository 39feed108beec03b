#include "sink/report/curves.h"

#include "base/array_values.h"
#include "compute/dic/params.h"
#include "sink/load/bank.h"

#include <math.h>

static void clear_curve(void *data) {
    gv_curve *curve = data;
    g_free(curve->name);
    g_free(curve->unit);
    g_free(curve->values);
}

static GArray *name_curves(const cJSON *declared, size_t rows, bool *fits) {
    GArray *curves = g_array_new(false, false, sizeof(gv_curve));
    g_array_set_clear_func(curves, clear_curve);
    for (const cJSON *item = declared ? declared->child : nullptr; item; item = item->next) {
        gv_curve curve = {g_strdup(gv_json_string(item, "name", "")),
                          g_strdup(gv_json_string(item, "unit", "")), g_try_new(float, rows + 1)};
        *fits = *fits && curve.values;
        g_array_append_val(curves, curve);
    }
    return curves;
}

/* One row of a table's column, spread over the curves and left in `values`; NaN for row -1. */
static bool read_values(gv_table_reader *table, int64_t row, const char *column, GArray *curves, size_t to,
                        double *values, GError **error) {
    gv_array cell = {.rank = 1};
    if (row >= 0 && curves->len > 0 && !gv_table_cell(table, row, column, &cell, error))
        return false;
    for (guint i = 0; i < curves->len; i++) {
        values[i] = i < gv_array_elements(&cell) ? gv_array_value(&cell, i) : NAN;
        g_array_index(curves, gv_curve, i).values[to] = (float)values[i];
    }
    return true;
}

static bool read_rows(gv_curves *curves, const gv_recording *recording, gv_table_reader *lead,
                      const gv_bank *bank, GError **error) {
    gv_table_reader *channels = gv_recording_table(recording, GV_TABLE_CHANNELS);
    int64_t first_ns = 0;
    for (size_t row = 0; row < curves->rows; row++) {
        gv_row_key key;
        int64_t channel_row = -1;
        double strain[GV_MAX_GAUGES], values[GV_MAX_CHANNELS];
        if (!gv_table_key(lead, (int64_t)row, &key, error) ||
            !gv_table_find(channels, key, &channel_row, error) ||
            !read_values(lead, (int64_t)row, "strain", curves->gauges, row, strain, error) ||
            !read_values(channels, channel_row, "values", curves->channels, row, values, error))
            return false;
        first_ns = row == 0 ? key.time_ns : first_ns;
        curves->time_s[row] = ((double)key.time_ns - (double)first_ns) * 1e-9;
        curves->stress[row] = (float)gv_bank_stress(bank, values);
    }
    return true;
}

gv_curves *gv_curves_read(const gv_recording *recording, gv_settings *settings, GError **error) {
    if (!gv_bank_check(settings, error))
        return nullptr;
    gv_table_reader *gauges = gv_recording_table(recording, GV_TABLE_GAUGES);
    gv_table_reader *lead = gauges ? gauges : gv_recording_table(recording, GV_TABLE_CHANNELS);
    g_autoptr(gv_curves) curves = g_new0(gv_curves, 1);
    curves->rows = gv_table_rows(lead);
    curves->time_s = g_try_new(double, curves->rows + 1);
    curves->stress = g_try_new(float, curves->rows + 1);
    bool fits = curves->time_s && curves->stress;
    curves->gauges =
        name_curves(gauges ? gv_settings_json(settings, "gauges") : nullptr, curves->rows, &fits);
    curves->channels = name_curves(gv_settings_json(settings, "load.channels"), curves->rows, &fits);
    gv_bank *bank = gv_bank_new(settings, nullptr);
    bool ok =
        fits ? read_rows(curves, recording, lead, bank, error)
             : gv_fail(error, GV_ERROR_MEMORY, "no memory for the recording's %zu readings", curves->rows);
    gv_bank_free(bank);
    return ok ? g_steal_pointer(&curves) : nullptr;
}

void gv_curves_free(gv_curves *curves) {
    g_array_unref(curves->gauges);
    g_array_unref(curves->channels);
    g_free(curves->time_s);
    g_free(curves->stress);
    g_free(curves);
}

int64_t gv_furthest_row(const float *values, size_t rows) {
    int64_t furthest = -1;
    for (size_t row = 0; row < rows; row++)
        if (isfinite(values[row]) && (furthest < 0 || fabsf(values[row]) > fabsf(values[furthest])))
            furthest = (int64_t)row;
    return furthest;
}
