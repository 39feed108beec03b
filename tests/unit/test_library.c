/* The public interface, where sanitizers can watch it. */
#include "library/gpuvision.h"
#include "support/known_motion.h"

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

enum { WIDTH = 128, HEIGHT = 96, THREADS = 3 };

#define CPU "{\"backend\": \"cpu\", \"cpu.threads\": 2"

static gpuvision_array draw(uint8_t *pixels, double shift) {
    gv_image image = {gv_layout_mono(WIDTH, HEIGHT, GV_U8), pixels};
    gv_motion_render(&image, &(gv_motion){.shift = {shift}}, &(gv_look){});
    return (gpuvision_array){pixels, GPUVISION_UINT8, 2, .shape = {HEIGHT, WIDTH}};
}

static float middle_u(const gpuvision_result *result) {
    const gpuvision_array *u = gpuvision_result_array(result, "field", "u");
    g_assert_nonnull(u);
    return ((const float *)u->data)[u->shape[0] / 2 * u->shape[1] + u->shape[1] / 2];
}

typedef struct {
    gpuvision_pipeline *shared; /* or NULL for one of its own */
    double shift;
} job;

static gpuvision_pipeline *begin_test(void) {
    uint8_t pixels[WIDTH * HEIGHT];
    gpuvision_array reference = draw(pixels, 0);
    gpuvision_pipeline *pipeline = gpuvision_pipeline_new(CPU "}", 0, nullptr);
    g_assert_true(gpuvision_pipeline_reference(pipeline, &reference, nullptr, nullptr));
    return pipeline;
}

static void *follow(void *data) {
    const job *own = data;
    uint8_t pixels[WIDTH * HEIGHT];
    gpuvision_array image = draw(pixels, own->shift);
    gpuvision_pipeline *pipeline = own->shared ? own->shared : begin_test();
    gpuvision_result *results[3];
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++)
        results[i] = gpuvision_pipeline_process(pipeline, &image, nullptr);
    if (!own->shared)
        gpuvision_pipeline_free(pipeline);
    for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
        g_assert_cmpfloat_with_epsilon(middle_u(results[i]), own->shift, 0.02);
        g_assert_cmpfloat(gpuvision_result_number(results[i], "field", "grid.step"), ==, 10);
        g_assert_true(isnan(gpuvision_result_number(results[i], "gauges", "grid.step")));
        gpuvision_result_free(results[i]);
    }
    return nullptr;
}

static void test_threads(const void *share) {
    gpuvision_pipeline *shared = share ? begin_test() : nullptr;
    pthread_t threads[THREADS];
    job jobs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (job){shared, 0.3 * (i + 1)};
        g_assert_cmpint(pthread_create(&threads[i], nullptr, follow, &jobs[i]), ==, 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    gpuvision_pipeline_free(shared);
}

/* A ramp along x, whose last row ends with its allocation. */
static void test_a_crop_is_read_no_further_than_its_end(void) {
    enum { COLUMNS = 13, ROWS = 5, PITCH = 40 };
    static const struct {
        gpuvision_type type;
        size_t bytes;
    } types[] = {{GPUVISION_UINT8, 1}, {GPUVISION_UINT16, 2}, {GPUVISION_INT16, 2}, {GPUVISION_INT64, 8}};
    gpuvision_pipeline *pipeline = gpuvision_pipeline_new(CPU ", \"pipeline\": [\"sobel\"]}", 0, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        size_t count = (ROWS - 1) * PITCH + COLUMNS;
        g_autofree uint8_t *bytes = g_malloc0(count * types[i].bytes);
        for (size_t at = 0; at < count; at++)
            bytes[at * types[i].bytes] = (uint8_t)(at % PITCH);
        gpuvision_array crop = {bytes, types[i].type, 2, {ROWS, COLUMNS}, .pitch = PITCH * types[i].bytes};
        gpuvision_result *result = gpuvision_pipeline_process(pipeline, &crop, nullptr);
        g_assert_cmpfloat_with_epsilon(gpuvision_result_number(result, "sobel", "mean_gradient"),
                                       (4.0 * (COLUMNS - 2) + 2 * 2) / COLUMNS, 1e-6);
        gpuvision_result_free(result);
    }
    gpuvision_pipeline_free(pipeline);
}

static void assert_refused(gpuvision_pipeline *pipeline, const gpuvision_array *image, const char *code,
                           const char *words) {
    gpuvision_error error;
    g_assert_null(gpuvision_pipeline_process(pipeline, image, &error));
    g_assert_cmpstr(error.code, ==, code);
    g_assert_nonnull(strstr(error.message, words));
}

static void test_refusals(void) {
    gpuvision_error error;
    g_assert_null(gpuvision_pipeline_new("{", 0, &error));
    g_assert_true(g_str_has_prefix(error.message, "settings: "));
    g_assert_null(gpuvision_pipeline_new(CPU ", \"correlation.mask\": \"/absent.png\"}", 0, nullptr));
    g_assert_null(gpuvision_pipeline_new(CPU "}", 8, nullptr));

    uint8_t pixels[WIDTH * HEIGHT];
    gpuvision_array image = draw(pixels, 0.5);
    gpuvision_pipeline *pipeline = begin_test();
    assert_refused(pipeline, nullptr, "invalid", "no data");
    assert_refused(pipeline, &(gpuvision_array){pixels, GPUVISION_UINT8, .rank = 9}, "invalid", "rank");
    assert_refused(pipeline, &(gpuvision_array){pixels, GPUVISION_UINT8, 2, {HEIGHT, WIDTH}, .pitch = 7},
                   "invalid", "pitch");
    assert_refused(pipeline, &(gpuvision_array){pixels, GPUVISION_UINT8, 2, {HEIGHT, WIDTH}, .on_gpu = true},
                   "invalid", "GPU");
    gpuvision_result *result = gpuvision_pipeline_process(pipeline, &image, nullptr);
    g_assert_cmpfloat_with_epsilon(middle_u(result), 0.5, 0.02);
    gpuvision_result_free(result);

    gpuvision_array mask = {pixels, GPUVISION_UINT8, 2, .shape = {4, 4}};
    g_assert_false(gpuvision_pipeline_reference(pipeline, &image, &mask, nullptr));
    assert_refused(pipeline, &image, "state", "no reference");
    gpuvision_pipeline_free(pipeline);
}

static void test_memory_and_neighbours(void) {
    static const int32_t train[3][2] = {{0, 0}, {10, 0}, {0, 10}}, query[1][2] = {{1, 8}};
    gpuvision_memory *memory = gpuvision_memory_new(CPU "}", sizeof train, nullptr);
    g_assert_true(gpuvision_copy(gpuvision_memory_gpu(memory), gpuvision_memory_data(memory), sizeof *train,
                                 train, sizeof *train, sizeof *train, 3, nullptr));
    gpuvision_result *result = gpuvision_nearest(
        &(gpuvision_array){query, GPUVISION_INT32, 2, .shape = {1, 2}},
        &(gpuvision_array){gpuvision_memory_data(memory), GPUVISION_INT32, 2, .shape = {3, 2}}, "ssd", 2,
        CPU "}", nullptr);
    gpuvision_memory_free(memory);
    static const int64_t indices[] = {2, 0};
    static const double distances[] = {5, 65};
    g_assert_cmpmem(gpuvision_result_array(result, "nearest", "index")->data, sizeof indices, indices,
                    sizeof indices);
    g_assert_cmpmem(gpuvision_result_array(result, "nearest", "distance")->data, sizeof distances, distances,
                    sizeof distances);
    gpuvision_result_free(result);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    g_test_add_data_func("/library/a-pipeline-for-each-thread", nullptr, test_threads);
    g_test_add_data_func("/library/one-pipeline-for-all-threads", "shared", test_threads);
    g_test_add_func("/library/crop", test_a_crop_is_read_no_further_than_its_end);
    g_test_add_func("/library/refusals", test_refusals);
    g_test_add_func("/library/memory-and-neighbours", test_memory_and_neighbours);
    return g_test_run();
}
