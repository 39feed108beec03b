#include "source/conform.h"

#include "base/image_array.h"
#include "compute/pixels.h"

#include <string.h>

static bool is_simple(const gv_image_layout *layout) {
    return layout->packing == GV_PACKING_PLAIN && (layout->dtype == GV_U8 || layout->dtype == GV_U16) &&
           (layout->colour == GV_COLOUR_MONO || layout->colour == GV_COLOUR_RGB);
}

static unsigned sample_at(const void *row, gv_dtype dtype, int index) {
    return dtype == GV_U8 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

static unsigned luminance_at(const void *row, gv_dtype dtype, int x) {
    gv_rgb colour = {sample_at(row, dtype, 3 * x), sample_at(row, dtype, 3 * x + 1),
                     sample_at(row, dtype, 3 * x + 2)};
    return (unsigned)gv_pixel_round(gv_rgb_luminance(colour), dtype);
}

static void convert_row(const void *from, const gv_image_layout *have, void *to,
                        const gv_image_layout *want) {
    int samples = gv_layout_samples(want);
    unsigned white = want->dtype == have->dtype ? 1 : (1U << (want->bits ? want->bits : 16)) - 1;
    unsigned divisor = want->dtype == have->dtype ? 1 : UINT8_MAX;
    for (int i = 0; i < want->width * samples; i++) {
        unsigned value = 0;
        if (have->colour == want->colour)
            value = sample_at(from, have->dtype, i);
        else if (have->colour == GV_COLOUR_MONO)
            value = sample_at(from, have->dtype, i / 3);
        else
            value = luminance_at(from, have->dtype, i);
        if (want->dtype == GV_U8)
            ((uint8_t *)to)[i] = (uint8_t)value;
        else
            ((uint16_t *)to)[i] = (uint16_t)(value * white / divisor);
    }
}

bool gv_image_conform(const gv_image *image, const gv_image_layout *layout, void *to, GError **error) {
    gv_image_layout have = image->layout;
    if (have.pair != layout->pair)
        return gv_fail(error, GV_ERROR_IO, "of this frame and the first one, only one is a pair of images");
    if (have.width != layout->width || have.height != layout->height)
        return gv_fail(error, GV_ERROR_IO, "the image is %d x %d, but the first one is %d x %d", have.width,
                       have.height, layout->width, layout->height);
    if (have.packing == GV_PACKING_PLAIN)
        have.bits = layout->bits;
    if (gv_layout_equal(&have, layout)) {
        memcpy(to, image->data, gv_layout_bytes(layout));
        return true;
    }
    if (!is_simple(&have) || !is_simple(layout) || (have.dtype == GV_U16 && layout->dtype == GV_U8))
        return gv_fail(
            error, GV_ERROR_IO,
            "the image has %d-channel samples of type %s, but the first one has %d-channel samples of "
            "type %s; save them alike",
            gv_layout_samples(&have), gv_dtype_word(have.dtype), gv_layout_samples(layout),
            gv_dtype_word(layout->dtype));
    for (size_t y = 0; y < (size_t)layout->height * (size_t)gv_layout_views(layout); y++)
        convert_row((const char *)image->data + y * have.stride, &have, (char *)to + y * layout->stride,
                    layout);
    return true;
}
