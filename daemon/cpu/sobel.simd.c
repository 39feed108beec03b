/* The Sobel filter on the CPU, a row at a time. */
#include "compute/sobel_kernels.h"
#include "compute/summing.h"
#include "cpu/cpu.h"

enum { PIXELS_PER_TASK = 1 << 17, PLAIN_BLOCK = 4 * GV_LANES };

typedef struct {
    const uint8_t *above, *middle, *below;
    uint8_t *magnitude, *gx, *gy;
} row_set;

static row_set rows_at(const gv_sobel_job *job, int y) {
    const gv_sobel_plane *image = &job->image;
    bool gradients = job->gx.pixels != nullptr;
    return (row_set){.above = image->pixels + image->pitch * gv_max(y - 1, 0),
                     .middle = image->pixels + image->pitch * y,
                     .below = image->pixels + image->pitch * gv_min(y + 1, job->shape.height - 1),
                     .magnitude = job->magnitude.pixels + job->magnitude.pitch * y,
                     .gx = gradients ? job->gx.pixels + job->gx.pitch * y : nullptr,
                     .gy = gradients ? job->gy.pixels + job->gy.pitch * y : nullptr};
}

GV_INLINE gv_sobel_row across(const uint8_t *row, int left, int x, int right, gv_dtype dtype) {
    return gv_sobel_across(gv_pixel_load(row, left, dtype), gv_pixel_load(row, x, dtype),
                           gv_pixel_load(row, right, dtype));
}

/* Returns |gx| + |gy|. */
GV_INLINE float filter_pixel(row_set rows, int left, int x, int right, gv_dtype dtype, gv_sobel_norm norm,
                             float threshold, bool gradients) {
    gv_sobel_row above = across(rows.above, left, x, right, dtype),
                 below = across(rows.below, left, x, right, dtype);
    float gx = gv_sobel_gx(above, across(rows.middle, left, x, right, dtype), below),
          gy = gv_sobel_gy(above, below);
    gv_pixel_store(rows.magnitude, x, dtype, gv_sobel_magnitude(gx, gy, norm, threshold, dtype));
    if (gradients) {
        gv_sobel_store_gradient(rows.gx, x, dtype, gx);
        gv_sobel_store_gradient(rows.gy, x, dtype, gy);
    }
    return fabsf(gx) + fabsf(gy);
}

GV_INLINE void filter_inside(const gv_sobel_job *job, row_set rows, gv_dtype dtype, gv_sobel_norm norm,
                             bool gradients, gv_sobel_totals *totals) {
    float threshold = job->threshold, white = job->shape.white;
    double gradient = 0;
    int saturated = 0, end = job->shape.width - 1;
    GV_SUMMING(gradient, saturated)
    for (int x = 1; x < end; x++) {
        saturated += gv_pixel_load(rows.middle, x, dtype) >= white;
        gradient += filter_pixel(rows, x - 1, x, x + 1, dtype, norm, threshold, gradients);
    }
    totals->gradient += gradient;
    totals->saturated += saturated;
}

GV_INLINE void filter_edges(const gv_sobel_job *job, row_set rows, gv_dtype dtype, gv_sobel_totals *totals) {
    int last = job->shape.width - 1;
    for (int x = 0; x <= last; x += gv_max(last, 1)) {
        totals->gradient += filter_pixel(rows, x - (x > 0), x, x + (x < last), dtype, job->norm,
                                         job->threshold, rows.gx != nullptr);
        totals->saturated += gv_pixel_load(rows.middle, x, dtype) >= job->shape.white;
    }
}

GV_INLINE void filter_row(const gv_sobel_job *job, row_set rows, gv_dtype dtype, gv_sobel_totals *totals) {
    filter_edges(job, rows, dtype, totals);
    if (job->norm == GV_SOBEL_L1 && !rows.gx)
        filter_inside(job, rows, dtype, GV_SOBEL_L1, false, totals);
    else if (job->norm == GV_SOBEL_L1)
        filter_inside(job, rows, dtype, GV_SOBEL_L1, true, totals);
    else if (!rows.gx)
        filter_inside(job, rows, dtype, GV_SOBEL_L2, false, totals);
    else
        filter_inside(job, rows, dtype, GV_SOBEL_L2, true, totals);
}

GV_INLINE int16_t magnitude16(int16_t value) {
    return (int16_t)(value < 0 ? -value : value);
}

/* |gx| + |gy| is the larger of |gx + gy| and |gx - gy|, and each of those is twice a sum of three
 * differences: the halved magnitude in few 16-bit operations. The first `done` pixels are not counted. */
GV_INLINE void filter_plain_span(const gv_sobel_job *job, row_set rows, int first, int count, uint8_t done,
                                 gv_sobel_totals *totals) {
    const uint8_t *above = rows.above + first, *middle = rows.middle + first, *below = rows.below + first;
    uint8_t white = (uint8_t)job->shape.white, *magnitudes = rows.magnitude + first, place = 0;
    int gradient = 0;
    uint16_t saturated = 0;
#pragma GCC ivdep
    for (ptrdiff_t x = 0; x < count; x++, place++) {
        int16_t sideways = (int16_t)(middle[x + 1] - middle[x - 1]), down = (int16_t)(below[x] - above[x]);
        int16_t falling = magnitude16((int16_t)(below[x + 1] - above[x - 1] + sideways + down));
        int16_t rising = magnitude16((int16_t)(above[x + 1] - below[x - 1] + sideways - down));
        int16_t magnitude = MAX(falling, rising);
        gradient += (int16_t)(magnitude & -(place >= done));
        saturated += (middle[x] >= white) & (place >= done);
        magnitudes[x] = (uint8_t)MIN(magnitude, UINT8_MAX);
    }
    totals->gradient += 2.0 * gradient;
    totals->saturated += saturated;
}

/* The last block overlaps the one before, which spares a scalar tail. */
static void filter_plain_row(const gv_sobel_job *job, row_set rows, gv_sobel_totals *totals) {
    int inside = job->shape.width - 2, left_over = inside % PLAIN_BLOCK;
    filter_edges(job, rows, GV_U8, totals);
    filter_plain_span(job, rows, 1, inside - left_over, 0, totals);
    filter_plain_span(job, rows, 1 + inside - PLAIN_BLOCK, PLAIN_BLOCK, PLAIN_BLOCK - left_over, totals);
}

static void filter_rows(const void *context, int begin, int end, int) {
    const gv_sobel_job *job = context;
    for (int y = begin; y < end; y++) {
        row_set rows = rows_at(job, y);
        gv_sobel_totals totals = {};
        if (gv_sobel_is_plain(job) && job->shape.width >= PLAIN_BLOCK + 2)
            filter_plain_row(job, rows, &totals);
        else if (job->shape.dtype == GV_U8)
            filter_row(job, rows, GV_U8, &totals);
        else if (job->shape.dtype == GV_U16)
            filter_row(job, rows, GV_U16, &totals);
        else
            filter_row(job, rows, GV_F32, &totals);
        job->scratch[y] = totals;
    }
}

static void filter(gv_queue *queue, const gv_sobel_job *job) {
    gv_cpu_parallel(queue, job->shape.height, gv_div_up(PIXELS_PER_TASK, job->shape.width), filter_rows, job);
    gv_sobel_totals totals = {};
    for (int y = 0; y < job->shape.height; y++) {
        totals.gradient += job->scratch[y].gradient;
        totals.saturated += job->scratch[y].saturated;
    }
    *job->totals = totals;
}

const struct gv_sobel_kernels GV_ISA_NAME(gv_cpu_sobel_kernels) = {.filter = filter};
