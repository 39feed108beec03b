/* An HDF5 library without its lock is refused before any file is touched. */
#include "recording/recording.h"
#include "sink/record/session.h"

#include <glib/gstdio.h>
#include <string.h>

/* Stands in for the library's own. */
herr_t H5is_library_threadsafe(hbool_t *is_ts) {
    *is_ts = false;
    return 0;
}

static void test_unsafe_library(void) {
    g_autofree char *folder = g_dir_make_tmp("gv-hdf-XXXXXX", nullptr);
    g_autofree char *path = g_build_filename(folder, "test.h5", nullptr);
    g_autoptr(GError) writing = nullptr;
    g_autoptr(GError) reading = nullptr;
    g_assert_null(
        gv_session_new(path, &(gv_record_options){.every = 1, .buffer_bytes = 1 << 20}, nullptr, &writing));
    g_assert_null(gv_recording_open(path, &reading));
    g_assert_nonnull(strstr(writing->message, "not thread-safe"));
    g_assert_nonnull(strstr(reading->message, "not thread-safe"));
    g_assert_cmpint(g_rmdir(folder), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/hdf/unsafe-library", test_unsafe_library);
    return g_test_run();
}
