/* The specimen as pixels. Host memory; the creator owns a bitmap. Any thread. */
#pragma once

#include "base/error.h"
#include "compute/dic/params.h"

/* One byte for each pixel of a box; not 0 where the pixel belongs. Without bytes, all of the box does. */
typedef struct {
    gv_rectangle box;
    uint8_t *bytes;
} gv_bitmap;

gv_bitmap gv_bitmap_new(gv_rectangle box);
void gv_bitmap_clear(gv_bitmap *bitmap);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_bitmap, gv_bitmap_clear)

static inline bool gv_rectangle_holds(const gv_rectangle *box, int x, int y) {
    return x >= box->x && y >= box->y && x - box->x < box->width && y - box->y < box->height;
}

static inline uint8_t *gv_bitmap_at(const gv_bitmap *bitmap, int x, int y) {
    return bitmap->bytes + (size_t)(y - bitmap->box.y) * bitmap->box.width + (x - bitmap->box.x);
}

static inline bool gv_bitmap_holds(const gv_bitmap *bitmap, int x, int y) {
    return gv_rectangle_holds(&bitmap->box, x, y) && (!bitmap->bytes || *gv_bitmap_at(bitmap, x, y));
}

/* Whether one may step from a pixel to one of its eight neighbours. A diagonal step needs both pixels beside
 * it too, or it would slip through a slanting slit. */
static inline bool gv_bitmap_passable(const gv_bitmap *bitmap, int x, int y, int to_x, int to_y) {
    return gv_bitmap_holds(bitmap, to_x, to_y) && gv_bitmap_holds(bitmap, x, to_y) &&
           gv_bitmap_holds(bitmap, to_x, y);
}

/* Sets the pixels inside a polygon, and those that its edges pass through, so that a hairline still cuts. */
void gv_bitmap_paint(gv_bitmap *bitmap, const gv_polygon *polygon, uint8_t value);

/* Replaces each byte that is not 0 by its distance in king's moves, up to 255, from the nearest one that is.
 */
void gv_bitmap_measure_clearance(gv_bitmap *bitmap);

/* The region within a frame, as clearances. Refuses one that does not fit the frame or leaves nothing. */
bool gv_region_draw(const gv_region *region, int width, int height, gv_bitmap *specimen, GError **error);
