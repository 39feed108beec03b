#include "compute/dic/extensometer.h"

#include "compute/dic/lens.h"
#include "compute/dic/outputs.h"
#include "compute/dic/series.h"

#include <complex.h>
#include <string.h>

enum { WINDOW_SLACK = 12 }; /* pixels around an end's expected subset */

/* Over a gauge's length, the noise in its ends' turn would swamp `sliding`. So a turn under this many
 * standard deviations is taken for none, and a larger one is shrunk by less and less. Lower lets noise
 * through; higher shows more of a slight turn as sliding. */
constexpr double LEAST_TURN = 2.5;
/* A line must cross the gauge at more than 30°, or the gauge's length would hang on where it is crossed. */
constexpr double LEAST_CROSSING = 0.5;

typedef double complex vector;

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
    gv_texture *textures; /* of the ends */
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
                                     gv_usual_subset(solver)))
            return gv_fail(
                error, GV_ERROR_INVALID,
                "gauges: the end [%g, %g] of \"%s\" is off the specimen, or has too little of it around",
                end.x, end.y, gauge->name);
    }
    gv_patch_set_scatter(set);
    gv_patch_set_bound(set, &specimen, shape);
    set->marks = true;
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
    meter->textures = gv_arena_array(series->scene.arena, GV_MEMORY_HOST, gv_texture, set.patches->len);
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

static vector vector_at(double x, double y) {
    return __builtin_complex(x, y);
}

static vector vector_of(gv_point point) {
    return vector_at(point.x, point.y);
}

static gv_point point_of(vector place) {
    return (gv_point){(float)creal(place), (float)cimag(place)};
}

static double dot(vector a, vector b) {
    return creal(a * conj(b));
}

static vector undistorted(const gv_extensometer *meter, vector place) {
    double x = creal(place), y = cimag(place);
    gv_lens_undistort(&meter->series.scene.params.lens, &x, &y);
    return vector_at(x, y);
}

static vector span_between(const gv_extensometer *meter, vector from, vector to) {
    return undistorted(meter, to) - undistorted(meter, from);
}

static vector reference_span(const gv_extensometer *meter, int index) {
    return span_between(meter, vector_of(meter->gauges[index].from), vector_of(meter->gauges[index].to));
}

bool gv_extensometer_set_reference(gv_extensometer *meter, const gv_frame *frame, GError **error) {
    gv_queue *queue = meter->series.scene.queue;
    if (!gv_series_set_reference(&meter->series, frame, error))
        return false;
    for (int i = 0; i < meter->count; i++) {
        vector span = reference_span(meter, i);
        meter->states[i] = (gauge_state){.zero = span, .span = span, .places = {{NAN, NAN}, {NAN, NAN}}};
    }
    gv_queue_copy(queue, meter->textures, meter->series.trackers[0].track.textures,
                  2 * sizeof *meter->textures * meter->count);
    return gv_queue_wait(queue, error);
}

/* Around the subset, if the end keeps its speed. Empty if that is not known. */
static gv_rectangle next_window(const gv_scene *scene, const gv_warp *warp, int subset, gv_point place,
                                gv_point last_place) {
    float x = 2 * place.x - last_place.x, y = 2 * place.y - last_place.y;
    if (isnan(x))
        return (gv_rectangle){};
    float stretch = fmaxf(fabsf(1 + warp->p[GV_UX]) + fabsf(warp->p[GV_UY]),
                          fabsf(warp->p[GV_VX]) + fabsf(1 + warp->p[GV_VY]));
    int reach = (int)(0.5F * (float)subset * fmaxf(stretch, 1)) + WINDOW_SLACK;
    return gv_rectangle_meet((gv_rectangle){(int)x - reach, (int)y - reach, 2 * reach + 1, 2 * reach + 1},
                             (gv_rectangle){1, 1, scene->shape.width - 2, scene->shape.height - 2});
}

/* What one end says. A mark tells of its own middle, which may lie a little off the end. */
typedef struct {
    vector before, now; /* NaN if it is lost */
    vector heading;     /* the material's turn as a unit vector; 0 if it has none to show */
    double turn_variance;
    vector normal; /* of a line, in the reference; else 0 */
} end_reading;

static end_reading follow_end(gv_extensometer *meter, int gauge, int end) {
    const gv_tracker *tracker = &meter->series.trackers[0];
    int index = 2 * gauge + end;
    const gv_texture *texture = &meter->textures[index];
    gauge_state *state = &meter->states[gauge];
    vector centre = vector_at(tracker->patches[index].x, tracker->patches[index].y);
    end_reading reading = {.before = gv_is_mark(texture->kind)
                                         ? centre + vector_of(texture->centre)
                                         : vector_of(end_of(&meter->gauges[gauge], end))};
    gv_warp warp = gv_outputs_warp(tracker, index);
    gv_point at = point_of(reading.before - centre);
    reading.now = reading.before + vector_at(gv_warp_at(&warp, 0, at.x, at.y, GV_QUADRATIC_TERMS),
                                             gv_warp_at(&warp, 1, at.x, at.y, GV_QUADRATIC_TERMS));
    int side = tracker->report.subset[index];
    if (texture->kind != GV_TEXTURE_DOT) {
        reading.heading = cexp(I * tracker->report.rotation[index]);
        reading.turn_variance = 6 * pow((double)tracker->report.uncertainty[index] / side, 2);
    }
    if (texture->kind == GV_TEXTURE_LINE)
        reading.normal = vector_of(texture->normal);
    gv_point place = point_of(reading.now - reading.before + centre);
    state->windows[end] = next_window(&meter->series.scene, &warp, gv_max(side, 2 * texture->half + 1), place,
                                      state->places[end]);
    state->places[end] = place;
    return reading;
}

/* The present span over the reference's. Where an end is a line, only the distance across it is known. */
static vector span_ratio(const gv_extensometer *meter, const end_reading *ends) {
    vector before = span_between(meter, ends[0].before, ends[1].before);
    vector now = span_between(meter, ends[0].now, ends[1].now), normal_before = 0, normal_now = 0;
    for (int end = 0; end < 2; end++) {
        double crossing = dot(ends[end].normal, before) / cabs(before);
        if (ends[end].normal != 0 && fabs(crossing) < LEAST_CROSSING)
            return vector_at(NAN, NAN);
        normal_before += copysign(1, crossing) * ends[end].normal;
        normal_now += copysign(1, crossing) * ends[end].normal * ends[end].heading;
    }
    if (normal_before == 0)
        return now / before;
    vector turn = cexp(I * carg(normal_now / normal_before));
    return turn * dot(now, normal_before * turn) / dot(before, normal_before);
}

/* Opening and sliding are taken in axes that turn with the material, so a rigid rotation gives neither. */
static void read_gauge(gv_extensometer *meter, int i) {
    const gv_report_args *report = &meter->series.trackers[0].report;
    gauge_state *state = &meter->states[i];
    size_t first = 2 * (size_t)i;
    const end_reading ends[] = {follow_end(meter, i, 0), follow_end(meter, i, 1)};
    vector ratio = span_ratio(meter, ends), heading = ends[0].heading + ends[1].heading;
    bool lines = ends[0].normal != 0 || ends[1].normal != 0, slides = heading != 0 && !lines;
    state->span = ratio * reference_span(meter, i);
    state->turn = carg(slides ? heading : ratio);
    double turn = remainder(state->turn - state->zero_turn, 2 * M_PI);
    double noise = (ends[0].turn_variance + ends[1].turn_variance) / dot(heading, heading);
    if (slides && turn != 0)
        turn *= fmax(1 - LEAST_TURN * LEAST_TURN * noise / (turn * turn), 0);

    double zero = cabs(state->zero), length = cabs(state->span);
    vector in_axes = state->span * cexp(-I * (carg(state->zero) + turn));
    bool lost = isnan(length) || isnan(zero);
    int reason = report->status[first] != GV_STATUS_OK ? report->status[first] : report->status[first + 1];
    meter->status[i] = !lost || reason != GV_STATUS_OK ? (uint8_t)reason
                       : lines                         ? GV_STATUS_NO_TEXTURE
                                                       : GV_STATUS_OUT_OF_VIEW;
    meter->length[i] = lost ? NAN : (float)length;
    meter->strain[i] = (float)(length / zero - 1);
    meter->opening[i] = (float)(creal(in_axes) - zero);
    meter->sliding[i] = slides ? (float)cimag(in_axes) : NAN;
    meter->uncertainty[i] =
        lost ? NAN : hypotf(report->uncertainty[first], report->uncertainty[first + 1]) / (float)zero;
    for (int end = 0; end < 2; end++) {
        vector beside = vector_of(end_of(&meter->gauges[i], end)) - ends[end].before;
        meter->ends[first + end] = lost ? (gv_point){NAN, NAN} : point_of(ends[end].now + ratio * beside);
    }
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
    for (int i = 0; i < meter->count; i++)
        read_gauge(meter, i);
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
        if (isnan(cabs(meter->states[i].span)))
            return gv_fail(error, GV_ERROR_STATE,
                           "gauge \"%s\" is lost, so it has no reading to take as zero",
                           meter->gauges[i].name);
    for (int i = first; i < end; i++) {
        meter->states[i].zero = meter->states[i].span;
        meter->states[i].zero_turn = meter->states[i].turn;
    }
    return true;
}

/* Equal spans also show that the lens is the same. */
static bool measure_alike(const gv_extensometer *meter, int index, const gv_extensometer *other, int theirs) {
    gv_point from = meter->gauges[index].from, their_from = other->gauges[theirs].from;
    return from.x == their_from.x && from.y == their_from.y &&
           reference_span(meter, index) == reference_span(other, theirs) &&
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
                all &= old->states[k].zero == reference_span(old, k);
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
