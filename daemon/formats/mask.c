#include "formats/mask.h"

#include "base/image_array.h"
#include "formats/image_file.h"

#include <string.h>

static void free_mask(void *object) {
    gv_image *mask = object;
    g_free(mask->data);
    g_free(mask);
}

/* The sign of a floating-point sample does not count, since -0 is zero. */
static bool pixel_is_set(const uint8_t *pixel, size_t bytes, gv_dtype dtype) {
    size_t sample = gv_dtype_size(dtype);
    unsigned bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits |= dtype >= GV_F16 && (i + 1) % sample == 0 ? pixel[i] & 0x7FU : pixel[i];
    return bits != 0;
}

gv_shared *gv_mask_from_image(const gv_image *image, GError **error) {
    const gv_image_layout *from = &image->layout;
    gv_image mask = {.layout = gv_layout_mono(from->width, from->height, GV_U8)};
    uint8_t *to = mask.data = g_try_malloc(gv_layout_bytes(&mask.layout));
    if (!to) {
        gv_error_set(error, GV_ERROR_MEMORY, "no memory for the mask");
        return nullptr;
    }
    size_t pixel_bytes = gv_dtype_size(from->dtype) * (size_t)gv_layout_samples(from);
    for (size_t y = 0; y < (size_t)from->height; y++) {
        const uint8_t *row = (const uint8_t *)image->data + y * from->stride;
        for (size_t x = 0; x < (size_t)from->width; x++)
            *to++ = pixel_is_set(row + x * pixel_bytes, pixel_bytes, from->dtype) ? UINT8_MAX : 0;
    }
    return gv_shared_new(g_memdup2(&mask, sizeof mask), free_mask);
}

gv_shared *gv_mask_from_read(gv_image *image, const GError *problem, GError **error) {
    if (problem) {
        gv_error_set(error, GV_ERROR_INVALID, "correlation.mask: %s", problem->message);
        return nullptr;
    }
    gv_shared *mask = gv_mask_from_image(image, error);
    g_clear_pointer(&image->data, g_free);
    return mask;
}

gv_shared *gv_mask_load(const char *path, GError **error) {
    g_autoptr(GError) problem = nullptr;
    gv_image image = {};
    gv_image_file_read(path, 0, &image, &problem);
    return gv_mask_from_read(&image, problem, error);
}

bool gv_mask_equal(const gv_shared *a, const gv_shared *b) {
    const gv_image *one = gv_shared_object(a);
    const gv_image *other = gv_shared_object(b);
    return one && other && gv_layout_equal(&one->layout, &other->layout) &&
           memcmp(one->data, other->data, gv_layout_bytes(&one->layout)) == 0;
}
