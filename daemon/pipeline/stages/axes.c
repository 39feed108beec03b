/* Puts a field into the user's axes, and takes rigid motion out of it. The turned arrays stand in the place
 * of the measured ones, which are still what is recorded. */
#include "pipeline/rigid_fit.h"
#include "pipeline/stages/extender.h"
#include "schema/scale.h"

typedef struct {
    gv_axes axes;
    bool remove_rigid;
    bool spatial_strain; /* its components turn with a rigid rotation */
    bool stereo;
    bool has_origin;
    gv_stencil origin;       /* in stereo */
    gv_array_list turned;    /* each stands for the array of its name */
    gv_array_list measured;  /* the last result's, before that */
    gv_array_list positions; /* of one camera's points, in pixels */
    bool shows_positions;
    size_t count;
} reframing;

static const char *const PLACES[] = {"x_mm", "y_mm", "z_mm"}, *const MOVES[] = {"u_mm", "v_mm", "w_mm"};

static bool check(const gv_settings *settings, GError **error) {
    const cJSON *origin = gv_settings_json(settings, "axes.origin");
    const cJSON *towards = gv_settings_json(settings, "axes.x_towards");
    if (!cJSON_IsNull(towards) && (cJSON_IsNull(origin) || cJSON_Compare(origin, towards, true)))
        return gv_fail(error, GV_ERROR_INVALID, "axes.x_towards: needs another point as axes.origin");
    return !gv_settings_bool(settings, "axes.remove_rigid") ||
           gv_check_material_points(settings, "axes.remove_rigid", error);
}

static void *create(const gv_stage_spec *spec, GError **error) {
    const gv_grid *grid = gv_extended_grid(spec);
    bool stereo = grid && gv_array_list_find(&spec->extended->arrays, "z_mm");
    if (stereo && !cJSON_IsNull(gv_settings_json(spec->settings, "axes.x_towards"))) {
        gv_error_set(error, GV_ERROR_INVALID, "axes.x_towards: is for one camera; stereo has axes.frame");
        return nullptr;
    }
    reframing *self = g_new0(reframing, 1);
    if (!grid)
        return self;
    double origin[2] = {};
    self->axes = gv_axes_of(spec->settings);
    self->remove_rigid = gv_settings_bool(spec->settings, "axes.remove_rigid");
    self->spatial_strain =
        !stereo && gv_settings_choice(spec->settings, "strain.measure") == GV_STRAIN_ALMANSI;
    self->stereo = stereo;
    self->has_origin = gv_json_numbers(gv_settings_json(spec->settings, "axes.origin"), 2, origin);
    self->origin = gv_stencil_at(grid, origin[0], origin[1]);
    self->count = (size_t)grid->rows * grid->columns;
    for (const char *const *name =
             stereo ? GV_CHOICES("x_mm", "y_mm", "z_mm", "u_mm", "v_mm", "w_mm", "exx", "eyy", "exy")
                    : GV_CHOICES("u", "v", "exx", "eyy", "exy");
         *name; name++) {
        const gv_array *measured = gv_array_list_find(&spec->extended->arrays, *name);
        if (measured && measured->dtype == GV_F32)
            gv_add_points(&self->turned, grid, *name, measured->unit);
    }
    if (!stereo)
        gv_add_positions(&self->positions, spec, GV_CHOICES("axes_x", "axes_y"), "px", 1);
    self->shows_positions = spec->positions && isnan(gv_scale_of(spec->settings));
    return self;
}

static void destroy(void *data) {
    reframing *self = data;
    gv_free_arrays(&self->turned);
    gv_free_arrays(&self->positions);
    g_free(self);
}

static void describe(const void *data, gv_result *result) {
    const reframing *self = data;
    for (int axis = 0; self->positions.count > 0 && axis < 2; axis++) {
        gv_array kept = *gv_image_motion(&result->arrays, axis);
        kept.name = axis ? "image_v" : "image_u";
        gv_array_list_add(&result->arrays, kept);
    }
    if (self->shows_positions)
        gv_array_list_extend(&result->arrays, &self->positions);
    for (gv_array *array = result->arrays.items; array < result->arrays.items + result->arrays.count;
         array++) {
        const float *turned = gv_floats_named(&self->turned, array->name);
        array->data = turned ? turned : array->data;
    }
}

/* An array for each axis; z may have none. */
typedef struct {
    float *along[3];
} vectors;

static vectors vectors_named(const gv_array_list *arrays, const char *const names[3]) {
    vectors found = {};
    for (int axis = 0; axis < 3 && names[axis]; axis++)
        found.along[axis] = (float *)gv_floats_named(arrays, names[axis]);
    return found;
}

static gv_vec vector_at(vectors from, size_t i) {
    return (gv_vec){from.along[0][i], from.along[1][i], from.along[2] ? from.along[2][i] : 0};
}

/* With y up, z turns too, and the axes stay right-handed. */
static void put_turned(const gv_axes *axes, gv_vec vector, vectors into, size_t i) {
    double xy[2] = {vector.x, vector.y};
    gv_axes_turn(axes, xy);
    into.along[0][i] = (float)xy[0];
    into.along[1][i] = (float)xy[1];
    if (into.along[2])
        into.along[2][i] = (float)(axes->y_sign * vector.z);
}

static void turn_shape(const reframing *self, vectors measured, vectors into) {
    gv_vec origin = {};
    if (self->has_origin)
        origin = (gv_vec){gv_stencil_read(&self->origin, measured.along[0]),
                          gv_stencil_read(&self->origin, measured.along[1]),
                          gv_stencil_read(&self->origin, measured.along[2])};
    for (size_t i = 0; i < self->count; i++)
        put_turned(&self->axes, gv_minus(vector_at(measured, i), origin), into, i);
}

/* Gives the rotation that it took out. */
static gv_mat remove_rigid(const reframing *self, vectors places, vectors moves) {
    gv_rigid_fit fit = {};
    for (size_t i = 0; i < self->count; i++)
        gv_rigid_fit_add(&fit, gv_along(vector_at(places, i), 1, vector_at(moves, i)), vector_at(places, i));
    gv_rigid back = gv_rigid_fit_solve(&fit);
    for (size_t i = 0; i < self->count; i++) {
        gv_vec place = vector_at(places, i), now = gv_along(place, 1, vector_at(moves, i));
        put_turned(&(gv_axes){.cosine = 1, .y_sign = 1}, gv_minus(gv_move(&back, now), place), moves, i);
    }
    return back.rotation;
}

static void turn_strain(const reframing *self, const gv_array_list *arrays, gv_mat then) {
    vectors from = vectors_named(arrays, GV_CHOICES("exx", "eyy", "exy"));
    vectors into = vectors_named(&self->turned, GV_CHOICES("exx", "eyy", "exy"));
    const gv_axes *axes = &self->axes;
    gv_mat turn = gv_product(then, (gv_mat){{axes->cosine, axes->sine, 0},
                                            {-axes->y_sign * axes->sine, axes->y_sign * axes->cosine, 0},
                                            {0, 0, 1}});
    gv_vec x = turn.x, y = turn.y;
    for (size_t i = 0; into.along[0] && into.along[1] && into.along[2] && i < self->count; i++) {
        double xx = from.along[0][i], yy = from.along[1][i], xy = from.along[2][i];
        into.along[0][i] = (float)(x.x * x.x * xx + x.y * x.y * yy + 2 * x.x * x.y * xy);
        into.along[1][i] = (float)(y.x * y.x * xx + y.y * y.y * yy + 2 * y.x * y.y * xy);
        into.along[2][i] = (float)(x.x * y.x * xx + x.y * y.y * yy + (x.x * y.y + x.y * y.x) * xy);
    }
}

static bool run(void *data, const gv_stage_input *, gv_result *result, GError **) {
    reframing *self = data;
    if (self->count == 0)
        return true;
    self->measured = result->arrays;
    result->measured = &self->measured;
    const char *const *names = self->stereo ? MOVES : GV_CHOICES("u", "v");
    vectors measured = vectors_named(&result->arrays, names), moves = vectors_named(&self->turned, names);
    vectors places = self->stereo ? vectors_named(&self->turned, PLACES)
                                  : vectors_named(&self->positions, GV_CHOICES("axes_x", "axes_y"));
    if (self->stereo)
        turn_shape(self, vectors_named(&result->arrays, PLACES), places);
    for (size_t i = 0; i < self->count; i++)
        put_turned(&self->axes, vector_at(measured, i), moves, i);
    gv_mat removed = self->remove_rigid ? remove_rigid(self, places, moves) : GV_IDENTITY;
    turn_strain(self, &result->arrays, self->spatial_strain ? removed : GV_IDENTITY);
    describe(self, result);
    return true;
}

const gv_stage_ops gv_axes_stage = {.derived = true,
                                    .check = check,
                                    .has_work = gv_axes_in_use,
                                    .create = create,
                                    .free = destroy,
                                    .describe = describe,
                                    .run = run};
