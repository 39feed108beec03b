/* One pair of images and no hint; and the uncertainty that points claim against the scatter that they have.
 */
#include "support/backends.h"
#include "support/trial.h"

#include <math.h>

enum { SIDE = 480, MIDDLE = SIDE / 2 };

static const gv_look ordinary = {.noise = 1.5};

static gv_verdict solve_pair(gv_backend *backend, gv_field_params params, gv_motion motion, gv_look before,
                             gv_look after) {
    g_auto(gv_trial) trial = gv_trial_new(backend, &params, gv_layout_mono(SIDE, SIDE, GV_U8));
    gv_trial_reference(&trial, before);
    return gv_trial_solve(&trial, motion, after);
}

static void assert_found(gv_backend *backend, gv_motion motion) {
    motion.centre[0] = motion.centre[1] = MIDDLE;
    gv_assert_complete(solve_pair(backend, gv_trial_defaults(), motion, ordinary, ordinary));
}

static void test_any_angle(gv_backend *backend) {
    for (int degrees = 10; degrees < 360; degrees += 34)
        assert_found(backend, (gv_motion){.degrees = degrees});
}

static void test_zoom(gv_backend *backend) {
    for (int percent = -25; percent <= 35; percent += 15)
        assert_found(backend,
                     (gv_motion){.stretch = {percent / 100.0, percent / 100.0}, .degrees = 3 * percent});
}

static void test_far_shifts(gv_backend *backend) {
    assert_found(backend, (gv_motion){.shift = {SIDE / 3.0, 0.4}});
    assert_found(backend, (gv_motion){.shift = {-SIDE / 3.0, -SIDE / 3.0}});
}

/* Nothing tells correlation where the crack is. Subsets that reach across it may be lost, but not wrong. */
static void test_halves_apart(gv_backend *backend) {
    const double openings[][2] = {{1, 0}, {2, 1}, {0, 3}, {4, -2}, {9, 0}, {60, 25}, {110, -90}};
    gv_field_params params = gv_trial_defaults();
    params.step = 7;
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        gv_motion motion = {.shift = {-openings[i][0] / 2},
                            .crack_x = MIDDLE + 0.5,
                            .opening = {openings[i][0], openings[i][1]}};
        gv_verdict verdict = solve_pair(backend, params, motion, ordinary, ordinary);
        gv_assert_honest(verdict);
        int across_crack = (gv_usual_subset(&params.solver) / params.step + 1) * (SIDE / params.step);
        g_assert_cmpint(verdict.measured, >=, verdict.in_view - across_crack);
    }
}

static void test_unrelated_images(gv_backend *backend) {
    for (int round = 0; round < 6; round++) {
        gv_field_params params = gv_trial_defaults();
        params.step = round < 3 ? 10 : 3;
        params.solver.subset = round == 4 ? 15 : 31;
        params.solver.model = round == 5 ? GV_MODEL_QUADRATIC : GV_MODEL_AFFINE;
        params.solver.start = round >= 3 ? GV_START_ZERO : GV_START_PREDICTED;
        gv_look before = {.noise = 1.5, .coarsening = round % 3}, after = before;
        after.pattern = 1 + round;
        g_assert_cmpint(solve_pair(backend, params, (gv_motion){}, before, after).ok, ==, 0);
    }
}

static void test_specimen_put_back(gv_backend *backend) {
    gv_field_params params = gv_trial_defaults();
    g_auto(gv_trial) trial = gv_trial_new(backend, &params, gv_layout_mono(320, 320, GV_U8));
    gv_trial_reference(&trial, ordinary);
    for (int frame = 1; frame <= 9; frame++) {
        bool away = frame >= 3 && frame <= 7;
        gv_motion motion = {.centre = {160, 160}, .shift = {0.2 * frame}, .degrees = frame > 7 ? 77 : 0};
        gv_verdict verdict = gv_trial_solve(&trial, motion, (gv_look){.noise = 1.5, .fading = away});
        g_assert_cmpint(trial.field->recovered, ==, frame == 8);
        if (away)
            g_assert_cmpint(verdict.ok, ==, 0);
        else
            gv_assert_complete(verdict);
    }
}

static void test_uncertainty(gv_backend *backend) {
    for (int round = 0; round < 8; round++) {
        gv_field_params params = gv_trial_defaults();
        params.solver.subset = round % 2 ? 21 : 41;
        params.solver.smoothing = round / 2 == 1 ? 0 : params.solver.smoothing;
        params.solver.model = round / 2 == 2 ? GV_MODEL_QUADRATIC : GV_MODEL_AFFINE;
        gv_look look = {.noise = 1 + round, .coarsening = round / 2 == 3 ? 0.5 : 0};
        gv_verdict verdict = solve_pair(
            backend, params, (gv_motion){.shift = {0.3, 0.6}, .stretch = {0.004, 0.004}}, look, look);
        g_assert_cmpfloat(verdict.ok, >, 0.9 * verdict.in_view);
        g_assert_cmpfloat(fabs(log(verdict.rms / verdict.uncertainty)), <, log(1.5));
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_widest_backends("/cold-start/any-angle", test_any_angle);
    gv_test_add_widest_backends("/cold-start/zoom", test_zoom);
    gv_test_add_widest_backends("/cold-start/far-shifts", test_far_shifts);
    gv_test_add_widest_backends("/cold-start/halves-apart", test_halves_apart);
    gv_test_add_widest_backends("/cold-start/unrelated-images", test_unrelated_images);
    gv_test_add_widest_backends("/cold-start/specimen-put-back", test_specimen_put_back);
    gv_test_add_widest_backends("/uncertainty/matches-scatter", test_uncertainty);
    return g_test_run();
}
