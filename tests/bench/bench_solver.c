/* The solver alone: every subset from the nearest whole pixel to 0.001 px. One case is tuned for; the others
 * show what each setting costs for a pixel and an iteration, as a multiple of that case. */
#include "compute/dic/outputs.h"
#include "compute/dic/series.h"
#include "compute/dic/sweep.h"
#include "cpu/cpu.h"
#include "formats/image_file.h"
#include "support/bench.h"
#include "support/trial.h"

#include <string.h>

enum { INPUTS = 3 };

/* What is left zero is as in the tuned case. */
typedef struct {
    const char *name;
    bool quick;
    int width, height, subset, step, threads;
    gv_dtype dtype;
    gv_model model;
    gv_interpolation interpolation;
    double degrees, stretch;
    bool along_x; /* the stretch, which is otherwise along y */
    bool holes;
    float tolerance;
} solver_case;

static const solver_case cases[] = {
    {"2448x2048", true, .width = 2448, .height = 2048},
    {"2448x2048/to-0.00001-px", true, .width = 2448, .height = 2048, .tolerance = 1e-5F},
    {"step-1", true, .step = 1},
    {"640x480", false, .width = 640, .height = 480},
    {"5120x5120/1M-points", false, .width = 5120, .height = 5120},
    {"16-bit", false, .dtype = GV_U16},
    {"subset-15", true, .subset = 15},
    {"subset-21", false, .subset = 21},
    {"subset-33", false, .subset = 33},
    {"subset-49", false, .subset = 49},
    {"subset-81", true, .subset = 81},
    {"model-u", false, .model = GV_MODEL_U},
    {"model-translation", false, .model = GV_MODEL_TRANSLATION},
    {"model-rigid", false, .model = GV_MODEL_RIGID},
    {"model-quadratic", true, .model = GV_MODEL_QUADRATIC},
    {"bspline5", true, .interpolation = GV_BSPLINE5},
    {"bicubic", false, .interpolation = GV_BICUBIC},
    {"bilinear", false, .interpolation = GV_BILINEAR},
    {"nearest", false, .interpolation = GV_NEAREST},
    {"turned-5-degrees", false, .degrees = 5},
    {"turned-20-degrees", false, .degrees = 20},
    {"turned-45-degrees", true, .degrees = 45},
    {"turned-60-degrees", false, .degrees = 60},
    {"turned-90-degrees", false, .degrees = 90},
    {"turned-180-degrees", false, .degrees = 180},
    {"stretched-5-percent", true, .stretch = 0.05},
    {"stretched-30-percent", false, .stretch = 0.3},
    {"stretched-10-percent-along-x", false, .stretch = 0.1, .along_x = true},
    {"stretched-30-percent-along-x", false, .stretch = 0.3, .along_x = true},
    {"holes", true, .holes = true},
    {"1-thread", false, .threads = 1},
    {"2-threads", false, .threads = 2},
};

typedef struct {
    gv_series series;
    gv_field field;
    gv_hint *hints;
    int hint_count;
    double pixel_iterations, iterations; /* over all hinted points */
} problem;

static void problem_init(problem *work, gv_trial *trial, const gv_field_params *params) {
    const gv_frame_shape *shape = &trial->frame->shape;
    g_auto(gv_bitmap) specimen = {};
    g_auto(gv_patch_set) set = gv_patch_set_new();
    *work = (problem){};
    g_assert_true(gv_region_draw(&params->region, shape->width, shape->height, &specimen, nullptr) &&
                  gv_patch_set_lay_grid(&set, &specimen, params, shape, nullptr) &&
                  gv_scene_init(&work->series.scene, trial->backend, GV_PURPOSE_CORRELATION, &params->solver,
                                GV_LAGRANGIAN, shape, nullptr) &&
                  gv_series_add(&work->series, &set, nullptr));
    work->field.grid = set.grid;
    gv_outputs_for_field(&work->series.trackers[0], params, &work->field.points);
    g_assert_true(gv_series_set_reference(&work->series, trial->frame, nullptr));
}

static void solve(void *context, int call) {
    problem *work = (problem *)context + call % INPUTS;
    gv_tracker *tracker = &work->series.trackers[0];
    const gv_scene *scene = tracker->scene;
    tracker->track.seeding = GV_SEED_NONE;
    scene->kernels->predict(scene->queue, &tracker->track, tracker->track.count);
    scene->kernels->hint(scene->queue, &(gv_hint_args){tracker->track, work->hints}, work->hint_count);
    g_assert_true(gv_sweep(tracker, nullptr) && gv_queue_wait(scene->queue, nullptr));
}

/* Solves once in the ordinary way, to learn each point's nearest whole pixel, and once more from there. A
 * large turn or stretch stays in the start, as it would from the previous frame. */
static void problem_pose(problem *work, const gv_frame *frame, bool with_gradient) {
    gv_tracker *tracker = &work->series.trackers[0];
    const gv_report_args *report = &tracker->report;
    g_assert_true(gv_series_solve(&work->series, frame, nullptr));
    g_autofree gv_hint *hints = g_new0(gv_hint, tracker->track.count);
    for (int i = 0; i < tracker->track.count; i++) {
        gv_hint hint = {i, {roundf(report->u[i]), roundf(report->v[i])}};
        for (int k = GV_UX; with_gradient && k <= GV_VY; k++)
            hint.warp[k] = report->warp[k][i];
        if (report->status[i] == GV_STATUS_OK)
            hints[work->hint_count++] = hint;
    }
    work->hints = gv_arena_array(work->series.scene.arena, GV_MEMORY_DEVICE, gv_hint, work->hint_count);
    gv_queue_copy(work->series.scene.queue, work->hints, hints, work->hint_count * sizeof *hints);
    solve(work, 0);
    g_assert_true(gv_tracker_judge(tracker, true, nullptr));
    for (int i = 0; i < tracker->track.count; i++) {
        work->iterations += report->iterations[i];
        work->pixel_iterations += (double)report->iterations[i] * report->pixels[i];
    }
}

static gv_field_params params_for(const solver_case *which) {
    gv_field_params params = gv_trial_defaults();
    params.strain = false;
    params.step = which->step ? which->step : 5;
    params.outputs = GV_OUTPUT_WARP | GV_OUTPUT_ITERATIONS | GV_OUTPUT_PIXELS;
    params.solver.reference = GV_REFERENCE_FIRST;
    params.solver.subset = which->subset ? which->subset : params.solver.subset;
    params.solver.tolerance = which->tolerance > 0 ? which->tolerance : params.solver.tolerance;
    params.solver.model = which->model;
    params.solver.interpolation = which->interpolation;
    return params;
}

/* Returns the seconds for a pixel and an iteration, and frees the problems. */
static double time_and_report(problem *work, gv_bench_row row, double tuned) {
    enum { MULTIPLY_ADDS = 36 }; /* separable cubic interpolation, and the sums */
    double seconds = gv_bench_time(solve, work), cost = seconds / work->pixel_iterations;
    g_autofree char *note =
        g_strdup_printf("%d subsets, %.2f iterations", work->hint_count, work->iterations / work->hint_count);
    g_autofree char *compared =
        g_strdup_printf("%s, %.2f× the tuned cost a pixel-iteration", note, cost / tuned);
    row.unit = "subsets/s";
    row.value = work->hint_count / seconds;
    row.bound = "fma";
    row.work = MULTIPLY_ADDS * work->pixel_iterations / work->hint_count /
               (gv_bench_on_gpu() ? 1 : gv_cpu_workers(gv_queue_backend(work->series.scene.queue)));
    row.note = tuned > 0 ? compared : note;
    gv_bench_report(&row);
    return cost;
}

static void clear_problems(problem *work) {
    for (int i = 0; i < INPUTS; i++)
        gv_scene_clear(&work[i].series.scene);
}

static uint8_t *drill_holes(gv_image_layout layout) {
    uint8_t *pixels = g_malloc(gv_layout_bytes(&layout));
    for (int y = 0; y < layout.height; y++)
        for (int x = 0; x < layout.width; x++)
            pixels[(size_t)y * layout.width + x] = hypot(x % 300 - 150, y % 300 - 150) > 50;
    return pixels;
}

static gv_motion motion_for(const solver_case *which, const gv_image_layout *layout, int input) {
    gv_motion motion = {.centre = {0.5 * layout->width, 0.5 * layout->height},
                        .shift = {0.25 + input, which->model == GV_MODEL_U ? 0 : -0.25}};
    if (gv_model_strains(which->model)) {
        motion.stretch[which->along_x] = -0.3 * (which->stretch + 0.004);
        motion.stretch[!which->along_x] = which->stretch + 0.004;
        motion.degrees = which->degrees + 0.05;
    }
    return motion;
}

static double run_case(const solver_case *which, const char *name, double tuned) {
    gv_backend *backend = gv_bench_backend(which->threads);
    bool gpu = gv_bench_on_gpu(), right = true;
    gv_image_layout layout = which->width ? gv_layout_mono(which->width, which->height, which->dtype)
                                          : gv_layout_mono(gpu ? 1931 : 731, gpu ? 1453 : 553, which->dtype);
    gv_field_params params = params_for(which);
    g_autofree uint8_t *holes = which->holes ? drill_holes(layout) : nullptr;
    gv_image mask = {layout, holes};
    params.region.mask = holes ? &mask : nullptr;
    gv_trial trial = gv_trial_new(backend, nullptr, layout);
    problem work[INPUTS];
    gv_trial_render(&trial, (gv_motion){}, (gv_look){.noise = 1.5});
    for (int i = 0; i < INPUTS; i++)
        problem_init(&work[i], &trial, &params);
    for (int i = 0; i < INPUTS; i++) {
        gv_motion motion = motion_for(which, &layout, i);
        problem_pose(&work[i], gv_trial_render(&trial, motion, (gv_look){.noise = 1.5}),
                     which->degrees + which->stretch > 0);
        gv_verdict verdict = gv_field_verdict(&work[i].field, &params, &layout, &motion);
        if (right && !(verdict.worst < 0.5 && verdict.measured > 0.95 * verdict.in_view)) {
            gv_bench_wrong(name, "%d of %d points measured, the worst %.3f px off", verdict.measured,
                           verdict.in_view, verdict.worst);
            right = false;
        }
    }
    bool headline = gpu && which == cases;
    double cost =
        right ? time_and_report(
                    work, (gv_bench_row){name, .floor = headline ? 70e6 : 0, .goal = headline ? 140e6 : 0},
                    tuned)
              : 0;
    clear_problems(work);
    gv_trial_clear(&trial);
    gv_backend_free(backend);
    return cost;
}

static const gv_frame *stage_file(gv_trial *trial, const gv_image *image) {
    memcpy(trial->image.data, image->data, gv_layout_bytes(&image->layout));
    return gv_trial_stage(trial);
}

static bool read_open_hole(const char *file, gv_image *image) {
    const char *data = g_getenv("GPUVISION_DATA");
    g_autofree char *path = g_build_filename(data ? data : "../shared/data", "open_hole_pair", file, nullptr);
    return gv_image_file_read(path, 0, image, nullptr);
}

static void run_real_pair(const char *name) {
    gv_image before = {}, after = {};
    if (read_open_hole("oht_cfrp_0.bmp", &before) && read_open_hole("oht_cfrp_4.bmp", &after)) {
        gv_backend *backend = gv_bench_backend(1);
        gv_field_params params = params_for(cases);
        gv_trial trial = gv_trial_new(backend, nullptr, before.layout);
        problem work[INPUTS];
        for (int i = 0; i < INPUTS; i++) {
            stage_file(&trial, &before);
            problem_init(&work[i], &trial, &params);
            problem_pose(&work[i], stage_file(&trial, &after), false);
        }
        const int *tally = work->series.trackers[0].tally;
        if (tally[GV_TALLY_OK] < 0.9 * tally[GV_TALLY_USABLE])
            gv_bench_wrong(name, "only %d of %d points are ok", tally[GV_TALLY_OK], tally[GV_TALLY_USABLE]);
        else
            time_and_report(
                work, (gv_bench_row){name, .floor = gv_bench_on_gpu() ? 0 : 100e3, .goal_vs_peer = 2}, 0);
        clear_problems(work);
        gv_trial_clear(&trial);
        gv_backend_free(backend);
    } else {
        g_printerr("%s: skipped, the public images are absent\n", name);
    }
    g_free(before.data);
    g_free(after.data);
}

int main(int argc, char **argv) {
    gv_bench_init(argc, argv);
    double tuned = 0;
    for (const solver_case *which = cases; which < cases + G_N_ELEMENTS(cases); which++) {
        g_autofree char *name = g_strconcat("solver/", which->name, nullptr);
        if (!gv_bench_wanted(name) || (gv_bench_quick() && !which->quick) ||
            (gv_bench_on_gpu() && which->threads))
            continue;
        double cost = run_case(which, name, which->threads ? 0 : tuned);
        tuned = which == cases ? cost : tuned;
    }
    const char *real = gv_bench_on_gpu() ? "solver/open_hole_pair" : "solver/open_hole_pair/1-thread";
    if (gv_bench_wanted(real))
        run_real_pair(real);
    return 0;
}
