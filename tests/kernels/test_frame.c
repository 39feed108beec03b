/* Staging against byte layouts written out by hand, and against a packer that works a bit at a time. */
#include "compute/unpack.h"
#include "support/backends.h"
#include "support/elements.h"
#include "support/staging.h"

#include <math.h>
#include <string.h>

static void stage(gv_backend *backend, gv_test_image *input) {
    gv_queue *queue = gv_test_queue(backend);
    gv_frame_stage(queue, input->frame, &input->image, input->kind);
    gv_test_wait(queue);
    gv_queue_free(queue);
}

static void assert_plane(gv_backend *backend, const gv_frame *frame, void *plane, const double *expected) {
    size_t count = (size_t)frame->shape.width * frame->shape.height;
    g_autofree void *pixels = g_malloc(count * gv_dtype_size(frame->shape.dtype));
    gv_frame view = *frame;
    view.luminance = plane;
    gv_queue *queue = gv_test_queue(backend);
    gv_frame_download(queue, &view, pixels);
    gv_test_wait(queue);
    gv_queue_free(queue);
    for (size_t i = 0; i < count; i++) {
        double pixel = gv_test_element(pixels, frame->shape.dtype, i);
        if (pixel != expected[i])
            g_assert_cmpfloat(fabs(pixel - expected[i]), <=, 2e-7 * fabs(expected[i]));
    }
}

static void test_known_bytes(gv_backend *backend) {
    static const struct {
        gv_dtype dtype;
        gv_packing packing;
        int bits;
        guint8 bytes[8];
        double pixels[4];
    } cases[] = {
        {GV_U16, GV_PACKING_LSB, 12, {0xbc, 0x3a, 0x12, 0xff, 0x1f, 0x00}, {0xabc, 0x123, 0xfff, 0x001}},
        {GV_U16, GV_PACKING_GIGE, 12, {0xab, 0x3c, 0x12, 0xff, 0x1f, 0x00}, {0xabc, 0x123, 0xfff, 0x001}},
        {GV_U16, GV_PACKING_LSB, 10, {0xa5, 0x06, 0xf0, 0x3f, 0x80}, {0x2a5, 0x001, 0x3ff, 0x200}},
        {GV_U16, GV_PACKING_GIGE, 10, {0xa9, 0x11, 0x00, 0xff, 0x03, 0x80}, {0x2a5, 0x001, 0x3ff, 0x200}},
        {GV_F16,
         GV_PACKING_PLAIN,
         0,
         {0x00, 0x3c, 0x00, 0xc1, 0x01, 0x00, 0xff, 0x7b},
         {1, -2.5, 0x1p-24, 65504}},
        {GV_F16,
         GV_PACKING_PLAIN,
         0,
         {0x00, 0x7c, 0x00, 0x04, 0xff, 0x83},
         {INFINITY, 0x1p-14, -0x3ffp-24, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        gv_image_layout layout = {
            4, 1, cases[i].dtype, cases[i].bits, cases[i].packing, .stride = cases[i].bits ? 0 : 8};
        gv_test_image input = gv_test_image_new(backend, layout, GV_MEMORY_SHARED, false);
        memcpy(input.image.data, cases[i].bytes, gv_layout_bytes(&layout));
        stage(backend, &input);
        assert_plane(backend, input.frame, input.frame->luminance, cases[i].pixels);
        g_assert_cmpfloat(input.frame->shape.white, ==, cases[i].bits ? (1 << cases[i].bits) - 1 : INFINITY);
        gv_test_image_free(&input);
    }
}

static void put_bits(guint8 *bytes, size_t position, unsigned value, int count) {
    for (int bit = 0; bit < count; bit++, position++) {
        bytes[position / 8] &= ~(1U << position % 8);
        bytes[position / 8] |= (value >> bit & 1) << position % 8;
    }
}

static void put_sample(const gv_image *image, int row_samples, int x, int y, double value) {
    const gv_image_layout *layout = &image->layout;
    guint8 *row = (guint8 *)image->data + y * layout->stride;
    size_t index = layout->stride ? x : y * row_samples + x;
    int low_bits = layout->bits - 8;
    if (layout->packing == GV_PACKING_PLAIN) {
        gv_test_set_element(row, layout->dtype, index, value);
    } else if (layout->packing == GV_PACKING_LSB) {
        put_bits(row, index * layout->bits, (unsigned)value, layout->bits);
    } else {
        put_bits(row, index / 2 * 24 + (index % 2 ? 16 : 0), (unsigned)value >> low_bits, 8);
        put_bits(row, index / 2 * 24 + (index % 2 ? 12 : 8), (unsigned)value, low_bits);
    }
}

static int samples_per_pixel(const gv_image_layout *layout) {
    return layout->colour == GV_COLOUR_RGB || layout->colour == GV_COLOUR_BGR ? 3 : 1;
}

static gv_image_layout random_layout(GRand *random) {
    static const struct {
        gv_dtype dtype;
        gv_packing packing;
        int bits;
    } formats[] = {{GV_U8, 0, 0},
                   {GV_U8, 0, 0},
                   {GV_U16, 0, 0},
                   {GV_U16, 0, 12},
                   {GV_I8, 0, 0},
                   {GV_I16, 0, 0},
                   {GV_U32, 0, 0},
                   {GV_I32, 0, 0},
                   {GV_I64, 0, 0},
                   {GV_F32, 0, 0},
                   {GV_F64, 0, 0},
                   {GV_U16, GV_PACKING_LSB, 10},
                   {GV_U16, GV_PACKING_LSB, 12},
                   {GV_U16, GV_PACKING_LSB, 14},
                   {GV_U8, GV_PACKING_LSB, 4},
                   {GV_U16, GV_PACKING_GIGE, 10},
                   {GV_U16, GV_PACKING_GIGE, 12}};
    int pick = g_rand_int_range(random, 0, G_N_ELEMENTS(formats));
    gv_image_layout layout = {.dtype = formats[pick].dtype, formats[pick].bits, formats[pick].packing};
    layout.width = g_rand_int_range(random, 2, 20) * (g_rand_boolean(random) ? 1 : 16);
    layout.width += g_rand_int_range(random, 0, 4) == 0;
    layout.height = g_rand_int_range(random, 2, 24);
    if (g_rand_boolean(random))
        layout.colour = g_rand_int_range(random, layout.packing ? GV_COLOUR_BAYER_RG : GV_COLOUR_RGB,
                                         GV_COLOUR_BAYER_BG + 1);
    int sample_bits = layout.packing == GV_PACKING_GIGE ? 12 : layout.bits;
    if (layout.packing == GV_PACKING_PLAIN)
        layout.stride = gv_dtype_size(layout.dtype) * layout.width * samples_per_pixel(&layout);
    else if (g_rand_boolean(random))
        layout.stride = (layout.width * sample_bits + 7) / 8;
    if (layout.stride && g_rand_boolean(random))
        layout.stride += g_rand_int_range(random, 1, 40);
    return layout;
}

static double random_sample(GRand *random, const gv_image_layout *layout) {
    int bits = layout->bits ? layout->bits : 8 * (int)MIN(gv_dtype_size(layout->dtype), 4);
    double value = ldexp(g_rand_double(random), bits);
    if (layout->dtype == GV_F32 || layout->dtype == GV_F64)
        return value * 1e-7;
    /* Negative colours would cancel, and leave no scale to judge rounding by. */
    if (gv_dtype_name(layout->dtype)[1] == 'i')
        return layout->colour == GV_COLOUR_MONO ? floor(value) - ldexp(1, bits - 1) : floor(value / 2);
    return floor(value);
}

static int mirror(int index, int size) {
    return index < 0 ? -index : index >= size ? 2 * size - 2 - index : index;
}

/* A mosaic's pixel has its own sample of one channel, and the mean of its neighbours' of the others. */
static double channel_at(const gv_image_layout *layout, const double *samples, int x, int y, int channel) {
    static const char *const tiles[] = {"RGGB", "GRBG", "GBRG", "BGGR"};
    if (samples_per_pixel(layout) == 3)
        return samples[3 * (y * layout->width + x) +
                       (layout->colour == GV_COLOUR_RGB ? channel : 2 - channel)];
    const char *tile = tiles[layout->colour - GV_COLOUR_BAYER_RG];
    int reach = tile[y % 2 * 2 + x % 2] == "RGB"[channel] ? 0 : 1, count = 0;
    double sum = 0;
    for (int row = y - reach; row <= y + reach; row++)
        for (int column = x - reach; column <= x + reach; column++)
            if (tile[(row + 2) % 2 * 2 + (column + 2) % 2] == "RGB"[channel]) {
                sum += samples[mirror(row, layout->height) * layout->width + mirror(column, layout->width)];
                count++;
            }
    return sum / count;
}

static void assert_colour(gv_backend *backend, const gv_test_image *input, const double *samples) {
    static const double weights[] = {77.0 / 256, 150.0 / 256, 29.0 / 256};
    const gv_image_layout *layout = &input->image.layout;
    bool whole = input->frame->shape.dtype != GV_F32;
    int count = layout->width * layout->height;
    g_autofree double *plane = g_new(double, count);
    g_autofree double *luminance = g_new0(double, count);
    for (int channel = 0; channel < 3; channel++) {
        for (int i = 0; i < count; i++) {
            double value = channel_at(layout, samples, i % layout->width, i / layout->width, channel);
            plane[i] = whole ? round(value) : value;
            luminance[i] += weights[channel] * plane[i];
        }
        if (input->frame->shape.channels == 3)
            assert_plane(backend, input->frame, input->frame->colour[channel], plane);
    }
    for (int i = 0; i < count && whole; i++)
        luminance[i] = round(luminance[i]);
    assert_plane(backend, input->frame, input->frame->luminance, luminance);
}

static void assert_unpacks(const gv_image *image, const double *samples, int count) {
    g_autofree void *rows = g_malloc(count * gv_dtype_size(image->layout.dtype));
    gv_image_unpack(image, rows);
    for (int i = 0; i < count; i++)
        g_assert_cmpfloat((float)gv_test_element(rows, image->layout.dtype, i), ==, (float)samples[i]);
}

static void check_layout(gv_backend *backend, GRand *random, gv_image_layout layout) {
    gv_memory_kind kind = gv_test_memory_kind(backend, random);
    gv_test_image input = gv_test_image_new(backend, layout, kind, g_rand_boolean(random));
    size_t bytes = gv_layout_bytes(&layout);
    if (g_rand_int_range(random, 0, 8) == 0)
        input.image.data = (char *)gv_arena_alloc(input.arena, kind, bytes + 1) + 1;
    gv_test_random_bytes(random, input.image.data, bytes);
    int row_samples = layout.width * samples_per_pixel(&layout);
    g_autofree double *samples = g_new0(double, row_samples *layout.height);
    for (int i = 0; i < row_samples * layout.height; i++) {
        samples[i] = random_sample(random, &layout);
        put_sample(&input.image, row_samples, i % row_samples, i / row_samples, samples[i]);
    }
    assert_unpacks(&input.image, samples, row_samples * layout.height);
    stage(backend, &input);
    if (layout.colour == GV_COLOUR_MONO)
        assert_plane(backend, input.frame, input.frame->luminance, samples);
    else
        assert_colour(backend, &input, samples);
    gv_test_image_free(&input);
}

static void test_random_layouts(gv_backend *backend) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++)
        check_layout(backend, random, random_layout(random));
    check_layout(backend, random, gv_layout_mono(1, 1, GV_U8));
    for (int round = 0; round < 2; round++)
        check_layout(backend, random, gv_layout_mono(1000 + round, 601, GV_U16));
}

static void test_contradictions_are_refused(gv_backend *backend) {
    const gv_image_layout layouts[] = {
        {0, 4, GV_U8, .stride = 4},
        {GV_IMAGE_MAX_SIDE + 1, 1, GV_U8, .stride = 1 << 20},
        {4, 4, GV_U16, .stride = 7},
        {4, 4, GV_U8, .stride = 0},
        {4, 4, GV_U8, .colour = GV_COLOUR_RGB, .stride = 11},
        {4, 4, GV_U16, 12, GV_PACKING_LSB, .stride = 5},
        {4, 4, GV_U16, 14, GV_PACKING_GIGE, .stride = 0},
        {4, 4, GV_F32, 12, GV_PACKING_LSB, .stride = 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autoptr(GError) error = nullptr;
        g_assert_null(gv_frame_new(backend, &layouts[i], false, &error));
        g_assert_nonnull(error);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_backends("/frame/known-bytes", test_known_bytes);
    gv_test_add_backends("/frame/random-layouts", test_random_layouts);
    gv_test_add_widest_backends("/frame/contradictions", test_contradictions_are_refused);
    return g_test_run();
}
