/* Recording from the simulator through the engine, beside plain sequential writes to the same disk. Both are
 * timed until the data is durable. GPUVISION_BENCH_DISK names the folder; by default it is the present one.
 */
#include "base/clock.h"
#include "recording/recording.h"
#include "support/bench.h"
#include "support/lab_rig.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum { PLAIN_BLOCK = 4 << 20, ROUNDS = 3 };
constexpr double FLOOR_SHARE = 0.8;

typedef struct {
    const char *name;
    int width, height;
    bool compress, quick;
} record_case;

static double seconds_since(int64_t began) {
    return (double)(gv_clock_steady() - began) * 1e-9;
}

static double time_plain(const char *path, size_t bytes) {
    g_autofree uint32_t *block = g_malloc(PLAIN_BLOCK);
    for (size_t i = 0; i < PLAIN_BLOCK / sizeof *block; i++)
        block[i] = (uint32_t)i * 2654435761U;
    int64_t began = gv_clock_steady();
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = fd >= 0;
    for (size_t done = 0; ok && done < bytes; done += PLAIN_BLOCK)
        ok = write(fd, block, MIN(PLAIN_BLOCK, bytes - done)) == (ssize_t)MIN(PLAIN_BLOCK, bytes - done);
    ok = ok && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return ok ? seconds_since(began) : NAN;
}

static bool holds_frames(const char *path, int frames) {
    g_autoptr(gv_recording) recording = gv_recording_open(path, nullptr);
    gv_image last = {};
    if (!recording || gv_recording_rows(recording, GV_TABLE_FRAMES) != frames ||
        !gv_recording_image(recording, GV_TABLE_FRAMES, frames - 1, &last, nullptr))
        return false;
    g_autofree uint8_t *pixels = last.data;
    size_t bytes = gv_layout_bytes(&last.layout), changes = 0;
    for (size_t i = 1; i < bytes; i++)
        changes += pixels[i] != pixels[i - 1];
    return changes > bytes / 2;
}

static double time_recording(const gv_lab_rig *rig, int frames) {
    int64_t began = gv_clock_steady();
    if (!gv_recorder_begin(rig->recorder, "test", nullptr, nullptr))
        return NAN;
    gv_lab_rig_run(rig, frames);
    bool ok = gv_lab_rig_finish(rig);
    double seconds = seconds_since(began);
    return ok && holds_frames(rig->path, frames) ? seconds : NAN;
}

/* Freeing a file's blocks keeps a disk busy, which must not count against whichever comes next. */
static void discard(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *folder = g_path_get_dirname(path);
    if (fd >= 0 && close(fd) == 0 && unlink(path) == 0 && (fd = open(folder, O_RDONLY | O_CLOEXEC)) >= 0) {
        fsync(fd);
        close(fd);
    }
}

static void measure(const record_case *what) {
    size_t frame_bytes = (size_t)what->width * what->height;
    size_t budget = what->compress ? 128U << 20 : gv_bench_quick() ? 512U << 20 : 1024U << 20;
    int frames = (int)(budget / frame_bytes);
    g_autofree char *settings =
        g_strdup_printf("{\"pipeline\": [], \"source.fps\": 0, \"record.compress\": %s, \"simulator\": "
                        "{\"width\": %d, \"height\": %d, \"period\": 4}}",
                        what->compress ? "true" : "false", what->width, what->height);
    const char *disk = g_getenv("GPUVISION_BENCH_DISK");
    gv_lab_rig rig = gv_lab_rig_new(disk ? disk : ".", settings, nullptr);
    gv_lab_rig_run(&rig, 8);
    double ours = INFINITY, plain = INFINITY, megabytes = (double)(frames * frame_bytes) / 1e6;
    bool right = true;
    for (int round = 0; round < (gv_bench_quick() ? 2 : ROUNDS); round++) {
        plain = fmin(plain, time_plain(rig.path, frames * frame_bytes));
        discard(rig.path);
        double seconds = time_recording(&rig, frames);
        right = right && !isnan(seconds);
        ours = fmin(ours, seconds);
        discard(rig.path);
    }
    gv_lab_rig_free(&rig);
    if (right)
        GV_BENCH_REPORT(what->name, "MB/s", megabytes / ours, .limit = megabytes / plain,
                        .floor = what->compress ? 0 : FLOOR_SHARE * megabytes / plain,
                        .note = "the limit is plain sequential writing and fsync, in the same run");
    else
        gv_bench_wrong(what->name, "the file does not hold all %d frames", frames);
}

int main(int argc, char **argv) {
    static const record_case cases[] = {{"record/2448x2048", 2448, 2048, .quick = true},
                                        {"record/640x480", 640, 480, .quick = false},
                                        {"record/2448x2048/compressed", 2448, 2048, .compress = true}};
    gv_bench_init(argc, argv);
    /* The back end plays no part, so the rows are measured once. */
    for (size_t i = 0; !gv_bench_on_gpu() && i < G_N_ELEMENTS(cases); i++)
        if (gv_bench_wanted(cases[i].name) && (cases[i].quick || !gv_bench_quick()))
            measure(&cases[i]);
    return 0;
}
