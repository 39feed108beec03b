#include "lab/load_feed.h"

#include "base/log.h"
#include "base/test_time.h"
#include "formats/text_names.h"
#include "lab/channel_set.h"
#include "lab/load_file.h"

#include <stdatomic.h>
#include <string.h>

/* Times are written with few digits, so a frame may lie this far outside the file. */
constexpr double SLACK_S = 1e-6;

struct gv_load_feed {
    gv_load_file *file;
    GArray *samples; /* the rows that have both */
    char *assignment, *aligned;
    int channel;
    int64_t origin_ns;
    double offset;
    int64_t frames, valued;
    double first, last, greatest; /* of the frames, on the file's clock */
    atomic_bool hopeless;
};

static bool declare_channel(gv_load_feed *feed, const gv_settings *settings, GError **error) {
    g_autoptr(cJSON) channels = cJSON_Duplicate(gv_settings_json(settings, "load.channels"), true);
    cJSON *channel = cJSON_CreateObject();
    bool stress = strcmp(feed->file->unit, "MPa") == 0;
    cJSON_AddStringToObject(channel, "name",
                            stress ? GV_STRESS_CHANNEL : gv_settings_string(settings, "load.force"));
    cJSON_AddStringToObject(channel, "unit", feed->file->unit);
    feed->channel = gv_load_channel_index(settings);
    if (feed->channel >= 0) {
        cJSON_ReplaceItemInArray(channels, feed->channel, channel);
    } else {
        feed->channel = cJSON_GetArraySize(channels);
        cJSON_AddItemToArray(channels, channel);
    }
    g_autofree char *text = gv_json_print(channels);
    feed->assignment = g_strconcat("load.channels=", text, nullptr);
    return gv_row_check(gv_settings_row("load.channels"), channels, error);
}

bool gv_load_feed_open(const gv_settings *settings, gv_load_feed **feed, GError **error) {
    const char *path = gv_settings_string(settings, "load.file");
    double offset = gv_settings_number(settings, "load.offset");
    if (!*path)
        return (offset == 0 && gv_settings_choice(settings, "load.align") == GV_ALIGN_OFFSET) ||
               gv_fail(error, GV_ERROR_INVALID, "load.%s: name its file too, in load.file",
                       offset != 0 ? "offset" : "align");
    gv_load_file *file = gv_load_file_read(path, settings, false, error);
    if (!file) {
        g_prefix_error(error, "load.file: ");
        return false;
    }
    gv_log(LOG_INFO, "load", "%s has %zu rows: %s", path, file->rows, file->how);
    *feed = g_new(gv_load_feed, 1);
    **feed = (gv_load_feed){.file = file,
                            .samples = g_array_new(false, false, sizeof(gv_load_sample)),
                            .origin_ns = GV_UNTIMED,
                            .offset = offset,
                            .first = NAN,
                            .last = NAN};
    for (size_t row = 0; file->time && row < file->rows; row++) {
        gv_load_sample next = {file->time[row], file->load[row]};
        if (!isnan(next.time + next.value))
            g_array_append_val((*feed)->samples, next);
    }
    return declare_channel(*feed, settings, error);
}

void gv_load_feed_free(gv_load_feed *feed) {
    gv_load_file_free(feed->file);
    g_array_unref(feed->samples);
    g_free(feed->assignment);
    g_free(feed->aligned);
    g_free(feed);
}

const char *gv_load_feed_assignment(const gv_load_feed *feed) {
    return feed->assignment;
}

int gv_load_feed_channel(const gv_load_feed *feed) {
    return feed->channel;
}

/* -1 for an image that the file does not list. */
static int64_t row_of(const gv_load_feed *feed, const char *name) {
    g_autofree char *key = name && g_hash_table_size(feed->file->images) ? gv_key_of_stem(name) : nullptr;
    return key ? (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(feed->file->images, key)) - 1 : -1;
}

/* A listed image ties the two clocks together for those that are not listed. */
static void align(gv_load_feed *feed, int64_t row, int64_t taken_ns) {
    if (row >= 0 && feed->file->time && !isnan(feed->file->time[row])) {
        feed->origin_ns = taken_ns;
        feed->offset = feed->file->time[row];
    }
}

void gv_load_feed_reference(gv_load_feed *feed, const char *name, int64_t taken_ns) {
    if (feed->frames > 0)
        return;
    feed->origin_ns = taken_ns;
    align(feed, row_of(feed, name), taken_ns);
}

static gv_load_history history_of(const gv_load_feed *feed) {
    return (gv_load_history){feed->samples->len, (const gv_load_sample *)feed->samples->data};
}

static double interpolate(const gv_load_feed *feed, double time) {
    gv_load_history load = history_of(feed);
    return load.count > 0 && time >= load.samples[0].time - SLACK_S &&
                   time <= load.samples[load.count - 1].time + SLACK_S
               ? gv_load_at(&load, time)
               : NAN;
}

bool gv_load_feed_align(gv_load_feed *feed, gv_alignment alignment, const gv_strain_history *frames,
                        GError **error) {
    gv_load_history load = history_of(feed);
    double doubt = 0;
    if (load.count == 0 || g_hash_table_size(feed->file->images) > 0 || feed->offset != 0)
        return gv_fail(error, GV_ERROR_INVALID, "load.align: cannot go with %s",
                       feed->offset != 0 ? "load.offset" : "a file that lists the images, or has no times");
    bool by_start = alignment == GV_ALIGN_START;
    if (!(by_start ? gv_offset_from_start : gv_offset_from_break)(&load, frames, &feed->offset, &doubt,
                                                                  error))
        return false;
    feed->aligned = g_strdup_printf("The %s gives load.offset=%.6g s, to within about %.2g s.",
                                    by_start ? "start of loading" : "break", feed->offset, doubt);
    gv_log(LOG_INFO, "load", "%s", feed->aligned);
    return true;
}

const char *gv_load_feed_aligned(const gv_load_feed *feed) {
    return feed->aligned;
}

double gv_load_feed_value(gv_load_feed *feed, const char *name, int64_t taken_ns) {
    /* A reference that a client gave has no time, so the first frame stands in, as for time_s. */
    if (feed->origin_ns == GV_UNTIMED)
        feed->origin_ns = taken_ns;
    int64_t row = row_of(feed, name);
    align(feed, row, taken_ns);
    double time = feed->offset + gv_seconds_between(feed->origin_ns, taken_ns);
    double value = row >= 0 ? feed->file->load[row] : interpolate(feed, time);
    feed->frames++;
    feed->valued += !isnan(value);
    feed->first = fmin(feed->first, time);
    feed->last = fmax(feed->last, time);
    feed->greatest = fmax(feed->greatest, fabs(value));
    feed->hopeless = isnan(feed->first) && g_hash_table_size(feed->file->images) == 0;
    return value;
}

bool gv_load_feed_hopeless(const gv_load_feed *feed) {
    return feed->hopeless;
}

static char *explain_missing(const gv_load_feed *feed) {
    const GArray *samples = feed->samples;
    if (samples->len == 0)
        return g_strdup("it does not list their images, and has no times");
    if (isnan(feed->first))
        return g_strdup(
            "it does not list their images, and they have no times; source.times gives them some");
    return g_strdup_printf(
        "it runs from %.10g to %.10g s, and the frames from %.10g to %.10g s on its clock; "
        "load.offset is its time at the reference image",
        g_array_index(samples, gv_load_sample, 0).time,
        g_array_index(samples, gv_load_sample, samples->len - 1).time, feed->first, feed->last);
}

char *gv_load_feed_missed_frames(const gv_load_feed *feed) {
    g_autofree char *why = feed->valued < feed->frames ? explain_missing(feed) : nullptr;
    return why ? g_strdup_printf("%s has no value for %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                                 " frames: %s",
                                 feed->file->path, feed->frames - feed->valued, feed->frames, why)
               : nullptr;
}

bool gv_load_feed_finish(const gv_load_feed *feed, GError **error) {
    if (feed->valued == feed->frames)
        return true;
    g_autofree char *why = feed->valued == 0 ? explain_missing(feed) : gv_load_feed_missed_frames(feed);
    if (feed->valued == 0)
        return gv_fail(error, GV_ERROR_INVALID, "load.file: %s has no value for the frames: %s",
                       feed->file->path, why);
    gv_log(LOG_WARNING, "load", "%s", why);
    return true;
}

char *gv_load_feed_missed_peak(const gv_load_feed *feed) {
    const double tolerance = 1.005;
    double peak = 0;
    for (size_t row = 0; row < feed->file->rows; row++)
        peak = fmax(peak, fabs(feed->file->load[row]));
    return peak > tolerance * feed->greatest
               ? g_strdup_printf(
                     "The machine's file reaches %.6g %s, but no frame has more than %.6g %s: the "
                     "results are those of the frames, which miss the peak.",
                     peak, feed->file->unit, feed->greatest, feed->file->unit)
               : nullptr;
}
