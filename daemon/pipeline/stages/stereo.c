/* Makes the field three-dimensional. The maker has followed camera 0's reference into camera 0's image; a
 * second correlator follows it straight into camera 1's, so both matches are of the same material. */
#include "pipeline/stages/solver_settings.h"
#include "stereo/rig_file.h"
#include "stereo/surface.h"

typedef struct {
    char *path;
    const char *axes;
    gv_correlator *correlator;
    gv_surface *surface;
    gv_field field;
} stereo;

static bool has_work(const gv_settings *settings) {
    return *gv_settings_string(settings, "stereo.calibration");
}

static bool check(const gv_settings *settings, GError **error) {
    static const char *const one_camera[] = {"lens.file", "lens.camera_matrix", "scale.distance", "gauges",
                                             "correlation.sectors"};
    if (!has_work(settings))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(one_camera); i++) {
        const cJSON *value = gv_settings_json(settings, one_camera[i]);
        if (cJSON_IsArray(value) ? value->child != nullptr : !cJSON_IsNull(value))
            return gv_fail(error, GV_ERROR_INVALID,
                           "%s: is for one camera, and cannot go with stereo.calibration", one_camera[i]);
    }
    if (gv_settings_choice(settings, "correlation.description") == GV_EULERIAN)
        return gv_fail(error, GV_ERROR_INVALID,
                       "correlation.description: eulerian cannot go with stereo.calibration");
    unsigned listed = gv_settings_choices(settings, "pipeline");
    return ((listed & GV_LISTS_FIELD) && !(listed & (GV_LISTS_MATCHES | GV_LISTS_SOBEL))) ||
           gv_fail(error, GV_ERROR_INVALID,
                   "stereo.calibration: it needs pairs of images, as `gpuvisiond analyze` takes, and a "
                   "pipeline with correlation but no match or sobel");
}

static bool read_rig(const gv_stage_spec *spec, const char *path, gv_rig *rig, GError **error) {
    if (spec->views != 2 || !spec->extended)
        return gv_fail(error, GV_ERROR_INVALID,
                       "it needs pairs of images, which only `gpuvisiond analyze` and the library's calls "
                       "for pairs take");
    if (!gv_rig_read(path, rig, error))
        return false;
    if (rig->count != 2)
        return gv_fail(error, GV_ERROR_INVALID,
                       "%s holds one camera, so it is no whole rig; it suits lens.file", path);
    for (const gv_rig_camera *camera = rig->cameras; camera < rig->cameras + 2; camera++)
        if (camera->width > 0 && (camera->width != spec->shape.width || camera->height != spec->shape.height))
            return gv_fail(error, GV_ERROR_INVALID,
                           "%s does not fit these images: it is for %dx%d, and they are %dx%d", path,
                           camera->width, camera->height, spec->shape.width, spec->shape.height);
    return true;
}

static void destroy(void *data) {
    stereo *self = data;
    gv_correlator_free(self->correlator);
    gv_surface_free(self->surface);
    g_free(self->path);
    g_free(self);
}

static void *create(const gv_stage_spec *spec, GError **error) {
    const char *path = gv_settings_string(spec->settings, "stereo.calibration");
    gv_rig rig = {};
    if (!read_rig(spec, path, &rig, error)) {
        g_prefix_error(error, "stereo.calibration: ");
        return nullptr;
    }
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    gv_field_params params = gv_read_field_params(spec, held);
    int frame = gv_settings_choice(spec->settings, "axes.frame");
    gv_surface_params surface = {rig,
                                 spec->extended->field->grid,
                                 gv_settings_number(spec->settings, "stereo.max_epipolar"),
                                 frame == GV_AXES_CAMERA,
                                 params.strain,
                                 params.strain_window,
                                 gv_usual_subset(&params.solver),
                                 params.strain_measure};
    /* Whatever the specimen does, the other camera sees it shifted and sheared. */
    params.solver.start = GV_START_PREDICTED;
    if (params.solver.model != GV_MODEL_QUADRATIC && params.solver.model != GV_MODEL_AUTO)
        params.solver.model = GV_MODEL_AFFINE;
    params.strain = false;
    params.outputs = GV_OUTPUT_WARP;

    stereo *self = g_new0(stereo, 1);
    self->path = g_strdup(path);
    self->axes = gv_settings_row("axes.frame")->choices[frame];
    self->correlator = gv_correlator_new(spec->backend, &params, &spec->shape, error);
    self->surface = self->correlator ? gv_surface_new(&surface, error) : nullptr;
    if (!self->surface) {
        destroy(self);
        return nullptr;
    }
    self->field = *spec->extended->field;
    self->field.points = *gv_surface_arrays(self->surface);
    return self;
}

/* The surface's arrays replace camera 0's of the same name. */
static void describe(const void *data, gv_result *result) {
    const stereo *self = data;
    const gv_array_list own = result->arrays;
    result->field = &self->field;
    result->arrays = self->field.points;
    for (const gv_array *array = own.items; array < own.items + own.count; array++)
        if (!gv_array_list_find(&self->field.points, array->name))
            gv_array_list_add(&result->arrays, *array);
    gv_attributes_add_text(&result->attributes, "axes", self->axes);
}

static bool set_reference(void *data, const gv_views *views, GError **error) {
    stereo *self = data;
    if (!gv_correlator_set_reference(self->correlator, views->frames[0], error))
        return false;
    /* The second solve tells the solver that the leap between the cameras was no motion that will go on. */
    for (int round = 0; round < 2; round++)
        if (!gv_correlator_solve(self->correlator, views->frames[1], error))
            return false;
    if (gv_surface_set_shape(self->surface, gv_correlator_field(self->correlator), error))
        return true;
    if (error && g_error_matches(*error, GV_ERROR, GV_ERROR_INVALID))
        g_prefix_error(error, "stereo.calibration: %s does not fit these images: ", self->path);
    return false;
}

static void add_vector(gv_attributes *attributes, const char *name, gv_vec value) {
    gv_attributes_add_numbers(attributes, name, 3, (double[]){value.x, value.y, value.z});
}

static bool run(void *data, const gv_stage_input *input, gv_result *result, GError **error) {
    stereo *self = data;
    /* Frame 0 is the reference itself, whose matches are there already. */
    if (input->seq > 0 && !gv_correlator_solve(self->correlator, input->views.frames[1], error))
        return false;
    gv_surface_outcome outcome =
        gv_surface_measure(self->surface, result->field, gv_correlator_field(self->correlator));
    self->field.measurable = result->field->measurable;
    self->field.advice = result->field->advice;
    self->field.ok = outcome.ok;
    describe(self, result);

    gv_attributes *attributes = &result->attributes;
    attributes->items[gv_attributes_find(attributes, "points_ok") - attributes->items].integer = outcome.ok;
    gv_attributes_add_number(attributes, "epipolar_median", outcome.epipolar);
    gv_attributes_add_number(attributes, "epipolar_drift", outcome.epipolar_drift);
    const gv_rigid *frame = gv_surface_frame(self->surface);
    add_vector(attributes, "origin", gv_scaled(gv_apply(gv_transposed(frame->rotation), frame->shift), -1));
    add_vector(attributes, "x_axis", frame->rotation.x);
    add_vector(attributes, "y_axis", frame->rotation.y);
    add_vector(attributes, "z_axis", frame->rotation.z);
    return true;
}

const gv_stage_ops gv_stereo_stage = {.check = check,
                                      .has_work = has_work,
                                      .create = create,
                                      .free = destroy,
                                      .describe = describe,
                                      .set_reference = set_reference,
                                      .run = run};
