/* Each choice of the correlator, on small images of known motion. */
#include "cpu/cpu_backend.h"
#include "support/backends.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 131, HEIGHT = 117 };

static const gv_look ordinary = {.noise = 1};
static const gv_motion strained = {
    .centre = {60, 55}, .shift = {1.3, -2.4}, .stretch = {0.02, -0.01}, .degrees = 1};

static gv_trial begin(gv_backend *backend, gv_field_params params) {
    gv_trial trial = gv_trial_new(backend, &params, gv_layout_mono(WIDTH, HEIGHT, GV_U8));
    gv_trial_reference(&trial, ordinary);
    return trial;
}

static int point_at(const gv_trial *trial, int x, int y) {
    const gv_grid *grid = &trial->field->grid;
    return (y - grid->y0) / grid->step * grid->columns + (x - grid->x0) / grid->step;
}

static float value_at(const gv_trial *trial, const char *name, int x, int y) {
    return ((const float *)gv_test_array(&trial->field->points, name))[point_at(trial, x, y)];
}

static void test_models(gv_backend *backend) {
    const gv_motion motions[] = {
        [GV_MODEL_AFFINE] = strained,
        [GV_MODEL_U] = {.shift = {2.37}},
        [GV_MODEL_TRANSLATION] = {.shift = {2.37, -1.61}},
        [GV_MODEL_RIGID] = {.centre = {60, 55}, .shift = {0.4, 0.2}, .degrees = 4},
        [GV_MODEL_QUADRATIC] = {.centre = {60, 55}, .stretch = {0.01}, .bend = 0.002},
    };
    for (gv_model model = GV_MODEL_AFFINE; model <= GV_MODEL_QUADRATIC; model++) {
        gv_field_params params = gv_trial_defaults();
        params.solver.model = model;
        params.outputs = GV_OUTPUT_WARP | GV_OUTPUT_ROTATION;
        g_auto(gv_trial) trial = begin(backend, params);
        gv_verdict verdict = gv_trial_solve(&trial, motions[model], ordinary);
        gv_assert_complete(verdict);
        g_assert_cmpfloat(verdict.rms, <, 0.01);
        g_assert_cmpfloat_with_epsilon(value_at(&trial, "rotation", 60, 50),
                                       motions[model].degrees * M_PI / 180, 1e-3);
        if (model == GV_MODEL_U)
            g_assert_cmpfloat(value_at(&trial, "v", 60, 50), ==, 0);
        if (model == GV_MODEL_TRANSLATION)
            g_assert_cmpfloat(value_at(&trial, "ux", 60, 50), ==, 0);
        if (model == GV_MODEL_QUADRATIC)
            g_assert_cmpfloat_with_epsilon(value_at(&trial, "vxx", 60, 50), 0.004, 3e-4);
    }
}

static void test_interpolations(gv_backend *backend) {
    const double most_rms[] = {[GV_BSPLINE3] = 0.004,
                               [GV_BSPLINE5] = 0.004,
                               [GV_BICUBIC] = 0.008,
                               [GV_BILINEAR] = 0.015,
                               [GV_NEAREST] = 0.03};
    for (gv_interpolation kind = GV_BSPLINE3; kind <= GV_NEAREST; kind++) {
        for (int smoothing = 0; smoothing <= 2; smoothing++) {
            gv_field_params params = gv_trial_defaults();
            params.solver.interpolation = kind;
            params.solver.smoothing = 0.7F * (float)smoothing;
            g_auto(gv_trial) trial = begin(backend, params);
            for (int turn = 0; turn <= 1; turn++) {
                gv_motion motion = strained;
                motion.degrees = 12 * turn;
                gv_verdict verdict = gv_trial_solve(&trial, motion, ordinary);
                gv_assert_complete(verdict);
                g_assert_cmpfloat(verdict.rms, <, most_rms[kind] * (smoothing == 1 ? 1 : 1.5));
            }
        }
    }
}

/* Odd sizes, subsets and steps, with motions that take every path through the inner loop. */
static void test_random_geometry(gv_backend *backend) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 8; round++) {
        gv_field_params params = gv_trial_defaults();
        params.solver.subset = 2 * g_rand_int_range(random, 9, 28) + 1;
        params.step = g_rand_int_range(random, 4, 14);
        int width = g_rand_int_range(random, 120, 170), height = g_rand_int_range(random, 120, 170);
        g_auto(gv_trial) trial =
            gv_trial_new(backend, &params, gv_layout_mono(width, height, round % 2 ? GV_U16 : GV_U8));
        gv_trial_reference(&trial, ordinary);
        double size = 0.08 * pow(g_rand_double(random), 2);
        gv_motion motion = {.centre = {70, 70}, .degrees = 30 * size};
        for (int axis = 0; axis < 2; axis++) {
            motion.shift[axis] = g_rand_double_range(random, -12, 12);
            motion.stretch[axis] = g_rand_double_range(random, -size, size);
        }
        gv_verdict verdict = gv_trial_solve(&trial, motion, ordinary);
        gv_assert_complete(verdict);
        g_assert_cmpfloat(verdict.rms, <, 0.01);
    }
}

/* Runs cross a subset, and a sector's tiles, in another way in each eighth of a turn. */
static void test_any_turn(gv_backend *backend) {
    for (int degrees = 8; degrees < 360; degrees += 41) {
        gv_field_params params = gv_trial_defaults();
        params.solver.model = degrees % 2 ? GV_MODEL_QUADRATIC : GV_MODEL_AFFINE;
        params.solver.interpolation = degrees % 3 ? GV_BSPLINE3 : GV_BSPLINE5;
        params.sectors = &(gv_sector_group){GV_SECTORS_RECTANGLE, {30, 36, 71, 45}, .split = {1, 1}};
        params.sector_group_count = 1;
        g_auto(gv_trial) trial = begin(backend, params);
        gv_motion motion = {
            .centre = {65, 58}, .shift = {0.3, -0.6}, .stretch = {0.02, -0.01}, .degrees = degrees};
        gv_verdict verdict = gv_trial_solve(&trial, motion, ordinary);
        gv_assert_complete(verdict);
        g_assert_cmpfloat(verdict.rms, <, degrees % 2 ? 0.008 : 0.004);
        const float *u = gv_test_array(&trial.field->sectors, "sector_u");
        const float *v = gv_test_array(&trial.field->sectors, "sector_v");
        g_assert_cmpfloat(hypot(*u - motion.shift[0], *v - motion.shift[1]), <, 0.01);
    }
}

static void test_references_and_descriptions(gv_backend *backend) {
    for (gv_description description = GV_LAGRANGIAN; description <= GV_EULERIAN; description++) {
        for (gv_model model = GV_MODEL_AFFINE; model <= GV_MODEL_QUADRATIC; model += GV_MODEL_QUADRATIC) {
            gv_field_params params = gv_trial_defaults();
            params.description = description;
            params.solver.model = model;
            params.solver.reference = GV_REFERENCE_PREVIOUS;
            params.outputs = GV_OUTPUT_PIXELS;
            g_auto(gv_trial) trial = begin(backend, params);
            for (int frame = 1; frame <= 6; frame++) {
                gv_motion motion = {
                    .centre = {65, 58}, .shift = {0.7 * frame}, .stretch = {0.04 * frame}, .degrees = frame};
                gv_assert_complete(gv_trial_solve(&trial, motion, ordinary));
            }
            g_assert_cmpfloat_with_epsilon(value_at(&trial, "exx", 60, 60), 0.24 + 0.5 * 0.24 * 0.24, 2e-3);
            const int32_t *pixels = gv_test_array(&trial.field->points, "pixels");
            double carried =
                description == GV_STRICT_LAGRANGIAN ? 1.2 : 1; /* the stretch at the last update */
            g_assert_cmpfloat_with_epsilon(pixels[point_at(&trial, 60, 60)], carried * 31 * 31, 25);
        }
    }
}

static void test_fixed_reference_is_never_updated(gv_backend *backend) {
    for (gv_reference_policy policy = GV_REFERENCE_AUTO; policy <= GV_REFERENCE_FIRST; policy++) {
        gv_field_params params = gv_trial_defaults();
        params.solver.reference = policy;
        g_auto(gv_trial) trial = begin(backend, params);
        int updates = 0;
        for (int frame = 1; frame <= 10; frame++) {
            gv_trial_solve(&trial, (gv_motion){.shift = {0.1 * frame}},
                           (gv_look){.noise = 1, .wear = 0.12 * frame});
            updates += trial.field->reference_updated;
        }
        g_assert_cmpint(updates > 0, ==, policy == GV_REFERENCE_AUTO);
        g_assert_cmpint(trial.field->ok, ==, policy == GV_REFERENCE_AUTO ? trial.field->measurable : 0);
    }
}

static double mean_iterations(const gv_trial *trial) {
    const uint8_t *iterations = gv_test_array(&trial->field->points, "iterations");
    const uint8_t *status = gv_test_array(&trial->field->points, "status");
    double sum = 0;
    for (int i = 0; i < trial->field->grid.columns * trial->field->grid.rows; i++)
        sum += status[i] == GV_STATUS_OK ? iterations[i] : 0;
    return sum / trial->field->ok;
}

static void test_starts(gv_backend *backend) {
    double iterations[3];
    for (gv_start start = GV_START_PREDICTED; start <= GV_START_GIVEN; start++) {
        gv_field_params params = gv_trial_defaults();
        params.solver.start = start;
        params.solver.given = (gv_point){1.2F, -0.9F};
        params.outputs = GV_OUTPUT_ITERATIONS;
        g_auto(gv_trial) trial = begin(backend, params);
        for (int frame = 1; frame <= 3; frame++)
            gv_assert_complete(
                gv_trial_solve(&trial, (gv_motion){.shift = {0.4 * frame, -0.3 * frame}}, ordinary));
        iterations[start] = mean_iterations(&trial);
    }
    g_assert_cmpfloat(iterations[GV_START_PREDICTED], <, 2);
    g_assert_cmpfloat(iterations[GV_START_GIVEN], <, 2);
    g_assert_cmpfloat(iterations[GV_START_ZERO], >, 2.5);
}

static void test_iteration_limit(gv_backend *backend) {
    gv_field_params params = gv_trial_defaults();
    params.solver.max_iterations = 1;
    params.solver.tolerance = 1e-5F;
    params.solver.start = GV_START_ZERO;
    g_auto(gv_trial) trial = begin(backend, params);
    g_assert_cmpint(gv_trial_solve(&trial, (gv_motion){.shift = {0.4}}, ordinary).ok, ==, 0);
    g_assert_true(isnan(value_at(&trial, "zncc", 60, 50)) && isnan(value_at(&trial, "exx", 60, 50)));
}

static void test_strain_measures(gv_backend *backend) {
    const double stretch[] = {1.2, 0.9}, angle = 25 * M_PI / 180;
    for (gv_strain_measure measure = GV_STRAIN_GREEN; measure <= GV_STRAIN_ALMANSI; measure++) {
        gv_field_params params = gv_trial_defaults();
        params.strain_measure = measure;
        g_auto(gv_trial) trial = begin(backend, params);
        g_assert_cmpfloat(trial.field->gauge_size, ==, 71);
        gv_trial_solve(&trial, (gv_motion){.centre = {60, 60}, .degrees = 25}, ordinary);
        g_assert_cmpfloat(fabsf(value_at(&trial, "e1", 60, 60)) + fabsf(value_at(&trial, "e2", 60, 60)), <,
                          3e-4);
        gv_trial_solve(&trial, (gv_motion){.centre = {60, 60}, .stretch = {0.2, -0.1}, .degrees = 25},
                       ordinary);
        double principal[2];
        for (int k = 0; k < 2; k++) {
            const double by_measure[] = {(stretch[k] * stretch[k] - 1) / 2, stretch[k] - 1, log(stretch[k]),
                                         (1 - 1 / (stretch[k] * stretch[k])) / 2};
            principal[k] = by_measure[measure];
            g_assert_cmpfloat_with_epsilon(value_at(&trial, k ? "e2" : "e1", 60, 60), principal[k], 3e-4);
        }
        /* Almansi's tensor alone lives in the deformed frame, and so turns with the specimen. */
        double c = measure == GV_STRAIN_ALMANSI ? cos(angle) : 1,
               s = measure == GV_STRAIN_ALMANSI ? sin(angle) : 0;
        g_assert_cmpfloat_with_epsilon(value_at(&trial, "exx", 60, 60),
                                       c * c * principal[0] + s * s * principal[1], 3e-4);
        g_assert_cmpfloat_with_epsilon(value_at(&trial, "eyy", 60, 60),
                                       s * s * principal[0] + c * c * principal[1], 3e-4);
        g_assert_cmpfloat_with_epsilon(value_at(&trial, "exy", 60, 60), c * s * (principal[0] - principal[1]),
                                       3e-4);
    }
}

/* Red and green cancel in the luminance, so only the channels can be correlated. */
static void test_colour_channels(gv_backend *backend) {
    gv_image_layout layout = gv_layout_mono(WIDTH, HEIGHT, GV_U8), mono = layout;
    layout.colour = GV_COLOUR_RGB;
    layout.stride *= 3;
    gv_field_params params = gv_trial_defaults();
    g_auto(gv_trial) trial = gv_trial_new(backend, &params, layout);
    uint8_t grey[WIDTH * HEIGHT], *colour = trial.image.data;
    for (int frame = 0; frame < 2; frame++) {
        trial.motion = frame ? strained : (gv_motion){};
        gv_motion_render(&(gv_image){mono, grey}, &trial.motion, &(gv_look){.noise = 1, .noise_seed = frame});
        for (size_t i = 0; i < sizeof grey; i++) {
            colour[3 * i] = grey[i];
            colour[3 * i + 1] = (uint8_t)(200 - grey[i] / 2);
            colour[3 * i + 2] = 30;
        }
        if (frame == 0)
            gv_trial_reference_image(&trial);
    }
    gv_verdict verdict = gv_trial_solve_image(&trial);
    gv_assert_complete(verdict);
    g_assert_cmpfloat(verdict.rms, <, 0.005);
}

static void test_faint_texture_on_a_high_level(gv_backend *backend) {
    gv_field_params params = gv_trial_defaults();
    g_auto(gv_trial) trial = gv_trial_new(backend, &params, gv_layout_mono(WIDTH, HEIGHT, GV_U16));
    gv_trial_reference(&trial, (gv_look){.fading = 0.997});
    gv_verdict verdict = gv_trial_solve(&trial, strained, (gv_look){.fading = 0.997});
    gv_assert_complete(verdict);
    g_assert_cmpfloat(verdict.rms, <, 0.005);
}

/* The light changes so that the brightest speckles reach white in one of the two images. */
static void test_clipped_speckles(gv_backend *backend) {
    const gv_look looks[] = {{.noise = 0.3}, {.noise = 0.3, .dimming = -0.36}};
    for (int round = 0; round < 4; round++) {
        gv_field_params params = gv_trial_defaults();
        params.step = round < 2 ? 1 : 5;
        params.solver.model = round < 2 ? GV_MODEL_AFFINE : GV_MODEL_QUADRATIC;
        g_auto(gv_trial) trial = gv_trial_new(backend, &params, gv_layout_mono(WIDTH, HEIGHT, GV_U16));
        gv_trial_reference(&trial, looks[round % 2]);
        /* On a second frame all subsets start at once, so a GPU hands those of a dense grid between kernels.
         */
        gv_trial_solve(&trial, strained, looks[!(round % 2)]);
        gv_verdict verdict = gv_trial_solve(&trial, strained, looks[!(round % 2)]);
        gv_assert_complete(verdict);
        g_assert_cmpfloat(verdict.rms, <, round < 2 ? 0.0015 : 0.0027);
        gv_assert_calibrated(verdict);
    }
}

static void assert_same_arrays(const gv_array_list *a, const gv_array_list *b) {
    for (int i = 0; i < a->count; i++)
        g_assert_cmpmem(a->items[i].data, gv_array_bytes(&a->items[i]), b->items[i].data,
                        gv_array_bytes(&b->items[i]));
}

static void test_saved_state_continues_exactly(gv_backend *backend) {
    for (gv_description description = GV_LAGRANGIAN; description <= GV_EULERIAN; description += 2) {
        gv_field_params params = gv_trial_defaults();
        params.description = description;
        params.sectors = &(gv_sector_group){GV_SECTORS_RECTANGLE, {20, 20, 90, 70}, .split = {2, 1}};
        params.sector_group_count = 1;
        g_auto(gv_trial) live = begin(backend, params), replay = begin(backend, params);
        for (int frame = 1; frame <= 10; frame++) {
            gv_trial_solve(&live, (gv_motion){.shift = {0.3 * frame}},
                           (gv_look){.noise = 1, .wear = 0.1 * frame});
            if (frame == 6) {
                g_autoptr(GBytes) state = gv_correlator_save(live.correlator, nullptr);
                g_autoptr(GBytes) cut = g_bytes_new_from_bytes(state, 0, g_bytes_get_size(state) - 4);
                g_assert_false(gv_correlator_restore(replay.correlator, cut, nullptr));
                g_assert_true(gv_correlator_restore(replay.correlator, state, nullptr));
            } else if (frame > 6) {
                g_assert_true(gv_correlator_solve(replay.correlator, live.frame, nullptr));
                g_assert_cmpint(replay.field->ok, >, 0.8 * replay.field->measurable);
                assert_same_arrays(&live.field->points, &replay.field->points);
                assert_same_arrays(&live.field->sectors, &replay.field->sectors);
            }
        }
    }
}

static void test_agrees_with_one_cpu_thread(gv_backend *backend) {
    gv_backend *cpu = gv_cpu_backend_new(1, nullptr);
    gv_trial ours = begin(backend, gv_trial_defaults()), theirs = begin(cpu, gv_trial_defaults());
    /* On the way, each instruction set changes how it loads the target. */
    for (int frame = 0; frame < 5; frame++) {
        gv_motion motion = strained;
        motion.stretch[0] += 0.04 * frame;
        gv_trial_solve(&ours, motion, ordinary);
        gv_trial_solve(&theirs, motion, ordinary);
        g_assert_cmpint(ours.field->ok, ==, theirs.field->ok);
        for (int y = 30; y <= 90; y += 10) {
            for (int x = 30; x <= 100; x += 10) {
                g_assert_cmpfloat_with_epsilon(value_at(&ours, "u", x, y), value_at(&theirs, "u", x, y),
                                               0.001);
                g_assert_cmpfloat_with_epsilon(value_at(&ours, "v", x, y), value_at(&theirs, "v", x, y),
                                               0.001);
            }
        }
    }
    gv_trial_clear(&ours);
    gv_trial_clear(&theirs);
    gv_backend_free(cpu);
}

/* A GPU passes the slow subsets of a large field from one kernel to another, in mid-solve. */
static void test_slow_subsets_of_a_dense_grid(gv_backend *backend) {
    gv_backend *cpu = gv_cpu_backend_new(0, nullptr);
    gv_field_params params = gv_trial_defaults();
    params.step = 1;
    params.outputs = GV_OUTPUT_ITERATIONS;
    params.solver.smoothing = 0;
    params.solver.tolerance = 2e-5F;
    gv_trial ours = begin(backend, params), theirs = begin(cpu, params);
    for (int frame = 0; frame < 2; frame++) {
        gv_motion motion = {.shift = {0.2 + 1.7 * frame, -0.3}};
        gv_assert_complete(gv_trial_solve(&ours, motion, (gv_look){.noise = 9}));
        gv_trial_solve(&theirs, motion, (gv_look){.noise = 9});
    }
    const uint8_t *iterations = gv_test_array(&ours.field->points, "iterations");
    int count = ours.field->grid.columns * ours.field->grid.rows, slow = 0;
    for (int i = 0; i < count; i++)
        slow += iterations[i] > 5;
    g_assert_cmpint(slow, >, 100);
    g_assert_cmpfloat_with_epsilon(mean_iterations(&ours), mean_iterations(&theirs), 0.1);
    gv_trial_clear(&ours);
    gv_trial_clear(&theirs);
    gv_backend_free(cpu);
}

static void assert_refused(gv_backend *backend, gv_field_params params, const char *name) {
    g_autoptr(GError) error = nullptr;
    gv_frame_shape shape = {WIDTH, HEIGHT, GV_U8, 1, 255};
    g_assert_null(gv_correlator_new(backend, &params, &shape, &error));
    g_assert_error(error, GV_ERROR, GV_ERROR_INVALID);
    g_assert_true(g_str_has_prefix(error->message, name));
}

static void test_refusals(gv_backend *backend) {
    const gv_field_params defaults = gv_trial_defaults();
    static uint8_t black[WIDTH * HEIGHT];
    gv_field_params params = defaults;
    params.region.rectangle = (gv_rectangle){100, 0, 50, 50};
    assert_refused(backend, params, "correlation.region");
    params = defaults, params.solver.subset = 121;
    assert_refused(backend, params, "correlation.subset");
    params = defaults, params.step = 500;
    assert_refused(backend, params, "correlation.step");
    params = defaults, params.solver.pyramid_first = 5;
    assert_refused(backend, params, "correlation.pyramid.first");
    params = defaults, params.region.mask = &(gv_image){gv_layout_mono(WIDTH, HEIGHT, GV_U8), black};
    assert_refused(backend, params, "correlation.mask");
    params.region.mask = &(gv_image){gv_layout_mono(HEIGHT, WIDTH, GV_U8), black};
    assert_refused(backend, params, "correlation.mask");
    params = defaults, params.region.polygon_count = 1;
    params.region.polygons = &(gv_polygon){(gv_point[]){{500, 0}, {600, 0}, {600, 90}}, 3};
    assert_refused(backend, params, "correlation.polygons");
    params = defaults, params.sector_group_count = 1;
    params.sectors =
        &(gv_sector_group){GV_SECTORS_ANNULUS, .centre = {60, 60}, .outer_radius = 90, .split = {1, 4}};
    assert_refused(backend, params, "correlation.sectors");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_backends("/correlator/models", test_models);
    gv_test_add_backends("/correlator/interpolations", test_interpolations);
    gv_test_add_backends("/correlator/random-geometry", test_random_geometry);
    gv_test_add_backends("/correlator/any-turn", test_any_turn);
    gv_test_add_backends("/correlator/agrees-with-one-cpu-thread", test_agrees_with_one_cpu_thread);
    gv_test_add_backends("/correlator/colour-channels", test_colour_channels);
    gv_test_add_widest_backends("/correlator/references-and-descriptions", test_references_and_descriptions);
    gv_test_add_widest_backends("/correlator/fixed-reference", test_fixed_reference_is_never_updated);
    gv_test_add_widest_backends("/correlator/starts", test_starts);
    gv_test_add_widest_backends("/correlator/iteration-limit", test_iteration_limit);
    gv_test_add_widest_backends("/correlator/slow-subsets", test_slow_subsets_of_a_dense_grid);
    gv_test_add_widest_backends("/correlator/strain-measures", test_strain_measures);
    gv_test_add_widest_backends("/correlator/faint-texture", test_faint_texture_on_a_high_level);
    gv_test_add_widest_backends("/correlator/clipped-speckles", test_clipped_speckles);
    gv_test_add_widest_backends("/correlator/saved-state", test_saved_state_continues_exactly);
    gv_test_add_widest_backends("/correlator/refusals", test_refusals);
    return g_test_run();
}
