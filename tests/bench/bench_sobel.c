/* Staging and the Sobel stage. The CPU's rows are for one thread, as its peers' are. */
#include "support/backends.h"
#include "support/bench.h"
#include "support/sobel_oracle.h"
#include "support/staging.h"

/* Together larger than a GPU's cache, at the size that is timed on the device. */
enum { INPUTS = 3, BURST = 12 };

typedef enum {
    ON_DEVICE,    /* staged frames, filtered back to back */
    HOST_TO_HOST, /* one frame at a time */
    STREAMED,     /* several frames in flight */
    STAGE_ONLY,
} route;

typedef struct {
    const char *name;
    gv_image_layout layout;
    route route;
    gv_memory_kind kind; /* on a GPU */
    bool quick;
    gv_sobel_params params;
    gv_bench_row targets; /* on a GPU */
} sobel_case;

typedef struct {
    const sobel_case *what;
    gv_queue *queues[INPUTS];
    gv_test_image inputs[INPUTS];
    gv_sobel *sobels[INPUTS];
} rig;

static int frames_in_step(const sobel_case *what) {
    return gv_bench_on_gpu() && (what->route == ON_DEVICE || what->route == STREAMED) ? BURST : 1;
}

static void step(void *context, int call) {
    rig *bench = context;
    route way = bench->what->route;
    for (int frame = 0; frame < frames_in_step(bench->what); frame++) {
        int slot = (call + frame) % INPUTS;
        gv_test_image *input = &bench->inputs[slot];
        gv_queue *queue = bench->queues[way == STREAMED ? slot : 0];
        if (way == ON_DEVICE)
            gv_sobel_run(queue, bench->sobels[slot], input->frame, false);
        else if (way == STAGE_ONLY)
            gv_frame_stage(queue, input->frame, &input->image, input->kind);
        else
            gv_sobel_upload(queue, bench->sobels[slot], input->frame, &input->image, input->kind, true);
    }
    for (int slot = 0; slot < (way == STREAMED ? INPUTS : 1); slot++)
        gv_test_wait(bench->queues[slot]);
}

/* Judges the first input by the oracle. Other layouts than plain ones are the tests' to judge. */
static bool is_right(rig *bench) {
    gv_test_image *input = &bench->inputs[0];
    if (bench->what->route == STAGE_ONLY)
        return true;
    if (bench->what->route == ON_DEVICE)
        gv_sobel_run(bench->queues[0], bench->sobels[0], input->frame, true);
    else
        gv_sobel_upload(bench->queues[0], bench->sobels[0], input->frame, &input->image, input->kind, true);
    gv_test_wait(bench->queues[0]);
    /* Write-combined memory is too slow to read a pixel at a time. */
    g_autofree void *pixels = g_memdup2(input->image.data, gv_layout_bytes(&input->image.layout));
    g_autofree char *fault =
        gv_sobel_oracle_check(&(gv_image){input->image.layout, pixels}, &bench->what->params,
                              gv_sobel_finish(bench->sobels[0]), true);
    if (fault)
        gv_bench_wrong(bench->what->name, "%s", fault);
    return fault == nullptr;
}

/* A frame each way at once, by the copy engines. It spoils the inputs. */
static void copy_both_ways(void *context, int) {
    rig *bench = context;
    size_t bytes = gv_layout_bytes(&bench->what->layout);
    gv_queue_copy(bench->queues[0], bench->inputs[0].frame->luminance, bench->inputs[0].image.data, bytes);
    gv_queue_copy(bench->queues[1], bench->inputs[1].image.data, bench->inputs[1].frame->luminance, bytes);
    gv_test_wait(bench->queues[0]);
    gv_test_wait(bench->queues[1]);
}

static void report(rig *bench, double seconds) {
    const sobel_case *what = bench->what;
    static const char *const bounds[] = {"memory", "bus-both", "bus-both", "bus-in"};
    gv_bench_row row = {};
    if (gv_bench_on_gpu()) {
        row = what->targets;
        row.bound = bounds[what->route];
        row.work = (double)gv_layout_bytes(&what->layout) * (what->route == ON_DEVICE ? 2 : 1);
    } else if (what->route == ON_DEVICE) {
        row = (gv_bench_row){.floor_vs_peer = 1, .goal_vs_peer = 2};
    }
    if (what->route == HOST_TO_HOST && row.floor > 0) {
        /* Buses differ widely between hosts, so the goal follows this one's. */
        row.bound = nullptr;
        row.limit = 1e6 * gv_bench_time(copy_both_ways, bench);
        row.goal = 1.1 * row.limit;
    }
    row.name = what->name;
    row.unit = "us";
    row.value = 1e6 * seconds / frames_in_step(what);
    gv_bench_report(&row);
}

static void measure(gv_backend *backend, const sobel_case *what) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    rig bench = {.what = what};
    for (int slot = 0; slot < INPUTS; slot++) {
        gv_test_image *input = &bench.inputs[slot];
        *input =
            gv_test_image_new(backend, what->layout, gv_bench_on_gpu() ? what->kind : GV_MEMORY_HOST, false);
        gv_test_random_bytes(random, input->image.data, gv_layout_bytes(&what->layout));
        bench.queues[slot] = gv_test_queue(backend);
        bench.sobels[slot] = gv_sobel_new(backend, &what->params, &input->frame->shape, nullptr);
        g_assert_nonnull(bench.sobels[slot]);
        gv_frame_stage(bench.queues[slot], input->frame, &input->image, input->kind);
        gv_test_wait(bench.queues[slot]);
    }
    if (is_right(&bench))
        report(&bench, gv_bench_time(step, &bench));
    for (int slot = 0; slot < INPUTS; slot++) {
        gv_sobel_free(bench.sobels[slot]);
        gv_test_image_free(&bench.inputs[slot]);
        gv_queue_free(bench.queues[slot]);
    }
}

int main(int argc, char **argv) {
    gv_bench_init(argc, argv);
    const gv_image_layout small = gv_layout_mono(640, 480, GV_U8), usual = gv_layout_mono(2448, 2048, GV_U8),
                          deep = gv_layout_mono(2448, 2048, GV_U16), odd = gv_layout_mono(2447, 2047, GV_U8),
                          large = gv_layout_mono(5120, 5120, GV_U8);
    const gv_memory_kind mapped = GV_MEMORY_MAPPED;
    const sobel_case cases[] = {
        {"sobel/2448x2048/host-to-host", usual, HOST_TO_HOST, mapped, true, .targets = {.floor = 220}},
        {"sobel/2448x2048/streamed", usual, STREAMED, mapped, .quick = true},
        {"sobel/2448x2048/on-device", usual, ON_DEVICE, mapped, .quick = true},
        {"sobel/5120x5120/on-device", large, ON_DEVICE, mapped, true,
         .targets = {.floor_vs_peer = 1, .goal_vs_peer = 2}},
        {"sobel/640x480/host-to-host", small, HOST_TO_HOST, .kind = mapped},
        {"sobel/640x480/on-device", small, ON_DEVICE, .kind = mapped},
        {"sobel/2447x2047/host-to-host", odd, HOST_TO_HOST, .kind = mapped},
        {"sobel/2447x2047/pinned", odd, HOST_TO_HOST, .kind = GV_MEMORY_PINNED},
        {"sobel/2447x2047/on-device", odd, ON_DEVICE, .kind = mapped},
        {"sobel/2448x2048/write-combined", usual, HOST_TO_HOST, .kind = GV_MEMORY_WRITE_COMBINED},
        {"sobel/2448x2048/pinned", usual, HOST_TO_HOST, .kind = GV_MEMORY_PINNED},
        {"sobel/2448x2048/pinned-streamed", usual, STREAMED, .kind = GV_MEMORY_PINNED},
        {"sobel/2448x2048/pageable", usual, HOST_TO_HOST, .kind = GV_MEMORY_HOST},
        {"sobel/2448x2048/16-bit/host-to-host", deep, HOST_TO_HOST, .kind = mapped},
        {"sobel/2448x2048/16-bit/on-device", deep, ON_DEVICE, .kind = mapped},
        {"sobel/2448x2048/l2-and-gradients/on-device", usual, ON_DEVICE, mapped,
         .params = {GV_SOBEL_L2, true, 0}},
        {"sobel/stage/mono8", usual, STAGE_ONLY, mapped, .quick = true},
        {"sobel/stage/mono8-odd", odd, STAGE_ONLY, .kind = mapped},
        {"sobel/stage/mono8-pinned", usual, STAGE_ONLY, .kind = GV_MEMORY_PINNED},
        {"sobel/stage/mono10p",
         {2448, 2048, GV_U16, 10, .packing = GV_PACKING_LSB},
         STAGE_ONLY,
         .kind = mapped},
        {"sobel/stage/mono12p",
         {2448, 2048, GV_U16, 12, .packing = GV_PACKING_LSB},
         STAGE_ONLY,
         .kind = mapped},
        {"sobel/stage/mono12packed",
         {2448, 2048, GV_U16, 12, .packing = GV_PACKING_GIGE},
         STAGE_ONLY,
         .kind = mapped},
        {"sobel/stage/bayer8",
         {2448, 2048, GV_U8, .colour = GV_COLOUR_BAYER_RG, 2448},
         STAGE_ONLY,
         .kind = mapped},
        {"sobel/stage/rgb8",
         {2448, 2048, GV_U8, .colour = GV_COLOUR_RGB, 3 * 2448},
         STAGE_ONLY,
         .kind = mapped},
    };
    gv_backend *backend = gv_bench_backend(1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        bool applies = gv_bench_on_gpu() || (cases[i].kind == mapped && cases[i].route != STREAMED);
        if (applies && gv_bench_wanted(cases[i].name) && (cases[i].quick || !gv_bench_quick()))
            measure(backend, &cases[i]);
    }
    gv_backend_free(backend);
    return 0;
}
