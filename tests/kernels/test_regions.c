/* Regions that cut subsets, and sectors. */
#include "support/backends.h"
#include "support/trial.h"

#include <math.h>

enum { SIDE = 160 };

static const gv_look ordinary = {.noise = 1};

static gv_trial begin(gv_backend *backend, gv_field_params params) {
    params.outputs = GV_OUTPUT_PIXELS;
    gv_trial trial = gv_trial_new(backend, &params, gv_layout_mono(SIDE, SIDE, GV_U8));
    gv_trial_reference(&trial, ordinary);
    return trial;
}

static int pixels_at(const gv_trial *trial, int x, int y) {
    const gv_grid *grid = &trial->field->grid;
    const int32_t *pixels = gv_test_array(&trial->field->points, "pixels");
    return pixels[(y - grid->y0) / grid->step * grid->columns + (x - grid->x0) / grid->step];
}

static void test_rectangle(gv_backend *backend) {
    gv_field_params params = gv_trial_defaults();
    params.region.rectangle = (gv_rectangle){40, 45, 71, 60};
    g_auto(gv_trial) trial = begin(backend, params);
    const gv_grid expected = {40, 50, 10, 8, 6};
    g_assert_cmpmem(&trial.field->grid, sizeof expected, &expected, sizeof expected);
    gv_assert_complete(gv_trial_solve(&trial, (gv_motion){.shift = {3.3, 1.1}, .stretch = {0.01}}, ordinary));
    g_assert_cmpint(pixels_at(&trial, 40, 50), ==, 16 * 21);
    g_assert_cmpint(pixels_at(&trial, 70, 70), ==, 31 * 31);
    const float *exx = gv_test_array(&trial.field->points, "exx");
    for (int i = 0; i < expected.columns * expected.rows; i++)
        g_assert_cmpfloat_with_epsilon(exx[i], 0.01005, 1e-3);
}

/* The hole is far thinner than a pixel, and the two sides slide apart along it. */
static void test_hairline_hole(gv_backend *backend) {
    for (gv_reference_policy policy = GV_REFERENCE_AUTO; policy <= GV_REFERENCE_PREVIOUS; policy += 2) {
        gv_field_params params = gv_trial_defaults();
        params.solver.reference = policy;
        params.region = (gv_region){.polygon_count = 1, .hole_count = 1};
        params.region.polygons =
            &(gv_polygon){(gv_point[]){{15, 15}, {145, 15}, {145, 145}, {45, 145}, {15, 100}}, 5};
        params.region.holes = &(gv_polygon){(gv_point[]){{84.1F, -5}, {84.2F, -5}, {84.2F, 170}}, 3};
        g_auto(gv_trial) trial = begin(backend, params);
        for (int frame = 1; frame <= 3; frame++)
            gv_assert_complete(
                gv_trial_solve(&trial, (gv_motion){.crack_x = 84.15, .opening = {0, 0.6 * frame}}, ordinary));
        g_assert_cmpint(pixels_at(&trial, 80, 70), ==, 19 * 31);
        g_assert_cmpint(pixels_at(&trial, 90, 70), ==, 21 * 31);
        g_assert_cmpint(pixels_at(&trial, 20, 140), ==, 0);
        const float *exy = gv_test_array(&trial.field->points, "exy");
        for (int i = 0; i < trial.field->grid.columns * trial.field->grid.rows; i++)
            if (!isnan(exy[i])) /* across the slit it would be 0.03 */
                g_assert_cmpfloat(fabsf(exy[i]), <, 0.002);
    }
}

static void assert_carried(const gv_trial *trial, const float *before, const float *after, double tolerance) {
    double expected[2];
    gv_motion_apply(&trial->motion, (double[]){before[0], before[1]}, expected);
    g_assert_cmpfloat(hypot(after[0] - expected[0], after[1] - expected[1]), <, tolerance);
}

static void assert_sectors_follow(const gv_trial *trial) {
    const gv_array *outline = gv_array_list_find(&trial->field->sectors, "sector_outline");
    const uint8_t *status = gv_test_array(&trial->field->sectors, "sector_status");
    const float *centres = gv_test_array(&trial->field->sectors, "sector_centre"), *vertices = outline->data;
    const float *u = gv_test_array(&trial->field->sectors, "sector_u");
    size_t count = outline->shape[2];
    for (size_t i = 0; i < outline->shape[0]; i++) {
        g_assert_cmpint(status[i], ==, GV_STATUS_OK);
        assert_carried(trial, centres + 4 * i, centres + 4 * i + 2, 0.05);
        g_assert_cmpfloat_with_epsilon(u[i], centres[4 * i + 2] - centres[4 * i], 1e-3);
        for (size_t k = 0; k < count; k++)
            assert_carried(trial, vertices + 2 * (2 * i * count + k),
                           vertices + 2 * ((2 * i + 1) * count + k), 0.3);
    }
}

static void test_sectors(gv_backend *backend) {
    const gv_sector_group groups[] = {
        {GV_SECTORS_RECTANGLE, {35, 40, 91, 80}, .split = {3, 2}},
        {GV_SECTORS_ANNULUS, .centre = {80, 80}, .inner_radius = 12, .outer_radius = 56, .split = {2, 3}},
        {GV_SECTORS_OUTLINE, .outline = {(gv_point[]){{30, 30}, {130, 40}, {70, 130}}, 3}},
    };
    for (int variant = 0; variant < 4; variant++) {
        gv_field_params params = gv_trial_defaults();
        params.sectors = groups;
        params.sector_group_count = G_N_ELEMENTS(groups);
        params.solver.model = variant == 1 ? GV_MODEL_QUADRATIC : GV_MODEL_AFFINE;
        params.solver.reference = variant >= 2 ? GV_REFERENCE_PREVIOUS : GV_REFERENCE_AUTO;
        params.description = variant == 3 ? GV_EULERIAN : GV_LAGRANGIAN;
        g_auto(gv_trial) trial = begin(backend, params);
        for (int frame = 1; frame <= 3; frame++) {
            gv_trial_solve(&trial,
                           (gv_motion){.centre = {80, 80},
                                       .shift = {5.5, -frame},
                                       .stretch = {0.01 * frame},
                                       .degrees = 5 * frame},
                           ordinary);
            assert_sectors_follow(&trial);
        }
        const int32_t *pixels = gv_test_array(&trial.field->sectors, "sector_pixels");
        int in_rectangle = 0, in_annulus = 0;
        for (int i = 0; i < 6; i++)
            in_rectangle += pixels[i], in_annulus += pixels[6 + i];
        double carried = variant == 2 ? 1.02 : 1;
        g_assert_cmpfloat_with_epsilon(in_rectangle, carried * 91 * 80, variant == 2 ? 20 : 0.5);
        g_assert_cmpfloat_with_epsilon(in_annulus, carried * M_PI * (56 * 56 - 12 * 12), 30);
        gv_trial_solve(&trial, trial.motion, (gv_look){.dimming = 1});
        g_assert_true(isnan(((const float *)gv_test_array(&trial.field->sectors, "sector_u"))[0]));
    }
}

static void test_million_pixel_sector(gv_backend *backend) {
    gv_field_params params = gv_trial_defaults();
    params.step = 250;
    params.sectors = &(gv_sector_group){GV_SECTORS_RECTANGLE, {20, 20, 1000, 1000}, .split = {1, 1}};
    params.sector_group_count = 1;
    g_auto(gv_trial) trial = gv_trial_new(backend, &params, gv_layout_mono(1040, 1040, GV_U8));
    gv_trial_reference(&trial, ordinary);
    gv_trial_solve(&trial, (gv_motion){.centre = {520, 520}, .shift = {2.3, 1.6}, .stretch = {0.01, -0.003}},
                   ordinary);
    assert_sectors_follow(&trial);
    const float *warp = gv_test_array(&trial.field->sectors, "sector_warp");
    g_assert_cmpfloat_with_epsilon(warp[2], 0.01, 2e-6);
    g_assert_cmpfloat_with_epsilon(warp[5], -0.003, 2e-6);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_backends("/regions/rectangle", test_rectangle);
    gv_test_add_backends("/regions/hairline-hole", test_hairline_hole);
    gv_test_add_backends("/regions/sectors", test_sectors);
    gv_test_add_widest_backends("/regions/million-pixel-sector", test_million_pixel_sector);
    return g_test_run();
}
