/* Decoding image files, and the rate at which the simulator and the files source deliver frames. */
#include "formats/image_file.h"
#include "source/specimen.h"
#include "support/bench.h"
#include "support/sources.h"

#include <glib/gstdio.h>
#include <string.h>

static const gv_simulator_params speckle = {
    .width = 2448, .height = 2048, .period = 2, .noise = 1, .speckle = 5};

static void decode(void *path, int) {
    gv_image image;
    g_assert_true(gv_image_file_read(path, 0, &image, nullptr));
    g_free(image.data);
}

static void take_frames(void *source, int) {
    for (int i = 0; i < 20; i++)
        gv_source_release(source, gv_test_source_await(source, GV_SOURCE_FRAME).slot);
}

static void bench_source(const char *name, const char *settings) {
    if (!gv_bench_wanted(name))
        return;
    gv_source *source = gv_test_source_open(settings);
    gv_test_source_start(source, 16);
    take_frames(source, 0);
    GV_BENCH_REPORT(name, "frames/s", .value = 20 / gv_bench_time(take_frames, source));
    gv_source_free(source);
}

static void bench_format(const gv_image *image, const char *folder, const char *ending) {
    int bits = 8 * (int)gv_dtype_size(image->layout.dtype);
    g_autofree char *name = g_strdup_printf("source/decode/2448x2048/%s-%d", ending, bits);
    g_autofree char *path = g_strdup_printf("%s/image.%s", folder, ending);
    gv_image read = {};
    if (!gv_bench_wanted(name))
        return;
    if (gv_image_file_write(path, image, nullptr) && gv_image_file_read(path, 0, &read, nullptr) &&
        memcmp(read.data, image->data, gv_layout_bytes(&image->layout)) == 0)
        GV_BENCH_REPORT(name, "ms", 1e3 * gv_bench_time(decode, path), .note = "one thread");
    else
        gv_bench_wrong(name, "the image read back differs");
    g_free(read.data);

    g_autofree char *replay = g_strdup_printf("source/files/2448x2048/%s-%d", ending, bits);
    g_autofree char *settings = g_strdup_printf(
        "{\"source\": {\"type\": \"files\", \"path\": \"%s\", \"loop\": true, \"fps\": 0}}", path);
    if (bits == 8 && !gv_bench_quick())
        bench_source(replay, settings);
    g_unlink(path);
}

static void bench_files(int bits) {
    gv_simulator_params params = speckle;
    params.bits = bits;
    gv_specimen *specimen = gv_specimen_new(&params);
    gv_image image = {gv_specimen_layout(specimen), nullptr};
    gv_pose pose = gv_specimen_pose(specimen, 0);
    g_autofree char *folder = g_dir_make_tmp("gpuvision-bench-XXXXXX", nullptr);
    image.data = g_malloc(gv_layout_bytes(&image.layout));
    gv_specimen_render(specimen, &pose, 0, image.data);
    for (const char *const *ending = GV_CHOICES("tif", "png", "pgm", "npy"); *ending; ending++)
        bench_format(&image, folder, *ending);
    g_rmdir(folder);
    g_free(image.data);
    gv_specimen_free(specimen);
}

#define SIMULATOR(period)                                                                                    \
    "{\"source.fps\": 0, \"simulator\": {\"width\": 2448, \"height\": 2048, \"period\": " #period "}}"

int main(int argc, char **argv) {
    gv_bench_init(argc, argv);
    if (gv_bench_on_gpu() || !gv_bench_wanted("source"))
        return 0;
    bench_files(8);
    bench_files(12);
    bench_source("source/simulator/2448x2048/cycle-in-ring", SIMULATOR(8));
    bench_source("source/simulator/2448x2048/cycle-copied", SIMULATOR(19));
    return 0;
}
