/* Whole calls of the correlator and the extensometer, on frames that are already staged. */
#include "compute/dic/extensometer.h"
#include "compute/dic/scene.h"
#include "support/bench.h"
#include "support/trial.h"

enum { PHASES = 6 };

typedef struct {
    gv_trial reference, phases[PHASES]; /* a frame each; the first phase is at rest */
    gv_motion motions[PHASES];
    gv_correlator *correlator;
    gv_extensometer *meter;
    gv_scene scene;
    int shown; /* calls so far, so that the load goes smoothly up and down */
} rig;

static int next_phase(rig *bench) {
    int position = ++bench->shown % (2 * PHASES - 2);
    return position < PHASES ? position : 2 * PHASES - 2 - position;
}

static void track_field(void *context, int) {
    rig *bench = context;
    g_assert_true(gv_correlator_solve(bench->correlator, bench->phases[next_phase(bench)].frame, nullptr));
}

static void track_gauges(void *context, int) {
    rig *bench = context;
    g_assert_true(gv_extensometer_solve(bench->meter, bench->phases[next_phase(bench)].frame, nullptr));
}

static void take_reference(void *context, int) {
    rig *bench = context;
    bench->shown = 0;
    g_assert_true(gv_correlator_set_reference(bench->correlator, bench->reference.frame, nullptr));
}

static void prefilter(void *context, int call) {
    rig *bench = context;
    g_assert_true(gv_scene_show(&bench->scene, bench->phases[call % PHASES].frame, nullptr, 0, nullptr) &&
                  gv_queue_wait(bench->scene.queue, nullptr));
}

/* `glare` is the part of each later frame that is saturated. */
static void rig_init(rig *bench, gv_backend *backend, int width, int height, double glare) {
    *bench = (rig){.reference = gv_trial_new(backend, nullptr, gv_layout_mono(width, height, GV_U8))};
    gv_trial_render(&bench->reference, (gv_motion){}, (gv_look){.noise = 1.5});
    for (int i = 0; i < PHASES; i++) {
        double load = 0.5 - 0.5 * cos(M_PI * i / (PHASES - 1));
        gv_look look = {.noise = 1.5,
                        .glare = {0.5 * width, 0.5 * height, sqrt(glare * width * height / M_PI)}};
        bench->motions[i] = (gv_motion){.centre = {0.5 * width, 0.5 * height},
                                        .shift = {0.3 * load, 0.2 * load},
                                        .stretch = {-1e-4 * load, 3e-4 * load}};
        bench->phases[i] = gv_trial_new(backend, nullptr, gv_layout_mono(width, height, GV_U8));
        bench->phases[i].frames = i + 1;
        gv_trial_render(&bench->phases[i], bench->motions[i], look);
    }
}

static void rig_clear(rig *bench) {
    gv_trial_clear(&bench->reference);
    for (int i = 0; i < PHASES; i++)
        gv_trial_clear(&bench->phases[i]);
}

static void time_field(rig *bench, const char *name, gv_field_params params, double least_measured,
                       void (*step)(void *, int)) {
    const gv_trial *first = &bench->phases[0];
    if (!gv_bench_wanted(name))
        return;
    bench->correlator = gv_correlator_new(first->backend, &params, &first->frame->shape, nullptr);
    take_reference(bench, 0);
    for (int call = 0; call < PHASES - 1; call++)
        track_field(bench, call);
    const gv_field *field = gv_correlator_field(bench->correlator);
    gv_verdict verdict = gv_field_verdict(field, &params, &first->image.layout, &bench->motions[PHASES - 1]);
    bool sectors_ok = params.sector_group_count == 0 || field->ok == field->measurable;
    g_autofree char *note = g_strdup_printf("%d of %d points ok", field->ok, field->measurable);
    if (verdict.worst < 0.5 && verdict.measured >= least_measured * verdict.in_view && sectors_ok)
        GV_BENCH_REPORT(.name = name, .unit = "us", .value = 1e6 * gv_bench_time(step, bench), .note = note);
    else
        gv_bench_wrong(name, "%s, the worst %.3f px off", note, verdict.worst);
    gv_correlator_free(bench->correlator);
}

static void time_gauges(rig *bench, const char *name) {
    const gv_frame *frame = bench->reference.frame;
    const gv_gauge gauges[] = {{"axial", {900, 60}, {900, 200}}, {"transverse", {400, 128}, {1600, 128}}};
    gv_solver_params solver = GV_SOLVER_DEFAULTS;
    if (!gv_bench_wanted(name))
        return;
    bench->meter = gv_extensometer_new(bench->phases[0].backend, &solver, &(gv_region){}, gauges, 2,
                                       &frame->shape, nullptr);
    g_assert_true(gv_extensometer_set_reference(bench->meter, frame, nullptr));
    bench->shown = 0;
    for (int call = 0; call < PHASES - 1; call++)
        track_gauges(bench, call);
    const float *strain = gv_test_array(gv_extensometer_readings(bench->meter), "strain");
    if (fabs(strain[1] - bench->motions[PHASES - 1].stretch[0]) < 3e-5)
        GV_BENCH_REPORT(.name = name, .unit = "us", .value = 1e6 * gv_bench_time(track_gauges, bench));
    else
        gv_bench_wrong(name, "the strain is %g", strain[1]);
    gv_extensometer_free(bench->meter);
}

static void time_preparation(const char *name) {
    if (!gv_bench_wanted(name))
        return;
    gv_backend *backend = gv_bench_backend(1);
    gv_solver_params solver = GV_SOLVER_DEFAULTS;
    rig bench;
    rig_init(&bench, backend, 1632, 1224, 0);
    g_assert_true(gv_scene_init(&bench.scene, backend, GV_PURPOSE_CORRELATION, &solver, GV_LAGRANGIAN,
                                &bench.phases[0].frame->shape, nullptr));
    GV_BENCH_REPORT(.name = name, .unit = "ms", .value = 1e3 * gv_bench_time(prefilter, &bench), .floor = 10,
                    .goal = 3, .bound = "memory", .work = 5.0 * 1632 * 1224);
    gv_scene_clear(&bench.scene);
    rig_clear(&bench);
    gv_backend_free(backend);
}

int main(int argc, char **argv) {
    gv_bench_init(argc, argv);
    time_preparation(gv_bench_on_gpu() ? "prepare/2-megapixels" : "prepare/2-megapixels/1-thread");
    if (!gv_bench_wanted("correlator/"))
        return 0;
    gv_backend *backend = gv_bench_backend(0);
    gv_field_params params = gv_trial_defaults(), other = params;
    rig bench;
    rig_init(&bench, backend, 2448, 2048, 0);
    time_field(&bench, "correlator/2448x2048/frame", params, 0.98, track_field);
    time_field(&bench, "correlator/2448x2048/reference", params, 0.98, take_reference);
    other.solver.reference = GV_REFERENCE_PREVIOUS;
    time_field(&bench, "correlator/2448x2048/against-previous", other, 0.98, track_field);
    other = params, other.description = GV_EULERIAN;
    time_field(&bench, "correlator/2448x2048/eulerian", other, 0.98, track_field);
    other = params, other.step = 500, other.sector_group_count = 1;
    other.sectors = &(gv_sector_group){GV_SECTORS_RECTANGLE, {200, 200, 2000, 1600}, .split = {1, 1}};
    time_field(&bench, "correlator/2448x2048/one-huge-sector", other, 0.98, track_field);
    time_gauges(&bench, "correlator/2448x2048/two-gauges");
    rig_clear(&bench);
    if (gv_bench_wanted("correlator/fifth-lost")) {
        rig_init(&bench, backend, 2448, 2048, 0.2);
        time_field(&bench, "correlator/fifth-lost", params, 0.75, track_field);
        rig_clear(&bench);
    }
    gv_backend_free(backend);
    return 0;
}
