/* The Sobel filter on the CPU, a row at a time. */
#include "compute/sobel_kernels.h"
#include "cpu/cpu.h"

enum { PIXELS_PER_TASK = 1 << 17 };

typedef struct {
    const uint8_t *above, *middle, *below;
    uint8_t *magnitude, *gx, *gy;
} row_set;

static row_set rows_at(const gv_sobel_job *job, int y) {
    const gv_sobel_plane *image = &job->image;
    bool gradients = job->gx.pixels != NULL;
    return (row_set){.above = image->pixels + image->pitch * gv_max(y - 1, 0),
                     .middle = image->pixels + image->pitch * y,
                     .below = image->pixels + image->pitch * gv_min(y + 1, job->shape.height - 1),
                     .magnitude = job->magnitude.pixels + job->magnitude.pitch * y,
                     .gx = gradients ? job->gx.pixels + job->gx.pitch * y : NULL,
                     .gy = gradients ? job->gy.pixels + job->gy.pitch * y : NULL};
}

GV_INLINE gv_sobel_row across(const uint8_t *row, int left, int x, int right, gv_dtype dtype) {
    return gv_sobel_across(gv_pixel_load(row, left, dtype), gv_pixel_load(row, x, dtype),
                           gv_pixel_load(row, right, dtype));
}

/* Pixels [begin, end), whose neighbours lie `before` to the left and `after` to the right. */
GV_INLINE void filter_span(const gv_sobel_job *job, row_set rows, int begin, int end, int before, int after,
                           gv_dtype dtype, gv_sobel_norm norm, bool gradients, gv_sobel_totals *totals) {
    float threshold = job->threshold, white = job->shape.white;
    double gradient = 0;
    int saturated = 0;
#pragma omp simd reduction(+ : gradient, saturated)
    for (int x = begin; x < end; x++) {
        gv_sobel_row above = across(rows.above, x - before, x, x + after, dtype);
        gv_sobel_row below = across(rows.below, x - before, x, x + after, dtype);
        float gx = gv_sobel_gx(above, across(rows.middle, x - before, x, x + after, dtype), below);
        float gy = gv_sobel_gy(above, below);
        gradient += fabsf(gx) + fabsf(gy);
        saturated += gv_pixel_load(rows.middle, x, dtype) >= white;
        gv_pixel_store(rows.magnitude, x, dtype, gv_sobel_magnitude(gx, gy, norm, threshold, dtype));
        if (gradients) {
            gv_sobel_store_gradient(rows.gx, x, dtype, gx);
            gv_sobel_store_gradient(rows.gy, x, dtype, gy);
        }
    }
    totals->gradient += gradient;
    totals->saturated += saturated;
}

static void filter_edge(const gv_sobel_job *job, row_set rows, int x, gv_sobel_totals *totals) {
    filter_span(job, rows, x, x + 1, x > 0, x < job->shape.width - 1, job->shape.dtype, job->norm,
                rows.gx != NULL, totals);
}

GV_INLINE void filter_inside(const gv_sobel_job *job, row_set rows, gv_dtype dtype, gv_sobel_totals *totals) {
    int end = job->shape.width - 1;
    if (job->norm == GV_SOBEL_L1 && !rows.gx)
        filter_span(job, rows, 1, end, 1, 1, dtype, GV_SOBEL_L1, false, totals);
    else if (job->norm == GV_SOBEL_L1)
        filter_span(job, rows, 1, end, 1, 1, dtype, GV_SOBEL_L1, true, totals);
    else if (!rows.gx)
        filter_span(job, rows, 1, end, 1, 1, dtype, GV_SOBEL_L2, false, totals);
    else
        filter_span(job, rows, 1, end, 1, 1, dtype, GV_SOBEL_L2, true, totals);
}

GV_INLINE int16_t magnitude16(int16_t value) {
    return (int16_t)(value < 0 ? -value : value);
}

/* |gx| + |gy| is the larger of |gx + gy| and |gx - gy|, and each of those is twice a sum of three
 * differences: the halved magnitude in few 16-bit operations. */
static void filter_inside_plain(const gv_sobel_job *job, row_set rows, gv_sobel_totals *totals) {
    const uint8_t *above = rows.above, *middle = rows.middle, *below = rows.below;
    uint8_t white = (uint8_t)job->shape.white;
    int end = job->shape.width - 1;
    unsigned gradient = 0;
    uint16_t saturated = 0;
#pragma GCC ivdep
    for (int x = 1; x < end; x++) {
        int16_t sideways = (int16_t)(middle[x + 1] - middle[x - 1]), down = (int16_t)(below[x] - above[x]);
        int16_t falling = magnitude16((int16_t)(below[x + 1] - above[x - 1] + sideways + down));
        int16_t rising = magnitude16((int16_t)(above[x + 1] - below[x - 1] + sideways - down));
        int16_t magnitude = MAX(falling, rising);
        gradient += (uint16_t)magnitude;
        saturated += middle[x] >= white;
        rows.magnitude[x] = (uint8_t)MIN(magnitude, UINT8_MAX);
    }
    totals->gradient += 2.0 * gradient;
    totals->saturated += saturated;
}

static void filter_rows(const void *context, int begin, int end, G_GNUC_UNUSED int worker) {
    const gv_sobel_job *job = context;
    for (int y = begin; y < end; y++) {
        row_set rows = rows_at(job, y);
        gv_sobel_totals totals = {0};
        if (gv_sobel_is_plain(job))
            filter_inside_plain(job, rows, &totals);
        else if (job->shape.dtype == GV_U8)
            filter_inside(job, rows, GV_U8, &totals);
        else if (job->shape.dtype == GV_U16)
            filter_inside(job, rows, GV_U16, &totals);
        else
            filter_inside(job, rows, GV_F32, &totals);
        for (int x = 0; x < job->shape.width; x += gv_max(job->shape.width - 1, 1))
            filter_edge(job, rows, x, &totals);
        job->scratch[y] = totals;
    }
}

static void filter(gv_queue *queue, const gv_sobel_job *job) {
    gv_cpu_parallel(queue, job->shape.height, gv_div_up(PIXELS_PER_TASK, job->shape.width), filter_rows, job);
    gv_sobel_totals totals = {0};
    for (int y = 0; y < job->shape.height; y++) {
        totals.gradient += job->scratch[y].gradient;
        totals.saturated += job->scratch[y].saturated;
    }
    *job->totals = totals;
}

const struct gv_sobel_kernels GV_ISA_NAME(gv_cpu_sobel_kernels) = {.filter = filter};
