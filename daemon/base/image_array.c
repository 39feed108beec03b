#include "base/image_array.h"

#include <inttypes.h>
#include <string.h>

const char *const gv_colour_names[] = {"mono",     "rgb",      "bgr",      "bayer_rg",
                                       "bayer_gr", "bayer_gb", "bayer_bg", nullptr};

bool gv_image_check_size(uint64_t width, uint64_t height, GError **error) {
    if (width == 0 || height == 0)
        return gv_fail(error, GV_ERROR_INVALID, "the image has no pixels");
    if (width > GV_IMAGE_MAX_SIDE || height > GV_IMAGE_MAX_SIDE || width * height > GV_IMAGE_MAX_PIXELS)
        return gv_fail(error, GV_ERROR_LIMIT,
                       "an image of %" PRIu64 " x %" PRIu64 " is past the limit of %d a side and %d pixels",
                       width, height, GV_IMAGE_MAX_SIDE, GV_IMAGE_MAX_PIXELS);
    return true;
}

int gv_layout_samples(const gv_image_layout *layout) {
    return layout->colour == GV_COLOUR_RGB || layout->colour == GV_COLOUR_BGR ? 3 : 1;
}

gv_image_layout gv_layout_plain(int width, int height, gv_dtype dtype, int samples) {
    gv_image_layout layout = gv_layout_mono(width, height, dtype);
    layout.colour = samples == 3 ? GV_COLOUR_RGB : GV_COLOUR_MONO;
    layout.stride *= (size_t)samples;
    return layout;
}

bool gv_layout_from_array(const gv_array *array, gv_image_layout *layout, GError **error) {
    size_t samples = array->rank == 3 ? array->shape[2] : 1;
    if (array->rank < 2 || array->rank > 3 || (samples != 1 && samples != 3))
        return gv_fail(error, GV_ERROR_INVALID,
                       "an image has the shape [height, width] or [height, width, 3]");
    if (!gv_image_check_size(array->shape[1], array->shape[0], error))
        return false;
    *layout = gv_layout_plain((int)array->shape[1], (int)array->shape[0], array->dtype, (int)samples);
    return true;
}

bool gv_layout_from_arrays(const gv_array_list *arrays, gv_image_layout *layout, GError **error) {
    const gv_array *first = gv_array_list_find(arrays, gv_view_name(0));
    const gv_array *second = gv_array_list_find(arrays, gv_view_name(1));
    gv_image_layout other = {};
    if (!first)
        return gv_fail(error, GV_ERROR_INVALID, "the header lists no array named image");
    if (!gv_layout_from_array(first, layout, error) ||
        (second && !gv_layout_from_array(second, &other, error)))
        return false;
    if (second && !gv_layout_equal(layout, &other))
        return gv_fail(error, GV_ERROR_INVALID, "image and image_1 differ in size or type");
    layout->pair = second != nullptr;
    return true;
}

void gv_image_gather(const gv_array_list *arrays, void *to) {
    for (int view = 0; view < 2; view++) {
        const gv_array *image = gv_array_list_find(arrays, gv_view_name(view));
        if (image)
            memcpy((char *)to + gv_array_bytes(image) * (size_t)view, image->data, gv_array_bytes(image));
    }
}
