#include "figure/overlay.h"

#include "base/array_values.h"
#include "base/colour_map.h"
#include "base/image_array.h"
#include "base/quantile.h"
#include "figure/ticks.h"
#include "formats/image_file.h"

#include <cairo.h>

enum { MARGIN = 16, HEADER = 36, FOOTER = 44, LEGEND = 136, BAR = 18, SIDE = 560, LEAST_HEIGHT = 200 };
enum { POINT = 22 };
constexpr double OPACITY = 0.85;
constexpr double FONT_SIZE = 13;

typedef struct {
    const gv_overlay *overlay;
    cairo_t *cairo;
    double low, high;
    double least, most; /* of the values, which may lie beyond the colours */
    double zoom;        /* of the frame's pixels */
    int width, height;  /* of the specimen's part of the picture */
} canvas;

static void fit_range(const gv_array *array, double *low, double *high) {
    g_autoptr(GArray) values =
        g_array_set_size(g_array_new(false, false, sizeof(double)), gv_array_elements(array));
    gv_array_read(array, 0, values->len, (double *)values->data);
    gv_sort_finite(values);
    *low = gv_quantile(values, 0.01);
    *high = gv_quantile(values, 0.99);
}

static void set_colour(const canvas *on, double value) {
    uint8_t rgb[3];
    gv_colour_map((value - on->low) / (on->high - on->low), rgb);
    cairo_set_source_rgb(on->cairo, rgb[0] / 255.0, rgb[1] / 255.0, rgb[2] / 255.0);
}

static void draw_backdrop(const canvas *on) {
    const gv_backdrop *backdrop = on->overlay->backdrop;
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, backdrop->width, backdrop->height);
    uint8_t *pixels = cairo_image_surface_get_data(surface);
    size_t stride = cairo_image_surface_get_stride(surface);
    for (size_t y = 0; pixels && y < (size_t)backdrop->height; y++)
        for (size_t x = 0; x < (size_t)backdrop->width; x++)
            ((uint32_t *)(pixels + y * stride))[x] = 0x010101U * backdrop->grey[y * backdrop->width + x];
    cairo_surface_mark_dirty(surface);
    cairo_save(on->cairo);
    cairo_scale(on->cairo, backdrop->reduction, backdrop->reduction);
    cairo_set_source_surface(on->cairo, surface, 0, 0);
    cairo_pattern_set_extend(cairo_get_source(on->cairo), CAIRO_EXTEND_PAD);
    cairo_paint(on->cairo);
    cairo_restore(on->cairo);
    cairo_surface_destroy(surface);
}

typedef struct {
    double x, y;
} vector;

/* NaN off the grid, and where the point has no place in a deformed frame. */
static vector position(const gv_overlay *overlay, int column, int row) {
    const gv_grid *grid = overlay->grid;
    if (column < 0 || column >= grid->columns || row < 0 || row >= grid->rows)
        return (vector){NAN, NAN};
    size_t point = (size_t)row * grid->columns + column;
    vector at = {grid->x0 + column * grid->step + 0.5, grid->y0 + row * grid->step + 0.5};
    return overlay->deformed
               ? (vector){at.x + gv_array_value(overlay->u, point), at.y + gv_array_value(overlay->v, point)}
               : at;
}

/* From a point to the edge of its cell, along one axis of the grid. Cells overlap a little, leaving no seam.
 */
static vector half_cell(const gv_overlay *overlay, int column, int row, int right, int down) {
    const double half = 0.53, step = overlay->grid->step;
    vector at = position(overlay, column, row);
    for (int sign = 1; sign >= -1; sign -= 2) {
        vector next = position(overlay, column + sign * right, row + sign * down);
        /* A neighbour far away is across a crack. */
        if (hypot(next.x - at.x, next.y - at.y) < 3 * step)
            return (vector){half * sign * (next.x - at.x), half * sign * (next.y - at.y)};
    }
    return (vector){half * step * right, half * step * down};
}

static void draw_cell(const canvas *on, int column, int row) {
    const gv_overlay *overlay = on->overlay;
    double value = gv_array_value(overlay->values, (size_t)row * overlay->grid->columns + column);
    vector at = position(overlay, column, row);
    if (!isfinite(value) || !isfinite(at.x + at.y))
        return;
    vector a = half_cell(overlay, column, row, 1, 0), b = half_cell(overlay, column, row, 0, 1);
    cairo_move_to(on->cairo, at.x - a.x - b.x, at.y - a.y - b.y);
    cairo_line_to(on->cairo, at.x + a.x - b.x, at.y + a.y - b.y);
    cairo_line_to(on->cairo, at.x + a.x + b.x, at.y + a.y + b.y);
    cairo_line_to(on->cairo, at.x - a.x + b.x, at.y - a.y + b.y);
    set_colour(on, value);
    cairo_fill(on->cairo);
}

static void draw_specimen(const canvas *on) {
    cairo_save(on->cairo);
    cairo_translate(on->cairo, MARGIN, HEADER);
    cairo_rectangle(on->cairo, 0, 0, on->width, on->height);
    cairo_clip(on->cairo);
    cairo_scale(on->cairo, on->zoom, on->zoom);
    draw_backdrop(on);
    cairo_push_group(on->cairo);
    cairo_set_antialias(on->cairo, CAIRO_ANTIALIAS_NONE);
    for (int row = 0; row < on->overlay->grid->rows; row++)
        for (int column = 0; column < on->overlay->grid->columns; column++)
            draw_cell(on, column, row);
    cairo_pop_group_to_source(on->cairo);
    cairo_paint_with_alpha(on->cairo, OPACITY);
    cairo_restore(on->cairo);
}

G_GNUC_PRINTF(4, 5) static void draw_text(const canvas *on, double x, double y, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    cairo_set_source_rgb(on->cairo, 0.1, 0.1, 0.1);
    cairo_move_to(on->cairo, x, y);
    cairo_show_text(on->cairo, valid);
}

/* A bar that clips ends in a point, with the furthest value beside it. */
static void draw_point(const canvas *on, int left, int base, int tip, const char *label, double value) {
    set_colour(on, CLAMP(value, on->low, on->high));
    cairo_move_to(on->cairo, left, base);
    cairo_line_to(on->cairo, left + BAR / 2.0, tip);
    cairo_line_to(on->cairo, left + BAR, base);
    cairo_fill(on->cairo);
    draw_text(on, left + BAR + 2, tip + (tip < base ? FONT_SIZE / 2 : 2), "%s %.3g", label, value);
}

static void draw_legend(const canvas *on) {
    const gv_array *values = on->overlay->values;
    int left = 2 * MARGIN + on->width, top = HEADER + (on->most > on->high ? POINT : 0);
    int bottom = HEADER + MAX(on->height, LEAST_HEIGHT) - (on->least < on->low ? POINT : 0),
        height = bottom - top;
    if (on->most > on->high)
        draw_point(on, left, top, top - POINT, "max", on->most);
    if (on->least < on->low)
        draw_point(on, left, bottom, bottom + POINT, "min", on->least);
    for (int y = 0; y < height; y++) {
        set_colour(on, on->high - (on->high - on->low) * (y + 0.5) / height);
        cairo_rectangle(on->cairo, left, top + y, BAR, height - y);
        cairo_fill(on->cairo);
    }
    draw_text(on, left, HEADER - FONT_SIZE, *values->unit ? "%s (%s)" : "%s%s", values->name, values->unit);
    gv_ticks ticks = gv_ticks_between(on->low, on->high);
    for (int i = 0; i < ticks.count; i++) {
        double y = top + round((height - 1) * (on->high - gv_tick(&ticks, i)) / (on->high - on->low));
        draw_text(on, left + BAR + 8, y + FONT_SIZE / 3, "%.6g", gv_tick(&ticks, i));
        cairo_rectangle(on->cairo, left + BAR, y, 4, 1);
        cairo_fill(on->cairo);
    }
}

static void draw_footer(const canvas *on, int width) {
    bool scaled = !isnan(on->overlay->mm_per_px);
    double units_per_dot = (scaled ? on->overlay->mm_per_px : 1) / on->zoom;
    double length = gv_round_size(MAX(on->width / 4, 40) * units_per_dot);
    double y = HEADER + MAX(on->height, LEAST_HEIGHT) + FOOTER / 2.0;
    draw_text(on, MARGIN + length / units_per_dot + 8, y + 6, "%g %s", length, scaled ? "mm" : "px");
    cairo_rectangle(on->cairo, MARGIN, y, length / units_per_dot, 5);
    cairo_fill(on->cairo);
    static const char note[] = "x right, y down; grey: not measured";
    cairo_text_extents_t extents;
    cairo_text_extents(on->cairo, note, &extents);
    draw_text(on, width - MARGIN - extents.x_advance, y + 6, note);
}

static GBytes *encode(cairo_surface_t *surface, GError **error) {
    cairo_surface_flush(surface);
    size_t width = cairo_image_surface_get_width(surface), height = cairo_image_surface_get_height(surface);
    g_autofree uint8_t *rgb = g_malloc_n(width * height, 3);
    for (size_t y = 0; y < height; y++) {
        const uint32_t *row = (const uint32_t *)(cairo_image_surface_get_data(surface) +
                                                 y * cairo_image_surface_get_stride(surface));
        for (size_t i = 0; i < 3 * width; i++)
            rgb[3 * y * width + i] = (uint8_t)(row[i / 3] >> (16 - i % 3 * 8));
    }
    return gv_image_encode_png(&(gv_image){gv_layout_plain((int)width, (int)height, GV_U8, 3), rgb}, error);
}

GBytes *gv_overlay_draw(const gv_overlay *overlay, GError **error) {
    const gv_backdrop *backdrop = overlay->backdrop;
    /* The layout is the same at any size, so that the text suits the picture. */
    double enlargement = (double)SIDE / MAX(backdrop->width, backdrop->height),
           fineness = fmax(1, 1 / enlargement);
    canvas on = {.overlay = overlay,
                 .low = overlay->low,
                 .high = overlay->high,
                 .zoom = enlargement / backdrop->reduction,
                 .width = (int)ceil(backdrop->width * enlargement - 1e-6),
                 .height = (int)ceil(backdrop->height * enlargement - 1e-6)};
    if (isnan(on.low))
        fit_range(overlay->values, &on.low, &on.high);
    gv_range_widen(&on.low, &on.high);
    gv_array_summary all = gv_array_summarise(overlay->values);
    on.least = all.min;
    on.most = all.max;

    int width = MAX(MARGIN + on.width + LEGEND, SIDE - LEGEND);
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(fineness * width),
                                   (int)(fineness * (HEADER + MAX(on.height, LEAST_HEIGHT) + FOOTER)));
    cairo_surface_set_device_scale(surface, fineness, fineness);
    on.cairo = cairo_create(surface);
    cairo_set_source_rgb(on.cairo, 1, 1, 1);
    cairo_paint(on.cairo);
    cairo_select_font_face(on.cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(on.cairo, FONT_SIZE);
    draw_specimen(&on);
    draw_text(&on, MARGIN, HEADER - FONT_SIZE, "%s", overlay->caption);
    draw_legend(&on);
    draw_footer(&on, width);
    cairo_status_t status = cairo_status(on.cairo);
    GBytes *png = status == CAIRO_STATUS_SUCCESS ? encode(surface, error) : nullptr;
    if (status != CAIRO_STATUS_SUCCESS)
        gv_error_set(error, GV_ERROR_MEMORY, "cannot draw the picture: %s", cairo_status_to_string(status));
    cairo_destroy(on.cairo);
    cairo_surface_destroy(surface);
    return png;
}
