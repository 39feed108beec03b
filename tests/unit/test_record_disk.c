/* Recording on a disk that hangs or fails. HDF5's writes come through this program's own pwrite. */
#include "recording/recording.h"
#include "support/lab_rig.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char LIVE[] = "{\"pipeline\": [\"gauges\"], \"source.fps\": 300, \"memory.max_wait\": 60,"
                           " \"gauges\": [{\"name\": \"g\", \"from\": [30, 40], \"to\": [90, 40]}],"
                           " \"simulator\": {\"width\": 128, \"height\": 96}, \"record.buffer\": 1}";

static atomic_bool hanging, failing;
static atomic_int gap_events, failure_events;

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    while (hanging)
        g_usleep(1000);
    /* A file with no name is in memory, not on the disk. */
    struct stat file;
    if (!failing || (fstat(fd, &file) == 0 && file.st_nlink == 0))
        return syscall(SYS_pwrite64, fd, buf, n, offset);
    errno = EIO;
    return -1;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return pwrite64(fd, buf, n, offset);
}

static void count_event(void *, const gv_message *message) {
    const char *type = message->topic == GV_TOPIC_EVENT ? gv_json_string(message->json, "type", "") : "";
    gap_events += g_str_equal(type, "record_gap");
    failure_events += g_str_equal(type, "record_failed");
}

static void await(const gv_lab_rig *rig, const char *path, double more) {
    double wanted = gv_lab_rig_number(rig, path) + more;
    for (int waited_ms = 0; !(gv_lab_rig_number(rig, path) >= wanted); waited_ms += 5) {
        g_assert_cmpint(waited_ms, <, 120000);
        g_usleep(5000);
    }
}

static gv_lab_rig begin(void) {
    static const gv_sink_ops ops = {.name = "events", .take = count_event};
    gv_lab_rig rig = gv_lab_rig_new(g_get_tmp_dir(), LIVE, &(gv_sink){&ops, nullptr});
    g_assert_true(gv_recorder_begin(rig.recorder, "test", nullptr, nullptr));
    g_assert_true(gv_engine_start(rig.engine, 0, nullptr));
    await(&rig, "record.written", 5);
    return rig;
}

static void test_hang(void) {
    gv_lab_rig rig = begin();
    hanging = true;
    await(&rig, "record.lost_by.frames", 1);
    await(&rig, "frames.processed", 30);
    g_assert_cmpint(gap_events, >=, 1);
    hanging = false;
    await(&rig, "record.written", 120);
    gv_engine_stop(rig.engine);
    g_assert_true(gv_lab_rig_finish(&rig));

    g_autoptr(gv_recording) recording = gv_recording_open(rig.path, nullptr);
    g_autoptr(GArray) gaps = gv_recording_gaps(recording, nullptr);
    int64_t lost = 0, frames = gv_recording_rows(recording, GV_TABLE_FRAMES);
    for (const gv_gap *gap = (gv_gap *)gaps->data; gap < (gv_gap *)gaps->data + gaps->len; gap++) {
        int64_t row = 0;
        g_assert_true(
            gv_table_find(gv_recording_table(recording, GV_TABLE_FRAMES), gap->first, &row, nullptr));
        if (gap->stream == GV_TABLE_FRAMES && gap->cause == GV_GAP_SLOW_DISK) {
            g_assert_cmpint(row, ==, -1);
            lost += gap->count;
        }
    }
    g_assert_cmpint(lost, >=, 20);
    g_assert_cmpfloat(lost, ==, gv_lab_rig_number(&rig, "record.lost_by.frames"));
    g_assert_cmpfloat(frames + lost, ==, gv_lab_rig_number(&rig, "frames.processed"));
    /* Results outlast images when the buffer fills. */
    g_assert_cmpint(gv_recording_rows(recording, GV_TABLE_GAUGES), >=, frames + 20);
    gv_lab_rig_free(&rig);
}

static void test_failure(void) {
    gv_lab_rig rig = begin();
    failing = true;
    while (failure_events == 0)
        await(&rig, "frames.processed", 5);
    await(&rig, "frames.processed", 5);
    g_assert_false(gv_lab_rig_finish(&rig));
    failing = false;
    gv_recording *recording = gv_recording_open(rig.path, nullptr);
    g_assert_nonnull(recording);
    g_assert_cmpfloat(gv_recording_rows(recording, GV_TABLE_FRAMES), >=,
                      gv_lab_rig_number(&rig, "record.written"));
    gv_recording_free(recording);
    g_assert_cmpint(unlink(rig.path), ==, 0);
    g_assert_true(gv_recorder_begin(rig.recorder, "test", nullptr, nullptr));
    await(&rig, "record.written", 5);
    g_assert_true(gv_lab_rig_finish(&rig));
    gv_lab_rig_free(&rig);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/record/disk/a-hang-leaves-a-gap-and-measurement-goes-on", test_hang);
    g_test_add_func("/record/disk/a-failure-is-told-and-the-next-recording-works", test_failure);
    return g_test_run();
}
