/* The paint is a cubic B-spline surface over a lattice of random heights, pressed towards black and white. */
#include "source/specimen.h"

#include <math.h>
#include <string.h>

typedef float quad __attribute__((vector_size(16), aligned(4)));

enum { MAX_LATTICE_SIDE = 4096, TAPS = 4 };

struct gv_specimen {
    gv_simulator_params params;
    double cells_per_pixel;
    int columns,
        rows; /* powers of two: the lattice repeats, and its first cells are stored again at its end */
    float *heights;
};

static uint32_t scramble(uint32_t x) {
    x = (x ^ x >> 16) * 0x85ebca6bU;
    x = (x ^ x >> 13) * 0xc2b2ae35U;
    return x ^ x >> 16;
}

/* Nearly normal, with unit variance: the sum of a hash's four bytes. */
static inline float random_normal(uint32_t key) {
    uint32_t bits = scramble(key);
    int sum = (int)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24));
    return (float)(sum - 510) * (1 / 147.8F);
}

static int lattice_side(double cells) {
    int side = 256;
    while (side < cells && side < MAX_LATTICE_SIDE)
        side *= 2;
    return side;
}

gv_specimen *gv_specimen_new(const gv_simulator_params *params) {
    const double cells_per_speckle = 1.8; /* which makes the autocorrelation as wide as asked for */
    gv_specimen *specimen = g_new(gv_specimen, 1);
    specimen->params = *params;
    specimen->cells_per_pixel = cells_per_speckle / params->speckle;
    int columns = specimen->columns = lattice_side(params->width * specimen->cells_per_pixel);
    int rows = specimen->rows = lattice_side(params->height * specimen->cells_per_pixel);
    float *height = specimen->heights = g_new(float, (size_t)(columns + TAPS) * (size_t)(rows + TAPS));
    uint32_t base = scramble(params->seed + 1);
    for (int y = 0; y < rows + TAPS; y++)
        for (int x = 0; x < columns + TAPS; x++)
            *height++ = random_normal(base + (uint32_t)((y & (rows - 1)) * columns + (x & (columns - 1))));
    return specimen;
}

void gv_specimen_free(gv_specimen *specimen) {
    g_free(specimen->heights);
    g_free(specimen);
}

gv_image_layout gv_specimen_layout(const gv_specimen *specimen) {
    const gv_simulator_params *params = &specimen->params;
    gv_image_layout layout = gv_layout_mono(params->width, params->height, params->bits > 8 ? GV_U16 : GV_U8);
    layout.bits = params->bits % 8 ? params->bits : 0;
    return layout;
}

double gv_specimen_load(const gv_specimen *specimen, int64_t frame) {
    int period = specimen->params.period;
    return (1 - cos(2 * G_PI * (double)(frame % period) / period)) / 2;
}

gv_pose gv_specimen_pose(const gv_specimen *specimen, int64_t frame) {
    const gv_simulator_params *params = &specimen->params;
    double load = gv_specimen_load(specimen, frame);
    double strain = load * params->strain;
    return (gv_pose){
        .centre_x = (params->width - 1) / 2.0,
        .centre_y = (params->height - 1) / 2.0,
        .exx = strain,
        .eyy = -params->poisson * strain,
        .neck = params->necking * fabs(strain),
        .neck_width = params->width / 8.0,
        .angle = load * params->rotation * G_PI / 180,
        .shift_x = load * params->shift_x,
        .shift_y = load * params->shift_y,
    };
}

static inline quad spline_weights(float t) {
    const quad cubic = {-1 / 6.F, 3 / 6.F, -3 / 6.F, 1 / 6.F};
    const quad square = {3 / 6.F, -6 / 6.F, 3 / 6.F, 0};
    const quad linear = {-3 / 6.F, 0, 3 / 6.F, 0};
    const quad constant = {1 / 6.F, 4 / 6.F, 1 / 6.F, 0};
    return ((cubic * t + square) * t + linear) * t + constant;
}

/* Lattice coordinates have 32 bits of fraction, so that cell and fraction need no rounding call. */
static int64_t to_lattice(const gv_specimen *specimen, double pixels) {
    return llrint(pixels * specimen->cells_per_pixel * 0x1p32);
}

static inline float height_at(const gv_specimen *specimen, int64_t x, int64_t y) {
    size_t stride = (size_t)specimen->columns + TAPS;
    const float *taps =
        specimen->heights + (y >> 32 & (specimen->rows - 1)) * stride + (x >> 32 & (specimen->columns - 1));
    quad down = spline_weights((float)(int32_t)((uint32_t)y >> 8) * 0x1p-24F);
    quad column =
        *(const quad *)taps * down[0] + *(const quad *)(taps + stride) * down[1] +
        (*(const quad *)(taps + 2 * stride) * down[2] + *(const quad *)(taps + 3 * stride) * down[3]);
    quad terms = column * spline_weights((float)(int32_t)((uint32_t)x >> 8) * 0x1p-24F);
    return terms[0] + terms[1] + (terms[2] + terms[3]);
}

/* Pushes the surface to black beyond the edges of a waisted specimen. */
static float background_at(const gv_simulator_params *params, double x, double y) {
    double shoulder = CLAMP((fabs(x / params->width - 0.5) - 0.25) / 0.2, 0, 1);
    double half_width = params->height * (0.27 + 0.17 * shoulder * shoulder * (3 - 2 * shoulder));
    double outside = CLAMP((fabs(y - params->height / 2.0) - half_width) / 2, 0, 3);
    return (float)(-4 * outside * outside * outside);
}

static gv_position material_at(const gv_pose *pose, const gv_sight *sight, gv_position pixel) {
    return gv_pose_invert(pose, sight ? sight->trace(sight->data, pixel) : pixel);
}

static void sample_row(const gv_specimen *specimen, const gv_pose *pose, const gv_sight *sight, int y,
                       float *row) {
    const gv_simulator_params *params = &specimen->params;
    /* The material under a span of pixels is a straight, evenly divided line, exactly so if it is seen flat
     * and has no neck. */
    int span = pose->neck == 0 && !sight ? params->width : 4;
    gv_position from = material_at(pose, sight, (gv_position){0, y});
    for (int start = 0; start < params->width; start += span) {
        gv_position to = material_at(pose, sight, (gv_position){start + span, y});
        gv_position step = {(to.x - from.x) / span, (to.y - from.y) / span};
        int64_t at[2] = {to_lattice(specimen, from.x), to_lattice(specimen, from.y)};
        int64_t advance[2] = {to_lattice(specimen, step.x), to_lattice(specimen, step.y)};
        int count = MIN(span, params->width - start);
        for (int i = 0; i < count; i++)
            row[start + i] = height_at(specimen, at[0] + i * advance[0], at[1] + i * advance[1]);
        for (int i = 0; i < count && params->dogbone; i++)
            row[start + i] += background_at(params, from.x + i * step.x, from.y + i * step.y);
        from = to;
    }
}

/* Turns heights into grey levels, with more white ground than black paint. */
static void expose_row(const gv_simulator_params *params, const float *row, uint32_t key, uint16_t *levels) {
    float scale = (float)(1 << (params->bits - 8));
    float noise = (float)params->noise;
    int white = (1 << params->bits) - 1;
    int width = params->width;
#pragma omp simd
    for (int x = 0; x < width; x++) {
        float height = 2.0F * row[x] + 0.25F;
        float grey =
            125 + 112 * height / sqrtf(1 + height * height) + noise * random_normal(key + (uint32_t)x);
        int level = (int)(grey * scale + 0.5F); // NOLINT(bugprone-incorrect-roundings): negatives are clipped
        levels[x] = (uint16_t)CLAMP(level, 0, white);
    }
}

void gv_specimen_render(const gv_specimen *specimen, const gv_pose *pose, uint32_t exposure, void *pixels) {
    gv_specimen_render_through(specimen, pose, nullptr, exposure, pixels);
}

void gv_specimen_render_through(const gv_specimen *specimen, const gv_pose *pose, const gv_sight *sight,
                                uint32_t exposure, void *pixels) {
    const gv_simulator_params *params = &specimen->params;
    size_t width = (size_t)params->width;
    g_autofree float *row = g_new(float, width);
    g_autofree uint16_t *levels = g_new(uint16_t, width);
    uint32_t frame_key = scramble(scramble(exposure + 1) ^ params->seed);
    for (int y = 0; y < params->height; y++) {
        sample_row(specimen, pose, sight, y, row);
        expose_row(params, row, scramble(frame_key + (uint32_t)y), levels);
        if (params->bits > 8) {
            memcpy((uint16_t *)pixels + y * width, levels, width * sizeof *levels);
            continue;
        }
        uint8_t *bytes = (uint8_t *)pixels + y * width;
#pragma omp simd
        for (size_t x = 0; x < width; x++)
            bytes[x] = (uint8_t)levels[x];
    }
}
