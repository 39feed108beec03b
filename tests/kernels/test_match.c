/* The match stage on speckle whose every dot was moved by a known transform. */
#include "compute/match/matcher.h"
#include "support/backends.h"
#include "support/dots.h"
#include "support/staging.h"

#include <math.h>

enum { CELL = 64 };

typedef struct {
    gv_queue *queue;
    gv_test_image input;
    gv_matcher *matcher;
    gv_dots dots;
} rig;

static void stage(rig *test) {
    gv_frame_stage(test->queue, test->input.frame, &test->input.image, test->input.kind);
    gv_test_wait(test->queue);
}

static void take_reference(rig *test) {
    stage(test);
    g_assert_true(gv_matcher_set_reference(test->matcher, test->input.frame, nullptr));
}

static gv_dots moved(const rig *test, double degrees, double zoom, double dx, double dy) {
    return gv_dots_moved(test->dots, &test->input.image.layout, degrees, zoom, dx, dy);
}

static rig rig_new(gv_backend *backend, gv_image_layout layout, double radius, gv_match_params params) {
    g_autoptr(GError) error = nullptr;
    rig test = {gv_test_queue(backend), gv_test_image_new(backend, layout, GV_MEMORY_SHARED, false),
                .dots = {.seed = 1, .radius = radius, .noise = 2}};
    test.matcher = gv_matcher_new(backend, &params, &test.input.frame->shape, &error);
    g_assert_no_error(error);
    test.dots = moved(&test, 0, 1, 0, 0);
    gv_dots_draw(&test.dots, &test.input.image);
    take_reference(&test);
    return test;
}

static void rig_free(rig *test) {
    gv_matcher_free(test->matcher);
    gv_test_image_free(&test->input);
    gv_queue_free(test->queue);
}

static const gv_matches *match_image(rig *test) {
    stage(test);
    g_assert_true(gv_matcher_match(test->matcher, test->input.frame, nullptr));
    return gv_matcher_result(test->matcher);
}

static const gv_matches *match(rig *test, const gv_dots *dots) {
    gv_dots_draw(dots, &test->input.image);
    return match_image(test);
}

static bool in_view(const gv_image_layout *layout, const double at[2], double margin) {
    return MIN(at[0], at[1]) >= margin && at[0] <= layout->width - margin && at[1] <= layout->height - margin;
}

/* The share of the reference's cells still in view that hold a right pair. */
static double coverage(const gv_image_layout *layout, const gv_dots *dots, const bool *covered) {
    int columns = layout->width / CELL + 1, visible = 0, hit = 0;
    for (int cell = 0; cell < columns * (layout->height / CELL + 1); cell++) {
        int row = cell / columns;
        double centre[2] = {(cell % columns + 0.5) * CELL, (row + 0.5) * CELL}, now[2];
        gv_dots_map(dots, layout, centre[0], centre[1], now);
        if (in_view(layout, centre, CELL / 2.0) && in_view(layout, now, CELL / 2.0)) {
            visible++;
            hit += covered[cell];
        }
    }
    return (double)hit / visible;
}

static void assert_good_pairs(const rig *test, const gv_dots *dots, const gv_matches *matches, int fewest) {
    const gv_image_layout *layout = &test->input.image.layout;
    double turn = atan2(dots->transform[3], dots->transform[0]),
           zoom = hypot(dots->transform[0], dots->transform[3]);
    int columns = layout->width / CELL + 1, right = 0, alike = 0;
    g_autofree bool *covered = g_new0(bool, columns *(layout->height / CELL + 1));
    for (int i = 0; i < matches->count; i++) {
        double truth[2];
        gv_dots_map(dots, layout, matches->from[i].x, matches->from[i].y, truth);
        double miss = hypot(matches->to[i].x - truth[0], matches->to[i].y - truth[1]);
        g_assert_true(!matches->inlier[i] || miss < 4);
        if (miss > 2)
            continue;
        right++;
        alike += fabs(remainder(matches->rotation[i] - turn, 2 * G_PI)) < 0.15 &&
                 fabs(matches->scale[i] / zoom - 1) < 0.15;
        covered[(int)matches->from[i].y / CELL * columns + (int)matches->from[i].x / CELL] = true;
    }
    g_test_message("r %.1f turn %.2f zoom %.2f: keypoints %d %d, pairs %d, right %d, alike %d, coverage "
                   "%.2f, residual %.2f",
                   dots->radius, turn, zoom, matches->reference_keypoints, matches->keypoints, matches->count,
                   right, alike, coverage(layout, dots, covered), matches->residual);
    g_assert_cmpint(right, >=, fewest);
    g_assert_cmpint(right, >=, 0.9 * matches->count);
    g_assert_cmpint(alike, >=, 0.9 * right);
    g_assert_cmpfloat(coverage(layout, dots, covered), >=, 0.9);
}

static void assert_transform(const rig *test, const gv_dots *dots, const gv_matches *matches) {
    const gv_image_layout *layout = &test->input.image.layout;
    const double *m = matches->transform;
    g_assert_true(matches->found);
    gv_array_list listed = {};
    gv_matches_list(matches, &listed);
    g_assert_nonnull(gv_array_list_find(&listed, "transform"));
    for (int i = 0; i < matches->count; i++) {
        double x = matches->from[i].x, y = matches->from[i].y, truth[2];
        gv_dots_map(dots, layout, x, y, truth);
        if (matches->inlier[i])
            g_assert_cmpfloat(
                hypot(m[0] * x + m[1] * y + m[2] - truth[0], m[3] * x + m[4] * y + m[5] - truth[1]), <, 0.3);
    }
}

static void check_motion(rig *test, gv_dots dots, int fewest) {
    const gv_matches *matches = match(test, &dots);
    assert_good_pairs(test, &dots, matches, fewest);
    assert_transform(test, &dots, matches);
}

static void test_any_angle_zoom_and_shift(gv_backend *backend) {
    static const double motions[][4] = {
        {37, 1, 0.3, 0.6}, {170, 0.75, 0, 0}, {-100, 1.35, 0, 0}, {0, 1, 170.5, -170.5}};
    static const double radii[] = {0.8, 1.5, 3};
    for (size_t speckle = 0; speckle < (g_getenv("GPUVISION_SANITIZER") ? 1 : G_N_ELEMENTS(radii));
         speckle++) {
        rig test = rig_new(backend, gv_layout_mono(512, 512, GV_U8), radii[speckle], GV_MATCH_DEFAULTS);
        for (size_t i = 0; i < G_N_ELEMENTS(motions); i++)
            check_motion(&test, moved(&test, motions[i][0], motions[i][1], motions[i][2], motions[i][3]),
                         150);
        rig_free(&test);
    }
}

static void test_types_sizes_and_models(gv_backend *backend) {
    static const gv_dtype types[] = {GV_U8, GV_U16, GV_F32};
    for (int i = 0; i < 3; i++) {
        gv_match_params params = GV_MATCH_DEFAULTS;
        params.keypoints = 600 + 200 * i;
        params.model = i % 2 ? GV_TRANSFORM_SIMILARITY : GV_TRANSFORM_AFFINE;
        rig test = rig_new(backend, gv_layout_mono(521 - 130 * i, 257, types[i]), 1.2, params);
        gv_dots dots = moved(&test, 10 + 80 * i, 1.1, 5, -8);
        dots.transform[0] *= params.model == GV_TRANSFORM_AFFINE ? 1.05 : 1;
        check_motion(&test, dots, 100);
        g_assert_cmpint(gv_matcher_result(test.matcher)->keypoints, <=, params.keypoints);
        rig_free(&test);
    }
}

static void test_halves_that_moved_apart(gv_backend *backend) {
    rig test = rig_new(backend, gv_layout_mono(512, 256, GV_U8), 1.5, GV_MATCH_DEFAULTS);
    gv_dots dots = test.dots;
    dots.split = 40;
    const gv_matches *matches = match(&test, &dots);
    assert_good_pairs(&test, &dots, matches, 300);
    assert_transform(&test, &dots, matches);
    g_assert_cmpint(matches->inliers, <, 0.7 * matches->count);
    rig_free(&test);
}

static void assert_no_transform(const gv_matches *matches) {
    g_assert_false(matches->found);
    g_assert_true(isnan(matches->transform[0]));
    gv_array_list listed = {};
    gv_matches_list(matches, &listed);
    g_assert_null(gv_array_list_find(&listed, "transform"));
    for (int i = 0; i < matches->count; i++)
        g_assert_false(matches->inlier[i]);
}

static void test_nothing_to_find(gv_backend *backend) {
    gv_match_params lax = GV_MATCH_DEFAULTS;
    for (int round = 0; round < 3; round++) {
        lax.ratio = round ? 1 : lax.ratio;
        lax.tolerance = round == 2 ? 40 : lax.tolerance;
        rig test = rig_new(backend, gv_layout_mono(160, 160, GV_U8), 1.2, lax);
        test.dots.seed++;
        assert_no_transform(match(&test, &test.dots));
        memset(test.input.image.data, 100 * round, gv_layout_bytes(&test.input.image.layout));
        assert_no_transform(match_image(&test));
        take_reference(&test);
        assert_no_transform(match_image(&test));
        g_assert_cmpint(gv_matcher_result(test.matcher)->keypoints, ==, 0);
        rig_free(&test);
    }
    static const int cramped[][2] = {{1, 1}, {13, 13}, {300, 2}, {3, 300}};
    for (size_t i = 0; i < G_N_ELEMENTS(cramped); i++) {
        rig test =
            rig_new(backend, gv_layout_mono(cramped[i][0], cramped[i][1], GV_U8), 1.2, GV_MATCH_DEFAULTS);
        assert_no_transform(match_image(&test));
        rig_free(&test);
    }
}

static void test_pixels_that_are_not_numbers(gv_backend *backend) {
    rig test = rig_new(backend, gv_layout_mono(256, 256, GV_F32), 1.2, GV_MATCH_DEFAULTS);
    gv_dots dots = moved(&test, 20, 1, 0, 0);
    gv_dots_draw(&dots, &test.input.image);
    ((float *)test.input.image.data)[100 * 256 + 100] = NAN;
    ((float *)test.input.image.data)[200 * 256 + 30] = INFINITY;
    assert_transform(&test, &dots, match_image(&test));
    rig_free(&test);
}

static void test_same_frames_give_same_bits(gv_backend *backend) {
    g_autofree char *first = nullptr;
    for (int round = 0; round < 3; round++) {
        rig test = rig_new(backend, gv_layout_mono(170, 170, GV_U8), 1, GV_MATCH_DEFAULTS);
        gv_dots other = moved(&test, 5, 1, 0, 0), dots = moved(&test, 60, 0.9, 3, 4);
        if (round == 1)
            match(&test, &other);
        gv_array_list listed = {}, *arrays = &listed;
        gv_matches_list(match(&test, &dots), arrays);
        g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
        for (int i = 0; i < arrays->count; i++)
            g_checksum_update(sum, arrays->items[i].data, (gssize)gv_array_bytes(&arrays->items[i]));
        first = first ? first : g_strdup(g_checksum_get_string(sum));
        g_assert_cmpstr(g_checksum_get_string(sum), ==, first);
        rig_free(&test);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_widest_backends("/match/any-angle-zoom-and-shift", test_any_angle_zoom_and_shift);
    gv_test_add_backends("/match/types-sizes-and-models", test_types_sizes_and_models);
    gv_test_add_widest_backends("/match/halves-that-moved-apart", test_halves_that_moved_apart);
    gv_test_add_widest_backends("/match/nothing-to-find", test_nothing_to_find);
    gv_test_add_widest_backends("/match/pixels-that-are-not-numbers", test_pixels_that_are_not_numbers);
    gv_test_add_widest_backends("/match/same-bits", test_same_frames_give_same_bits);
    return g_test_run();
}
