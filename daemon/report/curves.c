#include "report/curves.h"

#include "base/array_values.h"
#include "compute/dic/params.h"
#include "lab/channel_set.h"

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

typedef struct {
    const gv_timing *timing;
    const gv_dimensions *dimensions;
    gv_load_feed *feed;
    gv_table_id lead;
    gv_channel_set *channel_set;
    const gv_settings *settings; /* the channel set's */
} reading;

/* Stress is by the cross-section that was in force for the row. */
static bool follow_dimensions(reading *from, int64_t generation, GError **error) {
    gv_settings *settings = gv_dimensions_at(from->dimensions, generation);
    if (settings == from->settings)
        return true;
    if (!gv_channel_set_check(settings, error))
        return false;
    from->channel_set = gv_channel_set_new(settings, from->channel_set);
    from->settings = settings;
    return true;
}

static bool start_feed(const reading *from, GError **error) {
    const gv_recording *recording = from->timing->recording;
    gv_table_reader *references = gv_recording_table(recording, GV_TABLE_REFERENCE);
    g_autofree char *name = nullptr;
    gv_row_key key;
    if (gv_table_rows(references) > 0 &&
        !(gv_table_key(references, 0, &key, error) && gv_recording_name(recording, key, &name, error)))
        return false;
    gv_load_feed_reference(from->feed, name, from->timing->origin_ns);
    return true;
}

static bool read_feed(gv_curves *curves, const reading *from, size_t row, gv_row_key key, double *values,
                      GError **error) {
    const gv_recording *recording = from->timing->recording;
    g_autofree char *name = nullptr;
    int64_t taken_ns = 0;
    if (!gv_recording_name(recording, key, &name, error) ||
        !gv_recording_taken(recording, from->lead, (int64_t)row, &taken_ns, error))
        return false;
    int channel = gv_load_feed_channel(from->feed);
    values[channel] = gv_load_feed_value(from->feed, name, taken_ns);
    gv_curve_at(curves->channels, channel)->values[row] = (float)values[channel];
    return true;
}

static bool read_row(gv_curves *curves, reading *from, size_t row, GError **error) {
    gv_table_reader *lead = gv_recording_table(from->timing->recording, from->lead);
    gv_table_reader *channels = gv_recording_table(from->timing->recording, GV_TABLE_CHANNELS);
    gv_row_key key;
    int64_t channel_row = -1, generation = 0;
    double strain[GV_MAX_GAUGES], values[GV_MAX_LOAD_CHANNELS];
    if (!gv_table_key(lead, (int64_t)row, &key, error) ||
        !gv_table_integer(lead, (int64_t)row, "generation", &generation, error) ||
        !follow_dimensions(from, generation, error) || !gv_table_find(channels, key, &channel_row, error) ||
        !read_values(lead, (int64_t)row, "strain", curves->gauges, row, strain, error) ||
        !read_values(channels, channel_row, "values", curves->channels, row, values, error) ||
        !gv_timing_seconds(from->timing, from->lead, (int64_t)row, &curves->time[row], error))
        return false;
    if (from->feed && !read_feed(curves, from, row, key, values, error))
        return false;
    /* Each run counts from 0, so a later one goes on from the last. */
    if (!gv_timing_known(from->timing))
        curves->time[row] = row > 0 ? fmax((double)key.seq, curves->time[row - 1] + 1) : (double)key.seq;
    curves->stress[row] = (float)gv_channel_set_stress(from->channel_set, values);
    return true;
}

gv_curves *gv_curves_read(const gv_timing *timing, const gv_settings *settings,
                          const gv_dimensions *dimensions, gv_load_feed *feed, GError **error) {
    if (!gv_channel_set_check(settings, error))
        return nullptr;
    bool has_gauges = gv_recording_table(timing->recording, GV_TABLE_GAUGES);
    reading from = {timing, dimensions, feed, .lead = has_gauges ? GV_TABLE_GAUGES : GV_TABLE_CHANNELS};
    if (feed && !gv_recording_table(timing->recording, from.lead))
        from.lead = GV_TABLE_FIELD;
    if (feed && !start_feed(&from, error))
        return nullptr;
    g_autoptr(gv_curves) curves = g_new0(gv_curves, 1);
    curves->lead = from.lead;
    curves->rows = gv_recording_rows(timing->recording, from.lead);
    curves->time = g_try_new(double, curves->rows + 1);
    curves->stress = g_try_new(float, curves->rows + 1);
    bool fits = curves->time && curves->stress;
    curves->gauges =
        name_curves(has_gauges ? gv_settings_json(settings, "gauges") : nullptr, curves->rows, &fits);
    curves->channels = name_curves(gv_settings_json(settings, "load.channels"), curves->rows, &fits);
    bool ok =
        fits || gv_fail(error, GV_ERROR_MEMORY, "no memory for the recording's %zu readings", curves->rows);
    for (size_t row = 0; ok && row < curves->rows; row++)
        ok = read_row(curves, &from, row, error);
    g_clear_pointer(&from.channel_set, gv_channel_set_free);
    ok = ok && (!feed || gv_load_feed_finish(feed, error));
    return ok ? g_steal_pointer(&curves) : nullptr;
}

void gv_curves_free(gv_curves *curves) {
    g_array_unref(curves->gauges);
    g_array_unref(curves->channels);
    g_free(curves->time);
    g_free(curves->stress);
    g_free(curves);
}

bool gv_curves_axial(const gv_curves *curves, const gv_settings *settings, int *axial, GError **error) {
    const char *name = gv_settings_string(settings, "report.axial");
    *axial = curves->gauges->len ? gv_list_index(settings, "gauges", *name ? name : "axial") : -1;
    if (*axial >= 0 || *name)
        return *axial >= 0 || curves->gauges->len == 0 ||
               gv_fail(error, GV_ERROR_INVALID, "report.axial: there is no gauge \"%s\"", name);
    double most = 0;
    for (int i = 0; i < (int)curves->gauges->len; i++) {
        const float *values = gv_curve_at(curves->gauges, i)->values;
        int64_t row = gv_furthest_row(values, curves->rows);
        double strain = row < 0 ? 0 : fabsf(values[row]);
        if (i == 0 || strain > most) {
            most = strain;
            *axial = i;
        }
    }
    return true;
}

int64_t gv_furthest_row(const float *values, size_t rows) {
    int64_t furthest = -1;
    for (size_t row = 0; row < rows; row++)
        if (isfinite(values[row]) && (furthest < 0 || fabsf(values[row]) > fabsf(values[furthest])))
            furthest = (int64_t)row;
    return furthest;
}
