#include "stereo/calibrate/printable.h"

/* The drawing's unit is a hundredth of the pitch. */
enum { PITCH = 100, MARGIN = 2 * PITCH, DOT = 25, HOLE = 10 };

static void add_circle(GString *svg, int i, int j, int radius, const char *colour) {
    g_string_append_printf(svg, "<circle cx=\"%d\" cy=\"%d\" r=\"%d\" fill=\"%s\"/>\n", MARGIN + i * PITCH,
                           MARGIN + j * PITCH, radius, colour);
}

/* The rings stay near the middle, so that the rest may overfill the view. */
static void add_dots(GString *svg, int columns, int rows) {
    for (int k = 0; k < columns * rows; k++)
        add_circle(svg, k % columns, k / columns, DOT, "black");
    int left = (columns - 4) / 2, top = (rows - 3) / 2;
    add_circle(svg, left, top, HOLE, "white");
    add_circle(svg, left, top + 2, HOLE, "white");
    add_circle(svg, left + 3, top + 2, HOLE, "white");
}

static void add_squares(GString *svg, int columns, int rows) {
    for (int j = 0; j <= rows; j++)
        for (int i = j % 2; i <= columns; i += 2)
            g_string_append_printf(svg,
                                   "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"black\"/>\n",
                                   MARGIN + (i - 1) * PITCH, MARGIN + (j - 1) * PITCH, PITCH, PITCH);
}

char *gv_target_drawing(bool dots, int columns, int rows, double pitch_mm) {
    int width = (columns - 1) * PITCH + 2 * MARGIN, height = (rows - 1) * PITCH + 2 * MARGIN;
    GString *svg = g_string_new(nullptr);
    g_string_printf(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%gmm\" height=\"%gmm\" viewBox=\"0 0 %d %d\">\n"
        "<rect x=\"0\" y=\"0\" width=\"%d\" height=\"%d\" fill=\"white\"/>\n",
        width * pitch_mm / PITCH, height * pitch_mm / PITCH, width, height, width, height);
    (dots ? add_dots : add_squares)(svg, columns, rows);
    g_string_append(svg, "</svg>\n");
    return g_string_free(svg, false);
}
