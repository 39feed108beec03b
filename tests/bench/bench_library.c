/* What the public call costs beyond its stages: checking the image, and copying the result for its owner. */
#include "base/clock.h"
#include "library/private.h"
#include "pipeline/pipeline.h"
#include "pipeline/staging.h"
#include "support/bench.h"
#include "support/known_motion.h"

#include <math.h>
#include <stdlib.h>

enum { CALLS = 100 };

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The two take turns, so that both meet the same load. */
static void measure(const char *name, int width, int height) {
    const char *json =
        gv_bench_on_gpu() ? "{\"backend\": \"cuda\"}" : "{\"backend\": \"cpu\", \"cpu.threads\": 1}";
    gv_image image = {gv_layout_mono(width, height, GV_U8), g_malloc((size_t)width * height)};
    gpuvision_array given = {image.data, GPUVISION_UINT8, 2, .shape = {height, width}};
    gv_backend *backend = gv_bench_backend(1);
    g_autoptr(gv_settings) settings = gv_library_settings(json, nullptr);
    gv_pipeline *stages =
        gv_pipeline_new(&(gv_pipeline_spec){backend, settings, .layout = &image.layout}, nullptr, nullptr);
    gpuvision_pipeline *whole = gpuvision_pipeline_new(json, 0, nullptr);
    gv_staging staging = {.backend = backend};
    gv_motion_render(&image, &(gv_motion){}, &(gv_look){});
    g_assert_true(gv_pipeline_prime(stages, GV_ALL_STAGES, &image, 1, nullptr) &&
                  gpuvision_pipeline_reference(whole, &given, nullptr, nullptr));
    gv_motion_render(&image, &(gv_motion){.shift = {0.3, 0.2}}, &(gv_look){});

    double extra[CALLS], own[CALLS], points = NAN;
    for (int call = 0; call < CALLS; call++) {
        int64_t began = gv_clock_steady();
        g_assert_true(
            gv_staging_load(&staging, &image, 1, nullptr) &&
            gv_pipeline_run(stages, GV_STAGE_FIELD, &(gv_stage_input){.views = staging.views}, nullptr));
        int64_t between = gv_clock_steady();
        gpuvision_result *result = gpuvision_pipeline_process(whole, &given, nullptr);
        points = gpuvision_result_number(result, "field", "points_ok");
        gpuvision_result_free(result);
        own[call] = (double)(between - began) / 1e3;
        extra[call] = (double)(gv_clock_steady() - between) / 1e3 - own[call];
    }
    qsort(extra, CALLS, sizeof *extra, compare);
    qsort(own, CALLS, sizeof *own, compare);
    g_autofree char *note = g_strdup_printf("%.0f points; the stages take %.0f us", points, own[CALLS / 2]);
    if (points > 0 && points == stages->described[GV_STAGE_FIELD]->field->ok)
        GV_BENCH_REPORT(.name = name, .unit = "us", .value = fmax(extra[CALLS / 2], 0.1), .note = note);
    else
        gv_bench_wrong(name, "the library and its stages measure different points");
    gpuvision_pipeline_free(whole);
    gv_pipeline_free(stages);
    gv_staging_clear(&staging);
    gv_backend_free(backend);
    g_free(image.data);
}

int main(int argc, char **argv) {
    static const int sizes[][2] = {{192, 160}, {640, 480}, {2448, 2048}};
    gv_bench_init(argc, argv);
    for (size_t i = 0; i < (gv_bench_quick() ? 2 : G_N_ELEMENTS(sizes)); i++) {
        g_autofree char *name = g_strdup_printf("library/overhead/c/%dx%d", sizes[i][0], sizes[i][1]);
        if (gv_bench_wanted(name))
            measure(name, sizes[i][0], sizes[i][1]);
    }
    return 0;
}
