/* The input files of a run as one list of frames, each with a name of its own. Any thread. */
#pragma once

#include "source/source.h"
#include "source/stack.h"

typedef struct gv_playlist gv_playlist;

gv_playlist *gv_playlist_new(void);
void gv_playlist_free(gv_playlist *playlist);

/* Appends a file's frames. An unreadable file counts as one frame, whose reading fails. The parameters are
 * gv_stack_open's. */
void gv_playlist_add(gv_playlist *playlist, const char *path, const gv_source_params *params);

int64_t gv_playlist_frames(gv_playlist *playlist);

/* Whether any file's frames must never be dropped. */
bool gv_playlist_lossless(gv_playlist *playlist);

/* The caller frees image->data with g_free. */
bool gv_playlist_read(gv_playlist *playlist, int64_t frame, gv_image *image, gv_stamp *stamp, GError **error);

/* False unless the frame is an image whose header can be read. */
bool gv_playlist_describe(gv_playlist *playlist, int64_t frame, gv_image_facts *facts);

/* The times of the video that holds the frame, from its first frame on; else NULL. */
const GArray *gv_playlist_video_times(gv_playlist *playlist, int64_t frame);

/* Its place among the frames of the inputs, which a recording's slice does not change. Negative for a
 * recording's reference that is none of its frames. */
int64_t gv_playlist_number(gv_playlist *playlist, int64_t frame);

/* A new string of the name by which another program would list it, even if another frame has that too. */
char *gv_playlist_plain_name(gv_playlist *playlist, int64_t frame);

/* The frame that follows the one of this name or, if there is none, the last whose name comes before it. */
int64_t gv_playlist_after(gv_playlist *playlist, const char *name);

/* The file that holds the frame. */
const char *gv_playlist_path(gv_playlist *playlist, int64_t frame);

void gv_playlist_name(gv_playlist *playlist, int64_t frame, char name[GV_SOURCE_NAME_MAX]);
