/* What a replayed frame tells the engine, so that it repeats what it did when the frame was live.
 * The source owns a hint and all that it points to, until the frame's buffer is handed back. */
#pragma once

#include "schema/stages.h"

#include <cjson/cJSON.h>
#include <glib.h>
#include <stdint.h>

typedef struct gv_replay_hint {
    int64_t run, seq;               /* when it was recorded */
    bool is_reference;              /* this frame becomes the reference */
    bool reference_only;            /* it precedes the frames to replay, so it has no results of its own */
    bool skip_field;                /* the field was not solved on this frame */
    bool skip_gauges;               /* nor were the gauges */
    GBytes *states[GV_STAGE_COUNT]; /* each NULL, or to be restored just before its stage runs */
    cJSON *settings;                /* NULL, or a patch to apply before this frame */
    cJSON *channels;                /* NULL, or the channels' values at this frame, by name */
} gv_replay_hint;

static inline void gv_replay_hint_free(gv_replay_hint *hint) {
    if (!hint)
        return;
    for (int stage = 0; stage < GV_STAGE_COUNT; stage++)
        g_bytes_unref(hint->states[stage]);
    cJSON_Delete(hint->settings);
    cJSON_Delete(hint->channels);
    g_free(hint);
}
