/* The scale, the cross-section and the force channel through a recording. They may change while it lasts, and
 * each frame then has those of its own time. Used by one thread at a time. */
#pragma once

#include "recording/recording.h"
#include "schema/settings.h"

/* Adds their history to `document`, a row of the recording's settings. A setting that the user named in
 * `settings` holds for every frame instead. */
bool gv_dimensions_trace(const gv_recording *recording, const gv_settings *settings, cJSON *document,
                         GError **error);

/* NULL, or sentences that tell of the changes in such a document. */
const char *gv_dimensions_warning(const cJSON *document);

typedef struct gv_dimensions gv_dimensions;

gv_dimensions *gv_dimensions_new(gv_settings *settings, const cJSON *document);
void gv_dimensions_free(gv_dimensions *dimensions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_dimensions, gv_dimensions_free)

/* The settings for frames of this generation, which live as long as the object. The pointer changes only
 * where they do. */
gv_settings *gv_dimensions_at(const gv_dimensions *dimensions, int64_t generation);
