/* Reads a field at points, along lines and over areas. They lie in the reference, as the grid does, and so
 * follow the material. */
#include "pipeline/probe_readings.h"
#include "pipeline/stages/extender.h"
#include "schema/lab.h"
#include "schema/scale.h"

#include <math.h>

enum { LEAST_SAMPLES = 11, MOST_SAMPLES = 2001 };

typedef struct {
    GArray *stencils; /* of a point, a line, or an area that holds no point of the grid; else NULL, and: */
    GArray *points;   /* of int32_t */
    double size;      /* how many values it would have if all were measured */
    float *profile;   /* of a line: its part of that array */
} probe;

typedef struct {
    int count;
    probe probes[GV_MAX_PROBES];
    char **names;
    const char *kinds[GV_MAX_PROBES + 1], *quantities[GV_ARRAY_LIST_MAX + 1], *units[GV_ARRAY_LIST_MAX + 1];
    size_t quantity_count, samples;
    gv_array_list arrays;
    float *summary, *places;
    bool stereo;
    const char *distance_unit;
} probing;

static bool has_work(const gv_settings *settings) {
    return gv_settings_json(settings, "probes")->child != nullptr;
}

static bool check(const gv_settings *settings, GError **error) {
    if (!has_work(settings))
        return true;
    return gv_settings_choices(settings, "pipeline") & GV_LISTS_FIELD
               ? gv_check_material_points(settings, "probes", error)
               : gv_fail(error, GV_ERROR_INVALID,
                         "probes: they read the field, so pipeline needs correlation");
}

static int read_corners(const cJSON *list, double corners[][2]) {
    int count = 0;
    for (const cJSON *corner = list->child; corner; corner = corner->next)
        gv_json_numbers(corner, 2, corners[count++]);
    return count;
}

static void add_stencil(probe *self, const gv_grid *grid, double x, double y) {
    gv_stencil stencil = gv_stencil_at(grid, x, y);
    if (!self->stencils)
        self->stencils = g_array_new(false, false, sizeof stencil);
    self->size = g_array_append_val(self->stencils, stencil)->len;
}

static void lay_line(probing *self, probe *line, const gv_stage_spec *spec, const cJSON *given,
                     float *places) {
    double ends[2][2] = {}, first[2] = {}, scale = gv_scale_of(spec->settings);
    gv_axes axes = gv_axes_of(spec->settings);
    read_corners(given, ends);
    for (size_t i = 0; i < self->samples; i++) {
        double share = (double)i / (double)(self->samples - 1);
        double xy[2] = {ends[0][0] + share * (ends[1][0] - ends[0][0]),
                        ends[0][1] + share * (ends[1][1] - ends[0][1])};
        add_stencil(line, gv_extended_grid(spec), xy[0], xy[1]);
        places[GV_PLACE_X * self->samples + i] = (float)xy[0];
        places[GV_PLACE_Y * self->samples + i] = (float)xy[1];
        gv_axes_place(&axes, xy);
        for (int axis = 0; i == 0 && axis < 2; axis++)
            first[axis] = xy[axis];
        places[GV_PLACE_DISTANCE * self->samples + i] =
            (float)(hypot(xy[0] - first[0], xy[1] - first[1]) * (isnan(scale) ? 1 : scale));
    }
}

static bool encloses(double corners[][2], int count, double x, double y) {
    bool inside = false;
    for (int i = 0, j = count - 1; i < count; j = i++) {
        const double *a = corners[i], *b = corners[j];
        inside ^= (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) * (b[0] - a[0]) / (b[1] - a[1]);
    }
    return inside;
}

static void lay_area(probe *area, const gv_grid *grid, const cJSON *given) {
    double corners[GV_MAX_PROBE_CORNERS][2], twice_area = 0, middle[2] = {};
    int count = read_corners(given, corners);
    bool overhangs = false;
    for (int i = 0, j = count - 1; i < count; j = i++) {
        twice_area += corners[j][0] * corners[i][1] - corners[i][0] * corners[j][1];
        middle[0] += corners[i][0] / count;
        middle[1] += corners[i][1] / count;
        overhangs |= gv_stencil_at(grid, corners[i][0], corners[i][1]).count == 0;
    }
    area->points = g_array_new(false, false, sizeof(int32_t));
    for (int32_t point = 0; point < grid->rows * grid->columns; point++) {
        int row = point / grid->columns, column = point % grid->columns;
        if (encloses(corners, count, grid->x0 + column * grid->step, grid->y0 + row * grid->step))
            g_array_append_val(area->points, point);
    }
    /* What lies beyond the grid was not measured either. */
    area->size = fmax(area->points->len, overhangs ? fabs(twice_area) / 2 / grid->step / grid->step : 0);
    if (area->points->len == 0 && !overhangs && encloses(corners, count, middle[0], middle[1]))
        add_stencil(area, grid, middle[0], middle[1]);
}

static float *add_array(probing *self, const char *name, size_t first, size_t second, size_t third) {
    float *values = g_new0(float, first * second * third);
    gv_array_list_add(&self->arrays, (gv_array){name, "", GV_F32, 3, {first, second, third}, values});
    return values;
}

/* All lines have as many samples as give the longest one for each step of the grid. */
static size_t count_lines(probing *self, const cJSON *list, int step) {
    size_t lines = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        double ends[2][2] = {};
        if (!gv_json_at(item, "line"))
            continue;
        read_corners(gv_json_at(item, "line"), ends);
        size_t needed = (size_t)ceil(hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]) / step) + 1;
        self->samples = CLAMP(MAX(self->samples, needed), LEAST_SAMPLES, MOST_SAMPLES);
        lines++;
    }
    return lines;
}

static void lay_probes(probing *self, const gv_stage_spec *spec, const gv_grid *grid) {
    const cJSON *list = gv_settings_json(spec->settings, "probes");
    size_t lines = count_lines(self, list, grid->step), line = 0;
    self->summary =
        add_array(self, "probe_summary", cJSON_GetArraySize(list), self->quantity_count, GV_PROBE_STATISTICS);
    float *profile =
        lines ? add_array(self, "probe_profile", lines, self->quantity_count, self->samples) : nullptr;
    self->places = lines ? add_array(self, "probe_places", lines, GV_PLACE_MEMBERS, self->samples) : nullptr;
    for (const cJSON *item = list->child; item; item = item->next, self->count++) {
        probe *each = &self->probes[self->count];
        double xy[2];
        if (gv_json_numbers(gv_json_at(item, "point"), 2, xy)) {
            self->kinds[self->count] = "point";
            add_stencil(each, grid, xy[0], xy[1]);
        } else if (gv_json_at(item, "area")) {
            self->kinds[self->count] = "area";
            lay_area(each, grid, gv_json_at(item, "area"));
        } else if (profile && self->places) {
            self->kinds[self->count] = "line";
            each->profile = profile + line * self->quantity_count * self->samples;
            lay_line(self, each, spec, gv_json_at(item, "line"),
                     self->places + line++ * GV_PLACE_MEMBERS * self->samples);
        }
    }
}

static void *create(const gv_stage_spec *spec, GError **) {
    probing *self = g_new0(probing, 1);
    const gv_grid *grid = gv_extended_grid(spec);
    if (!grid)
        return self;
    gv_array_list probed;
    gv_probed_arrays(&spec->extended->arrays, &probed);
    for (int i = 0; i < probed.count; i++) {
        self->quantities[i] = g_intern_string(probed.items[i].name);
        self->units[i] = g_intern_string(probed.items[i].unit);
    }
    self->quantity_count = probed.count;
    self->names = gv_list_texts(spec->settings, "probes", "name");
    self->stereo = gv_array_list_find(&spec->extended->arrays, "z_mm") != nullptr;
    self->distance_unit = self->stereo || !isnan(gv_scale_of(spec->settings)) ? "mm" : "px";
    lay_probes(self, spec, grid);
    return self;
}

static void destroy(void *data) {
    probing *self = data;
    for (probe *each = self->probes; each < self->probes + self->count; each++) {
        g_clear_pointer(&each->stencils, g_array_unref);
        g_clear_pointer(&each->points, g_array_unref);
    }
    gv_free_arrays(&self->arrays);
    g_strfreev(self->names);
    g_free(self);
}

static void describe(const void *data, gv_result *result) {
    const probing *self = data;
    if (self->count == 0)
        return;
    gv_array_list_extend(&result->arrays, &self->arrays);
    gv_attributes_add_texts(&result->attributes, "probes.names", (const char *const *)self->names);
    gv_attributes_add_texts(&result->attributes, "probes.kinds", self->kinds);
    gv_attributes_add_texts(&result->attributes, "probes.quantities", self->quantities);
    gv_attributes_add_texts(&result->attributes, "probes.units", self->units);
    gv_attributes_add_text(&result->attributes, "probes.distance_unit", self->distance_unit);
}

static void summarise(const probe *self, const float *values, float *profile, float *summary) {
    double count = 0, first = 0, sum = 0, squares = 0;
    float least = NAN, most = NAN;
    for (guint i = 0; i < (self->stencils ? self->stencils : self->points)->len; i++) {
        float value = self->stencils ? gv_stencil_read(&g_array_index(self->stencils, gv_stencil, i), values)
                                     : values[g_array_index(self->points, int32_t, i)];
        if (profile)
            profile[i] = value;
        if (!isfinite(value))
            continue;
        first = count++ == 0 ? value : first;
        sum += value - first;
        squares += (value - first) * (value - first);
        least = least < value ? least : value;
        most = most > value ? most : value;
    }
    summary[GV_PROBE_MEAN] = count > 0 ? (float)(first + sum / count) : NAN;
    summary[GV_PROBE_MIN] = least;
    summary[GV_PROBE_MAX] = most;
    summary[GV_PROBE_SD] = count > 0 ? (float)sqrt(fmax(0, squares - sum * sum / count) / count) : NAN;
    summary[GV_PROBE_MEASURED] = count > 0 ? (float)(count / self->size) : 0;
}

/* Along the reference shape, from the line's first point that has one, and straight across any gap. */
static void measure_on_shape(const probe *line, const gv_array_list *arrays, float *distances) {
    const float *shape[] = {gv_floats_named(arrays, "x_mm"), gv_floats_named(arrays, "y_mm"),
                            gv_floats_named(arrays, "z_mm")};
    double last[3] = {NAN, NAN, NAN}, total = 0;
    for (guint i = 0; shape[0] && shape[1] && shape[2] && i < line->stencils->len; i++) {
        double place[3], square = 0;
        for (int axis = 0; axis < 3; axis++) {
            place[axis] = gv_stencil_read(&g_array_index(line->stencils, gv_stencil, i), shape[axis]);
            square += pow(place[axis] - last[axis], 2);
            last[axis] = isnan(place[axis]) ? last[axis] : place[axis];
        }
        total += isnan(square) ? 0 : sqrt(square);
        distances[i] = isnan(place[0]) ? NAN : (float)total;
    }
}

static bool run(void *data, const gv_stage_input *, gv_result *result, GError **) {
    const probing *self = data;
    float *summary = self->summary;
    size_t line = 0;
    for (const probe *each = self->probes; each < self->probes + self->count; each++) {
        for (size_t i = 0; i < self->quantity_count; i++, summary += GV_PROBE_STATISTICS)
            summarise(each, gv_floats_named(&result->arrays, self->quantities[i]),
                      each->profile ? each->profile + i * self->samples : nullptr, summary);
        if (each->profile && self->stereo)
            measure_on_shape(each, &result->arrays,
                             self->places + (line++ * GV_PLACE_MEMBERS + GV_PLACE_DISTANCE) * self->samples);
    }
    describe(self, result);
    return true;
}

const gv_stage_ops gv_probes_stage = {.derived = true,
                                      .check = check,
                                      .has_work = has_work,
                                      .create = create,
                                      .free = destroy,
                                      .describe = describe,
                                      .run = run};
