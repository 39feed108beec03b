#include "formats/codec/codec.h"

#include <errno.h>
#include <string.h>

bool gv_codec_allocate(gv_image *image, uint64_t width, uint64_t height, gv_dtype dtype, int samples,
                       GError **error) {
    if (!gv_image_check_size(width, height, error))
        return false;
    image->layout = gv_layout_plain((int)width, (int)height, dtype, samples);
    image->data = g_try_malloc(gv_layout_bytes(&image->layout));
    return image->data ||
           gv_fail(error, GV_ERROR_MEMORY, "no memory for an image of %d x %d", (int)width, (int)height);
}

bool gv_codec_take(const gv_codec_input *input, void *to, size_t bytes, GError **error) {
    return fread(to, 1, bytes, input->stream) == bytes ||
           gv_fail(error, GV_ERROR_IO, "%s",
                   ferror(input->stream) ? g_strerror(errno) : "the file is cut short");
}

bool gv_codec_apply_palette(gv_image *image, const gv_palette *palette, GError **error) {
    bool grey = true;
    bool identity = true;
    for (int i = 0; i < 256; i++) {
        grey &= palette->rgb[i][0] == palette->rgb[i][1] && palette->rgb[i][0] == palette->rgb[i][2];
        identity &= palette->rgb[i][0] == i;
    }
    uint8_t *indices = image->data;
    size_t pixels = gv_layout_bytes(&image->layout);
    if (grey) {
        for (size_t i = 0; i < pixels && !identity; i++)
            indices[i] = palette->rgb[indices[i]][0];
        return true;
    }
    gv_image colour;
    if (!gv_codec_allocate(&colour, image->layout.width, image->layout.height, GV_U8, 3, error))
        return false;
    for (size_t i = 0; i < pixels; i++)
        memcpy((uint8_t *)colour.data + 3 * i, palette->rgb[indices[i]], 3);
    g_free(indices);
    *image = colour;
    return true;
}

/* Inlined for each element size, so that the copies and comparisons become single instructions. */
G_ALWAYS_INLINE static inline bool collapse(uint8_t *data, size_t pixels, size_t element) {
    for (size_t i = 0; i < pixels; i++)
        if (memcmp(data + 3 * i * element, data + (3 * i + 1) * element, 2 * element) != 0)
            return false;
    for (size_t i = 1; i < pixels; i++)
        memcpy(data + i * element, data + 3 * i * element, element);
    return true;
}

void gv_codec_collapse_grey(gv_image *image) {
    gv_image_layout *layout = &image->layout;
    if (layout->colour != GV_COLOUR_RGB)
        return;
    size_t pixels = (size_t)layout->width * (size_t)layout->height;
    size_t element = gv_dtype_size(layout->dtype);
    if (element == 1 ? collapse(image->data, pixels, 1) : collapse(image->data, pixels, element)) {
        layout->colour = GV_COLOUR_MONO;
        layout->stride /= 3;
    }
}
