/* The correlator on real tests, unmasked and with default settings: at their own size, and tiled to five
 * megapixels. A series is played forwards and then backwards, once to warm up and then timed.
 * GPUVISION_SERIES may name further folders, with colons between them. */
#include "base/clock.h"
#include "formats/image_file.h"
#include "support/bench.h"
#include "support/trial.h"

#include <stdlib.h>
#include <string.h>

enum { TILED_WIDTH = 2448, TILED_HEIGHT = 2048 };

static const char *const public_series[] = {"open_hole_sequence", "necking_series", "crack_series"};

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void clear_image(void *image) {
    g_free(((gv_image *)image)->data);
}

static GArray *read_series(const char *folder) {
    GArray *images = g_array_new(false, true, sizeof(gv_image));
    g_array_set_clear_func(images, clear_image);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, nullptr);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (gv_image_file_named(name))
            g_ptr_array_add(paths, g_build_filename(folder, name, nullptr));
    g_ptr_array_sort(paths, by_name);
    g_array_set_size(images, paths->len);
    for (unsigned i = 0; i < paths->len; i++)
        g_assert_true(gv_image_file_read(paths->pdata[i], 0, &g_array_index(images, gv_image, i), nullptr));
    return images;
}

static gv_trial stage_tiled(gv_backend *backend, const gv_image *image, int width, int height) {
    const gv_image_layout *own = &image->layout;
    gv_trial trial = gv_trial_new(backend, nullptr, gv_layout_mono(width, height, own->dtype));
    size_t pixel = gv_dtype_size(own->dtype);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += own->width)
            memcpy((char *)trial.image.data + ((size_t)y * width + x) * pixel,
                   (char *)image->data + (size_t)(y % own->height) * own->width * pixel,
                   MIN(own->width, width - x) * pixel);
    gv_trial_stage(&trial);
    return trial;
}

static void time_series(const char *name, gv_backend *backend, const GArray *images, int width, int height) {
    int count = (int)images->len, cycle = 2 * count - 2, timed = cycle * (gv_bench_on_gpu() ? 3 : 1);
    g_autofree gv_trial *frames = g_new(gv_trial, count);
    g_autofree double *times = g_new(double, timed);
    for (int i = 0; i < count; i++)
        frames[i] = stage_tiled(backend, &g_array_index(images, gv_image, i), width, height);
    gv_field_params params = gv_trial_defaults();
    gv_correlator *correlator = gv_correlator_new(backend, &params, &frames->frame->shape, nullptr);
    g_assert_true(gv_correlator_set_reference(correlator, frames->frame, nullptr));
    const gv_field *field = gv_correlator_field(correlator);
    double total = 0, ok = 0;
    for (int i = -cycle; i < timed; i++) {
        int position = (i + cycle + 1) % cycle;
        int64_t start = gv_clock_steady();
        g_assert_true(
            gv_correlator_solve(correlator, frames[MIN(position, cycle - position)].frame, nullptr));
        if (i < 0)
            continue;
        total += times[i] = 1e-9 * (double)(gv_clock_steady() - start);
        ok += field->ok;
    }
    qsort(times, timed, sizeof *times, by_value);
    g_autofree char *note =
        g_strdup_printf("median %.2f ms, slowest %.2f ms; %.0f of %d textured points ok",
                        1e3 * times[timed / 2], 1e3 * times[timed - 1], ok / timed, field->measurable);
    GV_BENCH_REPORT(.name = name, .unit = "frames/s", .value = timed / total, .note = note);
    gv_correlator_free(correlator);
    for (int i = 0; i < count; i++)
        gv_trial_clear(&frames[i]);
}

static void run_folder(gv_backend *backend, const char *folder) {
    g_autofree char *base = g_path_get_basename(folder);
    g_autofree char *own = g_strdup_printf("series/own-size/%s", base);
    g_autofree char *tiled = g_strdup_printf("series/2448x2048/%s", base);
    if (!gv_bench_wanted(own) && !gv_bench_wanted(tiled))
        return;
    g_autoptr(GArray) images = read_series(folder);
    if (images->len < 2) {
        g_printerr("%s: skipped, the images are absent\n", own);
        return;
    }
    const gv_image_layout *layout = &g_array_index(images, gv_image, 0).layout;
    if (gv_bench_wanted(own))
        time_series(own, backend, images, layout->width, layout->height);
    if (gv_bench_wanted(tiled) && (gv_bench_on_gpu() || !gv_bench_quick()))
        time_series(tiled, backend, images, TILED_WIDTH, TILED_HEIGHT);
}

int main(int argc, char **argv) {
    gv_bench_init(argc, argv);
    if (!gv_bench_wanted("series/"))
        return 0;
    gv_backend *backend = gv_bench_backend(0);
    for (size_t i = 0; i < G_N_ELEMENTS(public_series); i++) {
        g_autofree char *folder =
            g_build_filename(g_getenv("GPUVISION_DATA") ?: "../shared/data", public_series[i], nullptr);
        run_folder(backend, folder);
    }
    g_auto(GStrv) further = g_strsplit(g_getenv("GPUVISION_SERIES") ?: "", ":", 0);
    for (char **folder = further; *folder; folder++)
        run_folder(backend, *folder);
    gv_backend_free(backend);
    return 0;
}
