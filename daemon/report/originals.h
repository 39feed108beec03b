/* The images that results were made from: a recording's frames, or folders, files and videos as `analyze`
 * lists them. Used by one thread at a time. */
#pragma once

#include "recording/recording.h"
#include "schema/settings.h"
#include "source/playlist.h"

typedef struct {
    gv_recording *recording; /* or else: */
    gv_playlist *playlist;
    GHashTable *numbers; /* 1 + the frame, by its name */
} gv_originals;

/* The inputs end with NULL. */
gv_originals *gv_originals_open(char *const *inputs, gv_settings *settings, GError **error);
void gv_originals_free(gv_originals *originals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_originals, gv_originals_free)

/* Refuses images of which the results' last field was not made. */
bool gv_originals_check(const gv_originals *originals, const gv_recording *results, GError **error);

/* A frame of the playlist. The caller frees image->data with g_free, here and in the next. */
bool gv_originals_read(const gv_originals *originals, int64_t frame, gv_image *image, GError **error);

/* The frame with this key, from the results or else the originals, which may be NULL. If neither has it, it
 * gives the reference that it was measured against, and clears *own. */
bool gv_frame_image(const gv_recording *results, const gv_originals *originals, gv_row_key key,
                    gv_image *image, bool *own, GError **error);
