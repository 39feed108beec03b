/* The channels' values at the frames of a replay: the recorded ones, or where the replay has another `delay`
 * or load.max_gap, new ones from the recorded samples. Used by one thread at a time. */
#pragma once

#include "recording/recording.h"
#include "schema/settings.h"

typedef struct gv_replay_channels gv_replay_channels;

/* `settings` are the replay's, and `recorded` those that the recording began with. The recording must outlive
 * it. */
gv_replay_channels *gv_replay_channels_new(const gv_recording *recording, const gv_settings *settings,
                                           const gv_settings *recorded, GError **error);
void gv_replay_channels_free(gv_replay_channels *self);

/* Sets *values to a new object of the values by name, unless the recording has no channels. */
bool gv_replay_channels_at(gv_replay_channels *self, gv_row_key frame, cJSON **values, GError **error);
