#include "store/recording.h"

#include "store/gaps.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    METADATA_CACHE_BYTES = 256 << 10,
    /* In case a writer is at work, HDF5 reads metadata with a wrong checksum again, after a pause that
     * doubles from 1 ns. These attempts take 17 ms; its own 100 would never end on a damaged
     * file. */
    READ_ATTEMPTS = 24,
};

struct gv_recording {
    hid_t file;
    bool from_files; /* so time_ns may only say when they were analysed */
    gv_table_reader *tables[GV_TABLE_COUNT];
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

static bool open_file(gv_recording *recording, const char *path, GError **error) {
    if (access(path, R_OK) != 0)
        return gv_fail(error, GV_ERROR_IO, "%s", g_strerror(errno));
    if (H5Fis_hdf5(path) <= 0)
        return gv_fail(error, GV_ERROR_IO, "not an HDF5 file");
    recording->file = open_with_fixed_cache(path);
    if (recording->file < 0)
        return gv_hdf_fail(error, "cannot open it");
    g_autofree char *format = gv_hdf_get_text(recording->file, "format");
    if (g_strcmp0(format, GV_RECORDING_FORMAT) != 0)
        return gv_fail(error, GV_ERROR_IO, "an HDF5 file, but not a gpuvision recording");
    int64_t version = gv_hdf_get_integer(recording->file, "format_version", 0);
    if (version < 1 || version > GV_RECORDING_VERSION)
        return gv_fail(error, GV_ERROR_IO,
                       "its format is version %" G_GINT64_FORMAT ", and this program reads up to version %d",
                       version, GV_RECORDING_VERSION);
    return true;
}

static bool open_tables(gv_recording *recording, GError **error) {
    for (int id = 0; id < GV_TABLE_COUNT; id++) {
        if (!gv_hdf_exists(recording->file, gv_table_path(id)))
            continue;
        recording->tables[id] = gv_table_reader_open(recording->file, gv_table_path(id), error);
        if (!recording->tables[id])
            return false;
    }
    return gv_recording_rows(recording, GV_TABLE_SETTINGS) > 0 ||
           gv_fail(error, GV_ERROR_IO, "the recording is empty: it does not even hold its settings");
}

/* For the sake of growing files, HDF5 reads what lies past the end as zeros. */
static bool check_length(const gv_recording *recording, const char *path, GError **error) {
    struct stat file;
    if (stat(path, &file) != 0)
        return gv_fail(error, GV_ERROR_IO, "%s", g_strerror(errno));
    for (int id = 0; id < GV_TABLE_COUNT; id++)
        if (recording->tables[id] && gv_table_end(recording->tables[id]) > (uint64_t)file.st_size)
            return gv_fail(error, GV_ERROR_IO, "the file is cut short: copy it again");
    return true;
}

static bool learn_origin(gv_recording *recording, GError **error) {
    cJSON *first = gv_table_json(recording->tables[GV_TABLE_SETTINGS], 0, error);
    const char *type =
        cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(first, "source"), "type"));
    recording->from_files = g_strcmp0(type, "files") == 0 || g_strcmp0(type, "export") == 0;
    bool ok = first != nullptr;
    cJSON_Delete(first);
    return ok;
}

gv_recording *gv_recording_open(const char *path, GError **error) {
    gv_hdf_quiet();
    gv_recording *recording = g_new0(gv_recording, 1);
    recording->file = H5I_INVALID_HID;
    if (open_file(recording, path, error) && open_tables(recording, error) &&
        check_length(recording, path, error) && learn_origin(recording, error))
        return recording;
    g_prefix_error(error, "%s: ", path);
    gv_recording_free(recording);
    return nullptr;
}

void gv_recording_free(gv_recording *recording) {
    if (!recording)
        return;
    for (int id = 0; id < GV_TABLE_COUNT; id++)
        gv_table_reader_free(recording->tables[id]);
    gv_hdf_close(recording->file);
    g_free(recording);
}

char *gv_recording_creator(const gv_recording *recording) {
    return gv_hdf_get_text(recording->file, "creator");
}

gv_table_reader *gv_recording_table(const gv_recording *recording, gv_table_id table) {
    return recording->tables[table];
}

int64_t gv_recording_rows(const gv_recording *recording, gv_table_id table) {
    return gv_table_rows(recording->tables[table]);
}

cJSON *gv_recording_list(const gv_recording *recording, gv_table_id table, const char *attribute) {
    gv_hdf_quiet();
    const gv_table_reader *reader = recording->tables[table];
    g_autofree char *text = reader ? gv_hdf_get_text(gv_table_group(reader), attribute) : nullptr;
    cJSON *list = cJSON_Parse(text);
    if (cJSON_IsArray(list))
        return list;
    cJSON_Delete(list);
    return cJSON_CreateArray();
}

bool gv_recording_taken(const gv_recording *recording, gv_table_id table, int64_t row, int64_t *taken_ns,
                        GError **error) {
    gv_table_reader *reader = recording->tables[table];
    if (gv_array_list_find(gv_table_columns(reader), "taken_ns"))
        return gv_table_integer(reader, row, "taken_ns", taken_ns, error);
    int64_t camera_ns = 0;
    if (!gv_table_integer(reader, row, "time_ns", taken_ns, error) ||
        !gv_table_integer(reader, row, "camera_time_ns", &camera_ns, error))
        return false;
    if (recording->from_files && camera_ns == 0)
        *taken_ns = GV_UNTIMED;
    return true;
}

bool gv_recording_name(const gv_recording *recording, gv_row_key key, char **name, GError **error) {
    int64_t row = -1;
    *name = nullptr;
    if (!gv_table_find(recording->tables[GV_TABLE_NAMES], key, &row, error))
        return false;
    g_autoptr(GBytes) text =
        row < 0 ? nullptr : gv_table_document(recording->tables[GV_TABLE_NAMES], row, error);
    /* It goes into the names of files. */
    if (text && g_bytes_get_size(text) > 0)
        *name = g_strdelimit(
            g_utf8_make_valid(g_bytes_get_data(text, nullptr), (gssize)g_bytes_get_size(text)), "/", '_');
    return row < 0 || text;
}

static gv_colour colour_named(const char *name) {
    static const char *const names[] = GV_COLOUR_NAMES;
    for (int colour = 0; names[colour]; colour++)
        if (g_strcmp0(name, names[colour]) == 0)
            return colour;
    return GV_COLOUR_MONO;
}

bool gv_recording_layout(const gv_recording *recording, gv_table_id table, gv_image_layout *layout,
                         GError **error) {
    const gv_table_reader *reader = recording->tables[table];
    const gv_array *data = reader ? gv_array_list_find(gv_table_columns(reader), "data") : nullptr;
    if (!data)
        return gv_fail(error, GV_ERROR_IO, "the recording has no %s/data", gv_table_path(table));
    gv_hdf_quiet();
    g_autofree char *name = gv_hdf_get_text(gv_table_group(reader), "colour");
    gv_colour colour = colour_named(name);
    int64_t bits = gv_hdf_get_integer(gv_table_group(reader), "bits", 0);
    bool planes = colour == GV_COLOUR_RGB || colour == GV_COLOUR_BGR;
    if (data->rank != (planes ? 3 : 2) || (planes && data->shape[2] != 3) ||
        data->shape[0] > GV_IMAGE_MAX_SIDE || data->shape[1] > GV_IMAGE_MAX_SIDE ||
        data->shape[0] * data->shape[1] > GV_IMAGE_MAX_PIXELS || bits < 0 || bits > 16)
        return gv_fail(error, GV_ERROR_IO, "%s/data does not hold images", gv_table_path(table));
    *layout = gv_layout_mono((int)data->shape[1], (int)data->shape[0], data->dtype);
    layout->bits = (int)bits;
    layout->colour = colour;
    layout->stride *= planes ? 3 : 1;
    return true;
}

bool gv_recording_image(const gv_recording *recording, gv_table_id table, int64_t row, gv_image *image,
                        GError **error) {
    if (!gv_recording_layout(recording, table, &image->layout, error))
        return false;
    g_autofree void *pixels = g_try_malloc(gv_layout_bytes(&image->layout));
    if (!pixels)
        return gv_fail(error, GV_ERROR_MEMORY, "no memory for a recorded image");
    if (!gv_table_read_into(recording->tables[table], row, "data", pixels, error))
        return false;
    image->data = g_steal_pointer(&pixels);
    return true;
}

static bool read_gap(gv_table_reader *table, int64_t row, gv_gap *gap, GError **error) {
    return gv_table_key(table, row, &gap->first, error) &&
           gv_table_integer(table, row, "last_seq", &gap->last_seq, error) &&
           gv_table_integer(table, row, "count", &gap->count, error) &&
           gv_table_integer(table, row, "stream", &gap->stream, error) &&
           gv_table_integer(table, row, "cause", &gap->cause, error);
}

GArray *gv_recording_gaps(const gv_recording *recording, GError **error) {
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(gv_gap));
    for (int64_t row = 0; row < gv_recording_rows(recording, GV_TABLE_GAPS); row++) {
        gv_gap gap;
        if (!read_gap(recording->tables[GV_TABLE_GAPS], row, &gap, error))
            return nullptr;
        gv_gaps_add(gaps, &gap, gap.first.seq - 1);
    }
    return g_steal_pointer(&gaps);
}
