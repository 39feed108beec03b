/* A video file as numbered frames, each with its own time. A kind of video embeds gv_video as its first
 * member. Errors name the file. Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"

#include <stdint.h>

typedef struct gv_video gv_video;

struct gv_video {
    gv_image_layout layout; /* once it is turned */
    GArray *times;          /* of int64_t: nanoseconds, or GV_UNTIMED, for each good frame; never empty */
    char *damage;           /* NULL, or why no more frames follow */

    /* Fills plain, unpadded rows. Called from several threads at once, and quickest in the frames' order. */
    bool (*read)(gv_video *video, int64_t index, void *pixels, GError **error);
    void (*close)(gv_video *video); /* frees what the kind has added */
    char *path;
};

/* Whether the name ends as a video's does, in either case. */
bool gv_video_named(const char *path);

gv_video *gv_video_open(const char *path, GError **error);
void gv_video_free(gv_video *video);

/* The caller frees image->data with g_free. The frame after the last good one gives the damage. */
bool gv_video_read(gv_video *video, int64_t index, gv_image *image, GError **error);
