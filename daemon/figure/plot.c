#include "figure/plot.h"

#include "figure/ticks.h"

enum { LEFT = 62, BELOW = 44, RIGHT = 20 };

/* Values from low to high lie from start to start + length. */
typedef struct {
    double low, high, start, length;
} axis;

static double place(const axis *along, double value) {
    return along->start + along->length * (value - along->low) / (along->high - along->low);
}

static axis fit_axis(const double *values, size_t count, double start, double length) {
    double low = NAN, high = NAN;
    for (size_t i = 0; i < count; i++) {
        low = isfinite(values[i]) ? fmin(low, values[i]) : low;
        high = isfinite(values[i]) ? fmax(high, values[i]) : high;
    }
    gv_range_widen(&low, &high);
    return (axis){low - 0.04 * (high - low), high + 0.04 * (high - low), start, length};
}

static void draw_axes(cairo_t *cairo, const gv_plot *plot, const axis *x, const axis *y) {
    gv_ticks across = gv_ticks_between(x->low, x->high), up = gv_ticks_between(y->low, y->high);
    for (int i = 0; i < across.count; i++)
        cairo_rectangle(cairo, place(x, gv_tick(&across, i)) - 0.5, y->start, 1, y->length);
    for (int i = 0; i < up.count; i++)
        cairo_rectangle(cairo, x->start, place(y, gv_tick(&up, i)) - 0.5, x->length, 1);
    cairo_set_source_rgb(cairo, 0.89, 0.9, 0.91);
    cairo_fill(cairo);
    for (int i = 0; i < across.count; i++)
        gv_draw_text(cairo, place(x, gv_tick(&across, i)), y->start + 17, 0.5, "%.6g", gv_tick(&across, i));
    for (int i = 0; i < up.count; i++)
        gv_draw_text(cairo, x->start - 6, place(y, gv_tick(&up, i)) + 4, 1, "%.6g", gv_tick(&up, i));
    gv_draw_text(cairo, x->start + x->length / 2, y->start + BELOW - 8, 0.5, "%s", plot->x_label);
    cairo_save(cairo);
    cairo_rotate(cairo, -M_PI / 2);
    gv_draw_text(cairo, -y->start - y->length / 2, x->start - LEFT + GV_FONT_SIZE, 0.5, "%s", plot->y_label);
    cairo_restore(cairo);
    cairo_set_line_width(cairo, 1);
    cairo_rectangle(cairo, x->start, y->start, x->length, y->length);
    cairo_stroke(cairo);
}

/* Points that fall on the one before are left out, which a long test has many of. */
static void draw_line(cairo_t *cairo, const gv_plot *plot, size_t count, const axis *x, const axis *y) {
    double last_x = NAN, last_y = NAN;
    for (size_t i = 0; i < count; i++) {
        double at_x = place(x, plot->x[i]), at_y = place(y, plot->y[i]);
        if (fabs(at_x - last_x) + fabs(at_y - last_y) < 0.5)
            continue;
        last_x = at_x;
        last_y = at_y;
        if (isfinite(at_x + at_y))
            cairo_line_to(cairo, at_x, at_y);
        else
            cairo_new_sub_path(cairo);
    }
    cairo_stroke(cairo);
}

void gv_plot_draw(cairo_t *cairo, const gv_plot *plot, gv_box box) {
    axis x = fit_axis(plot->x, plot->count, box.left + LEFT, box.width - LEFT - RIGHT);
    axis y = fit_axis(plot->y, plot->count, box.top + box.height - BELOW, BELOW - box.height);
    draw_axes(cairo, plot, &x, &y);
    if (plot->present >= plot->count)
        return;
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_width(cairo, 2);
    cairo_set_source_rgb(cairo, 0.75, 0.78, 0.82);
    draw_line(cairo, plot, plot->count, &x, &y);
    cairo_set_source_rgb(cairo, 0, 0.45, 0.7);
    draw_line(cairo, plot, plot->present + 1, &x, &y);
    if (!isfinite(plot->x[plot->present] + plot->y[plot->present]))
        return;
    cairo_set_source_rgb(cairo, 0.84, 0.37, 0);
    cairo_arc(cairo, place(&x, plot->x[plot->present]), place(&y, plot->y[plot->present]), 5, 0, 2 * M_PI);
    cairo_fill(cairo);
}
