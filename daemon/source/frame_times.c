#include "source/frame_times.h"

#include "base/log.h"
#include "base/sync.h"
#include "source/image_names.h"
#include "source/time_table.h"

#include <string.h>

/* Any longer would not fit into a count of nanoseconds. */
constexpr double LONGEST_S = 4e9;

struct gv_frame_times {
    gv_playlist *playlist;
    char *table;     /* its path, or NULL */
    double interval; /* seconds, from source.times; or NaN */
    double fps;
    int reference_place;
    bool growing;

    pthread_mutex_t lock;
    GArray *known; /* of int64_t, by frame: from the table, a video or EXIF */
    bool warned;
};

static int64_t nanoseconds(double seconds) {
    return fabs(seconds) < LONGEST_S ? llround(seconds * 1e9) : GV_UNTIMED;
}

static int64_t known_at(const gv_frame_times *times, int64_t frame) {
    return frame < times->known->len ? g_array_index(times->known, int64_t, frame) : GV_UNTIMED;
}

static int64_t exif_time(const gv_frame_times *times, int64_t frame) {
    gv_image_facts facts;
    return gv_playlist_describe(times->playlist, frame, &facts) ? facts.taken_ns : GV_UNTIMED;
}

/* The times of all the playlist's frames. */
static bool read_table(gv_frame_times *times, char **how, GError **error) {
    g_autoptr(GPtrArray) stems = g_ptr_array_new_with_free_func(g_free);
    for (int64_t frame = 0, frames = gv_playlist_frames(times->playlist); frame < frames; frame++)
        g_ptr_array_add(stems, gv_playlist_plain_name(times->playlist, frame));
    g_autofree double *seconds = g_new(double, stems->len);
    if (!gv_time_table_read(times->table, stems, seconds, how, error))
        return false;
    g_array_set_size(times->known, stems->len);
    /* A double holds the seconds since 1970 to a microsecond only. */
    double grain = fabs(seconds[0]) > 1e8 ? 1e-6 : 1e-9;
    for (guint i = 0; i < stems->len; i++)
        g_array_index(times->known, int64_t, i) =
            nanoseconds(round((seconds[i] - seconds[0]) / grain) * grain);
    return true;
}

static bool check_table(const gv_frame_times *times, GError **error) {
    for (int64_t frame = 0; frame < times->known->len; frame++) {
        g_autofree char *name = gv_playlist_plain_name(times->playlist, frame);
        if (known_at(times, frame) == GV_UNTIMED)
            return gv_fail(error, GV_ERROR_INVALID, "%s gives no time for the image %s", times->table, name);
        if (frame < 2 || known_at(times, frame) >= known_at(times, frame - 1))
            continue;
        g_autofree char *before = gv_playlist_plain_name(times->playlist, frame - 1);
        return gv_fail(error, GV_ERROR_INVALID, "%s: %s was taken before %s, but is analysed after it",
                       times->table, name, before);
    }
    return true;
}

static double span(const gv_frame_times *times) {
    return gv_seconds_between(known_at(times, 0), known_at(times, (int64_t)times->known->len - 1));
}

static bool use_table(gv_frame_times *times, GError **error) {
    g_autofree char *how = nullptr;
    if (!read_table(times, &how, error) || !check_table(times, error)) {
        g_prefix_error(error, "source.times: ");
        return false;
    }
    gv_log(LOG_INFO, "time", "times are from %s of %s: the last image is %.10g s after the reference", how,
           times->table, span(times));
    return true;
}

/* Why the frame's time makes the set useless, or NULL. The reference may have been taken at any other time.
 */
static const char *exif_fault(const gv_frame_times *times, int64_t frame, int64_t taken) {
    if (taken == GV_UNTIMED)
        return "has none";
    /* One that is named apart may be a copy of the first frame. */
    if (frame == 1 &&
        !gv_same_series(gv_playlist_path(times->playlist, 0), gv_playlist_path(times->playlist, 1)))
        return nullptr;
    if (frame > 0 && taken == known_at(times, frame - 1))
        return "has the same as the image before it";
    return frame > 1 && taken < known_at(times, frame - 1) ? "has an earlier one than the image before it"
                                                           : nullptr;
}

static void warn_of_exif(gv_frame_times *times, int64_t frame, const char *fault) {
    g_autofree char *name = gv_playlist_plain_name(times->playlist, frame);
    if (!times->warned)
        gv_log(LOG_WARNING, "time", "EXIF times are not used%s: %s %s; set source.times",
               times->growing ? " for every image" : "", name, fault);
    times->warned = true;
}

static void use_exif(gv_frame_times *times) {
    int64_t frames = gv_playlist_frames(times->playlist);
    if (exif_time(times, 0) == GV_UNTIMED && exif_time(times, frames - 1) == GV_UNTIMED)
        return;
    for (int64_t frame = 0; frame < frames; frame++) {
        int64_t taken = exif_time(times, frame);
        /* A file that cannot be read is reported in its turn, and needs no time. */
        bool readable =
            taken != GV_UNTIMED || gv_playlist_describe(times->playlist, frame, &(gv_image_facts){});
        const char *fault = readable ? exif_fault(times, frame, taken) : nullptr;
        if (fault) {
            warn_of_exif(times, frame, fault);
            g_array_set_size(times->known, 0);
            return;
        }
        g_array_append_val(times->known, taken);
    }
    gv_log(LOG_INFO, "time", "times are from EXIF: the last image is %.10g s after the reference",
           span(times));
}

/* Several files have no common clock. False if there is no video. */
static bool use_video(gv_frame_times *times) {
    const GArray *own = gv_playlist_video_times(times->playlist, gv_playlist_frames(times->playlist) - 1);
    if (!own)
        return false;
    if (own != gv_playlist_video_times(times->playlist, 0)) {
        gv_log(LOG_WARNING, "time", "a video's times are not used beside other inputs; set source.times");
    } else if (g_array_index(own, int64_t, 0) != GV_UNTIMED) {
        g_array_append_vals(times->known, own->data, own->len);
        gv_log(LOG_INFO, "time", "times are the video's: the last frame is %.10g s after the reference",
               span(times));
    }
    return true;
}

/* A capture program adds to its list as it goes. */
static void catch_up_with_table(gv_frame_times *times, int64_t frame) {
    enum { TRIES = 10, PAUSE_US = 100000 };
    g_autoptr(GError) error = nullptr;
    for (int tried = 0; known_at(times, frame) == GV_UNTIMED && tried < (times->warned ? 1 : TRIES);
         tried++) {
        g_autofree char *how = nullptr;
        g_usleep(tried ? PAUSE_US : 0);
        g_clear_error(&error);
        read_table(times, &how, &error);
    }
    bool missing = known_at(times, frame) == GV_UNTIMED;
    g_autofree char *name = gv_playlist_plain_name(times->playlist, frame);
    if (missing && !times->warned)
        gv_log(LOG_WARNING, "time", "source.times: no time for %s: %s", name,
               error ? error->message : "the table lacks it, or the reference");
    times->warned = missing;
}

/* With a reference that has no time, the others' are of no use. */
static void catch_up_with_exif(gv_frame_times *times, int64_t frame) {
    while (times->known->len <= frame && (times->known->len == 0 || known_at(times, 0) != GV_UNTIMED)) {
        int64_t next = times->known->len, taken = exif_time(times, next);
        if (next > 0 && taken == GV_UNTIMED)
            warn_of_exif(times, next, "has none");
        g_array_append_val(times->known, taken);
    }
}

static char *find_table(const char *path, const char *folder) {
    g_autofree char *beside = g_build_filename(folder, path, nullptr);
    bool moved = !g_path_is_absolute(path) && !g_file_test(path, G_FILE_TEST_EXISTS) &&
                 g_file_test(beside, G_FILE_TEST_EXISTS);
    return moved ? g_steal_pointer(&beside) : g_strdup(path);
}

static gv_frame_times *times_new(const gv_settings *settings, gv_playlist *playlist, const char *folder,
                                 int reference_place) {
    const char *table = gv_settings_string(settings, "source.times");
    if (*table && gv_playlist_lossless(playlist)) {
        gv_log(LOG_WARNING, "time", "source.times: %s is not used, since a recording has its own times",
               table);
        table = "";
    }
    gv_frame_times *times = g_new(gv_frame_times, 1);
    *times = (gv_frame_times){.playlist = playlist,
                              .table = *table ? find_table(table, folder) : nullptr,
                              .interval = gv_settings_number(settings, "source.times"),
                              .fps = gv_settings_number(settings, "source.fps"),
                              .reference_place = reference_place,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .known = g_array_new(false, false, sizeof(int64_t))};
    return times;
}

gv_frame_times *gv_frame_times_new(const gv_settings *settings, gv_playlist *playlist, const char *folder,
                                   int reference_place, GError **error) {
    gv_frame_times *times = times_new(settings, playlist, folder, reference_place);
    if (times->table && !use_table(times, error))
        g_clear_pointer(&times, gv_frame_times_free);
    if (!times || times->table || !isnan(times->interval) || gv_playlist_lossless(playlist))
        return times;
    if (!use_video(times))
        use_exif(times);
    if (times->known->len == 0 && times->fps > 0)
        gv_log(LOG_INFO, "time", "times are from source.fps: %g frames a second", times->fps);
    else if (times->known->len == 0 && gv_settings_json(settings, "gauges")->child)
        gv_log(LOG_INFO, "time", "the images have no times, so time_s is nan; source.times can give them");
    return times;
}

gv_frame_times *gv_frame_times_new_growing(const gv_settings *settings, gv_playlist *playlist,
                                           const char *folder, int reference_place) {
    gv_frame_times *times = times_new(settings, playlist, folder, reference_place);
    times->growing = true;
    return times;
}

void gv_frame_times_free(gv_frame_times *times) {
    if (!times)
        return;
    g_array_unref(times->known);
    g_free(times->table);
    g_free(times);
}

/* The frames that were taken between the reference and this one, and one more. */
static double steps_to(const gv_frame_times *times, int64_t frame) {
    int64_t number = gv_playlist_number(times->playlist, frame);
    if (number < 0)
        return NAN;
    return number == 0 ? 0 : (double)(number - times->reference_place - (number <= times->reference_place));
}

int64_t gv_frame_time(gv_frame_times *times, int64_t frame, int64_t recorded_ns) {
    if (!isnan(times->interval))
        return nanoseconds(steps_to(times, frame) * times->interval);
    if (!times->table && recorded_ns != GV_UNTIMED)
        return recorded_ns;
    GV_LOCKED(&times->lock);
    if (times->growing)
        (times->table ? catch_up_with_table : catch_up_with_exif)(times, frame);
    if (times->table || known_at(times, 0) != GV_UNTIMED)
        return known_at(times, frame);
    return times->fps > 0 ? nanoseconds(steps_to(times, frame) / times->fps) : GV_UNTIMED;
}
