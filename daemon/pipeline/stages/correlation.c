/* The field: displacement and strain over a grid, and any sectors. */
#include "pipeline/stages/solver_settings.h"

typedef struct {
    gv_correlator *correlator;
    gv_attributes constant;
} correlation;

/* The table's own copy of the word, which outlives the settings. */
static const char *chosen_word(const gv_settings *settings, const char *key) {
    return gv_settings_row(key)->choices[gv_settings_choice(settings, key)];
}

static void *create(const gv_stage_spec *spec, GError **error) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    gv_field_params params = gv_read_field_params(spec, held);
    gv_correlator *correlator = gv_correlator_new(spec->backend, &params, &spec->shape, error);
    if (!correlator)
        return nullptr;
    correlation *self = g_new0(correlation, 1);
    self->correlator = correlator;
    const gv_field *field = gv_correlator_field(correlator);
    gv_attributes *constant = &self->constant;
    gv_attributes_add_int(constant, "grid.x0", field->grid.x0);
    gv_attributes_add_int(constant, "grid.y0", field->grid.y0);
    gv_attributes_add_int(constant, "grid.step", field->grid.step);
    gv_attributes_add_int(constant, "subset", gv_usual_subset(&params.solver));
    gv_attributes_add_text(constant, "description", chosen_word(spec->settings, "correlation.description"));
    if (params.strain) {
        gv_attributes_add_text(constant, "strain_measure", chosen_word(spec->settings, "strain.measure"));
        gv_attributes_add_number(constant, "gauge_size", field->gauge_size);
    }
    gv_attributes_add_texts(constant, "status_names", gv_status_names());
    return self;
}

static void destroy(void *data) {
    correlation *self = data;
    gv_correlator_free(self->correlator);
    g_free(self);
}

static void describe(const void *data, gv_result *result) {
    const correlation *self = data;
    result->field = gv_correlator_field(self->correlator);
    gv_array_list_extend(&result->arrays, &result->field->points);
    gv_array_list_extend(&result->arrays, &result->field->sectors);
    for (int i = 0; i < self->constant.count; i++)
        gv_attributes_add(&result->attributes, self->constant.items[i]);
}

static void add_outcome(gv_result *result, const gv_field *field) {
    result->reference_updated = field->reference_updated;
    gv_attributes_add_int(&result->attributes, "points_ok", field->ok);
    gv_attributes_add_int(&result->attributes, "points_measurable", field->measurable);
    gv_attributes_add_bool(&result->attributes, "reference_updated", field->reference_updated);
    gv_attributes_add_bool(&result->attributes, "recovered", field->recovered);
}

static void describe_blank(const void *self, gv_result *result) {
    static const gv_field nothing;
    describe(self, result);
    add_outcome(result, &nothing);
}

static bool set_reference(void *self, const gv_views *views, GError **error) {
    return gv_correlator_set_reference(((correlation *)self)->correlator, views->frames[0], error);
}

static bool run(void *self, const gv_stage_input *input, gv_result *result, GError **error) {
    if (!gv_correlator_solve(((correlation *)self)->correlator, input->views.frames[0], error))
        return false;
    describe(self, result);
    add_outcome(result, result->field);
    return true;
}

static void look_ahead(void *self, const gv_views *views) {
    gv_correlator_look_ahead(((correlation *)self)->correlator, views ? views->frames[0] : nullptr);
}

static GBytes *save(void *self, GError **error) {
    return gv_correlator_save(((correlation *)self)->correlator, error);
}

static bool restore(void *self, GBytes *state, GError **error) {
    return gv_correlator_restore(((correlation *)self)->correlator, state, error);
}

const gv_stage_ops gv_correlation_stage = {
    .in_stereo = &gv_stereo_field_stage,
    .turn = GV_TURN_BACKGROUND,
    .create = create,
    .free = destroy,
    .describe = describe,
    .set_reference = set_reference,
    .run = run,
    .describe_blank = describe_blank,
    .save = save,
    .restore = restore,
    .state_topic = GV_TOPIC_FIELD_STATE,
    .fresh_start = "the field starts afresh",
    .update_news = "the match had decayed, so this is now the working reference; totals are unaffected",
    .look_ahead = look_ahead,
};
