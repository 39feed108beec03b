#include "compute/dic/region.h"

#include "compute/dic/kernel/kernels.h"

#include <stdlib.h>
#include <string.h>

gv_bitmap gv_bitmap_new(gv_rectangle box) {
    return (gv_bitmap){box, g_malloc0((size_t)box.width * box.height + 1)};
}

void gv_bitmap_clear(gv_bitmap *bitmap) {
    g_clear_pointer(&bitmap->bytes, g_free);
}

/* Sets the pixels of a row whose centres lie from `left` to `right`. */
static void paint_span(gv_bitmap *bitmap, int y, double left, double right, uint8_t value) {
    const gv_rectangle *box = &bitmap->box;
    double first = fmax(ceil(left), box->x), last = fmin(floor(right), box->x + box->width - 1);
    if (first <= last)
        memset(gv_bitmap_at(bitmap, (int)first, y), value, (size_t)(last - first) + 1);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double edge_x(gv_point a, gv_point b, double y) {
    return a.x + (y - a.y) / ((double)b.y - a.y) * ((double)b.x - a.x);
}

void gv_bitmap_paint(gv_bitmap *bitmap, const gv_polygon *polygon, uint8_t value) {
    g_autofree double *crossings = g_new(double, polygon->count);
    double top = INFINITY, bottom = -INFINITY;
    for (int i = 0; i < polygon->count; i++) {
        top = fmin(top, polygon->vertices[i].y);
        bottom = fmax(bottom, polygon->vertices[i].y);
    }
    int end = bitmap->box.y + bitmap->box.height;
    for (int y = (int)CLAMP(top - 1, bitmap->box.y, end); y < end && y <= bottom + 1; y++) {
        int count = 0;
        for (int i = 0; i < polygon->count; i++) {
            gv_point a = polygon->vertices[i], b = polygon->vertices[(i + 1) % polygon->count];
            double low = MIN(a.y, b.y), high = MAX(a.y, b.y);
            if (high < y - 0.5 || low >= y + 0.5)
                continue;
            double from = low == high ? a.x : edge_x(a, b, fmax(low, y - 0.5));
            double to = low == high ? b.x : edge_x(a, b, fmin(high, y + 0.5));
            paint_span(bitmap, y, floor(fmin(from, to) + 0.5), floor(fmax(from, to) + 0.5), value);
            if (low <= y && y < high)
                crossings[count++] = edge_x(a, b, y);
        }
        qsort(crossings, count, sizeof *crossings, compare_doubles);
        for (int i = 0; i + 1 < count; i += 2)
            paint_span(bitmap, y, crossings[i], crossings[i + 1], value);
    }
}

/* One chamfer pass, forwards with a sense of 1 and backwards with -1. */
static void sweep_clearance(gv_bitmap *bitmap, int sense) {
    int width = bitmap->box.width, height = bitmap->box.height;
    uint8_t *first = bitmap->bytes + (sense > 0 ? 0 : (ptrdiff_t)width * height - 1);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            uint8_t *at = first + sense * ((ptrdiff_t)y * width + x);
            int nearest = x > 0 ? at[-sense] : UINT8_MAX;
            for (int dx = -(x > 0); y > 0 && dx <= (x + 1 < width); dx++)
                nearest = gv_min(nearest, at[(ptrdiff_t)sense * (dx - width)]);
            *at = (uint8_t)gv_min(*at, nearest + 1);
        }
    }
}

void gv_bitmap_measure_clearance(gv_bitmap *bitmap) {
    for (size_t i = 0; i < (size_t)bitmap->box.width * bitmap->box.height; i++)
        bitmap->bytes[i] = bitmap->bytes[i] ? UINT8_MAX : 0;
    sweep_clearance(bitmap, 1);
    sweep_clearance(bitmap, -1);
}

static void apply_mask(gv_bitmap *specimen, const gv_image *mask) {
    const gv_rectangle *box = &specimen->box;
    for (int y = box->y; y < box->y + box->height; y++) {
        const uint8_t *row = (const uint8_t *)mask->data + y * mask->layout.stride + box->x;
        uint8_t *bytes = gv_bitmap_at(specimen, box->x, y);
        for (int x = 0; x < box->width; x++)
            bytes[x] = row[x] ? bytes[x] : 0;
    }
}

static bool anything_left(const gv_bitmap *specimen, const char *key, GError **error) {
    return memchr(specimen->bytes, 1, (size_t)specimen->box.width * specimen->box.height) ||
           gv_fail(error, GV_ERROR_INVALID, "%s: no pixel of the frame is left as specimen", key);
}

bool gv_region_draw(const gv_region *region, int width, int height, gv_bitmap *specimen, GError **error) {
    gv_rectangle asked =
        region->rectangle.width > 0 ? region->rectangle : (gv_rectangle){0, 0, width, height};
    if (asked.x < 0 || asked.y < 0 || asked.width > width - asked.x || asked.height > height - asked.y)
        return gv_fail(error, GV_ERROR_INVALID,
                       "correlation.region: [%d, %d, %d, %d] reaches off the %d×%d frame", asked.x, asked.y,
                       asked.width, asked.height, width, height);
    const gv_image *mask = region->mask;
    if (mask && (mask->layout.width != width || mask->layout.height != height))
        return gv_fail(error, GV_ERROR_INVALID, "correlation.mask: it is %d×%d, and the frames are %d×%d",
                       mask->layout.width, mask->layout.height, width, height);
    /* The outermost pixels have no gradient of their own. */
    *specimen = (gv_bitmap){gv_rectangle_meet(asked, (gv_rectangle){1, 1, width - 2, height - 2}), nullptr};
    if (!mask && region->polygon_count == 0 && region->hole_count == 0)
        return true;
    *specimen = gv_bitmap_new(specimen->box);
    memset(specimen->bytes, region->polygon_count == 0, (size_t)specimen->box.width * specimen->box.height);
    for (int i = 0; i < region->polygon_count; i++)
        gv_bitmap_paint(specimen, &region->polygons[i], 1);
    if (!anything_left(specimen, "correlation.polygons", error))
        return false;
    for (int i = 0; i < region->hole_count; i++)
        gv_bitmap_paint(specimen, &region->holes[i], 0);
    if (!anything_left(specimen, "correlation.holes", error))
        return false;
    if (mask)
        apply_mask(specimen, mask);
    if (!anything_left(specimen, "correlation.mask", error))
        return false;
    gv_bitmap_measure_clearance(specimen);
    return true;
}
