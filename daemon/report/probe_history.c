#include "report/probe_history.h"

gv_probe_history *gv_probe_history_new(gv_fields *fields, const gv_settings *settings) {
    gv_probe_history *self = g_new0(gv_probe_history, 1);
    self->fields = fields;
    self->probes = cJSON_GetArraySize(gv_settings_json(settings, "probes"));
    self->rows = self->probes ? MIN(gv_fields_count(fields), GV_MOST_PROBED_FIELDS) : 0;
    self->keys = g_new(gv_row_key, self->rows);
    self->time = g_new(double, self->rows);
    return self;
}

void gv_probe_history_free(gv_probe_history *history) {
    g_strfreev(history->quantity_names);
    g_strfreev(history->units);
    g_free(history->keys);
    g_free(history->time);
    g_free(history->values);
    g_free(history);
}

bool gv_probe_history_advance(gv_probe_history *history, GError **error) {
    int64_t row = gv_fields_spread(history->fields, (int64_t)history->done, (int64_t)history->rows);
    const gv_stored_field *field = gv_fields_read(history->fields, row, error);
    gv_probe_readings readings;
    if (!field)
        return false;
    if (!gv_probe_readings_of(&field->result.arrays, &field->result.attributes, &readings) ||
        (history->values && readings.quantities != history->quantities))
        return gv_fail(error, GV_ERROR_IO, "the probes cannot read field %" G_GINT64_FORMAT, row);
    if (!history->values) {
        history->quantities = readings.quantities;
        history->quantity_names = g_strdupv((char **)readings.quantity_names);
        history->units = g_strdupv((char **)readings.units);
        history->values =
            g_new(float, history->probes * history->quantities * GV_PROBE_STATISTICS * history->rows);
    }
    for (size_t i = 0; i < history->probes * history->quantities * GV_PROBE_STATISTICS; i++)
        history->values[i * history->rows + history->done] = readings.summary[i];
    history->keys[history->done] = field->key;
    history->time[history->done++] = isnan(field->seconds) ? (double)field->key.seq : field->seconds;
    return true;
}
