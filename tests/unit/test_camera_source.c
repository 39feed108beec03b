/* The camera source against an embedded fake GigE camera, with no engine between. */
#include "source/specimen.h"
#include "support/fake_camera.h"
#include "support/network.h"
#include "support/sources.h"

#include <string.h>

static const gv_fake_camera_options options = {
    .specimen = {.width = 96, .height = 64, .bits = 8, .period = 10, .shift_x = 2, .noise = 1, .speckle = 5},
    .format = "Mono8",
    .serial = "GV01",
    .fps = 200,
    .first_id = 65530,
};
static const char settings[] = "{\"source\": {\"type\": \"camera\", \"camera\": \"127.0.0.1\"}}";

static void check_picture(const gv_capture *frame) {
    int64_t picture = frame->camera_ns / GV_FAKE_TICK_NS - 1;
    uint8_t expected[96 * 64];
    gv_specimen *specimen = gv_specimen_new(&options.specimen);
    gv_pose pose = gv_specimen_pose(specimen, picture);
    gv_specimen_render(specimen, &pose, (uint32_t)(picture % 10), expected);
    gv_specimen_free(specimen);
    g_assert_cmpmem(frame->image.data, gv_layout_bytes(&frame->image.layout), expected, sizeof expected);
    g_assert_cmpuint(frame->frame_id, ==, options.first_id + picture);
}

static void test_captures_into_the_ring(void) {
    enum { SLOTS = 4, BYTES = 96 * 64 };
    alignas(4096) static uint8_t ring[SLOTS][BYTES];
    gv_fake_camera *camera = gv_fake_camera_new(&options, nullptr);
    gv_source *source = gv_test_source_open(settings);
    gv_test_source_await(source, GV_SOURCE_LAYOUT);
    for (int run = 0; run < 10; run++) {
        gv_source_info info;
        g_assert_true(gv_source_describe(source, &info));
        g_assert_cmpuint(info.slot_bytes, ==, BYTES);
        g_assert_true(gv_source_start(source, (void *[]){ring[0], ring[1], ring[2], ring[3]}, 1 + run % SLOTS,
                                      nullptr));
        for (int i = 0; i < 5; i++) {
            gv_capture frame = gv_test_source_await(source, GV_SOURCE_FRAME);
            g_assert_true(frame.image.data == ring[frame.slot]);
            check_picture(&frame);
            gv_source_release(source, frame.slot);
        }
        gv_source_stop(source);

        memset(ring, 0, sizeof ring);
        g_usleep(12000);
        g_assert_cmpmem(ring, sizeof ring, (uint8_t[sizeof ring]){}, sizeof ring);
    }
    gv_source_free(source);
    gv_fake_camera_free(camera);
}

static void test_every_lost_frame_is_counted_once(void) {
    gv_fake_camera *camera = gv_fake_camera_new(&options, nullptr);
    gv_fake_camera_set_faults(camera, &(gv_fake_faults){.lose_every = 4, .skip_every = 7});
    gv_source *source = gv_test_source_open(settings);
    gv_test_source_start(source, 64);
    gv_capture capture = gv_test_source_await(source, GV_SOURCE_FRAME);
    uint64_t accounted = capture.frame_id;
    uint64_t drops[GV_DROP_COUNT] = {};
    while (accounted < 65530 + 60) {
        if (gv_source_next(source, INT64_MAX, &capture, nullptr) == GV_SOURCE_DROPPED) {
            drops[capture.cause] += capture.dropped;
            accounted += capture.dropped;
            continue;
        }
        g_assert_cmpuint(capture.frame_id, ==, ++accounted);
        check_picture(&capture);
        gv_source_release(source, capture.slot);
    }
    g_assert_cmpuint(drops[GV_DROP_INCOMPLETE], >=, 10);
    g_assert_cmpuint(drops[GV_DROP_OVERRUN], >=, 6);
    gv_source_free(source);
    gv_fake_camera_free(camera);
}

static void skip(void) {
    g_test_skip("a private network needs CAP_SYS_ADMIN; the system tests cover the camera without one");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    bool isolated = gv_test_isolate_network();
    g_test_add_func("/camera/ring", isolated ? test_captures_into_the_ring : skip);
    g_test_add_func("/camera/lost-frames", isolated ? test_every_lost_frame_is_counted_once : skip);
    return g_test_run();
}
