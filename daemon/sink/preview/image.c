#include "sink/preview/reduce.h"

#include "base/array_values.h"

#include <math.h>

enum { LEVEL_SAMPLES = 1 << 15 };

/* A 12-bit sample that is aligned high ends a little short of the 16-bit maximum. */
constexpr double NEARLY_WHITE = 0.999;

gv_levels gv_levels_measure(const gv_array *image, double white, bool full_range) {
    size_t elements = gv_array_elements(image);
    size_t count = MIN(elements, LEVEL_SAMPLES);
    g_autofree double *samples = g_new(double, count);
    /* Steps of the golden ratio fall evenly on rows and columns, whatever the width. */
    for (size_t i = 0; i < count; i++) {
        double share = (double)(uint32_t)(i * 2654435769U) / 4294967296.0;
        samples[i] = gv_array_value(image, count == elements ? i : (size_t)(share * (double)elements));
    }
    gv_array_summary range =
        gv_array_summarise(&(gv_array){.dtype = GV_F64, .rank = 1, .shape = {count}, .data = samples});
    gv_levels levels = {.black = fmin(range.min, 0), .top = white, .saturation = white * NEARLY_WHITE};
    if (!full_range)
        levels.top = fmin(white, range.max > 0 ? exp2(ceil(log2(range.max))) : 1);
    for (size_t i = 0; i < count; i++) {
        double bin = (samples[i] - levels.black) / (levels.top - levels.black) * GV_PREVIEW_BINS;
        if (bin >= 0)
            levels.histogram[(int)fmin(bin, GV_PREVIEW_BINS - 1)]++;
    }
    return levels;
}

/* The sum and the peak down each column of one row of blocks. */
typedef struct {
    size_t count;
    float *sum, *peak;
    double *row;
} columns;

#define ROW_ADDER(name, type)                                                                                \
    static void name(const type row[], const columns *into) {                                                \
        float *restrict sum = into->sum;                                                                     \
        float *restrict peak = into->peak;                                                                   \
        size_t count = into->count;                                                                          \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++) {                                             \
            float value = (float)row[i];                                                                     \
            sum[i] += value;                                                                                 \
            peak[i] = peak[i] > value ? peak[i] : value;                                                     \
        }                                                                                                    \
    }

ROW_ADDER(add_u8, uint8_t)
ROW_ADDER(add_u16, uint16_t)
ROW_ADDER(add_f64, double)

static void add_row(const gv_array *image, size_t first, const columns *into) {
    if (image->dtype == GV_U8) {
        add_u8((const uint8_t *)image->data + first, into);
    } else if (image->dtype == GV_U16) {
        add_u16((const uint16_t *)image->data + first, into);
    } else {
        gv_array_read(image, first, into->count, into->row);
        add_f64(into->row, into);
    }
}

/* `across` samples of each of `rows` rows make a block; the last block of a row may be narrower. */
static void finish_blocks(const columns *from, size_t across, int rows, const gv_levels *levels,
                          uint8_t *pixels) {
    const float brightest = GV_PREVIEW_SATURATED - 1;
    const float gain = brightest / (float)(levels->top - levels->black);
    const float offset = 0.5F - (float)levels->black * gain;
    const float saturation = (float)levels->saturation;
    float weight = gain / (float)(across * (size_t)rows);
    for (size_t first = 0; first < from->count; first += across) {
        if (from->count - first < across) {
            across = from->count - first;
            weight = gain / (float)(across * (size_t)rows);
        }
        float sum = 0;
        float peak = 0;
        for (size_t i = first; i < first + across; i++) {
            sum += from->sum[i];
            peak = MAX(peak, from->peak[i]);
        }
        float grey = sum * weight + offset;
        *pixels++ =
            peak >= saturation ? GV_PREVIEW_SATURATED : (uint8_t)(grey > 0 ? MIN(grey, brightest) : 0);
    }
}

/* Cuts one axis of a crop to the image, leaving at least one pixel. */
static void cut(int *start, int *length, int side) {
    *start = MIN(*start, side - 1);
    *length = MIN(*length, side - *start);
}

void gv_reduce_image(const gv_array *image, const gv_levels *levels, gv_rectangle crop, int size,
                     gv_reduced *reduced) {
    int width = (int)image->shape[1];
    int height = (int)image->shape[0];
    size_t channels = image->rank == 3 ? image->shape[2] : 1;
    cut(&crop.x, &crop.width, width);
    cut(&crop.y, &crop.height, height);
    int factor = (MAX(crop.width, crop.height) + size - 1) / size;
    size_t across = (size_t)(crop.width + factor - 1) / (size_t)factor;
    size_t down = (size_t)(crop.height + factor - 1) / (size_t)factor;
    uint8_t *pixels =
        g_byte_array_set_size(reduced->bytes, (guint)(across * down + sizeof levels->histogram))->data +
        sizeof levels->histogram;
    memcpy(reduced->bytes->data, levels->histogram, sizeof levels->histogram);

    size_t count = (size_t)crop.width * channels;
    g_autofree float *scratch = g_new(float, 2 * count);
    g_autofree double *row = g_new(double, count);
    const columns totals = {count, scratch, scratch + count, row};
    for (int top = 0; top < crop.height; top += factor) {
        int rows = MIN(factor, crop.height - top);
        memset(scratch, 0, 2 * count * sizeof *scratch);
        for (int y = crop.y + top; y < crop.y + top + rows; y++)
            add_row(image, ((size_t)y * (size_t)width + (size_t)crop.x) * channels, &totals);
        finish_blocks(&totals, (size_t)factor * channels, rows, levels,
                      pixels + (size_t)(top / factor) * across);
    }

    reduced->arrays.count = 0;
    gv_array_list_add(&reduced->arrays, (gv_array){"image", "", GV_U8, 2, {down, across}, pixels});
    gv_array_list_add(&reduced->arrays,
                      (gv_array){"histogram", "", GV_U32, 1, {GV_PREVIEW_BINS}, reduced->bytes->data});
    gv_attributes *attributes = &reduced->attributes;
    attributes->count = 0;
    gv_attributes_add_text(attributes, "part", "image");
    gv_attributes_add_numbers(attributes, "size", 2, (double[]){width, height});
    gv_attributes_add_numbers(attributes, "crop", 4, (double[]){crop.x, crop.y, crop.width, crop.height});
    gv_attributes_add_int(attributes, "factor", factor);
    gv_attributes_add_numbers(attributes, "levels", 2, (double[]){levels->black, levels->top});
}
