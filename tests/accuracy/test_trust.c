/* Cases that break other DIC programs. In each, no ok point is ever off by 0.5 px, and at the end at least
 * 98% of the points in view are measured within 0.1 px. */
#include "support/backends.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

enum { SIDE = 320, MIDDLE = SIDE / 2 };

static const gv_look ordinary = {.noise = 1.5};

static gv_trial begin_with(gv_backend *backend, gv_field_params params, gv_look look) {
    gv_trial trial = gv_trial_new(backend, &params, gv_layout_mono(SIDE, SIDE, GV_U8));
    gv_trial_reference(&trial, look);
    return trial;
}

static gv_trial begin(gv_backend *backend, gv_look look) {
    return begin_with(backend, gv_trial_defaults(), look);
}

/* A slow tensile test, for the cases whose trouble lies elsewhere. */
static gv_motion creeping(int frame) {
    return (gv_motion){.centre = {MIDDLE, MIDDLE},
                       .shift = {0.31 * frame, -0.17 * frame},
                       .stretch = {-0.0006 * frame, 0.002 * frame}};
}

static void test_stretch(gv_backend *backend) {
    g_auto(gv_trial) trial = begin(backend, ordinary);
    for (int step = 1; step <= 20; step++)
        gv_assert_complete(gv_trial_solve(
            &trial, (gv_motion){.centre = {MIDDLE, MIDDLE}, .stretch = {0.05 * step}}, ordinary));
}

static void test_full_turn(gv_backend *backend) {
    g_auto(gv_trial) trial = begin(backend, ordinary);
    for (int degrees = 3; degrees <= 360; degrees += 3)
        gv_assert_complete(
            gv_trial_solve(&trial, (gv_motion){.centre = {MIDDLE, MIDDLE}, .degrees = degrees}, ordinary));
}

static void test_leave_and_return(gv_backend *backend) {
    g_auto(gv_trial) trial = begin(backend, ordinary);
    for (int frame = 1; frame <= 30; frame++)
        gv_assert_complete(
            gv_trial_solve(&trial, (gv_motion){.shift = {200 * sin(frame * M_PI / 30), 0.3}}, ordinary));
    g_assert_cmpint(trial.field->ok, ==, trial.field->measurable);
}

static void test_black_frame(gv_backend *backend) {
    for (int black = 1; black <= 4; black += 3) {
        g_auto(gv_trial) trial = begin(backend, ordinary);
        for (int frame = 1; frame <= 6; frame++) {
            gv_verdict verdict = gv_trial_solve(&trial, creeping(3 * frame),
                                                frame == black ? (gv_look){.dimming = 1} : ordinary);
            if (frame == black)
                g_assert_cmpint(verdict.ok, ==, 0);
            else
                gv_assert_complete(verdict);
        }
    }
}

static void test_moving_glare(gv_backend *backend) {
    for (int radius = 12; radius <= 48; radius += 18) {
        g_auto(gv_trial) trial = begin(backend, ordinary);
        for (int frame = 1; frame <= 24; frame++) {
            gv_look look = {.noise = 1.5, .glare = {13.0 * frame, 40 + 9.0 * frame, radius}};
            gv_verdict verdict = gv_trial_solve(&trial, creeping(frame), look);
            gv_assert_honest(verdict);
            g_assert_cmpfloat(verdict.measured, >, 0.7 * verdict.in_view);
        }
        gv_assert_complete(gv_trial_solve(&trial, creeping(25), ordinary));
    }
}

/* Its slopes spoil matches by degrees, as wear does, but must not be chained through working references. */
static void test_moving_bloom(gv_backend *backend) {
    const gv_look looks[] = {ordinary, {.noise = 1, .fading = 0.85}};
    gv_field_params params = gv_trial_defaults();
    params.step = 5;
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++) {
        g_auto(gv_trial) trial = begin_with(backend, params, looks[i]);
        for (int frame = 1; frame <= 12; frame++) {
            gv_look look = looks[i];
            look.bloom[0] = 25.0 * frame, look.bloom[1] = 60 + 15.0 * frame, look.bloom[2] = 50;
            gv_assert_honest(gv_trial_solve(&trial, creeping(frame), look));
        }
        gv_assert_complete(gv_trial_solve(&trial, creeping(13), looks[i]));
    }
}

static void test_light_halves(gv_backend *backend) {
    g_auto(gv_trial) trial = begin(backend, ordinary);
    for (int frame = 1; frame <= 6; frame++)
        gv_assert_complete(
            gv_trial_solve(&trial, creeping(frame), (gv_look){.noise = 1.5, .dimming = frame < 3 ? 0 : 0.5}));
}

static void test_slit_and_hole(gv_backend *backend) {
    g_autofree uint8_t *pixels = g_malloc((size_t)SIDE * SIDE);
    for (int i = 0; i < SIDE * SIDE; i++) {
        int x = i % SIDE, y = i / SIDE;
        pixels[i] = (x < 163 || x > 165) && hypot(x - 80, y - 200) > 33;
    }
    gv_image mask = {gv_layout_mono(SIDE, SIDE, GV_U8), pixels};
    gv_field_params params = gv_trial_defaults();
    params.region.mask = &mask;
    params.step = 5;
    g_auto(gv_trial) trial = begin_with(backend, params, ordinary);
    for (int frame = 1; frame <= 8; frame++) {
        /* What shows through the hole has nothing to do with the specimen. */
        gv_look look = {.noise = 1.5, .glare = {80, 200, 30}};
        gv_assert_complete(gv_trial_solve(
            &trial, (gv_motion){.crack_x = 164, .opening = {0.7 * frame, -0.4 * frame}}, look));
    }
    const float *exx = gv_test_array(&trial.field->points, "exx");
    const uint8_t *status = gv_test_array(&trial.field->points, "status");
    for (int i = 0; i < trial.field->grid.columns * trial.field->grid.rows; i++)
        if (status[i] == GV_STATUS_OK)
            g_assert_cmpfloat(fabsf(exx[i]), <, 0.015);
}

/* A crack that nobody drew, and that slips too little to spoil the match of a subset across it. */
static void test_unmasked_slip(gv_backend *backend) {
    const gv_look looks[] = {ordinary, {.noise = 1, .fading = 0.85}};
    gv_field_params params = gv_trial_defaults();
    params.step = 5;
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++) {
        g_auto(gv_trial) trial = begin_with(backend, params, looks[i]);
        for (int frame = 1; frame <= 10; frame++) {
            gv_verdict verdict =
                gv_trial_solve(&trial, (gv_motion){.crack_x = 160.3, .opening = {0, 0.3 * frame}}, looks[i]);
            gv_assert_honest(verdict);
            g_assert_cmpfloat(verdict.measured, >, 0.85 * verdict.in_view);
        }
    }
}

static void test_speckle_kinds(gv_backend *backend) {
    const gv_look looks[] = {
        {.noise = 0.7, .fading = 0.85}, {.black_and_white = true}, {.noise = 1, .coarsening = 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(looks); i++) {
        g_auto(gv_trial) trial = begin(backend, looks[i]);
        for (int frame = 1; frame < 10; frame++)
            gv_assert_honest(gv_trial_solve(&trial, creeping(frame), looks[i]));
        gv_assert_complete(gv_trial_solve(&trial, creeping(10), looks[i]));
    }
}

/* The pattern wears with load, so that every cycle makes the reference move on and come back. */
static void test_load_cycles(gv_backend *backend) {
    enum { SMALL = 96, PHASES = 6, CYCLES = 5000 };
    gv_field_params params = gv_trial_defaults();
    g_auto(gv_trial) trial = gv_trial_new(backend, &params, gv_layout_mono(SMALL, SMALL, GV_U8));
    static uint8_t frames[PHASES][SMALL * SMALL];
    gv_motion motions[PHASES];
    for (int phase = 0; phase < PHASES; phase++) {
        double load = 0.5 - 0.5 * cos(2 * M_PI * phase / PHASES);
        motions[phase] = (gv_motion){.centre = {48, 48}, .stretch = {-0.01 * load, 0.03 * load}};
        gv_trial_render(&trial, motions[phase], (gv_look){.noise = 1.5, .wear = 0.45 * load});
        memcpy(frames[phase], trial.image.data, sizeof frames[phase]);
    }
    memcpy(trial.image.data, frames[0], sizeof frames[0]);
    gv_trial_reference_image(&trial);
    gv_memory_usage early, late;
    gv_verdict verdict = {};
    int updates = 0;
    for (int frame = 1; frame <= CYCLES * PHASES; frame++) {
        memcpy(trial.image.data, frames[frame % PHASES], sizeof frames[0]);
        g_assert_true(gv_correlator_solve(trial.correlator, gv_trial_stage(&trial), nullptr));
        verdict = gv_field_verdict(trial.field, &params, &trial.image.layout, &motions[frame % PHASES]);
        gv_assert_honest(verdict);
        updates += trial.field->reference_updated;
        if (frame == 10 * PHASES)
            gv_backend_usage(backend, &early);
    }
    gv_backend_usage(backend, &late);
    g_assert_cmpint(updates, >=, CYCLES);
    gv_assert_complete(verdict);
    g_assert_cmpfloat(verdict.worst, <, 0.001);
    g_assert_cmpmem(early.host, sizeof early.host, late.host, sizeof late.host);
    g_assert_cmpmem(early.device, sizeof early.device, late.device, sizeof late.device);
}

typedef struct {
    double stripes, period, degrees, ramp, noise;
} poor_texture;

static void paint(gv_trial *trial, const poor_texture *texture, double shift, GRand *random) {
    uint8_t *pixels = trial->image.data;
    for (int i = 0; i < SIDE * SIDE; i++) {
        int x = i % SIDE, y = i / SIDE;
        double across = (x - shift) * cos(texture->degrees * M_PI / 180) +
                        (y - shift) * sin(texture->degrees * M_PI / 180);
        double grey = 128 + texture->stripes * sin(2 * M_PI * across / texture->period) +
                      texture->ramp * (x - shift - MIDDLE) +
                      texture->noise * g_rand_double_range(random, -1.7, 1.7);
        pixels[i] = (uint8_t)CLAMP(grey + 0.5, 0, 255);
    }
}

static void test_poor_texture(gv_backend *backend) {
    const poor_texture textures[] = {
        {0, 1, 0, 0, 0},   {0, 1, 0, 0, 3},     {0, 1, 0, 0.7, 0},  {0, 1, 0, 0.7, 1},  {80, 9, 0, 0, 0},
        {80, 9, 90, 0, 2}, {80, 7.3, 33, 0, 0}, {80, 12, 45, 0, 4}, {20, 20, 10, 0, 3}, {40, 30, 70, 0.3, 6},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(textures); i++) {
        g_auto(gv_trial) trial = begin(backend, ordinary);
        paint(&trial, &textures[i], 0, random);
        gv_trial_reference_image(&trial);
        for (int frame = 0; frame < 2; frame++) {
            paint(&trial, &textures[i], 1.3 * frame, random);
            g_assert_cmpint(gv_trial_solve_image(&trial).ok, ==, 0);
        }
    }
}

static void test_background_is_not_measurable(gv_backend *backend) {
    g_auto(gv_trial) trial = begin(backend, ordinary);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < SIDE * SIDE; i++)
        if (i % SIDE > MIDDLE)
            ((uint8_t *)trial.image.data)[i] = (uint8_t)g_rand_int_range(random, 5, 12);
    gv_trial_reference_image(&trial);
    gv_assert_honest(gv_trial_solve_image(&trial));
    const uint8_t *status = gv_test_array(&trial.field->points, "status");
    const gv_grid *grid = &trial.field->grid;
    for (int i = 0; i < grid->columns * grid->rows; i++) {
        int x = grid->x0 + i % grid->columns * grid->step;
        if (x != MIDDLE)
            g_assert_cmpint(status[i], ==, x < MIDDLE ? GV_STATUS_OK : GV_STATUS_NO_TEXTURE);
    }
}

/* The pattern ends with nothing in common with the first frame. Each update chains an error, and says so. */
static void test_pattern_wears_out(gv_backend *backend) {
    for (gv_description description = GV_LAGRANGIAN; description <= GV_EULERIAN; description++) {
        gv_field_params params = gv_trial_defaults();
        params.description = description;
        g_auto(gv_trial) trial = begin_with(backend, params, ordinary);
        gv_verdict verdict = {};
        int updates = 0;
        for (int frame = 1; frame <= 30; frame++) {
            gv_motion motion = {.centre = {MIDDLE, MIDDLE},
                                .stretch = {0.004 * frame, 0.002 * frame},
                                .degrees = 0.1 * frame};
            verdict = gv_trial_solve(&trial, motion, (gv_look){.noise = 1.5, .wear = frame * M_PI / 60});
            gv_assert_honest(verdict);
            updates += trial.field->reference_updated;
        }
        g_assert_cmpint(updates, >=, 3);
        g_assert_cmpint(updates, <=, 12);
        g_assert_cmpfloat(verdict.ok, >=, 0.95 * verdict.in_view);
        g_assert_cmpfloat(verdict.rms, <, 0.3);
        gv_assert_calibrated(verdict);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_widest_backends("/trust/stretch-to-100-percent", test_stretch);
    gv_test_add_widest_backends("/trust/full-turn", test_full_turn);
    gv_test_add_widest_backends("/trust/leave-and-return", test_leave_and_return);
    gv_test_add_widest_backends("/trust/black-frame", test_black_frame);
    gv_test_add_widest_backends("/trust/moving-glare", test_moving_glare);
    gv_test_add_widest_backends("/trust/moving-bloom", test_moving_bloom);
    gv_test_add_widest_backends("/trust/light-halves", test_light_halves);
    gv_test_add_widest_backends("/trust/slit-and-hole", test_slit_and_hole);
    gv_test_add_widest_backends("/trust/unmasked-slip", test_unmasked_slip);
    gv_test_add_widest_backends("/trust/speckle-kinds", test_speckle_kinds);
    gv_test_add_widest_backends("/trust/load-cycles", test_load_cycles);
    gv_test_add_widest_backends("/trust/poor-texture", test_poor_texture);
    gv_test_add_widest_backends("/trust/background", test_background_is_not_measurable);
    gv_test_add_widest_backends("/trust/pattern-wears-out", test_pattern_wears_out);
    return g_test_run();
}
