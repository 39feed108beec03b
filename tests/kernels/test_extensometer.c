/* Virtual extensometers on images of known motion. */
#include "compute/dic/extensometer.h"
#include "support/backends.h"
#include "support/trial.h"

#include <math.h>

enum { SIDE = 240, GAUGES = 2 };

static const gv_look ordinary = {.noise = 1};
static const gv_gauge gauges[GAUGES] = {{"axial", {120.4F, 70.2F}, {120.4F, 170.2F}},
                                        {"across", {80, 120}, {160, 120}}};

typedef struct {
    gv_trial trial;
    gv_extensometer *meter;
} rig;

static rig rig_new(gv_backend *backend) {
    gv_solver_params solver = GV_SOLVER_DEFAULTS;
    rig made = {gv_trial_new(backend, nullptr, gv_layout_mono(SIDE, SIDE, GV_U8)), nullptr};
    made.meter = gv_extensometer_new(backend, &solver, &(gv_region){}, gauges, GAUGES,
                                     &made.trial.frame->shape, nullptr);
    g_assert_true(gv_extensometer_set_reference(
        made.meter, gv_trial_render(&made.trial, (gv_motion){}, ordinary), nullptr));
    return made;
}

static void rig_clear(rig *bench) {
    gv_extensometer_free(bench->meter);
    gv_trial_clear(&bench->trial);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rig, rig_clear)

static void show(rig *bench, gv_motion motion, gv_look look) {
    g_assert_true(gv_extensometer_solve(bench->meter, gv_trial_render(&bench->trial, motion, look), nullptr));
}

static float reading(const rig *bench, const char *name, int gauge) {
    return ((const float *)gv_test_array(gv_extensometer_readings(bench->meter), name))[gauge];
}

static int status(const rig *bench, int gauge) {
    return ((const uint8_t *)gv_test_array(gv_extensometer_readings(bench->meter), "status"))[gauge];
}

static gv_motion pulled(double strain) {
    return (gv_motion){.centre = {120, 120}, .stretch = {-0.3 * strain, strain}, .degrees = 100 * strain};
}

static void test_strain_and_tare(gv_backend *backend) {
    g_auto(rig) bench = rig_new(backend);
    for (int frame = 1; frame <= 8; frame++) {
        double strain = 0.02 * frame, zero = frame > 5 ? 0.1 : 0;
        show(&bench, pulled(strain), ordinary);
        g_assert_cmpfloat_with_epsilon(reading(&bench, "strain", 0), (1 + strain) / (1 + zero) - 1, 2e-4);
        g_assert_cmpfloat_with_epsilon(reading(&bench, "strain", 1), -0.3 * strain, 2e-4);
        g_assert_cmpfloat_with_epsilon(reading(&bench, "length", 0), 100 * (1 + strain), 0.02);
        g_assert_cmpfloat_with_epsilon(reading(&bench, "opening", 0), 100 * (strain - zero), 0.02);
        g_assert_cmpfloat_with_epsilon(reading(&bench, "sliding", 0), 0, 0.15);
        g_assert_cmpfloat_with_epsilon(reading(&bench, "uncertainty", 0), 3e-5, 2e-5);
        if (frame == 5)
            g_assert_true(gv_extensometer_tare(bench.meter, 0, nullptr));
    }
}

static void test_crack_opening(gv_backend *backend) {
    g_auto(rig) bench = rig_new(backend);
    show(&bench, (gv_motion){.crack_x = 140, .opening = {2.5, -1.25}}, ordinary);
    g_assert_cmpfloat_with_epsilon(reading(&bench, "opening", 1), 2.5, 0.02);
    g_assert_cmpfloat_with_epsilon(reading(&bench, "sliding", 1), -1.25, 0.1);
}

static void test_lost_gauge_says_so(gv_backend *backend) {
    g_auto(rig) bench = rig_new(backend);
    for (int frame = 1; frame <= 8; frame++) {
        bool covered = frame == 4 || frame == 5;
        show(&bench, pulled(0.001 * frame), (gv_look){.noise = 1, .glare = {120, 70, covered ? 25 : 0}});
        g_assert_cmpint(status(&bench, 0) != GV_STATUS_OK, ==, covered);
        g_assert_cmpint(status(&bench, 1), ==, GV_STATUS_OK);
        if (covered) {
            g_assert_true(isnan(reading(&bench, "strain", 0)) && isnan(reading(&bench, "length", 0)));
            g_assert_false(gv_extensometer_tare(bench.meter, -1, nullptr));
        } else {
            g_assert_cmpfloat_with_epsilon(reading(&bench, "strain", 0), 0.001 * frame, 2e-4);
        }
    }
}

/* Only windows around the ends are filtered while they move smoothly, and a jolt leaves those behind. */
static void test_jolts(gv_backend *backend) {
    g_auto(rig) bench = rig_new(backend);
    const gv_motion jolts[] = {
        {.shift = {23, -17}}, {.centre = {120, 120}, .shift = {-9, 5}, .degrees = 130}, {.shift = {0.2}}};
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(jolts); i++) {
        show(&bench, jolts[i / 4], ordinary);
        for (int gauge = 0; gauge < GAUGES; gauge++)
            g_assert_cmpfloat_with_epsilon(reading(&bench, "strain", gauge), 0, 2e-4);
    }
}

static void test_saved_state_keeps_the_tare(gv_backend *backend) {
    g_auto(rig) live = rig_new(backend), replay = rig_new(backend);
    for (int frame = 1; frame <= 3; frame++)
        show(&live, pulled(0.01 * frame), ordinary);
    g_assert_true(gv_extensometer_tare(live.meter, -1, nullptr));
    g_autoptr(GBytes) state = gv_extensometer_save(live.meter, nullptr);
    g_assert_true(gv_extensometer_restore(replay.meter, state, nullptr));
    show(&live, pulled(0.04), ordinary);
    g_assert_true(gv_extensometer_solve(replay.meter, live.trial.frame, nullptr));
    g_assert_cmpfloat_with_epsilon(reading(&replay, "strain", 0), 1.04 / 1.03 - 1, 2e-4);
    g_assert_cmpfloat(reading(&replay, "strain", 0), ==, reading(&live, "strain", 0));
}

static void test_refusals(gv_backend *backend) {
    const gv_gauge impossible[] = {{"off", {10, 10}, {300, 10}}, {"dot", {50, 50}, {50, 50}}};
    gv_solver_params solver = GV_SOLVER_DEFAULTS;
    for (size_t i = 0; i < G_N_ELEMENTS(impossible); i++) {
        g_autoptr(GError) error = nullptr;
        g_assert_null(gv_extensometer_new(backend, &solver, &(gv_region){}, &impossible[i], 1,
                                          &(gv_frame_shape){SIDE, SIDE, GV_U8, 1, 255}, &error));
        g_assert_nonnull(strstr(error->message, impossible[i].name));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_backends("/extensometer/strain-and-tare", test_strain_and_tare);
    gv_test_add_widest_backends("/extensometer/crack-opening", test_crack_opening);
    gv_test_add_widest_backends("/extensometer/lost-gauge", test_lost_gauge_says_so);
    gv_test_add_widest_backends("/extensometer/jolts", test_jolts);
    gv_test_add_widest_backends("/extensometer/saved-state", test_saved_state_keeps_the_tare);
    gv_test_add_widest_backends("/extensometer/refusals", test_refusals);
    return g_test_run();
}
