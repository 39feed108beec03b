/* Gives a recording's stored results to sinks, as the engine would have, with no new analysis. Main thread.
 */
#pragma once

#include "engine/sink.h"
#include "lab/load_feed.h"
#include "report/originals.h"

typedef struct {
    const gv_recording *recording;
    const char *stem; /* of the frames' names */
    gv_settings *settings;
    const cJSON *document;         /* the row of the settings table that they come from */
    const GArray *sinks;           /* of gv_sink */
    gv_load_feed *feed;            /* or NULL */
    const gv_originals *originals; /* or NULL */
} gv_stored_results;

/* Configures the sinks, plays everything, and flushes them. */
bool gv_play_results(const gv_stored_results *stored, GError **error);
