#include "recording/recording.h"

#include "base/log.h"
#include "recording/gaps.h"
#include "recording/parts.h"

#include <string.h>
#include <sys/stat.h>

struct gv_recording {
    GPtrArray *parts; /* of gv_recording_file */
    GString *caveats;
    bool from_files; /* so time_ns may only say when they were analysed */
    gv_table_reader *tables[GV_TABLE_COUNT];
};

static bool learn_origin(gv_recording *recording, GError **error) {
    cJSON *first = gv_table_json(recording->tables[GV_TABLE_SETTINGS], 0, error);
    const char *type =
        cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(first, "source"), "type"));
    recording->from_files = g_strcmp0(type, "files") == 0 || g_strcmp0(type, "export") == 0;
    bool ok = first != nullptr;
    cJSON_Delete(first);
    return ok;
}

static const gv_recording_file *part_at(const gv_recording *recording, guint index) {
    return recording->parts->pdata[index];
}

/* Each part begins with the reference in force, which mostly is the last of the part before. */
static bool repeats_reference(gv_table_reader *earlier, gv_table_piece *references, bool *repeats,
                              GError **error) {
    int64_t run = 0, time_ns = 0, earlier_ns = 0;
    if (gv_table_rows(earlier) == 0 || gv_table_piece_rows(references) == 0)
        return true;
    bool read = gv_table_integer(earlier, gv_table_rows(earlier) - 1, "time_ns", &earlier_ns, error) &&
                gv_table_piece_integer(references, 0, "run", &run, error) &&
                gv_table_piece_integer(references, 0, "time_ns", &time_ns, error);
    *repeats = run == 0 && time_ns == earlier_ns;
    return read;
}

/* A part counts its runs from 0 again. */
static bool count_runs(const gv_recording *recording, int64_t *runs, GError **error) {
    for (int id = 0; id < GV_TABLE_COUNT; id++) {
        int64_t rows = gv_table_rows(recording->tables[id]);
        gv_row_key last = {.run = -1};
        if (rows > 0 && !gv_table_key(recording->tables[id], rows - 1, &last, error))
            return false;
        *runs = MAX(*runs, MIN(last.run, G_MAXINT) + 1);
    }
    return true;
}

static bool append_part(gv_recording *recording, const gv_recording_file *part, GError **error) {
    int64_t runs = 0;
    bool repeats = false;
    if (!count_runs(recording, &runs, error) ||
        !repeats_reference(recording->tables[GV_TABLE_REFERENCE], part->tables[GV_TABLE_REFERENCE], &repeats,
                           error))
        return false;
    for (int id = 0; id < GV_TABLE_COUNT; id++) {
        if (!part->tables[id])
            continue;
        if (!recording->tables[id])
            recording->tables[id] = gv_table_reader_new();
        gv_table_reader_append(recording->tables[id], part->tables[id], id == GV_TABLE_REFERENCE && repeats,
                               runs);
    }
    return true;
}

gv_recording *gv_recording_open(const char *path, GError **error) {
    g_autoptr(gv_recording) recording = g_new0(gv_recording, 1);
    recording->caveats = g_string_new(nullptr);
    recording->parts = gv_parts_open(path, recording->caveats, error);
    if (!recording->parts)
        return nullptr;
    g_strchomp(recording->caveats->str);
    bool ok = true;
    for (guint i = 0; ok && i < recording->parts->len; i++)
        ok = append_part(recording, part_at(recording, i), error);
    if (ok && learn_origin(recording, error))
        return g_steal_pointer(&recording);
    g_prefix_error(error, "%s: ", path);
    return nullptr;
}

void gv_recording_free(gv_recording *recording) {
    if (!recording)
        return;
    for (int id = 0; id < GV_TABLE_COUNT; id++)
        gv_table_reader_free(recording->tables[id]);
    g_clear_pointer(&recording->parts, g_ptr_array_unref);
    g_string_free(recording->caveats, true);
    g_free(recording);
}

const char *gv_recording_path(const gv_recording *recording) {
    return part_at(recording, 0)->path;
}

bool gv_recording_holds(const gv_recording *recording, const char *path) {
    struct stat asked, own;
    for (guint i = 0; i < recording->parts->len; i++)
        if (stat(path, &asked) == 0 && stat(part_at(recording, i)->path, &own) == 0 &&
            asked.st_dev == own.st_dev && asked.st_ino == own.st_ino)
            return true;
    return false;
}

bool gv_recording_joins(const char *first, const char *other) {
    g_autoptr(gv_recording) recording = gv_recording_open(first, nullptr);
    return recording && gv_recording_holds(recording, other);
}

const char *gv_recording_caveats(const gv_recording *recording) {
    return *recording->caveats->str ? recording->caveats->str : nullptr;
}

void gv_recording_introduce(const gv_recording *recording) {
    if (recording->parts->len > 1)
        gv_log(LOG_INFO, "parts", "%s is read as one test with its %u later %s", gv_recording_path(recording),
               recording->parts->len - 1, recording->parts->len > 2 ? "parts" : "part");
    if (gv_recording_caveats(recording))
        gv_log(LOG_WARNING, "parts", "%s", gv_recording_caveats(recording));
}

char *gv_recording_creator(const gv_recording *recording) {
    return gv_hdf_get_text(part_at(recording, 0)->file, "creator");
}

cJSON *gv_recording_settings(const gv_recording *recording, int64_t row, GError **error) {
    cJSON *document = gv_table_json(recording->tables[GV_TABLE_SETTINGS], row, error);
    cJSON *mask = cJSON_GetObjectItemCaseSensitive(document, "mask");
    for (guint i = 0; cJSON_IsNumber(mask) && i < recording->parts->len; i++) {
        row -= gv_table_piece_rows(part_at(recording, i)->tables[GV_TABLE_SETTINGS]);
        if (row >= 0)
            mask->valuedouble += (double)gv_table_piece_rows(part_at(recording, i)->tables[GV_TABLE_MASKS]);
    }
    return document;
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
    const gv_array *second = gv_array_list_find(gv_table_columns(reader), gv_image_column_name(1));
    layout->pair = second != nullptr;
    return !second || (second->dtype == data->dtype && gv_array_bytes(second) == gv_array_bytes(data)) ||
           gv_fail(error, GV_ERROR_IO, "%s holds two cameras' images that differ in size",
                   gv_table_path(table));
}

bool gv_recording_image(const gv_recording *recording, gv_table_id table, int64_t row, gv_image *image,
                        GError **error) {
    if (!gv_recording_layout(recording, table, &image->layout, error))
        return false;
    g_autofree void *pixels = g_try_malloc(gv_layout_bytes(&image->layout));
    if (!pixels)
        return gv_fail(error, GV_ERROR_MEMORY, "no memory for a recorded image");
    for (int view = 0; view < gv_layout_views(&image->layout); view++)
        if (!gv_table_read_into(recording->tables[table], row, gv_image_column_name(view),
                                gv_image_view(&(gv_image){image->layout, pixels}, view).data, error))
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
