/* Virtual extensometers in three dimensions: the distance between two triangulated ends. */
#include "compute/dic/extensometer.h"
#include "pipeline/stages/solver_settings.h"
#include "pipeline/stages/stereo.h"
#include "stereo/rig_settings.h"

#include <string.h>

/* What is saved of a gauge, in millimetres. */
typedef struct {
    double zero, length; /* at the last tare, and at the last frame */
} gauge_state;

typedef struct {
    gv_point ends[2];       /* in camera 0's reference */
    double length;          /* between them, in millimetres; NaN unless `status` is ok */
    double second_variance; /* of an end's match between the references, in square pixels */
    uint8_t status;
    char *name;
} gauge_origin;

typedef struct {
    void *first; /* the one-camera stage */
    gv_extensometer *second;
    gv_rig rig;
    double max_epipolar;
    int count;
    gauge_origin origins[GV_MAX_GAUGES];
    gauge_state states[GV_MAX_GAUGES];
    char *rig_name, *misfit; /* the second is NULL unless the rig fits no gauge's reference */
    bool misfit_told;

    float strain[GV_MAX_GAUGES], length[GV_MAX_GAUGES], opening[GV_MAX_GAUGES], sliding[GV_MAX_GAUGES],
        uncertainty[GV_MAX_GAUGES], length_mm[GV_MAX_GAUGES], opening_mm[GV_MAX_GAUGES];
    float ends_mm[GV_MAX_GAUGES][2][3];
    gv_point ends[GV_MAX_GAUGES][2];
    uint8_t status[GV_MAX_GAUGES];
} gauges;

/* One camera's reading of one gauge. */
typedef struct {
    gv_point ends[2];
    double variance; /* of an end, in square pixels */
    uint8_t status;
} flat_reading;

static void destroy(void *data) {
    gauges *self = data;
    g_clear_pointer(&self->first, gv_gauges_stage.free);
    gv_extensometer_free(self->second);
    for (int i = 0; i < self->count; i++)
        g_free(self->origins[i].name);
    g_free(self->rig_name);
    g_free(self->misfit);
    g_free(self);
}

static void *create(const gv_stage_spec *spec, GError **error) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    int count = 0;
    const gv_gauge *listed = gv_read_gauges(spec->settings, &count, held);
    gv_solver_params solver = gv_read_solver(spec->settings);
    gv_region region = gv_read_region(spec, held);
    gv_stereo_adapt_solver(&solver);
    gauges *self = g_new0(gauges, 1);
    self->first = gv_stereo_read_rig(spec, &self->rig, error) ? gv_gauges_stage.create(spec, error) : nullptr;
    self->second =
        self->first ? gv_extensometer_new(spec->backend, &solver, &region, listed, count, &spec->shape, error)
                    : nullptr;
    if (!self->second) {
        destroy(self);
        return nullptr;
    }
    self->rig_name = gv_rig_name(spec->settings);
    self->max_epipolar = gv_settings_number(spec->settings, "stereo.max_epipolar");
    for (; self->count < count; self->count++) {
        const gv_gauge *gauge = &listed[self->count];
        self->origins[self->count] = (gauge_origin){{gauge->from, gauge->to}, .name = g_strdup(gauge->name)};
    }
    return self;
}

/* They stand in for camera 0's. */
static void put_readings(const gauges *self, gv_result *result) {
    size_t count = (size_t)self->count;
    const gv_array arrays[] = {{"strain", "", GV_F32, 1, {count}, self->strain},
                               {"length", "px", GV_F32, 1, {count}, self->length},
                               {"status", "", GV_U8, 1, {count}, self->status},
                               {"opening", "px", GV_F32, 1, {count}, self->opening},
                               {"sliding", "px", GV_F32, 1, {count}, self->sliding},
                               {"uncertainty", "", GV_F32, 1, {count}, self->uncertainty},
                               {"ends", "px", GV_F32, 3, {count, 2, 2}, self->ends},
                               {"length_mm", "mm", GV_F32, 1, {count}, self->length_mm},
                               {"opening_mm", "mm", GV_F32, 1, {count}, self->opening_mm},
                               {"ends_mm", "mm", GV_F32, 3, {count, 2, 3}, self->ends_mm}};
    result->arrays.count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        gv_array_list_add(&result->arrays, arrays[i]);
}

static void describe(const void *data, gv_result *result) {
    const gauges *self = data;
    gv_gauges_stage.describe(self->first, result);
    put_readings(self, result);
}

static double reference_pixels(const gauge_origin *origin) {
    return hypot((double)origin->ends[1].x - origin->ends[0].x,
                 (double)origin->ends[1].y - origin->ends[0].y);
}

static const void *data_of(const gv_array_list *readings, const char *name) {
    return gv_array_list_find(readings, name)->data;
}

/* A gauge that shows no sliding has dots or a line for ends. A line does not say where along it the two
 * cameras' ends are, and so gives no depth. */
static flat_reading read_flat(const gauges *self, const gv_array_list *readings, int index) {
    const gv_point *ends = (const gv_point *)data_of(readings, "ends") + 2 * (size_t)index;
    double both =
        ((const float *)data_of(readings, "uncertainty"))[index] * reference_pixels(&self->origins[index]);
    uint8_t status = ((const uint8_t *)data_of(readings, "status"))[index];
    if (status == GV_STATUS_OK && isnan(((const float *)data_of(readings, "sliding"))[index]))
        status = GV_STATUS_NO_TEXTURE;
    return (flat_reading){{ends[0], ends[1]}, both * both / 2, status};
}

/* Gives the status. */
static uint8_t triangulate(const gauges *self, const flat_reading *first, const flat_reading *second,
                           gv_vec ends[2]) {
    uint8_t status = first->status != GV_STATUS_OK ? first->status : second->status;
    for (int end = 0; end < 2; end++) {
        gv_sighting seen = gv_rig_triangulate(&self->rig, (gv_pixel){first->ends[end].x, first->ends[end].y},
                                              (gv_pixel){second->ends[end].x, second->ends[end].y});
        ends[end] = seen.point;
        if (status == GV_STATUS_OK && !gv_sighting_is_credible(&seen, self->max_epipolar))
            status = GV_STATUS_OUTLIER;
    }
    return status;
}

static void find_origins(gauges *self) {
    int off_line = 0, ok = 0;
    for (int i = 0; i < self->count; i++) {
        gauge_origin *origin = &self->origins[i];
        flat_reading first = {{origin->ends[0], origin->ends[1]}, 0, GV_STATUS_OK};
        flat_reading second = read_flat(self, gv_extensometer_readings(self->second), i);
        gv_vec ends[2];
        origin->status = triangulate(self, &first, &second, ends);
        origin->length = origin->status == GV_STATUS_OK ? gv_norm(gv_minus(ends[1], ends[0])) : NAN;
        origin->second_variance = second.variance;
        self->states[i] = (gauge_state){origin->length, origin->length};
        ok += origin->status == GV_STATUS_OK;
        off_line += second.status == GV_STATUS_OK && origin->status != GV_STATUS_OK;
    }
    if (off_line > 0 && ok == 0)
        self->misfit =
            g_strdup_printf("%s does not fit these images: the gauges' ends lie behind a camera or over "
                            "stereo.max_epipolar, %g px, from their epipolar lines",
                            self->rig_name, self->max_epipolar);
}

static bool set_reference(void *data, const gv_views *views, GError **error) {
    gauges *self = data;
    g_clear_pointer(&self->misfit, g_free);
    self->misfit_told = false;
    if (!gv_gauges_stage.set_reference(self->first, views, error) ||
        !gv_extensometer_set_reference(self->second, views->frames[0], error))
        return false;
    for (int round = 0; round < GV_STEREO_REFERENCE_SOLVES; round++)
        if (!gv_extensometer_solve(self->second, views->frames[1], error))
            return false;
    find_origins(self);
    return true;
}

static bool vet(const void *data, GError **error) {
    const gauges *self = data;
    return !self->misfit || gv_fail(error, GV_ERROR_INVALID, "%s", self->misfit);
}

static void read_gauge(gauges *self, const gv_array_list *flat, int i) {
    const gauge_origin *origin = &self->origins[i];
    gauge_state *state = &self->states[i];
    flat_reading first = read_flat(self, flat, i),
                 second = read_flat(self, gv_extensometer_readings(self->second), i);
    gv_vec ends[2];
    uint8_t status = triangulate(self, &first, &second, ends);
    self->status[i] = origin->status != GV_STATUS_OK ? origin->status : status;
    double kept = self->status[i] == GV_STATUS_OK ? 1 : NAN, variance = 0;
    gv_vec span = gv_minus(ends[1], ends[0]);
    for (int end = 0; end < 2; end++) {
        variance +=
            gv_rig_variance(&self->rig, ends[end], first.variance,
                            (second.variance + origin->second_variance) / 2, &(gv_mat){.x = gv_unit(span)})
                .x;
        gv_vec place = gv_scaled(ends[end], kept);
        memcpy(self->ends_mm[i][end], (float[]){(float)place.x, (float)place.y, (float)place.z},
               3 * sizeof(float));
        self->ends[i][end] = (gv_point){(float)kept * first.ends[end].x, (float)kept * first.ends[end].y};
    }
    state->length = kept * gv_norm(span);
    double px_per_mm = reference_pixels(origin) / origin->length, opening = state->length - state->zero;
    self->strain[i] = (float)(opening / state->zero);
    self->length_mm[i] = (float)state->length;
    self->opening_mm[i] = (float)opening;
    self->length[i] = (float)(state->length * px_per_mm);
    self->opening[i] = (float)(opening * px_per_mm);
    self->sliding[i] = NAN;
    self->uncertainty[i] = (float)(kept * sqrt(variance) / state->zero);
}

static bool run(void *data, const gv_stage_input *input, gv_result *result, GError **error) {
    gauges *self = data;
    /* The reference's matches in camera 1 are there already. */
    if (!gv_gauges_stage.run(self->first, input, result, error) ||
        (!input->is_reference && !gv_extensometer_solve(self->second, input->views.frames[1], error)))
        return false;
    for (int i = 0; i < self->count; i++)
        read_gauge(self, &result->arrays, i);
    put_readings(self, result);
    result->reference_updated |= gv_extensometer_reference_updated(self->second);
    if (!self->misfit_told)
        result->warning = (gv_warning){"calibration", self->misfit, true};
    self->misfit_told = true;
    return true;
}

static GBytes *save(void *data, GError **error) {
    gauges *self = data;
    GBytes *first = gv_gauges_stage.save(self->first, error);
    GBytes *states[] = {first, first ? gv_extensometer_save(self->second, error) : nullptr,
                        g_bytes_new(self->states, (size_t)self->count * sizeof *self->states)};
    return gv_stereo_join_states(states, G_N_ELEMENTS(states));
}

static bool restore(void *data, GBytes *state, GError **error) {
    gauges *self = data;
    size_t own = (size_t)self->count * sizeof *self->states;
    GBytes *states[3] = {};
    bool restored = gv_stereo_split_state(state, states, G_N_ELEMENTS(states), error) &&
                    (g_bytes_get_size(states[2]) == own ||
                     gv_fail(error, GV_ERROR_INVALID, "the solver state was saved with other gauges")) &&
                    gv_gauges_stage.restore(self->first, states[0], error) &&
                    gv_extensometer_restore(self->second, states[1], error);
    if (restored)
        memcpy(self->states, g_bytes_get_data(states[2], nullptr), own);
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        g_bytes_unref(states[i]);
    return restored;
}

static bool same_ends(const gauge_origin *a, const gauge_origin *b) {
    return a->ends[0].x == b->ends[0].x && a->ends[0].y == b->ends[0].y && a->ends[1].x == b->ends[1].x &&
           a->ends[1].y == b->ends[1].y;
}

/* Other solver settings give a slightly other length in the reference, so a tare carries over as a strain. */
static bool inherit(void *data, const void *before) {
    gauges *self = data;
    const gauges *old = before;
    bool all = true;
    for (int i = 0; i < self->count; i++) {
        for (int k = 0; k < old->count; k++) {
            double tare = old->states[k].zero / old->origins[k].length;
            if (strcmp(self->origins[i].name, old->origins[k].name) != 0 || isnan(tare) || tare == 1)
                continue;
            if (same_ends(&self->origins[i], &old->origins[k]))
                self->states[i].zero = tare * self->origins[i].length;
            else
                all = false;
        }
    }
    return all;
}

static bool tare(void *data, int gauge, GError **error) {
    gauges *self = data;
    int first = MAX(gauge, 0), end = gauge < 0 ? self->count : gauge + 1;
    for (int i = first; i < end; i++)
        if (isnan(self->states[i].length))
            return gv_fail(error, GV_ERROR_STATE,
                           "gauge \"%s\" is lost, so it has no reading to take as zero",
                           self->origins[i].name);
    for (int i = first; i < end; i++)
        self->states[i].zero = self->states[i].length;
    return true;
}

const gv_stage_ops gv_stereo_gauges_stage = {
    .turn = GV_TURN_URGENT,
    .create = create,
    .free = destroy,
    .describe = describe,
    .set_reference = set_reference,
    .vet = vet,
    .run = run,
    .describe_blank = describe,
    .save = save,
    .restore = restore,
    .state_topic = GV_TOPIC_GAUGE_STATE,
    .inherit = inherit,
    .tare = tare,
};
