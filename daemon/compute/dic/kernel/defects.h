/* Pixels that are stuck, as the reference shows them. They stay put while the specimen moves, and would hold
 * a match back, so every frame is filtered from a copy in which their neighbours stand in for them. An item
 * is a run of GV_DEFECT_RUN pixels of a row. */
#pragma once

#include "compute/dic/kernel/kernels.h"
#include "compute/pixels.h"

/* A pixel is stuck if it lies beyond its neighbours by this many times their own range, and by this part of
 * the source's. Lower takes the finest speckles for defects. */
constexpr float GV_DEFECT_OVER_RANGE = 1.5F;
constexpr float GV_LEAST_DEFECT = 1.0F / 16;
/* A speck that came through the lens raises the four nearest pixels over the corners, by more than this part
 * of its own height. Lower misses stuck pixels on the crest of a speckle. */
constexpr float GV_MOST_SPILL = 0.1F;

/* A pixel's neighbours, less the highest and the lowest, either of which may be stuck too. */
typedef struct {
    float low, high;
    float expected; /* the pixel's value, were the image smooth */
    float crest;    /* how far the four nearest lie above the corners */
} gv_surroundings;

GV_INLINE const void *gv_defect_row(const gv_defect_args *args, int y) {
    return (const char *)args->source + (size_t)gv_mirror(y, args->height) * args->pitch;
}

GV_INLINE gv_surroundings gv_surroundings_of(const gv_defect_args *args, int x, int y) {
    gv_surroundings around = {INFINITY, -INFINITY, 0, 0};
    float lowest = INFINITY, highest = -INFINITY;
    for (int k = 0; k < 9; k++) {
        if (k == 4)
            continue;
        float value = gv_pixel_load(gv_defect_row(args, y + k / 3 - 1), gv_mirror(x + k % 3 - 1, args->width),
                                    args->dtype);
        around.low = fminf(around.low, fmaxf(lowest, value)), lowest = fminf(lowest, value);
        around.high = fmaxf(around.high, fminf(highest, value)), highest = fmaxf(highest, value);
        around.expected += (k % 2 ? 0.5F : -0.25F) * value;
        around.crest += (k % 2 ? 0.25F : -0.25F) * value;
    }
    return around;
}

GV_INLINE void gv_find_defects_item(const gv_defect_args *args, int item) {
    int runs = gv_div_up(args->width, GV_DEFECT_RUN), y = item / runs, first = item % runs * GV_DEFECT_RUN;
    const void *row = gv_defect_row(args, y);
    float least = GV_LEAST_DEFECT * args->white;
    unsigned stuck = 0;
    for (int x = first; x < gv_min(first + GV_DEFECT_RUN, args->width); x++) {
        float value = gv_pixel_load(row, x, args->dtype);
        float left = value - gv_pixel_load(row, gv_mirror(x - 1, args->width), args->dtype);
        float right = value - gv_pixel_load(row, gv_mirror(x + 1, args->width), args->dtype);
        if (!(fabsf(left + right) > least))
            continue;
        gv_surroundings around = gv_surroundings_of(args, x, y);
        float beyond = fmaxf(value - around.high, around.low - value);
        float spill = value > around.high ? around.crest : -around.crest;
        stuck |= (unsigned)(beyond > GV_DEFECT_OVER_RANGE * (around.high - around.low) + least &&
                            spill < GV_MOST_SPILL * beyond)
                 << (x - first);
    }
    args->defects[item] = (uint8_t)stuck;
}

/* Mends a run of a copy of the source. */
GV_INLINE void gv_mend_run(const gv_defect_args *args, int run, int y) {
    void *to = (char *)args->mended + (size_t)y * args->pitch;
    unsigned stuck = args->defects[y * gv_div_up(args->width, GV_DEFECT_RUN) + run];
    for (int x = run * GV_DEFECT_RUN; stuck != 0; x++, stuck >>= 1) {
        if (!(stuck & 1))
            continue;
        gv_surroundings around = gv_surroundings_of(args, x, y);
        gv_pixel_store(to, x, args->dtype,
                       gv_pixel_round(fminf(fmaxf(around.expected, around.low), around.high), args->dtype));
    }
}

/* An item is GV_MENDED_RUNS runs of a row of the window, whose columns are counted in those. */
GV_INLINE void gv_mend_defects_item(const gv_defect_args *args, int item) {
    int first = (args->window.x + item % args->window.width) * GV_MENDED_RUNS;
    int end = gv_min(first + GV_MENDED_RUNS, gv_div_up(args->width, GV_DEFECT_RUN));
    for (int run = first, y = args->window.y + item / args->window.width; run < end; run++)
        gv_mend_run(args, run, y);
}
