#include "compute/dic/extensometer.h"

#include "compute/dic/lens.h"
#include "compute/dic/outputs.h"
#include "compute/dic/series.h"

#include <string.h>

enum { WINDOW_SLACK = 12 }; /* pixels around an end's expected subset */

typedef struct {
    double x, y;
} vector;

/* What is saved of a gauge. Spans run from its first end to its second, corrected for the lens. */
typedef struct {
    vector zero, span;
    double zero_turn, turn;  /* of the material at the ends, in radians */
    gv_point places[2];      /* of the ends in the last frame; NaN if they were lost or there was none */
    gv_rectangle windows[2]; /* where to look for them next */
} gauge_state;

struct gv_extensometer {
    gv_series series;
    int count;
    gv_gauge *gauges;
    gauge_state *states;
    float *strain, *length, *opening, *sliding, *uncertainty;
    gv_point *ends;
    uint8_t *status;
    gv_array_list readings;
};

static gv_point end_of(const gv_gauge *gauge, int end) {
    return end == 0 ? gauge->from : gauge->to;
}

static bool lay_ends(gv_patch_set *set, const gv_solver_params *solver, const gv_region *region,
                     const gv_gauge *gauges, int count, const gv_frame_shape *shape, GError **error) {
    g_auto(gv_bitmap) specimen = {};
    if (!gv_region_draw(
            &(gv_region){.holes = region->holes, .hole_count = region->hole_count, .mask = region->mask},
            shape->width, shape->height, &specimen, error))
        return false;
    for (int i = 0; i < 2 * count; i++) {
        const gv_gauge *gauge = &gauges[i / 2];
        gv_point end = end_of(gauge, i % 2);
        if (gauge->from.x == gauge->to.x && gauge->from.y == gauge->to.y)
            return gv_fail(error, GV_ERROR_INVALID, "gauges: \"%s\" has no length", gauge->name);
        if (!(end.x >= 1 && end.y >= 1 && end.x <= (float)(shape->width - 2) &&
              end.y <= (float)(shape->height - 2)))
            return gv_fail(error, GV_ERROR_INVALID,
                           "gauges: the end [%g, %g] of \"%s\" is not inside the %d×%d frame", end.x, end.y,
                           gauge->name, shape->width, shape->height);
        if (!gv_patch_set_add_subset(set, &specimen, (int)lroundf(end.x), (int)lroundf(end.y),
                                     solver->subset))
            return gv_fail(
                error, GV_ERROR_INVALID,
                "gauges: the end [%g, %g] of \"%s\" is off the specimen, or has too little of it around",
                end.x, end.y, gauge->name);
    }
    gv_patch_set_scatter(set);
    return true;
}

static void *add_reading(gv_extensometer *meter, gv_array array) {
    array.shape[0] = meter->count;
    void *data = gv_arena_alloc(meter->series.scene.arena, GV_MEMORY_HOST, gv_array_bytes(&array));
    array.data = data;
    gv_array_list_add(&meter->readings, array);
    return data;
}

static bool build(gv_extensometer *meter, gv_backend *backend, const gv_solver_params *solver,
                  const gv_region *region, const gv_frame_shape *shape, GError **error) {
    gv_series *series = &meter->series;
    g_auto(gv_patch_set) set = gv_patch_set_new();
    if (!lay_ends(&set, solver, region, meter->gauges, meter->count, shape, error) ||
        !gv_scene_init(&series->scene, backend, GV_PURPOSE_GAUGES, solver, GV_LAGRANGIAN, shape, error) ||
        !gv_series_add(series, &set, error))
        return false;
    gv_outputs_for_scattered(&series->trackers[0]);
    series->trackers[0].track.lens.enabled = false; /* it applies to the ends, which lie between pixels */
    meter->strain = add_reading(meter, (gv_array){"strain", "", GV_F32, .rank = 1});
    meter->length = add_reading(meter, (gv_array){"length", "px", GV_F32, .rank = 1});
    meter->status = add_reading(meter, (gv_array){"status", "", GV_U8, .rank = 1});
    meter->opening = add_reading(meter, (gv_array){"opening", "px", GV_F32, .rank = 1});
    meter->sliding = add_reading(meter, (gv_array){"sliding", "px", GV_F32, .rank = 1});
    meter->uncertainty = add_reading(meter, (gv_array){"uncertainty", "", GV_F32, .rank = 1});
    meter->ends = add_reading(meter, (gv_array){"ends", "px", GV_F32, .rank = 3, .shape = {0, 2, 2}});
    return gv_arena_check(series->scene.arena, error);
}

gv_extensometer *gv_extensometer_new(gv_backend *backend, const gv_solver_params *solver,
                                     const gv_region *region, const gv_gauge *gauges, int count,
                                     const gv_frame_shape *shape, GError **error) {
    if (count < 1 || count > GV_MAX_GAUGES) {
        gv_error_set(error, GV_ERROR_INVALID, "gauges: there must be from 1 to %d, not %d", GV_MAX_GAUGES,
                     count);
        return nullptr;
    }
    gv_extensometer *meter = g_new0(gv_extensometer, 1);
    meter->count = count;
    meter->states = g_new0(gauge_state, count);
    meter->gauges = g_memdup2(gauges, count * sizeof *gauges);
    for (int i = 0; i < count; i++)
        meter->gauges[i].name = g_strdup(gauges[i].name);
    if (!build(meter, backend, solver, region, shape, error))
        g_clear_pointer(&meter, gv_extensometer_free);
    return meter;
}

void gv_extensometer_free(gv_extensometer *meter) {
    if (!meter)
        return;
    gv_scene_clear(&meter->series.scene);
    for (int i = 0; i < meter->count; i++)
        g_free((char *)meter->gauges[i].name);
    g_free(meter->gauges);
    g_free(meter->states);
    g_free(meter);
}

static vector span_between(const gv_extensometer *meter, vector from, vector to) {
    gv_lens_undistort(&meter->series.scene.params.lens, &from.x, &from.y);
    gv_lens_undistort(&meter->series.scene.params.lens, &to.x, &to.y);
    return (vector){to.x - from.x, to.y - from.y};
}

static vector reference_span(const gv_extensometer *meter, int index) {
    const gv_gauge *gauge = &meter->gauges[index];
    return span_between(meter, (vector){gauge->from.x, gauge->from.y}, (vector){gauge->to.x, gauge->to.y});
}

bool gv_extensometer_set_reference(gv_extensometer *meter, const gv_frame *frame, GError **error) {
    if (!gv_series_set_reference(&meter->series, frame, error))
        return false;
    for (int i = 0; i < meter->count; i++) {
        vector span = reference_span(meter, i);
        meter->states[i] = (gauge_state){.zero = span, .span = span, .places = {{NAN, NAN}, {NAN, NAN}}};
    }
    return true;
}

/* Around the subset, if the end keeps its speed. Empty if that is not known. */
static gv_rectangle next_window(const gv_scene *scene, const gv_warp *warp, gv_point place,
                                gv_point last_place) {
    float x = 2 * place.x - last_place.x, y = 2 * place.y - last_place.y;
    if (isnan(x))
        return (gv_rectangle){};
    float stretch = fmaxf(fabsf(1 + warp->p[GV_UX]) + fabsf(warp->p[GV_UY]),
                          fabsf(warp->p[GV_VX]) + fabsf(1 + warp->p[GV_VY]));
    int reach = (int)(0.5F * (float)scene->params.subset * fmaxf(stretch, 1)) + WINDOW_SLACK;
    return gv_rectangle_meet((gv_rectangle){(int)x - reach, (int)y - reach, 2 * reach + 1, 2 * reach + 1},
                             (gv_rectangle){1, 1, scene->shape.width - 2, scene->shape.height - 2});
}

/* Where an end of a gauge now is; NaN if it is lost. Adds the material's direction there to *heading. */
static vector follow_end(gv_extensometer *meter, int gauge, int end, vector *heading) {
    const gv_tracker *tracker = &meter->series.trackers[0];
    gauge_state *state = &meter->states[gauge];
    const gv_patch *patch = &tracker->patches[2 * gauge + end];
    gv_warp warp = gv_outputs_warp(tracker, 2 * gauge + end);
    gv_point start = end_of(&meter->gauges[gauge], end);
    float x = start.x - (float)patch->x, y = start.y - (float)patch->y;
    vector place = {(double)start.x + gv_warp_at(&warp, 0, x, y, GV_QUADRATIC_TERMS),
                    (double)start.y + gv_warp_at(&warp, 1, x, y, GV_QUADRATIC_TERMS)};
    gv_point rounded = {(float)place.x, (float)place.y};
    state->windows[end] = next_window(&meter->series.scene, &warp, rounded, state->places[end]);
    state->places[end] = rounded;
    heading->x += cosf(tracker->report.rotation[2 * gauge + end]);
    heading->y += sinf(tracker->report.rotation[2 * gauge + end]);
    return place;
}

/* Opening and sliding are taken in axes that turn with the material, so a rigid rotation gives neither. */
static void read_gauge(gv_extensometer *meter, int i) {
    const gv_report_args *report = &meter->series.trackers[0].report;
    const gauge_state *state = &meter->states[i];
    size_t first = 2 * (size_t)i;
    double zero = hypot(state->zero.x, state->zero.y), length = hypot(state->span.x, state->span.y);
    double axis = atan2(state->zero.y, state->zero.x) + state->turn - state->zero_turn;
    bool lost = isnan(length) || isnan(zero);
    int reason = report->status[first] != GV_STATUS_OK ? report->status[first] : report->status[first + 1];
    meter->status[i] = lost && reason == GV_STATUS_OK ? GV_STATUS_OUT_OF_VIEW : (uint8_t)reason;
    meter->length[i] = lost ? NAN : (float)length;
    meter->strain[i] = (float)(length / zero - 1);
    meter->opening[i] = (float)(state->span.x * cos(axis) + state->span.y * sin(axis) - zero);
    meter->sliding[i] = (float)(state->span.y * cos(axis) - state->span.x * sin(axis));
    meter->uncertainty[i] =
        lost ? NAN : hypotf(report->uncertainty[first], report->uncertainty[first + 1]) / (float)zero;
    for (int end = 0; end < 2; end++)
        meter->ends[first + end] = lost ? (gv_point){NAN, NAN} : state->places[end];
}

bool gv_extensometer_solve(gv_extensometer *meter, const gv_frame *frame, GError **error) {
    gv_rectangle windows[GV_MAX_WINDOWS];
    int window_count = 2 * meter->count <= GV_MAX_WINDOWS ? 2 * meter->count : 0;
    for (int i = 0; i < window_count; i++) {
        windows[i] = meter->states[i / 2].windows[i % 2];
        if (windows[i].width == 0 || windows[i].height == 0)
            window_count = 0;
    }
    if (!gv_series_begin(&meter->series, frame, windows, window_count, error) ||
        !gv_series_solve(&meter->series, frame, error))
        return false;
    for (int i = 0; i < meter->count; i++) {
        vector heading = {0, 0}, from = follow_end(meter, i, 0, &heading),
               to = follow_end(meter, i, 1, &heading);
        meter->states[i].span = span_between(meter, from, to);
        meter->states[i].turn = atan2(heading.y, heading.x);
        read_gauge(meter, i);
    }
    return true;
}

const gv_array_list *gv_extensometer_readings(const gv_extensometer *meter) {
    return &meter->readings;
}

bool gv_extensometer_tare(gv_extensometer *meter, int index, GError **error) {
    int first = gv_max(index, 0), end = index < 0 ? meter->count : index + 1;
    if (index >= meter->count)
        return gv_fail(error, GV_ERROR_INVALID, "there is no gauge %d", index + 1);
    if (!meter->series.has_reference)
        return gv_fail(error, GV_ERROR_STATE, "the gauges have no reference yet");
    for (int i = first; i < end; i++)
        if (isnan(meter->states[i].span.x))
            return gv_fail(error, GV_ERROR_STATE,
                           "gauge \"%s\" is lost, so it has no reading to take as zero",
                           meter->gauges[i].name);
    for (int i = first; i < end; i++) {
        meter->states[i].zero = meter->states[i].span;
        meter->states[i].zero_turn = meter->states[i].turn;
    }
    return true;
}

static bool same_vector(vector a, vector b) {
    return a.x == b.x && a.y == b.y;
}

/* Equal spans also show that the lens is the same. */
static bool measure_alike(const gv_extensometer *meter, int index, const gv_extensometer *other, int theirs) {
    gv_point from = meter->gauges[index].from, their_from = other->gauges[theirs].from;
    return from.x == their_from.x && from.y == their_from.y &&
           same_vector(reference_span(meter, index), reference_span(other, theirs)) &&
           meter->series.scene.params.model == other->series.scene.params.model;
}

bool gv_extensometer_inherit_tares(gv_extensometer *meter, const gv_extensometer *old) {
    bool all = true;
    for (int i = 0; i < meter->count; i++) {
        for (int k = 0; k < old->count; k++) {
            if (strcmp(meter->gauges[i].name, old->gauges[k].name) != 0)
                continue;
            if (measure_alike(meter, i, old, k)) {
                meter->states[i].zero = old->states[k].zero;
                meter->states[i].zero_turn = old->states[k].zero_turn;
            } else {
                all &= same_vector(old->states[k].zero, reference_span(old, k));
            }
        }
    }
    return all;
}

bool gv_extensometer_reference_updated(const gv_extensometer *meter) {
    return gv_series_decayed(&meter->series);
}

GBytes *gv_extensometer_save(gv_extensometer *meter, GError **error) {
    return gv_series_save(&meter->series, meter->states, meter->count * sizeof *meter->states, error);
}

bool gv_extensometer_restore(gv_extensometer *meter, GBytes *state, GError **error) {
    return gv_series_restore(&meter->series, state, meter->states, meter->count * sizeof *meter->states,
                             error);
}
