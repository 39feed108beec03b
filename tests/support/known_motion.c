#include "support/known_motion.h"

#include "base/workers.h"

#include <math.h>
#include <stdatomic.h>
#include <stdint.h>

constexpr double blob_radius = 4;

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 29) * 0xd6e8feb86659fd93U;
    return value ^ value >> 32;
}

static double unit(uint64_t bits, int shift) {
    return (double)(bits >> shift & 0x3ff) / 1024;
}

/* Two blobs, one light and one dark, at random in every cell of a lattice; about unit variance. */
static double pattern_at(unsigned pattern, double x, double y) {
    x /= blob_radius, y /= blob_radius;
    int64_t column = (int64_t)floor(x), row = (int64_t)floor(y);
    double sum = 0;
    for (int64_t j = row - 1; j <= row + 1; j++) {
        for (int64_t i = column - 1; i <= column + 1; i++) {
            uint64_t bits =
                mix((uint64_t)i * 0x100000001b3U + (uint64_t)j * 0x1000193U + ((uint64_t)pattern << 56));
            for (int blob = 0; blob < 2; blob++, bits >>= 30) {
                double dx = x - (double)i - unit(bits, 0), dy = y - (double)j - unit(bits, 10);
                double inside = 1 - dx * dx - dy * dy;
                inside = 0.5 * (inside + fabs(inside));
                sum += (blob ? -1.3 : 1.3) * (0.5 + unit(bits, 20)) * inside * inside * inside;
            }
        }
    }
    return sum;
}

static double gaussian(uint64_t bits) {
    double sum = -3;
    for (int shift = 0; shift < 60; shift += 10)
        sum += unit(bits, shift);
    return M_SQRT2 * sum;
}

void gv_motion_apply(const gv_motion *motion, const double from[2], double to[2]) {
    double x = from[0] - motion->centre[0], y = from[1] - motion->centre[1];
    y += motion->bend * x * x;
    if (from[0] > motion->crack_x)
        x += motion->opening[0], y += motion->opening[1];
    x *= 1 + motion->stretch[0], y *= 1 + motion->stretch[1];
    double cosine = cos(motion->degrees * M_PI / 180), sine = sin(motion->degrees * M_PI / 180);
    to[0] = motion->centre[0] + motion->shift[0] + cosine * x - sine * y;
    to[1] = motion->centre[1] + motion->shift[1] + sine * x + cosine * y;
}

static bool undo_turned(const gv_motion *motion, double cosine, double sine, const double at[2],
                        double from[2]) {
    double dx = at[0] - motion->centre[0] - motion->shift[0],
           dy = at[1] - motion->centre[1] - motion->shift[1];
    double x = (cosine * dx + sine * dy) / (1 + motion->stretch[0]),
           y = (cosine * dy - sine * dx) / (1 + motion->stretch[1]);
    bool beyond = x + motion->centre[0] > motion->crack_x;
    if (beyond)
        x -= motion->opening[0], y -= motion->opening[1];
    from[0] = x + motion->centre[0];
    from[1] = y - motion->bend * x * x + motion->centre[1];
    return !beyond || from[0] > motion->crack_x;
}

bool gv_motion_undo(const gv_motion *motion, const double at[2], double from[2]) {
    return undo_turned(motion, cos(motion->degrees * M_PI / 180), sin(motion->degrees * M_PI / 180), at,
                       from);
}

static double material_at(const gv_look *look, const double at[2]) {
    double x = at[0] / (1 + look->coarsening), y = at[1] / (1 + look->coarsening);
    double value = pattern_at(look->pattern, x, y);
    if (look->wear != 0)
        value = cos(look->wear) * value + sin(look->wear) * pattern_at(look->pattern + 100, x, y);
    if (look->black_and_white)
        return value > 0 ? 255 : 0;
    return 128 + 100 * (1 - look->fading) * value / sqrt(4 + value * value);
}

typedef struct {
    const gv_image *image;
    const gv_motion *motion;
    const gv_look *look;
    atomic_int next_row;
} rendering;

static void render_rows(void *, void *context) {
    rendering *work = context;
    const gv_image *image = work->image;
    const gv_motion *motion = work->motion;
    const gv_look *look = work->look;
    const int width = image->layout.width;
    const double cosine = cos(motion->degrees * M_PI / 180), sine = sin(motion->degrees * M_PI / 180);
    for (int y = work->next_row++; y < image->layout.height; y = work->next_row++) {
        for (int x = 0; x < width; x++) {
            size_t index = (size_t)y * width + x;
            double from[2], grey = undo_turned(motion, cosine, sine, (double[]){x, y}, from)
                                       ? material_at(look, from)
                                       : 10;
            grey = grey * (1 - look->dimming) + look->noise * gaussian(mix(mix(index) + look->noise_seed));
            if (look->bloom[2] > 0)
                grey +=
                    250 * exp(-0.5 * pow(hypot(x - look->bloom[0], y - look->bloom[1]) / look->bloom[2], 2));
            if (look->glare[2] > 0 && hypot(x - look->glare[0], y - look->glare[1]) < look->glare[2])
                grey = 255;
            grey = CLAMP(grey, 0, 255);
            if (image->layout.dtype == GV_U8)
                ((uint8_t *)image->data)[index] = (uint8_t)(grey + 0.5);
            else
                ((uint16_t *)image->data)[index] = (uint16_t)(grey * 257 + 0.5);
        }
    }
}

void gv_motion_render(const gv_image *image, const gv_motion *motion, const gv_look *look) {
    rendering work = {image, motion, look, 0};
    int threads = image->layout.width > 1000 ? (int)g_get_num_processors() : 1;
    gv_workers *workers = gv_workers_new("render", threads, render_rows, &work, nullptr);
    g_assert_nonnull(workers);
    for (int i = 0; i < threads; i++)
        gv_workers_add(workers, &work);
    gv_workers_free(workers);
}
