#include "formats/orientation.h"

#include "base/image_array.h"

#include <stddef.h>
#include <string.h>

/* A quarter turn reads down the columns, so it works on tiles that stay in the cache. */
enum { TILE = 64 };

/* Where the turned image's first pixel lies, and the bytes to its neighbours to the right and below. */
typedef struct {
    const uint8_t *first;
    ptrdiff_t right, down;
} walk;

static walk walk_of(const gv_image *image, int orientation, ptrdiff_t pixel) {
    bool from_right = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    ptrdiff_t stride = (ptrdiff_t)image->layout.stride;
    const uint8_t *first = (const uint8_t *)image->data +
                           (from_right ? (image->layout.width - 1) * pixel : 0) +
                           (from_bottom ? (image->layout.height - 1) * stride : 0);
    ptrdiff_t along = from_right ? -pixel : pixel, across = from_bottom ? -stride : stride;
    return gv_orientation_transposes(orientation) ? (walk){first, across, along}
                                                  : (walk){first, along, across};
}

/* Inlined for the usual sizes of a pixel, so that the copy becomes a single instruction. */
G_ALWAYS_INLINE static inline void copy_pixels(walk from, const gv_image *to, size_t pixel) {
    int width = to->layout.width, height = to->layout.height;
    for (int top = 0; top < height; top += TILE)
        for (int left = 0; left < width; left += TILE)
            for (int y = top; y < MIN(top + TILE, height); y++)
                for (int x = left; x < MIN(left + TILE, width); x++)
                    memcpy((uint8_t *)to->data + y * to->layout.stride + x * pixel,
                           from.first + y * from.down + x * from.right, pixel);
}

bool gv_image_orient(gv_image *image, int orientation, GError **error) {
    if (orientation == GV_UPRIGHT)
        return true;
    size_t pixel = gv_dtype_size(image->layout.dtype) * (size_t)gv_layout_samples(&image->layout);
    gv_image turned = *image;
    if (gv_orientation_transposes(orientation)) {
        turned.layout.width = image->layout.height;
        turned.layout.height = image->layout.width;
    }
    turned.layout.stride = pixel * (size_t)turned.layout.width;
    turned.data = g_try_malloc(gv_layout_bytes(&turned.layout));
    if (!turned.data)
        return gv_fail(error, GV_ERROR_MEMORY, "no memory to turn the image upright");
    walk from = walk_of(image, orientation, (ptrdiff_t)pixel);
    if (pixel == 1)
        copy_pixels(from, &turned, 1);
    else if (pixel == 2)
        copy_pixels(from, &turned, 2);
    else if (pixel == 3)
        copy_pixels(from, &turned, 3);
    else
        copy_pixels(from, &turned, pixel);
    g_free(image->data);
    *image = turned;
    return true;
}
