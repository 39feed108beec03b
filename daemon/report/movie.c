#include "report/movie.h"

#include "base/array_values.h"
#include "formats/movie.h"
#include "report/results.h"
#include "schema/scale.h"
#include "sink/export/output_files.h"

enum { USUAL_WIDTH = 1280, USUAL_HEIGHT = 720, SURVEYED = 200 };

typedef struct {
    const gv_evaluation *test;
    gv_colour_scale scale; /* one for the whole movie, so that a colour keeps its meaning */
    gv_plot plot;
    GArray *x, *y;
    char *y_label;
    bool of_fields; /* the plot has a point for each surveyed field, not for each row of the curves */
} filming;

static void clear_filming(filming *self) {
    g_array_unref(self->x);
    g_array_unref(self->y);
    g_free(self->y_label);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filming, clear_filming)

static void size_of(const gv_settings *settings, int *width, int *height) {
    double size[2] = {USUAL_WIDTH, USUAL_HEIGHT};
    gv_json_numbers(gv_settings_json(settings, "export.size"), 2, size);
    *width = (int)size[0];
    *height = (int)size[1];
}

bool gv_test_movie_check(const gv_settings *settings, GError **error) {
    int width = 0, height = 0;
    size_of(settings, &width, &height);
    return width % 2 || height % 2
               ? gv_fail(error, GV_ERROR_INVALID, "export.size: a movie's width and height must be even")
               : gv_movie_check(error);
}

static void add_point(filming *self, double x, double y) {
    g_array_append_val(self->x, x);
    g_array_append_val(self->y, y);
}

/* Fits the colours, and plots the quantity's mean in case the test has no curve. */
static bool survey(filming *self, GError **error) {
    const gv_evaluation *test = self->test;
    int64_t count = MIN(gv_fields_count(test->fields), SURVEYED);
    double low = NAN, high = NAN;
    for (int64_t i = 0; i < count; i++) {
        const gv_stored_field *field =
            gv_fields_read(test->fields, gv_fields_spread(test->fields, i, count), error);
        const gv_array *values =
            field ? gv_pictured_array(field->settings, &field->result.arrays, error) : nullptr;
        if (!values)
            return false;
        gv_shown shown = gv_shown_as(values->name, values->unit, gv_scale_of(field->settings));
        gv_range_cover(values, &low, &high);
        add_point(self, gv_timing_known(&test->timing) ? field->seconds : (double)field->key.seq,
                  shown.factor * gv_array_summarise(values).mean);
        if (i == 0)
            self->y_label = g_strconcat("Mean ", shown.label, nullptr);
    }
    self->scale = gv_colour_scale_of(test->stored.settings, low, high);
    return true;
}

/* Stress against strain, or else the force or the strain against time. */
static bool choose_curve(filming *self, GError **error) {
    const gv_curves *curves = self->test->curves;
    int axial = -1;
    if (!gv_curves_axial(curves, self->test->stored.settings, &axial, error))
        return false;
    const gv_curve *gauge = axial >= 0 ? gv_curve_at(curves->gauges, axial) : nullptr;
    int index = gv_list_index(self->test->stored.settings, "load.channels",
                              gv_settings_string(self->test->stored.settings, "load.force"));
    const gv_curve *force = index >= 0 ? gv_curve_at(curves->channels, index) : nullptr;
    bool stressed = gv_furthest_row(curves->stress, curves->rows) >= 0;
    const float *load = stressed                                                     ? curves->stress
                        : force && gv_furthest_row(force->values, curves->rows) >= 0 ? force->values
                                                                                     : nullptr;
    self->plot.x_label = gauge && load                          ? "Strain (%)"
                         : gv_timing_known(&self->test->timing) ? "Time (s)"
                                                                : "Frame";
    self->of_fields = !gauge && !load;
    if (self->of_fields)
        return true;
    g_free(self->y_label);
    self->y_label = stressed ? g_strdup("Stress (MPa)")
                    : load   ? g_strdup_printf("Force (%s)", force->unit)
                             : g_strdup("Strain (%)");
    g_array_set_size(self->x, 0);
    g_array_set_size(self->y, 0);
    for (size_t row = 0; row < curves->rows; row++) {
        double strain = gauge ? 100.0 * gauge->values[row] : NAN;
        add_point(self, gauge && load ? strain : curves->time[row], load ? load[row] : strain);
    }
    return true;
}

static bool add_field(filming *self, gv_movie *movie, int64_t row, GError **error) {
    const gv_evaluation *test = self->test;
    g_auto(gv_field_picture) picture = {};
    gv_overlay *overlay = &picture.overlay;
    int64_t present = row * (self->x->len - 1) / MAX(gv_fields_count(test->fields) - 1, 1);
    if (!gv_field_picture_read(&picture, test, row, error) ||
        !(overlay->values = gv_pictured_array(overlay->settings, overlay->arrays, error)) ||
        (!self->of_fields &&
         !gv_results_latest(test->stored.recording, test->curves->lead, picture.key, &present, error)))
        return false;
    self->plot.present = (size_t)present;
    overlay->plot = &self->plot;
    overlay->scale = self->scale;
    size_of(overlay->settings, &overlay->width, &overlay->height);
    cairo_surface_t *surface = gv_overlay_paint(overlay, error);
    bool added = surface && gv_movie_add(movie, cairo_image_surface_get_data(surface), error);
    cairo_surface_destroy(surface);
    return added;
}

bool gv_test_movie_write(const gv_evaluation *test, const char *path,
                         bool (*progress)(int64_t done, int64_t total), GError **error) {
    int64_t count = gv_fields_count(test->fields);
    if (count == 0)
        return gv_fail(error, GV_ERROR_INVALID, "a movie needs fields, and these results have none");
    g_auto(filming) self = {test, .x = g_array_new(false, false, sizeof(double)),
                            .y = g_array_new(false, false, sizeof(double))};
    if (!survey(&self, error) || !choose_curve(&self, error))
        return false;
    self.plot = (gv_plot){self.plot.x_label,      self.y_label,           self.x->len,
                          (double *)self.x->data, (double *)self.y->data, 0};
    int width = 0, height = 0;
    size_of(test->stored.settings, &width, &height);
    g_autoptr(gv_movie) movie = gv_movie_new(
        path, width, height, gv_settings_number(test->stored.settings, "export.fps"), GV_MOVIE_MARK, error);
    for (int64_t row = 0; movie && row < count; row++) {
        if (!progress(row, count))
            return gv_fail(error, GV_ERROR_STATE, "%s: interrupted", path);
        if (!add_field(&self, movie, row, error))
            return false;
    }
    return movie && gv_movie_finish(movie, error);
}
