#include "report/fields.h"

#include "pipeline/pipeline.h"
#include "report/results.h"
#include "schema/evaluation.h"

struct gv_fields {
    const gv_timing *timing;
    const gv_dimensions *dimensions;
    gv_table_reader *table;
    gv_pipeline *pipeline;
    gv_result described;
    gv_field described_field;
    gv_stored_field latest;
    int64_t latest_row; /* -1 unless the pipeline has just run on it */
};

gv_fields *gv_fields_new(const gv_timing *timing, const gv_dimensions *dimensions) {
    gv_fields *self = g_new0(gv_fields, 1);
    self->timing = timing;
    self->dimensions = dimensions;
    self->table = gv_recording_table(timing->recording, GV_TABLE_FIELD);
    self->latest_row = -1;
    return self;
}

void gv_fields_free(gv_fields *fields) {
    gv_pipeline_free(fields->pipeline);
    g_free(fields);
}

int64_t gv_fields_count(const gv_fields *fields) {
    bool has_points = fields->table && gv_array_list_find(gv_table_columns(fields->table), "u");
    return has_points ? gv_table_rows(fields->table) : 0;
}

static bool follow_settings(gv_fields *self, int64_t row, GError **error) {
    int64_t generation = 0;
    if (!gv_table_integer(self->table, row, "generation", &generation, error))
        return false;
    gv_settings *settings = gv_dimensions_at(self->dimensions, generation);
    if (self->pipeline && self->pipeline->settings == settings)
        return true;
    g_clear_pointer(&self->pipeline, gv_pipeline_free);
    self->latest_row = -1;
    if (gv_results_read(self->timing->recording, GV_TABLE_FIELD, -1, &self->described, &self->described_field,
                        error))
        self->pipeline = gv_pipeline_new(
            &(gv_pipeline_spec){.settings = settings, .stored[GV_STAGE_FIELD] = &self->described}, nullptr,
            error);
    return self->pipeline != nullptr;
}

static bool derive_row(gv_fields *self, int64_t row, GError **error) {
    const gv_recording *recording = self->timing->recording;
    gv_stored_field *into = &self->latest;
    self->latest_row = -1;
    if (!gv_table_key(self->table, row, &into->key, error) ||
        !gv_timing_seconds(self->timing, GV_TABLE_FIELD, row, &into->seconds, error) ||
        !gv_results_read(recording, GV_TABLE_FIELD, row, &into->result, &into->field, error))
        return false;
    gv_stage_input input = {.seq = into->key.seq, .time_s = into->seconds};
    if (!gv_results_latest(recording, GV_TABLE_REFERENCE, into->key, &input.reference, error))
        return false;
    gv_pipeline_derive(self->pipeline, GV_STAGE_FIELD, &input, &into->result);
    into->settings = self->pipeline->settings;
    self->latest_row = row;
    return true;
}

/* Rates and increments need the field before, and the one that they count from. */
static bool derive_earlier(gv_fields *self, int64_t row, GError **error) {
    const gv_settings *settings = self->pipeline->settings;
    if (!(gv_settings_choices(settings, "derive.quantities") & (GV_DERIVE_RATE | GV_DERIVE_INCREMENT)) ||
        row == 0 || self->latest_row == row - 1)
        return true;
    gv_row_key key;
    int64_t base = -1;
    if (!gv_table_key(self->table, row, &key, error))
        return false;
    key.seq = gv_settings_int(settings, "derive.since");
    return gv_table_find(self->table, key, &base, error) &&
           (base < 0 || base >= row - 1 || derive_row(self, base, error)) && derive_row(self, row - 1, error);
}

const gv_stored_field *gv_fields_read(gv_fields *fields, int64_t row, GError **error) {
    return follow_settings(fields, row, error) && derive_earlier(fields, row, error) &&
                   derive_row(fields, row, error)
               ? &fields->latest
               : nullptr;
}
