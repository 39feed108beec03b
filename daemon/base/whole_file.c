#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

bool gv_file_fail(const char *path, GError **error) {
    return gv_fail(error, GV_ERROR_IO, "%s: %s", path, g_strerror(errno));
}

GBytes *gv_file_read(const char *path, GError **error) {
    char *content = nullptr;
    gsize size = 0;
    return g_file_get_contents(path, &content, &size, error) ? g_bytes_new_take(content, size) : nullptr;
}

static bool write_and_close(int descriptor, const char *path, gv_file_writer *writer, const void *subject,
                            GError **error) {
    FILE *stream = fdopen(descriptor, "w+b");
    if (!stream) {
        close(descriptor);
        return gv_file_fail(path, error);
    }
    bool written = writer(stream, subject, error);
    bool stream_failed = ferror(stream) != 0;
    stream_failed |= fclose(stream) != 0;
    if (!written) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    return !stream_failed || gv_file_fail(path, error);
}

bool gv_file_replace(const char *path, gv_file_writer *writer, const void *subject, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    /* Hidden, so that a watched folder ignores it. */
    g_autofree char *temporary = g_build_filename(folder, ".gpuvision-XXXXXX", nullptr);
    int descriptor = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return gv_file_fail(path, error);
    if (write_and_close(descriptor, path, writer, subject, error) &&
        (rename(temporary, path) == 0 || gv_file_fail(path, error)))
        return true;
    unlink(temporary);
    return false;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    (void)remove(path);
    return 0;
}

void gv_folder_remove(const char *folder) {
    enum { OPEN_FOLDERS = 8 };
    if (folder)
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
