/* What figures share in drawing with cairo. Lengths are in units of which a letter is GV_FONT_SIZE high. */
#pragma once

#include <cairo.h>
#include <glib.h>

constexpr double GV_FONT_SIZE = 13;

typedef struct {
    double left, top, width, height;
} gv_box;

/* `align` is the share of the text that lies left of x, and y is its base line. */
G_GNUC_PRINTF(5, 6)
static inline void gv_draw_text(cairo_t *cairo, double x, double y, double align, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, valid, &extents);
    cairo_set_source_rgb(cairo, 0.1, 0.1, 0.1);
    cairo_move_to(cairo, x - align * extents.x_advance, y);
    cairo_show_text(cairo, valid);
    cairo_new_path(cairo);
}
