/* The files source: images, folders and recordings as a sequence, with the layout of its first frame. */
#include "source/conform.h"
#include "source/driver.h"
#include "source/folder.h"
#include "source/playback.h"
#include "source/playlist.h"
#include "source/replay_settings.h"
#include "source/watch.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/stat.h>

typedef struct {
    gv_sequence sequence;
    gv_playlist *playlist;
    gv_watch *watch;
    bool has_mask;
    struct stat mask;
    bool loop;
    int64_t count;   /* frames in one pass, unless watching */
    int64_t skipped; /* between the reference and the slice */

    atomic_bool has_layout;
    gv_image_layout layout;
    void *_Atomic first_pixels; /* frame 0, decoded to learn the layout and kept for its first use */
} file_sequence;

static int64_t frame_at(const file_sequence *self, int64_t index) {
    if (self->loop)
        index %= self->count;
    return index == 0 ? 0 : index + self->skipped;
}

static gv_extent files_extent(gv_sequence *sequence) {
    file_sequence *self = (file_sequence *)sequence;
    if (!self->has_layout)
        return (gv_extent){.growing = true};
    int64_t frames = self->loop ? INT64_MAX : self->count;
    return (gv_extent){self->watch ? gv_playlist_frames(self->playlist) : frames, self->watch, self->layout};
}

static bool files_fill(gv_sequence *sequence, int64_t index, void *slot, gv_stamp *stamp, GError **error) {
    file_sequence *self = (file_sequence *)sequence;
    int64_t frame = frame_at(self, index);
    gv_image image = {self->layout, frame == 0 ? atomic_exchange(&self->first_pixels, nullptr) : nullptr};
    if (!image.data && !gv_playlist_read(self->playlist, frame, &image, stamp, error))
        return false;
    bool filled = gv_image_conform(&image, &self->layout, slot, error);
    if (!filled)
        g_prefix_error(error, "%s: ", gv_playlist_path(self->playlist, frame));
    g_free(image.data);
    return filled;
}

static void files_label(gv_sequence *sequence, int64_t index, gv_capture *capture) {
    file_sequence *self = (file_sequence *)sequence;
    gv_playlist_name(self->playlist, frame_at(self, index), capture->name);
}

static int64_t files_index_after(gv_sequence *sequence, const char *name) {
    file_sequence *self = (file_sequence *)sequence;
    return gv_watch_caught_up(self->watch) ? gv_playlist_after(self->playlist, name) : -1;
}

static void files_free(gv_sequence *sequence) {
    file_sequence *self = (file_sequence *)sequence;
    gv_watch_free(self->watch);
    gv_playlist_free(self->playlist);
    g_free(self->first_pixels);
    g_free(self);
}

static bool learn_layout(file_sequence *self, int64_t frame, GError **error) {
    gv_image image = {};
    gv_stamp stamp = {};
    if (!gv_playlist_read(self->playlist, frame, &image, &stamp, error))
        return false;
    self->layout = image.layout;
    if (frame == 0 && !stamp.replay && !stamp.time_ns)
        self->first_pixels = image.data;
    else
        g_free(image.data);
    gv_replay_hint_free(stamp.replay);
    self->has_layout = true;
    return true;
}

/* Labs keep the mask beside the images, where it must not be taken for one of them. */
static bool is_mask(const file_sequence *self, const char *path) {
    struct stat file;
    return self->has_mask && stat(path, &file) == 0 && file.st_dev == self->mask.st_dev &&
           file.st_ino == self->mask.st_ino;
}

static void add_watched(void *data, const char *path) {
    file_sequence *self = data;
    if (is_mask(self, path))
        return;
    int64_t frame = gv_playlist_frames(self->playlist);
    gv_playlist_add(self->playlist, path, nullptr);
    if (!self->has_layout)
        learn_layout(self, frame, nullptr);
}

static bool add_input(file_sequence *self, const char *input, const gv_source_params *params,
                      GError **error) {
    if (!g_file_test(input, G_FILE_TEST_IS_DIR)) {
        gv_playlist_add(self->playlist, input, params);
        return true;
    }
    g_autoptr(GPtrArray) paths = gv_folder_images(input, error);
    if (!paths)
        return false;
    for (unsigned i = 0; i < paths->len; i++)
        if (!is_mask(self, paths->pdata[i]))
            gv_playlist_add(self->playlist, paths->pdata[i], nullptr);
    return paths->len > 0 ||
           gv_fail(error, GV_ERROR_IO, "%s: the folder holds no TIFF, PNG, BMP, JPEG, PGM or .npy image",
                   input);
}

static bool choose_slice(file_sequence *self, const gv_files_params *params, GError **error) {
    int64_t frames = gv_playlist_frames(self->playlist);
    self->count = frames;
    if (frames == 0)
        return gv_fail(error, GV_ERROR_IO, "the input holds no frames");
    /* A recording has cut its own slice. */
    if (params->last <= 0 || gv_recording_named(gv_playlist_path(self->playlist, 0)))
        return true;
    int64_t first = MAX(params->first, 1);
    int64_t last = MIN(params->last, frames);
    if (first >= last)
        return gv_fail(error, GV_ERROR_INVALID,
                       "no frame lies in that slice: those after the reference are 1:%" PRId64, frames);
    self->skipped = first - 1;
    self->count = last - self->skipped;
    return true;
}

static bool open_inputs(file_sequence *self, const gv_source_params *all, GError **error) {
    const gv_files_params *params = &all->files;
    if (!params->inputs && !(params->path && params->path[0]))
        return gv_fail(error, GV_ERROR_INVALID, "source.path: name the folder, image or recording to replay");
    const char *only[] = {params->path, nullptr};
    const char *const *inputs = params->inputs ? params->inputs : only;
    if (params->watch) {
        if (params->loop || params->last)
            return gv_fail(error, GV_ERROR_INVALID,
                           "source.watch: it cannot go with source.loop or source.frames");
        self->watch = gv_watch_new(inputs[0], add_watched, self, error);
        return self->watch != nullptr;
    }
    for (; *inputs; inputs++)
        if (!add_input(self, *inputs, all, error))
            return false;
    self->loop = params->loop;
    self->sequence.lossless = gv_playlist_lossless(self->playlist);
    /* Another image must never stand in for an unreadable reference. */
    return choose_slice(self, params, error) && learn_layout(self, 0, error);
}

gv_source *gv_files_open(const gv_source_params *params, GError **error) {
    file_sequence *self = g_new0(file_sequence, 1);
    self->sequence = (gv_sequence){.threads = (int)g_get_num_processors(),
                                   .extent = files_extent,
                                   .fill = files_fill,
                                   .label = files_label,
                                   .index_after = files_index_after,
                                   .free = files_free};
    self->playlist = gv_playlist_new();
    self->has_mask = stat(gv_settings_string(params->settings, "correlation.mask"), &self->mask) == 0;
    if (!open_inputs(self, params, error)) {
        files_free(&self->sequence);
        return nullptr;
    }
    return gv_playback_new(&self->sequence, GV_SOURCE_FILES, params->files.watch ? 0 : params->fps);
}
