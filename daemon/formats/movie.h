/* Writes an MP4 movie through ffmpeg. The process must ignore SIGPIPE. Used by one thread at a time. */
#pragma once

#include "base/error.h"

typedef struct gv_movie gv_movie;

/* Refuses, saying what to install, if no movie can be written here. */
bool gv_movie_check(GError **error);

/* Both sides must be even. The comment lies in the file's last bytes. */
gv_movie *gv_movie_new(const char *path, int width, int height, double fps, const char *comment,
                       GError **error);

/* Unpadded rows of blue, green, red and a spare byte. */
bool gv_movie_add(gv_movie *movie, const void *pixels, GError **error);

/* Only this puts a file at the path. */
bool gv_movie_finish(gv_movie *movie, GError **error);

void gv_movie_free(gv_movie *movie);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_movie, gv_movie_free)
