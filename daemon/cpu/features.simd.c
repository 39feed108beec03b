/* Finding and describing keypoints on the CPU. */
#include "compute/match/keypoint.h"
#include "cpu/cpu.h"
#include "cpu/lanes.h"

enum { PIXELS_PER_TASK = 1 << 16, KEYPOINTS_PER_TASK = 256, BLUR_SPAN = 512 };

static int rows_per_task(gv_plane_size size) {
    return gv_div_up(PIXELS_PER_TASK, size.width);
}

GV_INLINE void resample_down(const gv_resample_job *job, int y, float *restrict row, gv_dtype dtype) {
    const gv_frame *frame = &job->frame;
    int width = frame->shape.width;
    memset(row, 0, sizeof *row * width);
    for (int tap = 0; tap < job->down.taps; tap += 4) {
        const float *weights = job->down.weights + (size_t)y * job->down.taps + tap;
        const uint8_t *from[4];
        for (int i = 0; i < 4; i++)
            from[i] = (const uint8_t *)frame->luminance +
                      frame->pitch * gv_min(job->down.first[y] + tap + i, frame->shape.height - 1);
        for (int x = 0; x < width; x++)
            row[x] += weights[0] * gv_pixel_load(from[0], x, dtype) +
                      weights[1] * gv_pixel_load(from[1], x, dtype) +
                      weights[2] * gv_pixel_load(from[2], x, dtype) +
                      weights[3] * gv_pixel_load(from[3], x, dtype);
    }
}

static void resample_across(const gv_resample_job *job, const float *row, float *restrict to) {
    typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
    size_t taps = job->across.taps;
    for (int x = 0; x < job->size.width; x++) {
        const quad *weights = (const quad *)(job->across.weights + x * taps);
        const quad *from = (const quad *)(row + job->across.first[x]);
        quad sum = weights[0] * from[0];
        for (size_t i = 1; i < taps / 4; i++)
            sum += weights[i] * from[i];
        to[x] = (sum[0] + sum[2]) + (sum[1] + sum[3]);
    }
}

static void resample_rows(const void *context, int begin, int end, int) {
    const gv_resample_job *job = context;
    float *row = job->rows + (size_t)job->rows_pitch * begin; /* one, which stays in the cache */
    for (int y = begin; y < end; y++) {
        if (job->frame.shape.dtype == GV_U8)
            resample_down(job, y, row, GV_U8);
        else if (job->frame.shape.dtype == GV_U16)
            resample_down(job, y, row, GV_U16);
        else
            resample_down(job, y, row, GV_F32);
        resample_across(job, row, job->to + (size_t)job->size.pitch * y);
    }
}

static void resample(gv_queue *queue, const gv_resample_job *job) {
    gv_cpu_parallel(queue, job->size.height, rows_per_task(job->size), resample_rows, job);
}

/* Two vectors of the blur at x, along the axis whose taps, from -radius to radius, start at these addresses.
 */
GV_INLINE void blur_pair(const gv_blur_job *job, const float *const *taps, int x, gv_lane sums[2]) {
    for (int i = 0; i < 2; i++)
        sums[i] = job->weights[0] * gv_lane_load(taps[0] + x + i * GV_LANES);
    for (int tap = 1; tap <= job->radius; tap++)
        for (int i = 0; i < 2; i++)
            sums[i] += job->weights[tap] * (gv_lane_load(taps[-tap] + x + i * GV_LANES) +
                                            gv_lane_load(taps[tap] + x + i * GV_LANES));
}

/* Pixels [begin, end) of a row, rounded up into the row's padding. */
static void blur_span(const gv_blur_job *job, int y, int begin, int end) {
    enum { PAIR = 2 * GV_LANES, APRON = 32, R = GV_MAX_BLUR_RADIUS };
    gv_plane_size size = job->size;
    float column_sums[APRON + BLUR_SPAN + APRON] __attribute__((aligned(64))), *line = column_sums + APRON;
    const float *down[2 * R + 1], *across[2 * R + 1];
    for (int tap = -R; tap <= R; tap++) {
        down[R + tap] = job->from + (size_t)size.pitch * gv_clamp(y + tap, 0, size.height - 1) + begin;
        across[R + tap] = line + tap;
    }
    gv_lane sums[2];
    int inside = size.width - begin;
    int next = begin ? -PAIR : 0;
    do {
        blur_pair(job, down + R, next, sums);
        memcpy(line + next, sums, sizeof sums);
    } while ((next += PAIR) < gv_min(BLUR_SPAN + R, inside));
    for (int x = -R; x < 0 && begin == 0; x++)
        line[x] = line[0];
    for (int x = inside; x < gv_min(inside + PAIR, BLUR_SPAN) + R; x++)
        line[x] = line[inside - 1];
    size_t first = (size_t)size.pitch * y + begin;
    for (int x = 0; x < end - begin; x += PAIR) {
        blur_pair(job, across + R, x, sums);
        for (int i = 0; i < 2; i++) {
            size_t at = first + x + i * GV_LANES;
            gv_lane_store(job->to + at, sums[i]);
            gv_lane_store(job->difference + at, job->gain * (gv_lane_load(job->from + at) - sums[i]));
        }
    }
}

static void blur_rows(const void *context, int begin, int end, int) {
    const gv_blur_job *job = context;
    for (int x = 0; x < job->size.width; x += BLUR_SPAN)
        for (int y = begin; y < end; y++)
            blur_span(job, y, x, gv_min(x + BLUR_SPAN, job->size.width));
    for (int y = begin + begin % 2; job->halved && y < end; y += 2)
        for (size_t x = 0; 2 * x < (size_t)job->size.width; x++)
            job->halved[(size_t)job->halved_pitch * (y / 2) + x] =
                job->to[(size_t)job->size.pitch * y + 2 * x];
}

static void blur(gv_queue *queue, const gv_blur_job *job) {
    gv_cpu_parallel(queue, job->size.height, rows_per_task(job->size), blur_rows, job);
}

/* A bit for each lane that none of its six nearest neighbours rules out. */
static unsigned possible_extrema(const gv_octave *octave, int level, size_t at) {
    const float *here = octave->differences[level] + at;
    const float *neighbours[] = {here - 1,
                                 here + 1,
                                 here - octave->size.pitch,
                                 here + octave->size.pitch,
                                 octave->differences[level - 1] + at,
                                 octave->differences[level + 1] + at};
    gv_lane centre = gv_lane_load(here);
    unsigned lower = 0, higher = 0;
    GV_UNROLL
    for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++) {
        lower |= gv_lanes_below(gv_lane_load(neighbours[i]), centre);
        higher |= gv_lanes_below(centre, gv_lane_load(neighbours[i]));
    }
    return lower ^ higher;
}

static void detect_rows(const void *context, int begin, int end, int) {
    const gv_detect_job *job = context;
    gv_plane_size size = job->octave.size;
    for (int y = begin + GV_KEYPOINT_MARGIN; y < end + GV_KEYPOINT_MARGIN; y++)
        for (int level = 1; level <= GV_SCALES; level++)
            for (int first = 0; first < size.width; first += GV_LANES)
                for (unsigned lanes = possible_extrema(&job->octave, level, (size_t)size.pitch * y + first);
                     lanes; lanes &= lanes - 1) {
                    int x = first + __builtin_ctz(lanes);
                    if (x >= GV_KEYPOINT_MARGIN && x < size.width - GV_KEYPOINT_MARGIN)
                        gv_keypoint_detect(job, level, x, y);
                }
}

static void detect(gv_queue *queue, const gv_detect_job *job) {
    gv_plane_size size = job->octave.size;
    gv_cpu_parallel(queue, size.height - 2 * GV_KEYPOINT_MARGIN, rows_per_task(size), detect_rows, job);
}

GV_INLINE void describe_alone(const gv_describe_job *job, int index) {
    gv_keypoint_describe(job, index, 0);
}

GV_CPU_FOR_EACH(describe, gv_describe_job, describe_alone, KEYPOINTS_PER_TASK)

const struct gv_feature_kernels GV_ISA_NAME(gv_cpu_feature_kernels) = {
    .resample = resample, .blur = blur, .detect = detect, .describe = describe};
