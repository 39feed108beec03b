#include "base/image.h"

gv_image_layout gv_layout_mono(int width, int height, gv_dtype dtype) {
    return (gv_image_layout){
        .width = width, .height = height, .dtype = dtype, .stride = (size_t)width * gv_dtype_size(dtype)};
}

size_t gv_layout_bytes(const gv_image_layout *layout) {
    if (layout->stride != 0)
        return layout->stride * (size_t)layout->height;
    size_t sample_bits = layout->packing == GV_PACKING_GIGE ? 12 : (size_t)layout->bits;
    return ((size_t)layout->width * (size_t)layout->height * sample_bits + 7) / 8;
}

bool gv_layout_equal(const gv_image_layout *a, const gv_image_layout *b) {
    return a->width == b->width && a->height == b->height && a->dtype == b->dtype && a->bits == b->bits &&
           a->packing == b->packing && a->colour == b->colour && a->stride == b->stride;
}
