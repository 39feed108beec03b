/* What happened during a recording that its replay has to repeat: references taken and settings changed.
 * A script is read-only once made, but for its channels. */
#pragma once

#include "source/replay_channels.h"
#include "source/replay_settings.h"

typedef struct {
    int64_t frame;     /* the row of the frames that it comes before, or that it is */
    int64_t reference; /* its row among the references; -1 if it is that frame itself */
} gv_script_reference;

typedef struct {
    int64_t generation; /* the first that it applies to */
    cJSON *patch;
} gv_script_change;

typedef struct {
    GArray *references; /* in order; the first is at frame 0 */
    GArray *changes;    /* in order */
    gv_replay_channels *channels;
    cJSON *undo; /* NULL, or the patch that leads from the last change back to the start */
    /* The replay's settings are the recording's own, so the solver can be put in the saved states. */
    bool same_field, same_gauges;
} gv_replay_script;

/* `settings` are those that the replay begins with. What they override stays overridden. */
gv_replay_script *gv_replay_script_new(const gv_recording *recording, const char *path,
                                       const gv_settings *settings, GError **error);
void gv_replay_script_free(gv_replay_script *script);
