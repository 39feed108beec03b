#include "recording/recording_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    METADATA_CACHE_BYTES = 256 << 10,
    /* In case a writer is at work, HDF5 reads metadata with a wrong checksum again, after a pause that
     * doubles from 1 ns. These attempts take 17 ms; its own 100 would never end on a damaged
     * file. */
    READ_ATTEMPTS = 24,
};

/* The library's cache would otherwise grow with the chunk indexes of a long recording. */
static hid_t open_with_fixed_cache(const char *path) {
    g_auto(gv_hid) access = H5Pcreate(H5P_FILE_ACCESS);
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE_BYTES;
    H5Pset_mdc_config(access, &cache);
    H5Pset_metadata_read_attempts(access, READ_ATTEMPTS);
    return H5Fopen(path, H5F_ACC_RDONLY | H5F_ACC_SWMR_READ, access);
}

static bool open_file(gv_recording_file *self, GError **error) {
    const char *path = self->path;
    if (access(path, R_OK) != 0)
        return gv_fail(error, GV_ERROR_IO, "%s", g_strerror(errno));
    if (H5Fis_hdf5(path) <= 0)
        return gv_fail(error, GV_ERROR_IO, "not an HDF5 file");
    self->file = open_with_fixed_cache(path);
    if (self->file < 0)
        return gv_hdf_fail(error, "cannot open it");
    g_autofree char *format = gv_hdf_get_text(self->file, "format");
    if (g_strcmp0(format, GV_RECORDING_FORMAT) != 0)
        return gv_fail(error, GV_ERROR_IO, "an HDF5 file, but not a gpuvision recording");
    int64_t version = gv_hdf_get_integer(self->file, "format_version", 0);
    if (version < 1 || version > GV_RECORDING_VERSION)
        return gv_fail(error, GV_ERROR_IO,
                       "its format is version %" G_GINT64_FORMAT ", and this program reads up to version %d",
                       version, GV_RECORDING_VERSION);
    self->test = gv_hdf_get_text(self->file, "test");
    self->part = CLAMP(gv_hdf_get_integer(self->file, "part", 1), 1, G_MAXINT);
    return true;
}

gv_recording_file *gv_recording_file_open(const char *path, GError **error) {
    g_autoptr(gv_recording_file) self = g_new(gv_recording_file, 1);
    *self = (gv_recording_file){.path = g_strdup(path), .file = H5I_INVALID_HID};
    if (gv_hdf_check_library(error) && open_file(self, error))
        return g_steal_pointer(&self);
    g_prefix_error(error, "%s: ", path);
    return nullptr;
}

/* For the sake of growing files, HDF5 reads what lies past the end as zeros. */
static bool check_length(const gv_recording_file *self, GError **error) {
    struct stat file;
    if (stat(self->path, &file) != 0)
        return gv_fail(error, GV_ERROR_IO, "%s", g_strerror(errno));
    for (int id = 0; id < GV_TABLE_COUNT; id++)
        if (self->tables[id] && gv_table_piece_end(self->tables[id]) > (uint64_t)file.st_size)
            return gv_fail(error, GV_ERROR_IO, "the file is cut short: copy it again");
    return true;
}

bool gv_recording_file_open_tables(gv_recording_file *self, GError **error) {
    bool ok = true;
    for (int id = 0; ok && id < GV_TABLE_COUNT; id++) {
        if (!gv_hdf_exists(self->file, gv_table_path(id)))
            continue;
        self->tables[id] = gv_table_piece_open(self->file, gv_table_path(id), error);
        ok = self->tables[id] != nullptr;
    }
    if (ok && check_length(self, error))
        return true;
    g_prefix_error(error, "%s: ", self->path);
    return false;
}

void gv_recording_file_free(gv_recording_file *self) {
    for (int id = 0; id < GV_TABLE_COUNT; id++)
        gv_table_piece_free(self->tables[id]);
    gv_hdf_close(self->file);
    g_free(self->test);
    g_free(self->path);
    g_free(self);
}

bool gv_recording_file_is_empty(const gv_recording_file *self) {
    return gv_table_piece_rows(self->tables[GV_TABLE_SETTINGS]) == 0;
}
