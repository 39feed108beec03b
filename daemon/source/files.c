/* The files source: images, folders and recordings as a sequence, with the layout of its first frame. */
#include "base/log.h"
#include "formats/orientation.h"
#include "source/arrivals.h"
#include "source/conform.h"
#include "source/driver.h"
#include "source/frame_times.h"
#include "source/inputs.h"
#include "source/pair_arrivals.h"
#include "source/playback.h"
#include "source/playlist.h"
#include "source/replay_settings.h"
#include "source/watch.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef struct {
    gv_sequence sequence;
    gv_inputs *inputs;
    gv_playlist *playlist;
    gv_playlist *partners; /* camera 1's frames, where they are files of their own; else NULL */
    bool lone_pair;
    gv_frame_times *times;
    gv_watch *watch; /* these two are NULL unless watching */
    gv_arrivals *arrivals;
    gv_pair_arrivals *pair_arrivals; /* NULL unless watching for pairs */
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
    return index == 0 || self->lone_pair ? 0 : index + self->skipped;
}

static gv_extent files_extent(gv_sequence *sequence) {
    file_sequence *self = (file_sequence *)sequence;
    const char *trouble = self->watch ? gv_watch_trouble(self->watch) : nullptr;
    if (!self->has_layout)
        return (gv_extent){.growing = true, .trouble = trouble};
    int64_t frames = self->loop ? INT64_MAX : self->count;
    gv_image_layout layout = self->layout;
    layout.pair |= self->partners != nullptr;
    return (gv_extent){self->watch ? gv_playlist_frames(self->playlist) : frames, self->watch, layout,
                       trouble};
}

/* A camera that points down may change its mind about which way is up. An image that would then not even have
 * the reference's shape is turned as the reference was. */
static bool turn_like_reference(const file_sequence *self, int64_t frame, gv_image *image, GError **error) {
    gv_image_facts own, reference;
    if (image->layout.width == self->layout.width || image->layout.width != self->layout.height ||
        !gv_playlist_describe(self->playlist, frame, &own) ||
        !gv_playlist_describe(self->playlist, 0, &reference))
        return true;
    return gv_image_orient(image, gv_orientation_inverse(own.orientation), error) &&
           gv_image_orient(image, reference.orientation, error);
}

/* When images are played in a loop, each pass follows the last after their mean interval. */
static int64_t time_at(const file_sequence *self, int64_t index, const gv_stamp *stamp) {
    int64_t taken = gv_frame_time(self->times, frame_at(self, index), stamp->taken_ns);
    if (!self->loop || index < self->count || stamp->replay || taken == GV_UNTIMED)
        return taken;
    int64_t passes = index / self->count, last = frame_at(self, self->count - 1);
    double span = gv_seconds_between(gv_frame_time(self->times, 0, GV_UNTIMED),
                                     gv_frame_time(self->times, last, GV_UNTIMED));
    double later = 1e9 * span * (double)passes * (double)self->count / (double)(self->count - 1);
    return fabs(later) < 1e18 ? taken + llround(later) : GV_UNTIMED;
}

static bool fill_partner(const file_sequence *self, int64_t frame, void *slot, GError **error) {
    gv_image image = {};
    if (!gv_playlist_read(self->partners, frame, &image, &(gv_stamp){}, error))
        return false;
    bool filled =
        gv_image_conform(&image, &self->layout, (char *)slot + gv_layout_bytes(&self->layout), error);
    if (!filled)
        g_prefix_error(error, "%s: ", gv_playlist_path(self->partners, frame));
    g_free(image.data);
    return filled;
}

static bool files_fill(gv_sequence *sequence, int64_t index, void *slot, gv_stamp *stamp, GError **error) {
    file_sequence *self = (file_sequence *)sequence;
    int64_t frame = frame_at(self, index);
    gv_image image = {self->layout, frame == 0 ? atomic_exchange(&self->first_pixels, nullptr) : nullptr};
    if (!image.data && !gv_playlist_read(self->playlist, frame, &image, stamp, error))
        return false;
    bool filled = turn_like_reference(self, frame, &image, error) &&
                  gv_image_conform(&image, &self->layout, slot, error);
    if (!filled)
        g_prefix_error(error, "%s: ", gv_playlist_path(self->playlist, frame));
    g_free(image.data);
    stamp->taken_ns = time_at(self, index, stamp);
    return filled && (!self->partners || fill_partner(self, frame, slot, error));
}

static void files_label(gv_sequence *sequence, int64_t index, gv_capture *capture) {
    file_sequence *self = (file_sequence *)sequence;
    gv_playlist_name(self->playlist, frame_at(self, index), capture->name);
    capture->repeats_reference = self->lone_pair;
}

static int64_t files_index_after(gv_sequence *sequence, const char *name) {
    file_sequence *self = (file_sequence *)sequence;
    return gv_watch_caught_up(self->watch) ? gv_playlist_after(self->playlist, name) : -1;
}

static void files_free(gv_sequence *sequence) {
    file_sequence *self = (file_sequence *)sequence;
    gv_watch_free(self->watch);
    gv_arrivals_free(self->arrivals);
    g_clear_pointer(&self->pair_arrivals, gv_pair_arrivals_free);
    gv_frame_times_free(self->times);
    gv_playlist_free(self->playlist);
    g_clear_pointer(&self->partners, gv_playlist_free);
    gv_inputs_free(self->inputs);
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

static void add_frame(file_sequence *self, const char *path) {
    int64_t frame = gv_playlist_frames(self->playlist);
    gv_playlist_add(self->playlist, path, nullptr);
    if (!self->has_layout)
        learn_layout(self, frame, nullptr);
}

/* The partner comes first, since the frame may be read as soon as it is listed. A stack's pages could fall
 * out of step with its partner's, so only single images are taken. */
static void add_watched_pair(file_sequence *self, char *const pair[2]) {
    for (int view = 0; view < 2; view++) {
        gv_stack *stack = gv_stack_open(pair[view], nullptr, nullptr);
        int64_t frames = stack ? stack->count : 1;
        if (stack)
            stack->free(stack);
        if (frames != 1) {
            gv_log(LOG_WARNING, "folder", "passed over %s: a watched pair must be of single images",
                   pair[view]);
            return;
        }
    }
    if (!gv_arrivals_admit(self->arrivals, pair[0]))
        return;
    gv_playlist_add(self->partners, pair[1], nullptr);
    add_frame(self, pair[0]);
}

static void add_watched(void *data, const char *path) {
    file_sequence *self = data;
    char *pair[2] = {};
    if (gv_inputs_is_mask(self->inputs, path))
        return;
    if (!self->pair_arrivals && gv_arrivals_admit(self->arrivals, path))
        add_frame(self, path);
    if (self->pair_arrivals && gv_pair_arrivals_add(self->pair_arrivals, path, pair))
        add_watched_pair(self, pair);
    g_free(pair[0]);
    g_free(pair[1]);
}

static bool choose_slice(file_sequence *self, const gv_files_params *params, GError **error) {
    int64_t frames = gv_playlist_frames(self->playlist);
    self->lone_pair = self->partners && frames == 1;
    self->count = frames + self->lone_pair;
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

static bool watch_folder(file_sequence *self, const gv_settings *settings, GError **error) {
    const gv_inputs *inputs = self->inputs;
    self->times =
        gv_frame_times_new_growing(settings, self->playlist, inputs->folder, inputs->reference_place);
    self->arrivals = gv_arrivals_new(inputs->listed, inputs->paths);
    if (inputs->partners) {
        self->partners = gv_playlist_new();
        self->pair_arrivals = gv_pair_arrivals_new();
    }
    g_autoptr(GPtrArray) first = gv_inputs_to_watch(inputs);
    self->watch = gv_watch_new(inputs->folder, inputs->listed, first, add_watched, self, error);
    return self->watch != nullptr;
}

static bool list_files(file_sequence *self, const gv_source_params *params, GError **error) {
    const gv_inputs *inputs = self->inputs;
    self->partners = inputs->partners ? gv_playlist_new() : nullptr;
    for (guint i = 0; i < inputs->paths->len; i++) {
        const char *path = inputs->paths->pdata[i];
        gv_playlist_add(self->playlist, path, params);
        if (!self->partners)
            continue;
        gv_playlist_add(self->partners, g_hash_table_lookup(inputs->partners, path), params);
        if (gv_playlist_frames(self->playlist) != gv_playlist_frames(self->partners))
            return gv_fail(error, GV_ERROR_INVALID, "%s and its partner differ in their number of frames",
                           path);
    }
    return true;
}

static bool open_inputs(file_sequence *self, const gv_source_params *all, GError **error) {
    const gv_files_params *params = &all->files;
    if (params->watch && (params->loop || params->last))
        return gv_fail(error, GV_ERROR_INVALID,
                       "source.watch: it cannot go with source.loop or source.frames");
    const gv_inputs *inputs = self->inputs = gv_inputs_find(all, error);
    if (!inputs)
        return false;
    if (params->watch)
        return watch_folder(self, all->settings, error);
    if (!list_files(self, all, error))
        return false;
    self->loop = params->loop;
    self->sequence.lossless = gv_playlist_lossless(self->playlist);
    /* Another image must never stand in for an unreadable reference. */
    if (!choose_slice(self, params, error) || !learn_layout(self, 0, error))
        return false;
    self->times =
        gv_frame_times_new(all->settings, self->playlist, inputs->folder, inputs->reference_place, error);
    return self->times != nullptr;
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
    if (!open_inputs(self, params, error)) {
        files_free(&self->sequence);
        return nullptr;
    }
    return gv_playback_new(&self->sequence, GV_SOURCE_FILES, params->files.watch ? 0 : params->fps);
}
