#include "engine/unpacked.h"

#include "base/image_array.h"

gv_array gv_unpacked_shape(const gv_image_layout *layout) {
    return (gv_array){.name = "image",
                      .unit = "",
                      .dtype = layout->dtype,
                      .rank = gv_layout_samples(layout) == 3 ? 3 : 2,
                      .shape = {(size_t)layout->height, (size_t)layout->width, 3}};
}

size_t gv_unpacked_bytes(const gv_image_layout *layout) {
    gv_array image = gv_unpacked_shape(layout);
    return gv_array_bytes(&image) * (size_t)gv_layout_views(layout);
}

static size_t row_bytes(const gv_image_layout *layout) {
    gv_array image = gv_unpacked_shape(layout);
    return gv_array_bytes(&image) / (size_t)layout->height;
}

bool gv_unpacked_is_direct(const gv_image_layout *layout, gv_memory_kind kind) {
    /* The processor reads write-combined pages some fifty times more slowly than the GPU does. */
    return layout->packing == GV_PACKING_PLAIN && layout->stride == row_bytes(layout) &&
           kind != GV_MEMORY_WRITE_COMBINED;
}

bool gv_unpacked_fill(gv_queue *queue, const gv_image *image, const gv_frame *frame, void *rows,
                      GError **error) {
    const gv_image_layout *layout = &image->layout;
    if (layout->packing != GV_PACKING_PLAIN ||
        (layout->colour == GV_COLOUR_MONO && frame->shape.dtype == layout->dtype))
        gv_frame_download(queue, frame, rows);
    else
        gv_queue_copy_rows(queue, rows, row_bytes(layout), image->data, layout->stride, row_bytes(layout),
                           (size_t)layout->height);
    return gv_queue_wait(queue, error);
}

const char *gv_unpacked_colour(const gv_image_layout *layout) {
    return gv_colour_names[layout->packing == GV_PACKING_PLAIN ? layout->colour : GV_COLOUR_MONO];
}
