#include "formats/video_probe.h"

#include "base/test_time.h"
#include "formats/cine_times.h"

#include <string.h>

typedef struct {
    gv_video *video;
    GHashTable *facts; /* the stream's and the file's, and the first frame's shape */
    int good;          /* the frames before the first trouble, once there is some */
} survey;

static const char *fact(const survey *self, const char *key) {
    const char *value = g_hash_table_lookup(self->facts, key);
    return value ? value : "";
}

/* A number or a fraction; NaN for N/A. */
static double number_of(const char *text) {
    char *end = nullptr;
    double number = g_ascii_strtod(text, &end);
    return end == text ? NAN : *end == '/' ? number / g_ascii_strtod(end + 1, nullptr) : number;
}

/* A decoder fills what it cannot read from other frames, so nothing from here on can be trusted. */
static void note_damage(survey *self, guint good, const char *why) {
    if (self->video->damage)
        return;
    self->video->damage = g_utf8_make_valid(why, -1);
    self->good = (int)good;
}

/* Cameras put notes of their own beside the pictures, which decoders complain of. */
static bool is_fault(const char *message) {
    return *message &&
           !g_regex_match_simple("APP fields|\\bSEI\\b|Last message repeated", message, G_REGEX_RAW, 0);
}

static void take_line(survey *self, char *line) {
    GArray *times = self->video->times;
    char *value = strchr(line, '=');
    if (!value)
        return;
    *value++ = '\0';
    guint frame = MAX(times->len, 1) - 1;
    if (strcmp(line, "best_effort_timestamp") == 0) {
        int64_t ticks = *value == 'N' ? GV_UNTIMED : g_ascii_strtoll(value, nullptr, 10);
        g_array_append_val(times, ticks);
    } else if (strcmp(line, "message") == 0) {
        if (is_fault(value))
            note_damage(self, frame, value);
    } else if (!g_hash_table_contains(self->facts, line)) {
        g_hash_table_insert(self->facts, line, value);
    } else if (strstr("width height", line) && strcmp(fact(self, line), value) != 0) {
        note_damage(self, frame, "the frames change their size");
    }
}

/* These count their frames in ticks, and may end at a frame's edge with no complaint. */
static bool counts_frames(const survey *self) {
    return strcmp(fact(self, "format_name"), "avi") == 0 || strcmp(fact(self, "format_name"), "cine") == 0;
}

static void settle_times(survey *self) {
    GArray *times = self->video->times;
    int64_t *ticks = (int64_t *)times->data;
    double tick = number_of(fact(self, "time_base"));
    double step = round(1 / (tick * number_of(fact(self, "r_frame_rate"))));
    /* The frames that a decoder holds back to the end lose their stamps in AVI. */
    for (guint i = 1; counts_frames(self) && step >= 1 && step < 1e9 && i < times->len; i++)
        if (ticks[i] == GV_UNTIMED && ticks[i - 1] != GV_UNTIMED)
            ticks[i] = ticks[i - 1] + (int64_t)step;
    double declared = fmax(number_of(fact(self, "nb_frames")), number_of(fact(self, "duration_ts")));
    if (counts_frames(self) && (double)ticks[times->len - 1] + fmax(step, 1) < declared)
        note_damage(self, times->len, "it ends before its header says");
    int64_t first = ticks[0];
    for (guint i = 0; i < times->len; i++) {
        double seconds = ((double)ticks[i] - (double)first) * tick;
        bool known = first != GV_UNTIMED && ticks[i] != GV_UNTIMED && fabs(seconds) < 1e9;
        ticks[i] = known ? llround(1e9 * seconds) : GV_UNTIMED;
    }
}

static int depth_of(const char *format) {
    static const char *const deep[] = {"9le", "9be", "10le", "10be", "12le", "12be", "14le", "14be"};
    for (size_t i = 0; i < G_N_ELEMENTS(deep); i++)
        if (g_str_has_suffix(format, deep[i]))
            return (int)g_ascii_strtoll(deep[i], nullptr, 10);
    return g_regex_match_simple("(16|32|48|64)[lb]e$", format, 0, 0) ? 16 : 8;
}

/* Brightness is taken as it is stored, since a conversion to grey would stretch it. */
static bool choose_decoding(const survey *self, gv_video_decoding *decoding, GError **error) {
    const char *format = fact(self, "pix_fmt");
    bool colour = g_regex_match_simple("rgb|bgr|gbr|pal|bayer", format, 0, 0);
    int bits = colour && depth_of(format) > 8 ? 16 : depth_of(format);
    decoding->filter = g_regex_match_simple("^(yu|uy|nv)", format, 0, 0) ? "extractplanes=y" : "null";
    if (bits == 8)
        g_strlcpy(decoding->pixel_format, colour ? "rgb24" : "gray", sizeof decoding->pixel_format);
    else
        g_snprintf(decoding->pixel_format, sizeof decoding->pixel_format, "%s%dle", colour ? "rgb" : "gray",
                   colour ? 48 : bits);
    bool turned = fabs(fmod(fabs(number_of(fact(self, "rotation"))), 180) - 90) < 1;
    return gv_video_shape(self->video, number_of(fact(self, turned ? "height" : "width")),
                          number_of(fact(self, turned ? "width" : "height")), bits,
                          colour ? GV_COLOUR_RGB : GV_COLOUR_MONO, error);
}

bool gv_video_probe(gv_video *video, gv_video_decoding *decoding, GError **error) {
    static const char entries[] =
        "frame=best_effort_timestamp,width,height,pix_fmt:log=message:format=format_name:"
        "stream=time_base,r_frame_rate,nb_frames,duration_ts:stream_side_data=rotation";
    g_autofree char *input = g_strconcat("file:", video->path, nullptr), *out = nullptr,
                    *complaints = nullptr;
    const char *command[] = {"ffprobe",
                             "-v",
                             "error",
                             GV_FFMPEG_INPUT_OPTIONS,
                             "-select_streams",
                             "V:0",
                             "-show_log",
                             "16",
                             "-show_entries",
                             entries,
                             "-of",
                             "default=nw=1",
                             input,
                             nullptr};
    g_autoptr(GError) failure = nullptr;
    int status = 0;
    if (!g_spawn_sync(nullptr, (char **)command, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, &out,
                      &complaints, &status, &failure))
        return gv_fail(
            error, GV_ERROR_UNAVAILABLE,
            "%s: a video needs ffmpeg and ffprobe; install them, as with `apt install ffmpeg` (%s)",
            video->path, failure->message);
    g_autoptr(GHashTable) facts = g_hash_table_new(g_str_hash, g_str_equal);
    survey self = {video, facts, 0};
    for (char *rest = out; rest;)
        take_line(&self, strsep(&rest, "\n"));
    for (char *rest = complaints; rest;) {
        const char *line = strsep(&rest, "\n");
        if (is_fault(line))
            note_damage(&self, video->times->len, line);
    }
    if (status != 0)
        note_damage(&self, video->times->len, "ffprobe failed");
    if (video->times->len == 0)
        return true;
    settle_times(&self);
    if (strcmp(fact(&self, "format_name"), "cine") == 0)
        gv_cine_correct_times(video->path, video->times);
    if (video->damage)
        g_array_set_size(video->times, self.good);
    return choose_decoding(&self, decoding, error);
}
