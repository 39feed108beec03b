#include "compute/unpack.h"

#include "compute/packed_rows.h"

void gv_image_unpack(const gv_image *image, void *rows) {
    const gv_image_layout *layout = &image->layout;
    gv_decode_job job = {.source = *image, .row_samples = gv_row_samples(layout), .dtype = layout->dtype};
    size_t row_bytes = job.row_samples * gv_dtype_size(job.dtype);
    for (int y = 0; y < layout->height; y++) {
        size_t first = 0;
        const uint8_t *bytes = gv_decode_row(&job, y, &first);
        uint8_t *row = (uint8_t *)rows + row_bytes * y;
        if (layout->packing == GV_PACKING_PLAIN)
            memcpy(row, bytes, row_bytes);
        else
            gv_decode_packed_row(&job, bytes, first, row);
    }
}
