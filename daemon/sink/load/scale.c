#include "sink/load/scale.h"

#include "compute/dic/lens.h"
#include "schema/lens.h"

#include <math.h>

enum { FIELD_U, FIELD_V, FIELD_X, FIELD_Y, FIELD_ARRAYS, GAUGE_ARRAYS = 3 };

typedef struct {
    bool positions;
    double mm_per_px;
    size_t rows, columns;
    float *field[FIELD_ARRAYS];
    float gauges[GAUGE_ARRAYS][GV_MAX_GAUGES];
} scale_sink;

static bool read_point(const gv_settings *settings, const char *key, double xy[2]) {
    if (!gv_json_numbers(gv_settings_json(settings, key), 2, xy))
        return false;
    gv_lens lens;
    gv_lens_from_settings(settings, &lens);
    gv_lens_undistort(&lens, &xy[0], &xy[1]);
    return true;
}

double gv_scale_of(const gv_settings *settings) {
    double from[2], to[2];
    if (!read_point(settings, "scale.from", from) || !read_point(settings, "scale.to", to))
        return NAN;
    return gv_settings_number(settings, "scale.distance") / hypot(to[0] - from[0], to[1] - from[1]);
}

static bool check_all_or_none(const gv_settings *settings, const char *const *keys, GError **error) {
    const char *given = nullptr, *missing = nullptr;
    for (; *keys; keys++)
        *(cJSON_IsNull(gv_settings_json(settings, *keys)) ? &missing : &given) = *keys;
    return !given || !missing || gv_fail(error, GV_ERROR_INVALID, "%s: needs %s too", given, missing);
}

bool gv_scale_check(const gv_settings *settings, GError **error) {
    return check_all_or_none(settings, GV_CHOICES("scale.from", "scale.to", "scale.distance"), error) &&
           check_all_or_none(settings, GV_CHOICES("lens.camera_matrix", "lens.distortion"), error) &&
           (!isinf(gv_scale_of(settings)) ||
            gv_fail(error, GV_ERROR_INVALID, "scale.to: must not be the same point as scale.from"));
}

static bool accepts(void *, const gv_outline *next, GError **error) {
    return gv_scale_check(next->settings, error);
}

static void place_grid(scale_sink *scale, const gv_settings *settings, const gv_grid *grid) {
    gv_lens lens;
    gv_lens_from_settings(settings, &lens);
    for (int row = 0, point = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++, point++) {
            double x = grid->x0 + column * grid->step, y = grid->y0 + row * grid->step;
            gv_lens_undistort(&lens, &x, &y);
            scale->field[FIELD_X][point] = (float)(x * scale->mm_per_px);
            scale->field[FIELD_Y][point] = (float)(y * scale->mm_per_px);
        }
    }
}

static void free_arrays(scale_sink *scale) {
    for (int i = 0; i < FIELD_ARRAYS; i++)
        g_clear_pointer(&scale->field[i], g_free);
}

static void configure(void *self, const gv_outline *outline) {
    scale_sink *scale = self;
    free_arrays(scale);
    scale->mm_per_px = gv_scale_of(outline->settings);
    if (isnan(scale->mm_per_px) || !outline->field)
        return;
    const gv_grid *grid = &outline->field->grid;
    scale->rows = grid->rows;
    scale->columns = grid->columns;
    for (int i = 0; i < (scale->positions ? FIELD_ARRAYS : FIELD_X); i++)
        scale->field[i] = g_new(float, scale->rows * scale->columns);
    if (scale->positions)
        place_grid(scale, outline->settings, grid);
}

static void add_scaled(const scale_sink *scale, gv_array_list *arrays, const char *source, const char *name,
                       float *restrict values, size_t room) {
    const gv_array *pixels = gv_array_list_find(arrays, source);
    size_t count = pixels ? gv_array_elements(pixels) : 0;
    if (count == 0 || count > room || pixels->dtype != GV_F32)
        return;
    const float *restrict from = pixels->data;
    float factor = (float)scale->mm_per_px;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = from[i] * factor;
    gv_array scaled = *pixels;
    scaled.name = name;
    scaled.unit = "mm";
    scaled.data = values;
    gv_array_list_add(arrays, scaled);
}

static void annotate_field(scale_sink *scale, gv_array_list *arrays) {
    size_t points = scale->rows * scale->columns;
    for (int i = FIELD_X; scale->positions && points > 0 && i <= FIELD_Y; i++)
        gv_array_list_add(arrays, (gv_array){i == FIELD_X ? "x_mm" : "y_mm",
                                             "mm",
                                             GV_F32,
                                             2,
                                             {scale->rows, scale->columns},
                                             scale->field[i]});
    add_scaled(scale, arrays, "u", "u_mm", scale->field[FIELD_U], points);
    add_scaled(scale, arrays, "v", "v_mm", scale->field[FIELD_V], points);
}

static void annotate(void *self, gv_topic topic, const gv_frame_info *frame, gv_array_list *arrays,
                     GString *members) {
    (void)frame;
    scale_sink *scale = self;
    if (isnan(scale->mm_per_px))
        return;
    gv_json_member_number(members, "mm_per_px", scale->mm_per_px);
    if (topic == GV_TOPIC_FIELD) {
        annotate_field(scale, arrays);
        return;
    }
    add_scaled(scale, arrays, "length", "length_mm", scale->gauges[0], GV_MAX_GAUGES);
    add_scaled(scale, arrays, "opening", "opening_mm", scale->gauges[1], GV_MAX_GAUGES);
    add_scaled(scale, arrays, "sliding", "sliding_mm", scale->gauges[2], GV_MAX_GAUGES);
}

static bool wants(void *self, gv_topic topic, const gv_frame_info *frame) {
    (void)self;
    (void)topic;
    (void)frame;
    return false;
}

static void free_scale(void *self) {
    free_arrays(self);
    g_free(self);
}

gv_sink gv_scale_new(bool positions) {
    static const gv_sink_ops ops = {.name = "scale",
                                    .wants = wants,
                                    .annotate = annotate,
                                    .accepts = accepts,
                                    .configure = configure,
                                    .free = free_scale};
    scale_sink *scale = g_new0(scale_sink, 1);
    scale->positions = positions;
    scale->mm_per_px = NAN;
    return (gv_sink){&ops, scale};
}
