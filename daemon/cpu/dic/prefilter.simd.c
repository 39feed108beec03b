/* The separable prefilter, in tiles whose rows stay in the first-level cache. */
#include "compute/dic/kernel/kernels.h"
#include "cpu/cpu.h"
#include "cpu/lanes.h"

enum {
    TILE_WIDTH = 512,
    TILE_HEIGHT = 96,
    VECTORS = 4, /* worked on at once, to hide the latency of the additions */
    BLOCK = VECTORS * GV_LANES,
    RING_ROWS = 2 * GV_MAX_FILTER_RADIUS + 1,
    RING_PITCH = TILE_WIDTH + 16, /* not a power of two, so that rows do not share cache sets */
};

typedef struct {
    const gv_prefilter_args *args;
    gv_rectangle window;
} job;

GV_INLINE void widen(const gv_prefilter_args *args, int y, int left, int count, float *restrict line,
                     gv_dtype dtype) {
    const void *row =
        (const char *)args->source + (size_t)gv_mirror(y, args->plane.height) * args->source_pitch;
    int width = args->plane.width, begin = gv_clamp(-left, 0, count),
        end = gv_clamp(width - left, begin, count);
#define PIXEL(x)                                                                                             \
    (dtype == GV_U8    ? (float)((const uint8_t *)row)[x]                                                    \
     : dtype == GV_U16 ? (float)((const uint16_t *)row)[x]                                                   \
                       : ((const float *)row)[x])
    for (int i = 0; i < begin; i++)
        line[i] = PIXEL(gv_mirror(left + i, width));
    for (int i = begin; i < end; i++)
        line[i] = PIXEL(left + i);
    for (int i = end; i < count; i++)
        line[i] = PIXEL(gv_mirror(left + i, width));
#undef PIXEL
}

/* rows[k] is the input shifted by k taps, for k from -radius to radius. Whole blocks are read. */
GV_INLINE void convolve(const gv_prefilter_args *args, const float *const *rows, int width, float gain,
                        float *out) {
    for (int x = 0; x < width; x += BLOCK) {
        gv_lane sums[VECTORS];
        GV_UNROLL
        for (int i = 0, at = x; i < VECTORS; i++, at += GV_LANES)
            sums[i] = args->taps[0] * gv_lane_load(rows[0] + at);
        for (int k = 1; k <= args->radius; k++) {
            GV_UNROLL
            for (int i = 0, at = x; i < VECTORS; i++, at += GV_LANES)
                sums[i] += args->taps[k] * (gv_lane_load(rows[k] + at) + gv_lane_load(rows[-k] + at));
        }
        GV_UNROLL
        for (int i = 0, at = x; i < VECTORS; i++, at += GV_LANES)
            if (at < width)
                gv_lane_store(out + at, gain * sums[i]);
    }
}

static void filter_tile(const gv_prefilter_args *args, gv_rectangle tile) {
    alignas(64) float line[TILE_WIDTH + 2 * GV_MAX_FILTER_RADIUS], ring[RING_ROWS][RING_PITCH];
    const float *shifted[RING_ROWS], *stacked[2 * RING_ROWS];
    int radius = args->radius, span = 2 * radius + 1, padded = gv_div_up(tile.width, BLOCK) * BLOCK;
    for (int k = 0; k < span; k++) {
        shifted[k] = line + k;
        stacked[k] = stacked[span + k] = ring[k];
    }
    for (int row = 0; row < tile.height + 2 * radius; row++) {
        int y = tile.y + row - radius, left = tile.x - radius, count = padded + 2 * radius;
        if (args->dtype == GV_U8)
            widen(args, y, left, count, line, GV_U8);
        else if (args->dtype == GV_U16)
            widen(args, y, left, count, line, GV_U16);
        else
            widen(args, y, left, count, line, GV_F32);
        convolve(args, shifted + radius, padded, 1, ring[row % span]);
        if (row >= 2 * radius)
            convolve(args, stacked + (row + 1) % span + radius, tile.width, args->gain,
                     gv_plane_at(&args->plane, 0, tile.x, y - radius));
    }
}

static void filter_tiles(const void *context, int begin, int end, int) {
    const job *work = context;
    int across = gv_div_up(work->window.width, TILE_WIDTH);
    for (int i = begin; i < end; i++) {
        gv_rectangle tile = {work->window.x + i % across * TILE_WIDTH,
                             work->window.y + i / across * TILE_HEIGHT, TILE_WIDTH, TILE_HEIGHT};
        filter_tile(work->args, gv_rectangle_meet(tile, work->window));
    }
}

void GV_ISA_NAME(gv_cpu_prefilter)(gv_queue *queue, const gv_prefilter_args *args) {
    for (int i = 0; i < args->window_count; i++) {
        job work = {args, args->windows[i]};
        gv_cpu_parallel(queue,
                        gv_div_up(work.window.width, TILE_WIDTH) * gv_div_up(work.window.height, TILE_HEIGHT),
                        2, filter_tiles, &work);
    }
}
