#include "figure/overlay.h"

#include "base/array_values.h"
#include "base/image_array.h"
#include "figure/ticks.h"
#include "formats/image_file.h"
#include "pipeline/field_values.h"
#include "schema/evaluation.h"
#include "schema/scale.h"

enum { MARGIN = 16, HEADER = 36, FOOTER = 44, LEGEND = 136, BAR = 18, SIDE = 560, LEAST_HEIGHT = 200 };
enum {
    LONGEST_AXES = 42,
    PIECE_PIXELS = 3,
    MOST_PIECES = 12,
    POINT = 22,
    NOTE_SIZE = 10,
    SIZED_LEGEND = 116,
    MOVIE_WIDTH = 960
};
constexpr double FIELD_SHARE = 0.62; /* of the width, beside a plot */
constexpr double OPACITY = 0.85;

typedef struct {
    const gv_overlay *overlay;
    cairo_t *cairo;
    const gv_array *u, *v;
    gv_shown shown;
    bool blends; /* values between the points mean something: these are no counts, and no angles that wrap */
    double mm_per_px;
    double fineness;      /* the picture's pixels to a unit of its layout */
    double width, height; /* of the picture, in those units, as are these: */
    gv_box specimen, plot;
    double legend_top, legend_height;
    double zoom; /* of the frame's pixels */
} canvas;

/* Diverging colours keep zero in their middle. */
static void set_colour(const canvas *on, double value) {
    const gv_colour_scale *scale = &on->overlay->scale;
    double share = scale->map == GV_COLOURS_DIVERGING
                       ? 0.5 + 0.5 * CLAMP(value, scale->low, scale->high) / fmax(-scale->low, scale->high)
                       : (value - scale->low) / (scale->high - scale->low);
    uint8_t rgb[3];
    gv_colour_map(scale->map, share, rgb);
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
static vector position(const canvas *on, int column, int row) {
    const gv_overlay *overlay = on->overlay;
    const gv_grid *grid = overlay->grid;
    if (column < 0 || column >= grid->columns || row < 0 || row >= grid->rows)
        return (vector){NAN, NAN};
    size_t point = (size_t)row * grid->columns + column;
    vector at = {grid->x0 + column * grid->step + 0.5, grid->y0 + row * grid->step + 0.5};
    return overlay->deformed
               ? (vector){at.x + gv_array_value(on->u, point), at.y + gv_array_value(on->v, point)}
               : at;
}

/* From a point to the edge of its cell, along one axis of the grid. Cells overlap a little, leaving no seam.
 */
static vector half_cell(const canvas *on, int column, int row, int right, int down) {
    const double half = 0.53, step = on->overlay->grid->step;
    vector at = position(on, column, row);
    for (int sign = 1; sign >= -1; sign -= 2) {
        vector next = position(on, column + sign * right, row + sign * down);
        /* A neighbour far away is across a crack. */
        if (hypot(next.x - at.x, next.y - at.y) < 3 * step)
            return (vector){half * sign * (next.x - at.x), half * sign * (next.y - at.y)};
    }
    return (vector){half * step * right, half * step * down};
}

/* In pieces, whose colours run on to the neighbours that were measured. */
static void draw_cell(const canvas *on, int column, int row) {
    const gv_overlay *overlay = on->overlay;
    const gv_grid *grid = overlay->grid;
    double value = gv_array_value(overlay->values, (size_t)row * grid->columns + column);
    vector at = position(on, column, row);
    if (!isfinite(value) || !isfinite(at.x + at.y))
        return;
    vector a = half_cell(on, column, row, 1, 0), b = half_cell(on, column, row, 0, 1);
    int pieces = (int)CLAMP(grid->step * on->zoom * on->fineness / PIECE_PIXELS, 1, MOST_PIECES);
    for (int piece = 0; piece < pieces * pieces; piece++) {
        int nth_across = piece % pieces, nth_down = piece / pieces;
        double right = (2.0 * nth_across + 1) / pieces - 1, down = (2.0 * nth_down + 1) / pieces - 1;
        gv_stencil stencil = gv_stencil_at(grid, grid->x0 + (column + right / 2) * grid->step,
                                           grid->y0 + (row + down / 2) * grid->step);
        double between = on->blends ? gv_stencil_read(&stencil, overlay->values->data) : NAN;
        for (int corner = 0; corner < 4; corner++) {
            double along_a = right + (corner % 3 ? 1.0 : -1.0) / pieces;
            double along_b = down + (corner < 2 ? -1.0 : 1.0) / pieces;
            cairo_line_to(on->cairo, at.x + along_a * a.x + along_b * b.x,
                          at.y + along_a * a.y + along_b * b.y);
        }
        set_colour(on, isnan(between) ? value : between);
        cairo_fill(on->cairo);
    }
}

static void draw_specimen(const canvas *on) {
    cairo_save(on->cairo);
    cairo_translate(on->cairo, on->specimen.left, on->specimen.top);
    cairo_rectangle(on->cairo, 0, 0, on->specimen.width, on->specimen.height);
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

/* A bar that clips ends in a point, with the furthest value beside it. */
static void draw_point(const canvas *on, double left, double base, double tip, const char *label,
                       double value) {
    set_colour(on, value);
    cairo_move_to(on->cairo, left, base);
    cairo_line_to(on->cairo, left + BAR / 2.0, tip);
    cairo_line_to(on->cairo, left + BAR, base);
    cairo_fill(on->cairo);
    gv_draw_text(on->cairo, left + BAR + 2, tip + (tip < base ? GV_FONT_SIZE / 2 : 2), 0, "%s %.3g", label,
                 on->shown.factor * value);
}

/* A movie's bar keeps room for both points, so that it stands still. */
static void draw_legend(const canvas *on) {
    const gv_colour_scale *scale = &on->overlay->scale;
    gv_array_summary all = gv_array_summarise(on->overlay->values);
    bool above = all.max > scale->high, below = all.min < scale->low, steady = on->overlay->plot;
    double left = on->specimen.left + on->specimen.width + MARGIN;
    double top = on->legend_top + (above || steady ? POINT : 0);
    double bottom = on->legend_top + on->legend_height - (below || steady ? POINT : 0), height = bottom - top;
    if (above)
        draw_point(on, left, top, top - POINT, "max", all.max);
    if (below)
        draw_point(on, left, bottom, bottom + POINT, "min", all.min);
    for (int y = 0; y < height; y++) {
        set_colour(on, scale->high - (scale->high - scale->low) * (y + 0.5) / height);
        cairo_rectangle(on->cairo, left, top + y, BAR, height - y);
        cairo_fill(on->cairo);
    }
    gv_draw_text(on->cairo, left, on->legend_top - GV_FONT_SIZE, 0, "%s", on->shown.label);
    double low = on->shown.factor * scale->low, high = on->shown.factor * scale->high;
    gv_ticks ticks = gv_ticks_between(low, high);
    for (int i = 0; i < ticks.count; i++) {
        double y = top + round((height - 1) * (high - gv_tick(&ticks, i)) / (high - low));
        gv_draw_text(on->cairo, left + BAR + 8, y + GV_FONT_SIZE / 3, 0, "%.6g", gv_tick(&ticks, i));
        cairo_rectangle(on->cairo, left + BAR, y, 4, 1);
        cairo_fill(on->cairo);
    }
}

/* It is cut short of the legend's title. */
static void draw_caption(const canvas *on) {
    cairo_save(on->cairo);
    double left =
        fmin(on->specimen.left, fmax(MARGIN, on->specimen.left + on->specimen.width - LEAST_HEIGHT));
    cairo_rectangle(on->cairo, 0, 0, on->specimen.left + on->specimen.width + MARGIN / 2.0, on->height);
    cairo_clip(on->cairo);
    gv_draw_text(on->cairo, left, on->legend_top - GV_FONT_SIZE, 0, "%s", on->overlay->caption);
    cairo_restore(on->cairo);
}

static void draw_footer(const canvas *on) {
    bool scaled = !isnan(on->mm_per_px);
    double units_per_dot = (scaled ? on->mm_per_px : 1) / on->zoom;
    double length = gv_round_size(MAX(on->specimen.width / 4, 40) * units_per_dot);
    double left = on->specimen.left, y = on->legend_top + on->legend_height + FOOTER / 2.0;
    gv_draw_text(on->cairo, left + length / units_per_dot + 8, y + 6, 0, "%g %s", length,
                 scaled ? "mm" : "px");
    cairo_rectangle(on->cairo, left, y, length / units_per_dot, 5);
    cairo_fill(on->cairo);
    g_autofree char *axes = gv_axes_describe(on->overlay->settings);
    cairo_set_font_size(on->cairo, NOTE_SIZE);
    gv_draw_text(on->cairo, on->width - MARGIN, on->height - 3, 1, "%s%s", axes,
                 strlen(axes) < LONGEST_AXES ? "; uncoloured: not measured" : "");
    cairo_set_font_size(on->cairo, GV_FONT_SIZE);
}

/* The layout is the same at any size, so that the text suits the picture. */
static void lay_out_freely(canvas *on) {
    const gv_backdrop *backdrop = on->overlay->backdrop;
    double enlargement = (double)SIDE / MAX(backdrop->width, backdrop->height);
    on->fineness = fmax(1, 1 / enlargement);
    on->zoom = enlargement / backdrop->reduction;
    on->specimen = (gv_box){MARGIN, HEADER, ceil(backdrop->width * enlargement - 1e-6),
                            ceil(backdrop->height * enlargement - 1e-6)};
    on->legend_top = HEADER;
    on->legend_height = MAX(on->specimen.height, LEAST_HEIGHT);
    on->width = MAX(MARGIN + on->specimen.width + LEGEND, SIDE - LEGEND);
    on->height = HEADER + on->legend_height + FOOTER;
}

static void lay_out_in_size(canvas *on) {
    const gv_overlay *overlay = on->overlay;
    const gv_backdrop *backdrop = overlay->backdrop;
    on->fineness = fmin((double)overlay->width / (overlay->plot ? MOVIE_WIDTH : SIDE),
                        (double)overlay->height / (HEADER + LEAST_HEIGHT + FOOTER));
    on->width = overlay->width / on->fineness;
    on->height = overlay->height / on->fineness;
    double room_across = (overlay->plot ? FIELD_SHARE : 1) * on->width - MARGIN - SIZED_LEGEND;
    double room_down = on->height - HEADER - FOOTER;
    double enlargement = fmin(room_across / backdrop->width, room_down / backdrop->height);
    double width = backdrop->width * enlargement, height = backdrop->height * enlargement;
    on->zoom = enlargement / backdrop->reduction;
    double indent =
        fmin((room_across - width) / 2, overlay->plot ? fmax(LEAST_HEIGHT - width, MARGIN) : INFINITY);
    on->specimen = (gv_box){MARGIN + indent, HEADER + (room_down - height) / 2, width, height};
    on->legend_height = MAX(height, LEAST_HEIGHT);
    on->legend_top = HEADER + (room_down - on->legend_height) / 2;
    double plot_left = on->specimen.left + width + SIZED_LEGEND;
    double plot_height = fmin(room_down, on->width - plot_left);
    on->plot =
        (gv_box){plot_left, HEADER + (room_down - plot_height) / 2, on->width - plot_left, plot_height};
}

bool gv_overlay_style(gv_overlay *overlay, GError **error) {
    overlay->values = gv_pictured_array(overlay->settings, overlay->arrays, error);
    if (!overlay->values)
        return false;
    double low = NAN, high = NAN, size[2] = {};
    gv_range_cover(overlay->values, &low, &high);
    overlay->scale = gv_colour_scale_of(overlay->settings, low, high);
    gv_json_numbers(gv_settings_json(overlay->settings, "export.size"), 2, size);
    overlay->width = (int)size[0];
    overlay->height = (int)size[1];
    return true;
}

cairo_surface_t *gv_overlay_paint(const gv_overlay *overlay, GError **error) {
    canvas on = {.overlay = overlay,
                 .u = gv_image_motion(overlay->arrays, 0),
                 .v = gv_image_motion(overlay->arrays, 1),
                 .mm_per_px = gv_scale_of(overlay->settings)};
    on.shown = gv_shown_as(overlay->values->name, overlay->values->unit, on.mm_per_px);
    on.blends = overlay->values->dtype == GV_F32 && !g_str_equal(overlay->values->unit, "deg");
    (overlay->width ? lay_out_in_size : lay_out_freely)(&on);
    cairo_surface_t *surface = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)(on.fineness * on.width + 1e-6), (int)(on.fineness * on.height + 1e-6));
    cairo_surface_set_device_scale(surface, on.fineness, on.fineness);
    on.cairo = cairo_create(surface);
    cairo_set_source_rgb(on.cairo, 1, 1, 1);
    cairo_paint(on.cairo);
    cairo_select_font_face(on.cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(on.cairo, GV_FONT_SIZE);
    draw_specimen(&on);
    draw_caption(&on);
    draw_legend(&on);
    draw_footer(&on);
    if (overlay->plot)
        gv_plot_draw(on.cairo, overlay->plot, on.plot);
    cairo_status_t status = cairo_status(on.cairo);
    cairo_destroy(on.cairo);
    cairo_surface_flush(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        return surface;
    gv_error_set(error, GV_ERROR_MEMORY, "cannot draw the picture: %s", cairo_status_to_string(status));
    cairo_surface_destroy(surface);
    return nullptr;
}

static GBytes *encode(cairo_surface_t *surface, GError **error) {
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
    cairo_surface_t *surface = gv_overlay_paint(overlay, error);
    GBytes *png = surface ? encode(surface, error) : nullptr;
    cairo_surface_destroy(surface);
    return png;
}
