#include "report/chart.h"

#include "figure/ticks.h"
#include "report/html.h"

#include <stdint.h>

enum { WIDTH = 820, HEIGHT = 330, LEFT = 74, RIGHT = 804, TOP = 12, BOTTOM = 282, BUCKETS = 1000 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

typedef struct {
    double low, high;
} span;

typedef struct {
    const gv_chart *chart;
    span x, y;
} frame;

static double x_of(const frame *axes, const gv_chart_line *line, size_t i) {
    return (line->time ? line->time[i] : line->x[i]) * axes->chart->x_factor;
}

static double y_of(const frame *axes, const gv_chart_line *line, size_t i) {
    return line->y[i] * axes->chart->y_factor;
}

static bool has_point(const frame *axes, const gv_chart_line *line, size_t i) {
    return isfinite(x_of(axes, line, i) + y_of(axes, line, i));
}

static double across(const frame *axes, double x) {
    return LEFT + (RIGHT - LEFT) * (x - axes->x.low) / (axes->x.high - axes->x.low);
}

static double down(const frame *axes, double y) {
    return BOTTOM - (BOTTOM - TOP) * (y - axes->y.low) / (axes->y.high - axes->y.low);
}

static span padded(span range) {
    gv_range_widen(&range.low, &range.high);
    double margin = 0.03 * (range.high - range.low);
    return (span){range.low - margin, range.high + margin};
}

static frame fit_axes(const gv_chart *chart) {
    frame axes = {chart, {NAN, NAN}, {NAN, NAN}};
    for (const gv_chart_line *line = chart->lines; line < chart->lines + chart->count; line++) {
        for (size_t i = 0; (!line->guide || line->in_range) && i < line->count; i++) {
            double x = x_of(&axes, line, i), y = y_of(&axes, line, i);
            if (has_point(&axes, line, i)) {
                axes.x = (span){fmin(axes.x.low, x), fmax(axes.x.high, x)};
                axes.y = (span){fmin(axes.y.low, y), fmax(axes.y.high, y)};
            }
        }
    }
    return (frame){chart, padded(axes.x), padded(axes.y)};
}

static void draw_axes(GString *page, const frame *axes) {
    gv_ticks ticks = gv_ticks_between(axes->x.low, axes->x.high);
    for (int i = 0; i < ticks.count; i++) {
        double x = across(axes, gv_tick(&ticks, i));
        gv_html(
            page,
            "<path class=\"grid\" d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%d\" class=\"mid\">%.6g</text>\n",
            x, TOP, BOTTOM, x, BOTTOM + 18, gv_tick(&ticks, i));
    }
    ticks = gv_ticks_between(axes->y.low, axes->y.high);
    for (int i = 0; i < ticks.count; i++) {
        double y = down(axes, gv_tick(&ticks, i));
        gv_html(
            page,
            "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" class=\"end\">%.6g</text>\n",
            LEFT, y, RIGHT, LEFT - 7, y + 4, gv_tick(&ticks, i));
    }
    gv_html(page,
            "<path class=\"axis\" d=\"M%d %dV%dH%d\"/><text x=\"%d\" y=\"%d\" class=\"mid\">%s</text>\n",
            LEFT, TOP, BOTTOM, RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 8, axes->chart->x_label);
    gv_html(page, "<text transform=\"translate(14 %d) rotate(-90)\" class=\"mid\">%s</text>\n",
            (TOP + BOTTOM) / 2, axes->chart->y_label);
}

/* Each stretch of rows gives its lowest and highest point, so that no peak of a long test goes missing. */
static void draw_points(GString *page, const frame *axes, const gv_chart_line *line) {
    size_t bucket = line->count / BUCKETS + 1;
    bool pen_down = false;
    for (size_t first = 0; first < line->count; first += bucket) {
        size_t lowest = SIZE_MAX, highest = SIZE_MAX;
        for (size_t i = first; i < MIN(first + bucket, line->count); i++) {
            if (!has_point(axes, line, i))
                continue;
            lowest = lowest == SIZE_MAX || line->y[i] < line->y[lowest] ? i : lowest;
            highest = highest == SIZE_MAX || line->y[i] > line->y[highest] ? i : highest;
        }
        size_t ends[] = {MIN(lowest, highest), MAX(lowest, highest)};
        for (int end = 0; lowest != SIZE_MAX && end < (lowest == highest ? 1 : 2); end++) {
            g_string_append_printf(page, pen_down ? "L%.1f %.1f" : "M%.1f %.1fh0",
                                   across(axes, x_of(axes, line, ends[end])),
                                   down(axes, y_of(axes, line, ends[end])));
            pen_down = true;
        }
        pen_down = lowest != SIZE_MAX;
    }
}

void gv_chart_draw(GString *page, const gv_chart *chart) {
    frame axes = fit_axes(chart);
    gv_html(page, "<figure><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s against %s\">\n", WIDTH,
            HEIGHT, chart->y_label, chart->x_label);
    draw_axes(page, &axes);
    /* An inner svg element clips to the plot. */
    gv_html(page, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" viewBox=\"%d %d %d %d\">\n", LEFT, TOP,
            RIGHT - LEFT, BOTTOM - TOP, LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP);
    for (int i = 0; i < chart->count; i++) {
        gv_html(page, "<path class=\"%s\" stroke=\"%s\" d=\"",
                chart->lines[i].mark    ? "line mark"
                : chart->lines[i].guide ? "line guide"
                                        : "line",
                colours[i % G_N_ELEMENTS(colours)]);
        draw_points(page, &axes, &chart->lines[i]);
        g_string_append(page, "\"/>\n");
    }
    g_string_append(page, "</svg></svg><figcaption>");
    for (int i = 0; i < chart->count; i++)
        gv_html(page, "<span><i style=\"background:%s\"></i>%s</span> ", colours[i % G_N_ELEMENTS(colours)],
                chart->lines[i].name);
    g_string_append(page, "</figcaption></figure>\n");
}
