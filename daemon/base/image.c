#include "base/image.h"

gv_image_layout gv_layout_mono(int width, int height, gv_dtype dtype) {
    return (gv_image_layout){
        .width = width, .height = height, .dtype = dtype, .stride = (size_t)width * gv_dtype_size(dtype)};
}

static size_t view_bytes(const gv_image_layout *layout) {
    if (layout->stride != 0)
        return layout->stride * (size_t)layout->height;
    size_t sample_bits = layout->packing == GV_PACKING_GIGE ? 12 : (size_t)layout->bits;
    return ((size_t)layout->width * (size_t)layout->height * sample_bits + 7) / 8;
}

size_t gv_layout_bytes(const gv_image_layout *layout) {
    return view_bytes(layout) * (size_t)gv_layout_views(layout);
}

gv_image_layout gv_layout_view(const gv_image_layout *layout) {
    gv_image_layout one = *layout;
    one.pair = false;
    return one;
}

gv_image gv_image_view(const gv_image *image, int view) {
    return (gv_image){gv_layout_view(&image->layout),
                      (char *)image->data + view_bytes(&image->layout) * (size_t)view};
}

bool gv_layout_equal(const gv_image_layout *a, const gv_image_layout *b) {
    return a->width == b->width && a->height == b->height && a->dtype == b->dtype && a->bits == b->bits &&
           a->packing == b->packing && a->colour == b->colour && a->stride == b->stride && a->pair == b->pair;
}

char *gv_layout_words(const gv_image_layout *layout) {
    return g_strdup_printf("%dx%d of %s%s", layout->width, layout->height, gv_dtype_word(layout->dtype),
                           layout->pair ? " from two cameras" : "");
}
