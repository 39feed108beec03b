/* Virtual extensometers. */
#include "compute/dic/extensometer.h"
#include "pipeline/stages/solver_settings.h"
#include "schema/lab.h"

typedef struct {
    gv_extensometer *meter;
    char **names;
} gauges;

static bool has_work(const gv_settings *settings) {
    return gv_settings_json(settings, "gauges")->child != nullptr;
}

static void *create(const gv_stage_spec *spec, GError **error) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    int count = 0;
    const gv_gauge *listed = gv_read_gauges(spec->settings, &count, held);
    gv_solver_params solver = gv_read_solver(spec->settings);
    gv_region region = gv_read_region(spec, held);
    gv_extensometer *meter =
        gv_extensometer_new(spec->backend, &solver, &region, listed, count, &spec->shape, error);
    if (!meter)
        return nullptr;
    gauges *self = g_new(gauges, 1);
    *self = (gauges){meter, gv_list_texts(spec->settings, "gauges", "name")};
    return self;
}

static void destroy(void *data) {
    gauges *self = data;
    gv_extensometer_free(self->meter);
    g_strfreev(self->names);
    g_free(self);
}

static void describe(const void *data, gv_result *result) {
    const gauges *self = data;
    gv_array_list_extend(&result->arrays, gv_extensometer_readings(self->meter));
    gv_attributes_add_texts(&result->attributes, "names", (const char *const *)self->names);
    gv_attributes_add_texts(&result->attributes, "status_names", gv_status_names());
}

static bool set_reference(void *self, const gv_views *views, GError **error) {
    return gv_extensometer_set_reference(((gauges *)self)->meter, views->frames[0], error);
}

static bool run(void *data, const gv_stage_input *input, gv_result *result, GError **error) {
    gauges *self = data;
    if (!gv_extensometer_solve(self->meter, input->views.frames[0], error))
        return false;
    describe(self, result);
    result->reference_updated = gv_extensometer_reference_updated(self->meter);
    return true;
}

static GBytes *save(void *self, GError **error) {
    return gv_extensometer_save(((gauges *)self)->meter, error);
}

static bool restore(void *self, GBytes *state, GError **error) {
    return gv_extensometer_restore(((gauges *)self)->meter, state, error);
}

static bool inherit(void *self, const void *old) {
    return gv_extensometer_inherit_tares(((gauges *)self)->meter, ((const gauges *)old)->meter);
}

static bool tare(void *self, int gauge, GError **error) {
    return gv_extensometer_tare(((gauges *)self)->meter, gauge, error);
}

const gv_stage_ops gv_gauges_stage = {
    .in_stereo = &gv_stereo_gauges_stage,
    .turn = GV_TURN_URGENT,
    .has_work = has_work,
    .create = create,
    .free = destroy,
    .describe = describe,
    .set_reference = set_reference,
    .run = run,
    .describe_blank = describe,
    .save = save,
    .restore = restore,
    .state_topic = GV_TOPIC_GAUGE_STATE,
    .fresh_start = "the gauges start afresh",
    .update_news = "a gauge's match had decayed, so this is now its working reference; totals are unaffected",
    .inherit = inherit,
    .tare = tare,
};
