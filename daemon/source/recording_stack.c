#include "source/recording_stack.h"

#include "source/replay_script.h"

#include <pthread.h>

typedef struct {
    gv_stack stack;
    char *path;
    gv_replay_script *script;
    bool sliced, every_frame;
    int64_t first; /* of a slice */
    pthread_mutex_t lock;
    gv_recording *recording;
} recording_stack;

typedef struct {
    gv_table_id table; /* the frames or the references */
    int64_t row;
    bool is_reference;
} item;

static item reference_item(const gv_script_reference *reference) {
    return reference->reference < 0 ? (item){GV_TABLE_FRAMES, reference->frame, true}
                                    : (item){GV_TABLE_REFERENCE, reference->reference, true};
}

static item item_at(const recording_stack *self, int64_t index) {
    const GArray *references = self->script->references;
    if (self->sliced && index > 0)
        return (item){GV_TABLE_FRAMES, self->first + index - 1, false};
    int64_t row = index;
    for (guint i = 0; i < references->len; i++) {
        const gv_script_reference *reference = &g_array_index(references, gv_script_reference, i);
        if (row == reference->frame)
            return reference_item(reference);
        if (row < reference->frame)
            break;
        row -= reference->reference >= 0;
        if (row == reference->frame)
            break;
    }
    return (item){GV_TABLE_FRAMES, row, false};
}

int64_t gv_recording_stack_row(const gv_stack *stack, int64_t index) {
    item found = item_at((const recording_stack *)stack, index);
    return found.table == GV_TABLE_FRAMES ? found.row : -1;
}

static bool read_state(const recording_stack *self, gv_table_id table, gv_row_key key, GBytes **state,
                       GError **error) {
    gv_table_reader *states = gv_recording_table(self->recording, table);
    int64_t row = -1;
    return gv_table_find(states, key, &row, error) &&
           (row < 0 || (*state = gv_table_document(states, row, error)));
}

/* Where images were left out, the replay takes another path anyway, and solves all that it has. */
static bool read_skipped(const recording_stack *self, gv_table_id table, gv_row_key key, bool *skipped,
                         GError **error) {
    gv_table_reader *results = gv_recording_table(self->recording, table);
    int64_t row = 0;
    if (results && self->every_frame && !gv_table_find(results, key, &row, error))
        return false;
    *skipped = row < 0;
    return true;
}

static bool read_solver_hints(const recording_stack *self, gv_row_key key, gv_replay_hint *hint,
                              GError **error) {
    return (!self->script->same_field ||
            (read_state(self, GV_TABLE_FIELD_STATE, key, &hint->states[GV_STAGE_FIELD], error) &&
             read_skipped(self, GV_TABLE_FIELD, key, &hint->skip_field, error))) &&
           (!self->script->same_gauges ||
            (read_state(self, GV_TABLE_GAUGE_STATE, key, &hint->states[GV_STAGE_GAUGES], error) &&
             read_state(self, GV_TABLE_CYCLE_STATE, key, &hint->states[GV_STAGE_FATIGUE], error) &&
             read_skipped(self, GV_TABLE_GAUGES, key, &hint->skip_gauges, error)));
}

static void merge(cJSON **into, const cJSON *patch) {
    if (!*into)
        *into = cJSON_CreateObject();
    for (const cJSON *value = patch->child; value; value = value->next) {
        cJSON_DeleteItemFromObjectCaseSensitive(*into, value->string);
        cJSON_AddItemToObject(*into, value->string, cJSON_Duplicate(value, true));
    }
}

static bool read_changes(const recording_stack *self, int64_t row, gv_replay_hint *hint, GError **error) {
    gv_table_reader *frames = gv_recording_table(self->recording, GV_TABLE_FRAMES);
    const GArray *changes = self->script->changes;
    int64_t before = 0, now = 0;
    if (row == 0 || changes->len == 0)
        return true;
    if (!gv_table_integer(frames, row - 1, "generation", &before, error) ||
        !gv_table_integer(frames, row, "generation", &now, error))
        return false;
    for (guint i = 0; before != now && i < changes->len; i++) {
        const gv_script_change *change = &g_array_index(changes, gv_script_change, i);
        if (change->generation > before && change->generation <= now)
            merge(&hint->settings, change->patch);
    }
    return true;
}

static bool read_stamp(const recording_stack *self, item at, gv_stamp *stamp, GError **error) {
    gv_table_reader *table = gv_recording_table(self->recording, at.table);
    gv_replay_hint *hint = stamp->replay;
    gv_row_key key;
    int64_t frame_id = 0;
    if (!gv_table_key(table, at.row, &key, error) ||
        !gv_table_integer(table, at.row, "frame_id", &frame_id, error) ||
        !gv_table_integer(table, at.row, "camera_time_ns", &stamp->camera_ns, error) ||
        !gv_recording_taken(self->recording, at.table, at.row, &stamp->taken_ns, error))
        return false;
    stamp->frame_id = (uint64_t)frame_id;
    stamp->time_ns = key.time_ns;
    hint->run = key.run;
    hint->seq = key.seq;
    hint->is_reference = at.is_reference;
    hint->reference_only = at.table == GV_TABLE_REFERENCE || (self->sliced && at.is_reference);
    if (hint->reference_only)
        return true;
    return gv_replay_channels_at(self->script->channels, key, &hint->channels, error) &&
           (self->sliced ||
            (read_solver_hints(self, key, hint, error) && read_changes(self, at.row, hint, error)));
}

static bool read_item(gv_stack *stack, int64_t index, gv_image *image, gv_stamp *stamp, GError **error) {
    recording_stack *self = (recording_stack *)stack;
    item at = item_at(self, index);
    stamp->replay = g_new0(gv_replay_hint, 1);
    /* A replay that loops, or is started again, begins with the settings that it first had. */
    if (index == 0 && self->script->undo && !self->sliced)
        merge(&stamp->replay->settings, self->script->undo);
    pthread_mutex_lock(&self->lock);
    bool ok = read_stamp(self, at, stamp, error) &&
              gv_recording_image(self->recording, at.table, at.row, image, error);
    pthread_mutex_unlock(&self->lock);
    if (!ok) {
        g_prefix_error(error, "%s: ", self->path);
        g_clear_pointer(&stamp->replay, gv_replay_hint_free);
    }
    return ok;
}

static void free_stack(gv_stack *stack) {
    recording_stack *self = (recording_stack *)stack;
    gv_replay_script_free(self->script);
    gv_recording_free(self->recording);
    g_free(self->path);
    g_free(self);
}

static bool count_items(recording_stack *self, int64_t first, int64_t last, GError **error) {
    const GArray *references = self->script->references;
    int64_t frames = gv_recording_rows(self->recording, GV_TABLE_FRAMES);
    if (!self->sliced) {
        self->stack.count = frames;
        for (guint i = 0; i < references->len; i++)
            self->stack.count += g_array_index(references, gv_script_reference, i).reference >= 0;
        return true;
    }
    int64_t lowest = g_array_index(references, gv_script_reference, 0).reference < 0;
    self->first = MAX(first, lowest);
    self->stack.count = 1 + MIN(last, frames) - self->first;
    return self->stack.count > 1 ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s: no frame lies in that slice: those after the reference are %" G_GINT64_FORMAT
                   ":%" G_GINT64_FORMAT,
                   self->path, lowest, frames);
}

static bool open_stack(recording_stack *self, const gv_settings *settings, int64_t first, int64_t last,
                       GError **error) {
    self->recording = gv_recording_open(self->path, error);
    if (!self->recording)
        return false;
    gv_recording_introduce(self->recording);
    if (gv_recording_rows(self->recording, GV_TABLE_FRAMES) == 0)
        return gv_fail(error, GV_ERROR_IO,
                       "%s holds results but no images, so it cannot be analysed again: that takes the "
                       "original images, or a recording that has its frames",
                       self->path);
    hid_t frames = gv_table_group(gv_recording_table(self->recording, GV_TABLE_FRAMES));
    self->every_frame = gv_hdf_get_integer(frames, "every", 1) == 1;
    self->script = gv_replay_script_new(self->recording, self->path, settings, error);
    return self->script && count_items(self, first, last, error);
}

gv_stack *gv_recording_stack_open(const char *path, const gv_settings *settings, int64_t first, int64_t last,
                                  GError **error) {
    recording_stack *self = g_new(recording_stack, 1);
    *self = (recording_stack){.stack = {.lossless = true, .read = read_item, .free = free_stack},
                              .path = g_strdup(path),
                              .sliced = last > 0,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    if (open_stack(self, settings, first, last, error))
        return &self->stack;
    free_stack(&self->stack);
    return nullptr;
}
