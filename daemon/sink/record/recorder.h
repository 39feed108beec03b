/* The sink behind the `record` command: at most one recording at a time. The engine owns it. */
#pragma once

#include "engine/checkpoint.h"
#include "sink/channels/channels.h"

typedef struct gv_recorder gv_recorder;

extern const gv_sink_ops gv_recorder_ops;

/* Adds the sink to an engine that is not open yet, after the sinks of the other two arguments. */
void gv_recorder_attach(gv_engine *engine, gv_channels *channels);

/* These three take turns, and are not for a sink's callbacks. `options` is NULL, or holds record.* settings
 * without that prefix. */
bool gv_recorder_begin(gv_recorder *recorder, const char *name, const cJSON *options, GError **error);
bool gv_recorder_trigger(gv_recorder *recorder, GError **error);

/* A new object that describes the recording under way, or NULL. Any thread. */
cJSON *gv_recorder_memo(gv_recorder *recorder);

/* Carries that recording on in its next file. `stopped_at` is NULL unless a run was interrupted. */
bool gv_recorder_carry_on(gv_recorder *recorder, const cJSON *memo, const gv_progress *stopped_at,
                          GError **error);

/* Waits a while for the file to be closed; on a slow disk the state is still "closing" afterwards. */
bool gv_recorder_end(gv_recorder *recorder, GError **error);
