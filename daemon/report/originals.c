#include "report/originals.h"

#include "report/results.h"
#include "source/inputs.h"
#include "source/replay_settings.h"

static bool list_frames(gv_originals *self, char *const *inputs, gv_settings *settings, GError **error) {
    gv_source_params params = gv_source_params_from_settings(settings, (const char *const *)inputs);
    gv_inputs *found = gv_inputs_find(&params, error);
    if (!found)
        return false;
    self->playlist = gv_playlist_new();
    for (guint i = 0; i < found->paths->len; i++)
        gv_playlist_add(self->playlist, found->paths->pdata[i], &params);
    gv_inputs_free(found);
    self->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (int64_t frame = 0; frame < gv_playlist_frames(self->playlist); frame++) {
        char name[GV_SOURCE_NAME_MAX];
        gv_playlist_name(self->playlist, frame, name);
        g_hash_table_insert(self->numbers, g_strdup(name), GSIZE_TO_POINTER(frame + 1));
    }
    return gv_playlist_frames(self->playlist) > 0 || gv_fail(error, GV_ERROR_IO, "the input holds no frames");
}

gv_originals *gv_originals_open(char *const *inputs, gv_settings *settings, GError **error) {
    g_autoptr(gv_originals) self = g_new0(gv_originals, 1);
    bool opened = gv_recording_named(*inputs)
                      ? (self->recording = gv_recording_open(*inputs, error)) != nullptr
                      : list_frames(self, inputs, settings, error);
    return opened ? g_steal_pointer(&self) : nullptr;
}

void gv_originals_free(gv_originals *originals) {
    g_clear_pointer(&originals->recording, gv_recording_free);
    g_clear_pointer(&originals->playlist, gv_playlist_free);
    g_clear_pointer(&originals->numbers, g_hash_table_unref);
    g_free(originals);
}

bool gv_originals_read(const gv_originals *originals, int64_t frame, gv_image *image, GError **error) {
    gv_stamp stamp = {};
    bool read = gv_playlist_read(originals->playlist, frame, image, &stamp, error);
    gv_replay_hint_free(stamp.replay);
    return read;
}

/* These two leave the image without data if they do not have it. */
static bool read_recorded(const gv_recording *recording, gv_row_key key, gv_image *image, GError **error) {
    int64_t row = -1;
    return gv_table_find(gv_recording_table(recording, GV_TABLE_FRAMES), key, &row, error) &&
           (row < 0 || gv_recording_image(recording, GV_TABLE_FRAMES, row, image, error));
}

static bool read_original(const gv_originals *self, const gv_recording *results, gv_row_key key,
                          gv_image *image, GError **error) {
    if (self->recording)
        return read_recorded(self->recording, key, image, error);
    g_autofree char *name = nullptr;
    if (!gv_recording_name(results, key, &name, error))
        return false;
    size_t number = name ? GPOINTER_TO_SIZE(g_hash_table_lookup(self->numbers, name)) : 0;
    return number == 0 || gv_originals_read(self, (int64_t)number - 1, image, error);
}

bool gv_originals_check(const gv_originals *originals, const gv_recording *results, GError **error) {
    gv_table_reader *fields = gv_recording_table(results, GV_TABLE_FIELD);
    gv_row_key key;
    gv_image_layout layout;
    gv_image image = {};
    if (gv_table_rows(fields) == 0)
        return true;
    if (!gv_table_key(fields, gv_table_rows(fields) - 1, &key, error) ||
        !gv_recording_layout(results, GV_TABLE_REFERENCE, &layout, error) ||
        !read_original(originals, results, key, &image, error))
        return false;
    /* A recording may have kept only every n-th image. */
    bool fits = image.data ? image.layout.width == layout.width && image.layout.height == layout.height
                           : originals->recording != nullptr;
    g_free(image.data);
    return fits || gv_fail(error, GV_ERROR_INVALID,
                           "--images: these are not the images of %s, by their names or their size",
                           gv_recording_path(results));
}

bool gv_frame_image(const gv_recording *results, const gv_originals *originals, gv_row_key key,
                    gv_image *image, bool *own, GError **error) {
    *image = (gv_image){};
    if (!read_recorded(results, key, image, error) ||
        (!image->data && originals && !read_original(originals, results, key, image, error)))
        return false;
    *own = image->data != nullptr;
    int64_t row = -1;
    return *own || (gv_results_latest(results, GV_TABLE_REFERENCE, key, &row, error) &&
                    gv_recording_image(results, GV_TABLE_REFERENCE, MAX(row, 0), image, error));
}
