#include "source/replay_script.h"

#include <string.h>

static bool locate_reference(const gv_recording *recording, gv_script_reference *reference, GError **error) {
    gv_table_reader *frames = gv_recording_table(recording, GV_TABLE_FRAMES);
    gv_table_reader *references = gv_recording_table(recording, GV_TABLE_REFERENCE);
    gv_row_key key;
    int64_t frame_id = 0;
    if (!gv_table_key(references, reference->reference, &key, error) ||
        !gv_table_integer(references, reference->reference, "frame_id", &frame_id, error) ||
        !gv_table_find(frames, key, &reference->frame, error))
        return false;
    if (frame_id != 0 && reference->frame >= 0) {
        reference->reference = -1;
        return true;
    }
    key.seq += key.seq < INT64_MAX;
    return gv_table_seek(frames, key, &reference->frame, error);
}

static bool list_references(gv_replay_script *script, const gv_recording *recording, GError **error) {
    gv_script_reference first_frame = {0, -1};
    g_array_append_val(script->references, first_frame);
    for (int64_t row = 0; row < gv_recording_rows(recording, GV_TABLE_REFERENCE); row++) {
        gv_script_reference next = {.reference = row};
        if (!locate_reference(recording, &next, error))
            return false;
        gv_script_reference *last =
            &g_array_index(script->references, gv_script_reference, script->references->len - 1);
        if (next.frame == last->frame)
            *last = next;
        else if (next.frame > last->frame && next.frame < gv_recording_rows(recording, GV_TABLE_FRAMES))
            g_array_append_val(script->references, next);
    }
    return true;
}

/* A daemon that replays with the test's own configuration names the mask by its original file. */
static bool overridden(const gv_settings *settings, const gv_settings *recorded, const cJSON *document,
                       const char *key) {
    if (!gv_settings_differ(settings, recorded, key))
        return false;
    const char *mask = gv_json_string(document, "settings.correlation.mask", "");
    return strcmp(key, "correlation.mask") != 0 || !*mask ||
           strcmp(gv_settings_string(settings, key), mask) != 0;
}

static void compare_solvers(gv_replay_script *script, const gv_settings *settings,
                            const gv_settings *recorded, const cJSON *document) {
    unsigned changed = 0;
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        if (gv_replay_carries(*row) && strcmp((*row)->key, "pipeline") != 0 &&
            overridden(settings, recorded, document, (*row)->key))
            changed |= (*row)->cost;
    bool exact = gv_settings_bool(settings, "replay.exact");
    script->same_field = exact && !(changed & GV_REBUILDS_FIELD);
    script->same_gauges = exact && !(changed & GV_REBUILDS_GAUGES);
}

typedef struct {
    const gv_settings *replay, *first;
    const cJSON *first_document;
} starting_point;

static void add_change(gv_replay_script *script, const starting_point *start, const gv_settings *before,
                       const gv_settings *after, int64_t generation) {
    gv_script_change change = {generation, cJSON_CreateObject()};
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        const char *key = (*row)->key;
        if (strcmp(key, "pipeline") == 0 || !gv_settings_differ(before, after, key) ||
            overridden(start->replay, start->first, start->first_document, key))
            continue;
        cJSON_AddItemToObject(change.patch, key, cJSON_Duplicate(gv_settings_json(after, key), true));
        if (!script->undo)
            script->undo = cJSON_CreateObject();
        if (!cJSON_GetObjectItemCaseSensitive(script->undo, key))
            cJSON_AddItemToObject(script->undo, key,
                                  cJSON_Duplicate(gv_settings_json(start->replay, key), true));
    }
    if (change.patch->child)
        g_array_append_val(script->changes, change);
    else
        cJSON_Delete(change.patch);
}

static bool list_changes(gv_replay_script *script, const gv_recording *recording, const char *path,
                         const gv_settings *settings, GError **error) {
    int64_t row = 0;
    g_autoptr(cJSON) first_document = nullptr;
    if (!gv_replay_first_settings(recording, &row, error))
        return false;
    g_autoptr(gv_settings) first = gv_replay_settings_at(recording, path, row, &first_document, error);
    script->channels = first ? gv_replay_channels_new(recording, settings, first, error) : nullptr;
    if (!script->channels)
        return false;
    compare_solvers(script, settings, first, first_document);
    starting_point start = {settings, first, first_document};
    g_autoptr(gv_settings) before = gv_settings_ref(first);
    while (++row < gv_recording_rows(recording, GV_TABLE_SETTINGS)) {
        g_autoptr(cJSON) document = nullptr;
        gv_settings *after = gv_replay_settings_at(recording, path, row, &document, error);
        if (!after)
            return false;
        add_change(script, &start, before, after, (int64_t)gv_json_number(document, "generation", 0));
        gv_settings_unref(before);
        before = after;
    }
    return true;
}

gv_replay_script *gv_replay_script_new(const gv_recording *recording, const char *path,
                                       const gv_settings *settings, GError **error) {
    gv_replay_script *script = g_new0(gv_replay_script, 1);
    script->references = g_array_new(false, false, sizeof(gv_script_reference));
    script->changes = g_array_new(false, false, sizeof(gv_script_change));
    if (!list_references(script, recording, error) || !list_changes(script, recording, path, settings, error))
        g_clear_pointer(&script, gv_replay_script_free);
    return script;
}

void gv_replay_script_free(gv_replay_script *script) {
    if (!script)
        return;
    for (guint i = 0; i < script->changes->len; i++)
        cJSON_Delete(g_array_index(script->changes, gv_script_change, i).patch);
    g_array_unref(script->changes);
    g_array_unref(script->references);
    gv_replay_channels_free(script->channels);
    cJSON_Delete(script->undo);
    g_free(script);
}
