#include "support/backends.h"
#include "support/elements.h"
#include "support/sobel_oracle.h"
#include "support/staging.h"

typedef enum { NOISE, BLACK_AND_WHITE, FAINT, CONTENT_COUNT } content;

static void paint(const gv_image *image, GRand *random, content kind) {
    const gv_image_layout *layout = &image->layout;
    int white = (1 << (layout->bits ? layout->bits : layout->dtype == GV_U8 ? 8 : 16)) - 1;
    gv_test_random_bytes(random, image->data, gv_layout_bytes(layout));
    for (int y = 0; y < layout->height; y++)
        for (int x = 0; x < layout->width; x++) {
            double value = kind == BLACK_AND_WHITE
                               ? white * g_rand_boolean(random)
                               : g_rand_int_range(random, kind == FAINT ? white - 30 : 0, white + 1);
            gv_test_set_element((char *)image->data + y * layout->stride, layout->dtype, x,
                                layout->dtype == GV_F32 ? value / 4 - 1000 : value);
        }
}

/* Runs one stage on several images, and in each of the ways that it can be run. */
static void check(gv_backend *backend, GRand *random, gv_image_layout layout, gv_sobel_params params) {
    g_autoptr(GError) error = nullptr;
    gv_queue *queue = gv_test_queue(backend);
    /* Large images are here for the bands of a GPU, which only memory that it reads in place gets. */
    gv_memory_kind kind =
        layout.width * layout.height > 10000 ? GV_MEMORY_SHARED : gv_test_memory_kind(backend, random);
    gv_test_image input = gv_test_image_new(backend, layout, kind, false);
    gv_sobel *sobel = gv_sobel_new(backend, &params, &input.frame->shape, &error);
    g_assert_no_error(error);
    for (int round = 0; round < 3; round++) {
        bool deliver = round != 1 || g_rand_boolean(random);
        paint(&input.image, random, g_rand_int_range(random, 0, CONTENT_COUNT));
        if (round == 1) {
            gv_frame_stage(queue, input.frame, &input.image, input.kind);
            gv_sobel_run(queue, sobel, input.frame, deliver);
        } else {
            gv_sobel_upload(queue, sobel, input.frame, &input.image, input.kind, deliver);
        }
        gv_test_wait(queue);
        g_assert_cmpstr(gv_sobel_oracle_check(&input.image, &params, gv_sobel_finish(sobel), deliver), ==,
                        nullptr);
    }
    gv_sobel_free(sobel);
    gv_test_image_free(&input);
    gv_queue_free(queue);
}

static void test_every_small_size(gv_backend *backend) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int width = 1; width <= 131; width += width < 35 || width % 64 < 4 ? 1 : 29)
        for (int height = 1; height <= 10; height += height < 3 ? 1 : 3) {
            check(backend, random, gv_layout_mono(width, height, GV_U8), (gv_sobel_params){});
            check(backend, random, gv_layout_mono(width, height, GV_U16), (gv_sobel_params){});
        }
}

static void test_options(gv_backend *backend) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 96; round++) {
        gv_dtype dtype = (gv_dtype[]){GV_U8, GV_U16, GV_F32}[round % 3];
        gv_image_layout layout =
            gv_layout_mono(g_rand_int_range(random, 1, 200), g_rand_int_range(random, 1, 30), dtype);
        layout.stride += g_rand_boolean(random) ? 0 : g_rand_int_range(random, 1, 20);
        layout.bits = dtype == GV_F32 || g_rand_boolean(random) ? 0 : dtype == GV_U8 ? 7 : 12;
        gv_sobel_params params = {.norm = round / 3 % 2 ? GV_SOBEL_L2 : GV_SOBEL_L1,
                                  .gradients = round / 6 % 2,
                                  .threshold = round / 12 % 2 ? g_rand_int_range(random, 1, 100) / 2.0 : 0};
        check(backend, random, layout, params);
    }
}

/* Large enough for several threads, and for several bands on a GPU. */
static void test_large(gv_backend *backend) {
    static const int sizes[][2] = {{640, 480}, {1001, 203}, {2447, 531}, {3, 20000}, {GV_IMAGE_MAX_SIDE, 9}};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++)
        check(backend, random, gv_layout_mono(sizes[i / 2][0], sizes[i / 2][1], i % 2 ? GV_U16 : GV_U8),
              (gv_sobel_params){});
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_backends("/sobel/every-small-size", test_every_small_size);
    gv_test_add_backends("/sobel/options", test_options);
    gv_test_add_widest_backends("/sobel/large", test_large);
    return g_test_run();
}
