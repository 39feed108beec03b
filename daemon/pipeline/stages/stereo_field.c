/* The field in three dimensions. */
#include "formats/mask.h"
#include "pipeline/blank.h"
#include "pipeline/stages/solver_settings.h"
#include "pipeline/stages/stereo.h"
#include "stereo/bump.h"
#include "stereo/rig_settings.h"

/* What camera 1's correlator is made from. */
typedef struct {
    gv_backend *backend;
    gv_frame_shape shape;
    gv_field_params params;
    GPtrArray *held; /* these two hold what the parameters point to */
    gv_shared *mask;
} recipe;

typedef struct {
    void *first; /* the one-camera stage */
    gv_correlator *second;
    gv_model model; /* the second's, which may not be its recipe's */
    recipe recipe;
    gv_surface *surface;
    char *rig_name;
    const char *axes;
    gv_rectangle fixed;
    gv_field shapes, field; /* as described, which does not change, and as last measured */

    GError *misfit; /* why the reference gave no shape, or NULL */
    bool misfit_told;
    GByteArray *blanks;
    gv_bump_watch watch;
} stereo;

static void destroy(void *data) {
    stereo *self = data;
    g_clear_pointer(&self->first, gv_correlation_stage.free);
    gv_correlator_free(self->second);
    gv_surface_free(self->surface);
    g_clear_pointer(&self->recipe.held, g_ptr_array_unref);
    gv_shared_unref(self->recipe.mask);
    g_clear_error(&self->misfit);
    g_byte_array_unref(self->blanks);
    g_free(self->rig_name);
    g_free(self);
}

static bool read_fixed_patch(stereo *self, const gv_settings *settings, const gv_grid *grid, GError **error) {
    double given[4];
    if (!gv_json_numbers(gv_settings_json(settings, "stereo.fixed"), 4, given))
        return true;
    self->fixed =
        gv_grid_part(grid, (gv_rectangle){(int)given[0], (int)given[1], (int)given[2], (int)given[3]});
    return self->fixed.width > 0 ||
           gv_fail(error, GV_ERROR_INVALID,
                   "stereo.fixed: it holds no point of the field; let the region take it in");
}

static bool make_second(stereo *self, gv_model model, GError **error) {
    if (self->second && self->model == model)
        return true;
    gv_field_params params = self->recipe.params;
    params.solver.model = model;
    gv_correlator *made = gv_correlator_new(self->recipe.backend, &params, &self->recipe.shape, error);
    if (!made)
        return false;
    gv_correlator_free(self->second);
    self->second = made;
    self->model = model;
    return true;
}

static bool build(stereo *self, const gv_stage_spec *spec, GError **error) {
    self->recipe = (recipe){spec->backend, spec->shape, .held = g_ptr_array_new_with_free_func(g_free)};
    gv_field_params params = gv_read_field_params(spec, self->recipe.held);
    int frame = gv_settings_choice(spec->settings, "axes.frame");
    gv_surface_params surface = {.max_epipolar = gv_settings_number(spec->settings, "stereo.max_epipolar"),
                                 .camera_axes = frame == GV_AXES_CAMERA,
                                 .strain = params.strain,
                                 .strain_window = params.strain_window,
                                 .subset = gv_usual_subset(&params.solver),
                                 .measure = params.strain_measure};
    self->axes = gv_settings_row("axes.frame")->choices[frame];
    self->first =
        gv_stereo_read_rig(spec, &surface.rig, error) ? gv_correlation_stage.create(spec, error) : nullptr;
    if (!self->first)
        return false;
    gv_result flat = {};
    gv_correlation_stage.describe(self->first, &flat);
    surface.grid = flat.field->grid;

    gv_stereo_adapt_solver(&params.solver);
    params.strain = false;
    params.outputs = GV_OUTPUT_WARP | GV_OUTPUT_SUBSET;
    self->recipe.mask = spec->mask ? gv_mask_from_image(spec->mask, error) : nullptr;
    params.region.mask = gv_shared_object(self->recipe.mask);
    self->recipe.params = params;
    if ((spec->mask && !self->recipe.mask) || !make_second(self, params.solver.model, error))
        return false;
    self->surface = gv_surface_new(spec->backend, &surface, error);
    if (!self->surface)
        return false;
    self->shapes = *flat.field;
    self->shapes.points = *gv_surface_arrays(self->surface);
    self->field = self->shapes;
    return read_fixed_patch(self, spec->settings, &surface.grid, error);
}

static void *create(const gv_stage_spec *spec, GError **error) {
    stereo *self = g_new0(stereo, 1);
    self->rig_name = gv_rig_name(spec->settings);
    self->blanks = g_byte_array_new();
    if (!build(self, spec, error))
        g_clear_pointer(&self, destroy);
    return self;
}

/* The surface's arrays replace camera 0's of the same name. */
static void put_surface(const stereo *self, const gv_field *field, gv_result *result) {
    const gv_array_list flat = result->arrays;
    result->field = field;
    result->arrays = field->points;
    for (const gv_array *array = flat.items; array < flat.items + flat.count; array++)
        if (!gv_array_list_find(&field->points, array->name))
            gv_array_list_add(&result->arrays, *array);
    gv_attributes_add_text(&result->attributes, "axes", self->axes);
}

static void describe(const void *data, gv_result *result) {
    const stereo *self = data;
    gv_correlation_stage.describe(self->first, result);
    put_surface(self, &self->shapes, result);
}

static void describe_blank(const void *data, gv_result *result) {
    const stereo *self = data;
    gv_correlation_stage.describe_blank(self->first, result);
    put_surface(self, &self->shapes, result);
}

static bool match_references(stereo *self, gv_model model, const gv_views *views, GError **error) {
    bool matched =
        make_second(self, model, error) && gv_correlator_set_reference(self->second, views->frames[0], error);
    for (int round = 0; matched && round < GV_STEREO_REFERENCE_SOLVES; round++)
        matched = gv_correlator_solve(self->second, views->frames[1], error);
    return matched;
}

/* On a curved specimen the warp between the cameras curves, in every frame. Once the adaptive solver makes a
 * quarter of the subsets quadratic one by one, making them all so is quicker, and has less bias. */
static bool is_curved(const gv_field *field) {
    const gv_array *orders = gv_array_list_find(&field->points, "order");
    const uint8_t *order = orders->data, *status = gv_array_list_find(&field->points, "status")->data;
    int curved = 0;
    for (size_t i = 0; i < gv_array_elements(orders); i++)
        curved += status[i] == GV_STATUS_OK && order[i] == 2;
    return 4 * curved > field->ok;
}

/* A reference that gives no shape is still taken, so that a live daemon can be focused and set up. */
static bool set_reference(void *data, const gv_views *views, GError **error) {
    stereo *self = data;
    g_clear_error(&self->misfit);
    self->misfit_told = false;
    self->watch = (gv_bump_watch){};
    gv_model model = self->recipe.params.solver.model;
    if (!gv_correlation_stage.set_reference(self->first, views, error) ||
        !match_references(self, model, views, error))
        return false;
    if (model == GV_MODEL_AUTO && is_curved(gv_correlator_field(self->second)) &&
        !match_references(self, GV_MODEL_QUADRATIC, views, error))
        return false;
    gv_surface_set_shape(self->surface, gv_correlator_field(self->second), &self->misfit);
    if (g_error_matches(self->misfit, GV_ERROR, GV_ERROR_INVALID))
        g_prefix_error(&self->misfit, "%s does not fit these images: ", self->rig_name);
    return true;
}

static bool vet(const void *data, GError **error) {
    const stereo *self = data;
    if (self->misfit)
        g_propagate_error(error, g_error_copy(self->misfit));
    return !self->misfit;
}

static void give_nothing(stereo *self, gv_result *result) {
    gv_correlation_stage.describe_blank(self->first, result);
    self->field.ok = 0;
    self->field.measurable = gv_correlator_field(self->second)->measurable;
    self->field.advice = g_intern_string(self->misfit->message);
    put_surface(self, &self->field, result);
    gv_blank_arrays(&result->arrays, self->blanks);
    for (int i = 0; i < self->field.points.count; i++)
        self->field.points.items[i] = result->arrays.items[i];
    if (!self->misfit_told)
        result->warning = (gv_warning){"calibration", self->field.advice, true};
    self->misfit_told = true;
}

static void add_vector(gv_attributes *attributes, const char *name, gv_vec value) {
    gv_attributes_add_numbers(attributes, name, 3, (double[]){value.x, value.y, value.z});
}

static void add_outcome(stereo *self, const gv_surface_outcome *outcome, gv_result *result) {
    gv_attributes *attributes = &result->attributes;
    attributes->items[gv_attributes_find(attributes, "points_ok") - attributes->items].integer = outcome->ok;
    gv_attributes_add_number(attributes, "epipolar_median", outcome->epipolar);
    gv_attributes_add_number(attributes, "epipolar_drift", outcome->epipolar_drift);
    gv_patch_motion fixed = gv_surface_patch_motion(self->surface, self->fixed);
    bool has_patch = self->fixed.width > 0;
    if (has_patch)
        add_vector(attributes, "fixed_mm", fixed.mm);
    result->warning = (gv_warning){
        "bump", gv_bump_watch_see(&self->watch, outcome->epipolar_drift, has_patch ? &fixed : nullptr),
        false};
    gv_attributes_add_bool(attributes, "bumped", self->watch.bumped);
    const gv_rigid *frame = gv_surface_frame(self->surface);
    add_vector(attributes, "origin", gv_scaled(gv_apply(gv_transposed(frame->rotation), frame->shift), -1));
    add_vector(attributes, "x_axis", frame->rotation.x);
    add_vector(attributes, "y_axis", frame->rotation.y);
    add_vector(attributes, "z_axis", frame->rotation.z);
}

static bool run(void *data, const gv_stage_input *input, gv_result *result, GError **error) {
    stereo *self = data;
    if (self->misfit) {
        give_nothing(self, result);
        return true;
    }
    /* The reference's matches in camera 1 are there already. */
    if (!gv_correlation_stage.run(self->first, input, result, error) ||
        (!input->is_reference && !gv_correlator_solve(self->second, input->views.frames[1], error)))
        return false;
    const gv_field *flat = result->field, *other = gv_correlator_field(self->second);
    gv_surface_outcome outcome;
    if (!gv_surface_measure(self->surface, flat, other, &outcome, error))
        return false;
    self->field.points = self->shapes.points;
    self->field.measurable = flat->measurable;
    self->field.advice = flat->advice;
    self->field.ok = outcome.ok;
    result->reference_updated |= other->reference_updated;
    put_surface(self, &self->field, result);
    add_outcome(self, &outcome, result);
    return true;
}

static void look_ahead(void *data, const gv_views *views) {
    stereo *self = data;
    views = self->misfit ? nullptr : views;
    gv_correlation_stage.look_ahead(self->first, views);
    gv_correlator_look_ahead(self->second, views ? views->frames[1] : nullptr);
}

static GBytes *save(void *data, GError **error) {
    stereo *self = data;
    GBytes *first = gv_correlation_stage.save(self->first, error);
    return gv_stereo_join_states(
        (GBytes *[]){first, first ? gv_correlator_save(self->second, error) : nullptr}, 2);
}

static bool restore(void *data, GBytes *state, GError **error) {
    stereo *self = data;
    GBytes *states[2] = {};
    bool restored = gv_stereo_split_state(state, states, 2, error) &&
                    gv_correlation_stage.restore(self->first, states[0], error) &&
                    gv_correlator_restore(self->second, states[1], error);
    g_bytes_unref(states[0]);
    g_bytes_unref(states[1]);
    return restored;
}

const gv_stage_ops gv_stereo_field_stage = {
    .turn = GV_TURN_BACKGROUND,
    .check = gv_stereo_check,
    .create = create,
    .free = destroy,
    .describe = describe,
    .set_reference = set_reference,
    .vet = vet,
    .run = run,
    .describe_blank = describe_blank,
    .save = save,
    .restore = restore,
    .state_topic = GV_TOPIC_FIELD_STATE,
    .look_ahead = look_ahead,
};
