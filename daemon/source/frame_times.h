/* When each frame of a playlist was taken, by the first of: source.times, a recording's own times, EXIF, and
 * a source.fps above 0. */
#pragma once

#include "source/playlist.h"

typedef struct gv_frame_times gv_frame_times;

/* `folder` is where else to look for the table. The reference, frame 0, was taken after `reference_place` of
 * the others. Logs what it goes by, and refuses a table that does not give every frame a time. */
gv_frame_times *gv_frame_times_new(const gv_settings *settings, gv_playlist *playlist, const char *folder,
                                   int reference_place, GError **error);

/* The same for a playlist that is still empty, and grows. Its frames may be left without a time. */
gv_frame_times *gv_frame_times_new_growing(const gv_settings *settings, gv_playlist *playlist,
                                           const char *folder, int reference_place);

void gv_frame_times_free(gv_frame_times *times);

/* `recorded_ns` is what a recording says of the frame, or GV_UNTIMED, as the result may be too. Any thread.
 */
int64_t gv_frame_time(gv_frame_times *times, int64_t frame, int64_t recorded_ns);
