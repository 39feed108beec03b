#include "schema/evaluation.h"

#include "compute/dic/lens.h"

bool gv_setting_evaluates(const char *key) {
    return g_str_equal(key, "probes") || g_str_has_prefix(key, "derive.") ||
           (g_str_has_prefix(key, "axes.") && !g_str_equal(key, "axes.frame"));
}

static bool read_pixel(const gv_settings *settings, const char *key, const gv_lens *lens, double xy[2]) {
    if (!gv_json_numbers(gv_settings_json(settings, key), 2, xy))
        return false;
    gv_lens_undistort(lens, &xy[0], &xy[1]);
    return true;
}

gv_axes gv_axes_of(const gv_settings *settings) {
    gv_axes axes = {.cosine = 1, .y_sign = gv_settings_bool(settings, "axes.y_up") ? -1 : 1};
    double towards[2];
    gv_lens_from_settings(settings, &axes.lens);
    if (read_pixel(settings, "axes.origin", &axes.lens, axes.origin) &&
        read_pixel(settings, "axes.x_towards", &axes.lens, towards)) {
        double x = towards[0] - axes.origin[0], y = towards[1] - axes.origin[1];
        axes.cosine = x / hypot(x, y);
        axes.sine = y / hypot(x, y);
    }
    return axes;
}

bool gv_axes_in_use(const gv_settings *settings) {
    return !cJSON_IsNull(gv_settings_json(settings, "axes.origin")) ||
           gv_settings_bool(settings, "axes.y_up") || gv_settings_bool(settings, "axes.remove_rigid");
}

void gv_axes_turn(const gv_axes *axes, double xy[2]) {
    double x = xy[0], y = xy[1];
    xy[0] = axes->cosine * x + axes->sine * y;
    xy[1] = axes->y_sign * (axes->cosine * y - axes->sine * x);
}

void gv_axes_place(const gv_axes *axes, double xy[2]) {
    gv_lens_undistort(&axes->lens, &xy[0], &xy[1]);
    xy[0] -= axes->origin[0];
    xy[1] -= axes->origin[1];
    gv_axes_turn(axes, xy);
}

void gv_axes_locate(const gv_axes *axes, double xy[2]) {
    enum { MOST_ROUNDS = 100 };
    double x = xy[0], y = axes->y_sign * xy[1];
    const double ideal[2] = {axes->origin[0] + axes->cosine * x - axes->sine * y,
                             axes->origin[1] + axes->sine * x + axes->cosine * y};
    xy[0] = ideal[0];
    xy[1] = ideal[1];
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double seen[2] = {xy[0], xy[1]};
        gv_lens_undistort(&axes->lens, &seen[0], &seen[1]);
        if (hypot(ideal[0] - seen[0], ideal[1] - seen[1]) < 1e-4)
            return;
        xy[0] += ideal[0] - seen[0];
        xy[1] += ideal[1] - seen[1];
    }
    xy[0] = xy[1] = NAN;
}

char *gv_axes_describe(const gv_settings *settings) {
    gv_axes axes = gv_axes_of(settings);
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "x right, y %s", axes.y_sign < 0 ? "up" : "down");
    if (axes.cosine != 1)
        g_string_append_printf(text, ", turned %.1f° %s", fabs(atan2(axes.sine, axes.cosine)) * 180 / M_PI,
                               axes.sine < 0 ? "anticlockwise" : "clockwise");
    if (gv_settings_bool(settings, "axes.remove_rigid"))
        g_string_append(text, "; rigid motion removed");
    return g_string_free(text, false);
}
