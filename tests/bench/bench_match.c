/* The whole match stage, from a staged frame to pairs and a transform in host memory. One thread on the CPU.
 */
#include "compute/match/matcher.h"
#include "support/backends.h"
#include "support/bench.h"
#include "support/dots.h"
#include "support/staging.h"

#include <math.h>

enum { FRAMES = 2 };

typedef struct {
    gv_matcher *matcher;
    gv_test_image inputs[1 + FRAMES]; /* the reference is first */
} rig;

static void step(void *context, int call) {
    rig *bench = context;
    g_assert_true(gv_matcher_match(bench->matcher, bench->inputs[1 + call % FRAMES].frame, nullptr));
}

static void measure(gv_backend *backend, const char *name, gv_image_layout layout, double gpu_floor) {
    gv_queue *queue = gv_test_queue(backend);
    gv_dots dots = {.seed = 1, .radius = 2, .noise = 2};
    rig bench;
    for (int i = 0; i <= FRAMES; i++) {
        gv_test_image *input = &bench.inputs[i];
        *input = gv_test_image_new(backend, layout, GV_MEMORY_SHARED, false);
        dots = gv_dots_moved(dots, &layout, 4 * i, 1 + 0.02 * i, 7 * i, 0);
        gv_dots_draw(&dots, &input->image);
        gv_frame_stage(queue, input->frame, &input->image, input->kind);
    }
    gv_test_wait(queue);
    bench.matcher = gv_matcher_new(backend, &GV_MATCH_DEFAULTS, &bench.inputs[0].frame->shape, nullptr);
    g_assert_true(bench.matcher && gv_matcher_set_reference(bench.matcher, bench.inputs[0].frame, nullptr));
    step(&bench, FRAMES - 1);
    const gv_matches *matches = gv_matcher_result(bench.matcher);
    g_autofree char *note = g_strdup_printf("%d keypoints, %d inliers", matches->keypoints, matches->inliers);
    if (hypot(matches->transform[2] - dots.transform[2], matches->transform[5] - dots.transform[5]) < 0.2)
        GV_BENCH_REPORT(.name = name, .unit = "ms", .value = 1e3 * gv_bench_time(step, &bench),
                        .floor = gv_bench_on_gpu() ? gpu_floor : 0, .note = note);
    else
        gv_bench_wrong(name, "the transform is missing or wrong, with %s", note);
    gv_matcher_free(bench.matcher);
    for (int i = 0; i <= FRAMES; i++)
        gv_test_image_free(&bench.inputs[i]);
    gv_queue_free(queue);
}

int main(int argc, char **argv) {
    static const struct {
        int width, height;
        double gpu_floor;
    } sizes[] = {{2448, 2048, 2}, {640, 480, 0}, {5120, 5120, 0}};
    gv_bench_init(argc, argv);
    gv_backend *backend = gv_bench_backend(1);
    for (size_t i = 0; i < (gv_bench_quick() ? 1 : G_N_ELEMENTS(sizes)); i++) {
        g_autofree char *name = g_strdup_printf("match/%dx%d", sizes[i].width, sizes[i].height);
        if (gv_bench_wanted(name))
            measure(backend, name, gv_layout_mono(sizes[i].width, sizes[i].height, GV_U8),
                    sizes[i].gpu_floor);
    }
    gv_backend_free(backend);
    return 0;
}
