/* The settings that a recording brings to its own replay. Any thread. */
#pragma once

#include "base/image.h"
#include "recording/recording.h"
#include "schema/settings.h"

/* Whether the name ends as a recording's does. */
bool gv_recording_named(const char *path);

/* A new patch of the analysis settings that were in force at the recording's first frame. */
cJSON *gv_replay_settings(const char *path, GError **error);

/* The row of the settings table that was in force at the first frame or result. */
bool gv_replay_first_settings(const gv_recording *recording, int64_t *row, GError **error);

/* The defaults, with the analysis settings of one row. A mask is named as "PATH#ROW", to be read from the
 * recording itself. `document` may be NULL; otherwise it gets the whole row, which the caller frees. */
gv_settings *gv_replay_settings_at(const gv_recording *recording, const char *path, int64_t row,
                                   cJSON **document, GError **error);

/* Whether a setting bears on the results, and so is carried into a replay. */
bool gv_replay_carries(const gv_row *row);

bool gv_replay_mask_named(const char *name);

/* The caller frees image->data with g_free. */
bool gv_replay_read_mask(const char *name, gv_image *image, GError **error);
