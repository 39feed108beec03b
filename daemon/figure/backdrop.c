#include "figure/backdrop.h"

#include "base/array_values.h"
#include "base/image_array.h"
#include "compute/common.h"
#include "compute/unpack.h"

enum { LONGEST_SIDE = 1400 };

/* The mean of each block of pixels, over all colours. */
static float *reduce(const gv_image *image, const gv_backdrop *size) {
    size_t samples = gv_layout_samples(&image->layout), row_length = samples * image->layout.width;
    size_t block = samples * size->reduction;
    g_autofree void *plain =
        g_malloc_n(row_length * image->layout.height, gv_dtype_size(image->layout.dtype));
    gv_image_unpack(image, plain);
    gv_array all = {
        .dtype = image->layout.dtype, .rank = 2, .shape = {image->layout.height, row_length}, .data = plain};
    g_autofree double *row = g_new(double, row_length);
    float *sums = g_new0(float, (size_t)size->width * size->height);
    for (int y = 0; y < size->height * size->reduction; y++) {
        gv_array_read(&all, MIN(y, image->layout.height - 1) * row_length, row_length, row);
        float *to = sums + (size_t)(y / size->reduction) * size->width;
        for (int x = 0; x < size->width; x++)
            for (size_t i = 0; i < block; i++)
                to[x] += (float)row[MIN(x * block + i, row_length - 1)];
    }
    return sums;
}

gv_backdrop *gv_backdrop_new(const gv_image *image) {
    const gv_image_layout *layout = &image->layout;
    int reduction = gv_div_up(MAX(layout->width, layout->height), LONGEST_SIDE);
    int width = gv_div_up(layout->width, reduction), height = gv_div_up(layout->height, reduction);
    size_t pixels = (size_t)width * height;
    gv_backdrop *backdrop = g_malloc(sizeof *backdrop + pixels);
    *backdrop = (gv_backdrop){width, height, reduction};
    g_autofree float *sums = reduce(image, backdrop);
    gv_array_summary range =
        gv_array_summarise(&(gv_array){.dtype = GV_F32, .rank = 1, .shape = {pixels}, .data = sums});
    for (size_t i = 0; i < pixels; i++) {
        double level = 255 * (sums[i] - range.min) / (range.max - range.min);
        backdrop->grey[i] = isfinite(level) ? (uint8_t)level : 0;
    }
    return backdrop;
}
