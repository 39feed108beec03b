#include "source/replay_channels.h"

#include "base/array_values.h"
#include "recording/history.h"
#include "schema/lab.h"

#include <math.h>
#include <string.h>

/* A later sample may take earlier ones back, so reading goes this far past a frame, if the history has room.
 */
constexpr int64_t LOOK_AHEAD_NS = 60000000000;
enum { MARKS = 4, MARK_EVERY = GV_HISTORY_CAPACITY / MARKS };

/* One channel's way through the samples. */
typedef struct {
    gv_history *history; /* NULL where the recorded values hold */
    int64_t delay_ns;
    int64_t row, taken;
    int64_t latest[2];    /* the times of the last samples: one alone may be astray */
    int64_t marks[MARKS]; /* the times of evenly spaced samples in the history, the newest first */
} cursor;

struct gv_replay_channels {
    gv_table_reader *values, *samples;
    cJSON *names;
    int64_t max_gap_ns;
    cursor cursors[GV_MAX_LOAD_CHANNELS];
};

static void rewind_cursor(cursor *self) {
    gv_history_free(self->history);
    *self = (cursor){.history = gv_history_new(), .delay_ns = self->delay_ns};
}

/* NaN for a channel that the settings lack. */
static double delay_of(const gv_settings *settings, const cJSON *name) {
    int index = cJSON_IsString(name) ? gv_list_index(settings, "load.channels", name->valuestring) : -1;
    return index < 0 ? NAN
                     : gv_json_number(cJSON_GetArrayItem(gv_settings_json(settings, "load.channels"), index),
                                      "delay", 0);
}

gv_replay_channels *gv_replay_channels_new(const gv_recording *recording, const gv_settings *settings,
                                           const gv_settings *recorded, GError **error) {
    gv_replay_channels *self = g_new(gv_replay_channels, 1);
    *self = (gv_replay_channels){.values = gv_recording_table(recording, GV_TABLE_CHANNELS),
                                 .samples = gv_recording_table(recording, GV_TABLE_SAMPLES),
                                 .names = gv_recording_list(recording, GV_TABLE_CHANNELS, "names"),
                                 .max_gap_ns = llround(gv_settings_number(settings, "load.max_gap") * 1e9)};
    bool other_gap = gv_settings_differ(settings, recorded, "load.max_gap"), any = false;
    cursor *next = self->cursors;
    for (const cJSON *name = self->names->child; name && next < self->cursors + GV_MAX_LOAD_CHANNELS;
         name = name->next, next++) {
        double delay = delay_of(settings, name);
        if (isnan(delay) || (!other_gap && delay == delay_of(recorded, name)))
            continue;
        next->delay_ns = llround(delay * 1e9);
        rewind_cursor(next);
        any = true;
    }
    if (!any || gv_table_rows(self->samples) > 0)
        return self;
    gv_error_set(
        error, GV_ERROR_INVALID,
        "load.channels: the recording holds no samples, so neither a delay nor load.max_gap can be changed");
    gv_replay_channels_free(self);
    return nullptr;
}

void gv_replay_channels_free(gv_replay_channels *self) {
    if (!self)
        return;
    for (int i = 0; i < GV_MAX_LOAD_CHANNELS; i++)
        gv_history_free(self->cursors[i].history);
    cJSON_Delete(self->names);
    g_free(self);
}

static bool take_sample(cursor *self, gv_table_reader *samples, int64_t row, GError **error) {
    int64_t time_ns = 0;
    gv_array value;
    if (!gv_table_integer(samples, row, "time_ns", &time_ns, error) ||
        !gv_table_cell(samples, row, "value", &value, error))
        return false;
    time_ns = MAX(time_ns, 0);
    gv_history_add(self->history, time_ns, gv_array_value(&value, 0));
    self->latest[self->taken % 2] = time_ns;
    if (self->taken++ % MARK_EVERY == 0) {
        memmove(self->marks + 1, self->marks, sizeof self->marks - sizeof *self->marks);
        self->marks[0] = time_ns;
    }
    return true;
}

static bool interpolate(gv_replay_channels *self, int channel, int64_t frame_ns, double *value,
                        GError **error) {
    cursor *at = &self->cursors[channel];
    int64_t time_ns = CLAMP(frame_ns, 0, INT64_MAX / 8 * 7) + at->delay_ns;
    if (at->taken > GV_HISTORY_CAPACITY && at->marks[MARKS - 1] > time_ns)
        rewind_cursor(at);
    for (; at->row < gv_table_rows(self->samples) && at->marks[1] <= MAX(time_ns, 0) &&
           MIN(at->latest[0], at->latest[1]) <= time_ns + LOOK_AHEAD_NS;
         at->row++) {
        int64_t owner = 0;
        if (!gv_table_integer(self->samples, at->row, "channel", &owner, error) ||
            (owner == channel && !take_sample(at, self->samples, at->row, error)))
            return false;
    }
    *value = gv_history_at(at->history, time_ns, self->max_gap_ns);
    return true;
}

bool gv_replay_channels_at(gv_replay_channels *self, gv_row_key frame, cJSON **values, GError **error) {
    int64_t row = -1;
    gv_array stored = {.rank = 1};
    if (!gv_table_find(self->values, frame, &row, error) ||
        (row >= 0 && !gv_table_cell(self->values, row, "values", &stored, error)))
        return false;
    int index = 0;
    for (const cJSON *name = self->names->child; name && index < GV_MAX_LOAD_CHANNELS;
         name = name->next, index++) {
        double value = (size_t)index < gv_array_elements(&stored) ? gv_array_value(&stored, index) : NAN;
        if (self->cursors[index].history && !interpolate(self, index, frame.time_ns, &value, error))
            return false;
        *values = *values ? *values : cJSON_CreateObject();
        if (cJSON_IsString(name))
            cJSON_AddNumberToObject(*values, name->valuestring, value);
    }
    return true;
}
