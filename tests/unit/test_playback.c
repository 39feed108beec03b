/* The simulator and the playback that it shares with files. */
#include "base/clock.h"
#include "source/folder.h"
#include "source/specimen.h"
#include "support/sources.h"

#include <math.h>
#include <string.h>

#define SMALL "\"simulator\": {\"width\": 64, \"height\": 48, \"period\": 6}"

static void test_order_survives_restarts(void) {
    gv_source *source = gv_test_source_open("{\"source.fps\": 0, " SMALL "}");
    g_autoptr(GPtrArray) cycle = g_ptr_array_new_with_free_func(g_free);
    uint64_t expected = 1;
    for (int slots = 1; slots <= 13; slots++) {
        gv_source_info info = gv_test_source_start(source, slots);
        g_assert_true(info.lossless);
        for (int i = 0; i < 20; i++, expected++) {
            gv_capture frame = gv_test_source_await(source, GV_SOURCE_FRAME);
            g_assert_cmpuint(frame.frame_id, ==, expected);
            if (cycle->len < 6)
                g_ptr_array_add(cycle, g_memdup2(frame.image.data, info.slot_bytes));
            for (unsigned phase = 0; phase < cycle->len; phase++)
                g_assert_cmpint(memcmp(frame.image.data, cycle->pdata[phase], info.slot_bytes) == 0, ==,
                                phase == (expected - 1) % 6);
            gv_source_release(source, frame.slot);
        }
        gv_source_stop(source);
    }
    gv_source_rewind(source);
    gv_test_source_start(source, 2);
    g_assert_cmpuint(gv_test_source_await(source, GV_SOURCE_FRAME).frame_id, ==, 1);
    gv_source_free(source);
}

static void test_slow_consumer_loses_counted_frames(void) {
    gv_source *source = gv_test_source_open("{\"source.fps\": 2000, " SMALL "}");
    g_assert_false(gv_test_source_start(source, 2).lossless);
    uint64_t accounted = 0;
    uint64_t dropped = 0;
    for (int frames = 0; frames < 10;) {
        gv_capture capture;
        gv_source_event event = gv_source_next(source, INT64_MAX, &capture, nullptr);
        if (event == GV_SOURCE_DROPPED) {
            g_assert_cmpint(capture.cause, ==, GV_DROP_OVERRUN);
            accounted += capture.dropped;
            dropped += capture.dropped;
            continue;
        }
        g_assert_cmpint(event, ==, GV_SOURCE_FRAME);
        g_assert_cmpuint(capture.frame_id, ==, ++accounted);
        g_usleep(5000);
        gv_source_release(source, capture.slot);
        frames++;
    }
    g_assert_cmpuint(dropped, >, 0);
    gv_source_free(source);
}

static void test_paced_frames_never_come_early(void) {
    gv_source *source = gv_test_source_open("{\"source.fps\": 100, " SMALL "}");
    int64_t start = gv_clock_steady();
    gv_test_source_start(source, 8);
    for (int i = 0; i < 6; i++)
        gv_test_source_await(source, GV_SOURCE_FRAME);
    g_assert_cmpint(gv_clock_steady() - start, >=, 50000000);
    gv_source_wake(source);
    g_assert_cmpint(gv_source_next(source, INT64_MAX, &(gv_capture){}, nullptr), ==, GV_SOURCE_IDLE);
    gv_source_free(source);
}

static void test_pose_inverts_and_tells_the_truth(void) {
    gv_pose rest = {.centre_x = 50, .centre_y = 40, .neck_width = 12};
    gv_pose necked = {50, 40, -0.4, 0.1, 4, 12, 0.7, 3, -2};
    for (int x = -100; x < 200; x += 7) {
        gv_position back = gv_pose_invert(&necked, gv_pose_apply(&necked, (gv_position){x, 9}));
        g_assert_cmpfloat_with_epsilon(back.x, x, 1e-6);
        g_assert_cmpfloat_with_epsilon(back.y, 9, 1e-6);
    }
    gv_pose turned = {50, 40, 0.1, 0, 0, 12, G_PI / 2, 3, -2};
    gv_attributes truth = {};
    gv_pose_truth(&rest, &turned, &truth);
    g_assert_cmpfloat_with_epsilon(gv_attributes_number(&truth, "truth.u"), 3, 1e-8);
    g_assert_cmpfloat_with_epsilon(gv_attributes_number(&truth, "truth.dvdx"), 1.1, 1e-8);
    g_assert_cmpfloat_with_epsilon(gv_attributes_number(&truth, "truth.exx"), (1.1 * 1.1 - 1) / 2, 1e-8);
    g_assert_cmpfloat_with_epsilon(gv_attributes_number(&truth, "truth.exy"), 0, 1e-8);
}

/* A whole-pixel shift moves the pattern exactly, so all that is left of the difference is the noise. */
static void test_specimen_moves_and_has_the_stated_noise(void) {
    enum { SIDE = 128 };
    static uint16_t before[SIDE][SIDE];
    static uint16_t after[SIDE][SIDE];
    gv_specimen *specimen = gv_specimen_new(&(gv_simulator_params){.width = SIDE,
                                                                   .height = SIDE,
                                                                   .bits = 12,
                                                                   .period = 2,
                                                                   .shift_x = 3,
                                                                   .shift_y = 2,
                                                                   .noise = 2,
                                                                   .speckle = 5});
    gv_pose rest = gv_specimen_pose(specimen, 0);
    gv_pose peak = gv_specimen_pose(specimen, 1);
    gv_specimen_render(specimen, &rest, 0, before);
    gv_specimen_render(specimen, &peak, 1, after);
    double squares = 0;
    int darkest = 4095;
    int brightest = 0;
    for (int y = 0; y < 100; y++) {
        for (int x = 0; x < 100; x++) {
            squares += pow(after[y + 2][x + 3] - before[y][x], 2);
            darkest = MIN(darkest, before[y][x]);
            brightest = MAX(brightest, before[y][x]);
        }
    }
    g_assert_cmpfloat_with_epsilon(sqrt(squares / 2 / 10000) / 16, 2, 0.1);
    g_assert_true(darkest > 0 && darkest < 600 && brightest > 3500 && brightest < 4095);
    gv_specimen_free(specimen);
}

static void test_natural_order(void) {
    const char *names[] = {
        "1.tif",         "02.tif",     "2.tif",        "10.tif",   "99999999999999999999999.tif",
        "Img_9.PNG",     "img_10.png", "img_10_b.png", "shot.tif", "shot (2).tif",
        "shot (10).tif", "é 1.tif"};
    for (size_t a = 0; a < G_N_ELEMENTS(names); a++)
        for (size_t b = 0; b < G_N_ELEMENTS(names); b++)
            g_assert_cmpint(CLAMP(gv_natural_compare(names[a], names[b]), -1, 1), ==, (a > b) - (a < b));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/playback/order-survives-restarts", test_order_survives_restarts);
    g_test_add_func("/playback/slow-consumer", test_slow_consumer_loses_counted_frames);
    g_test_add_func("/playback/paced", test_paced_frames_never_come_early);
    g_test_add_func("/playback/pose", test_pose_inverts_and_tells_the_truth);
    g_test_add_func("/playback/specimen", test_specimen_moves_and_has_the_stated_noise);
    g_test_add_func("/playback/natural-order", test_natural_order);
    return g_test_run();
}
