/* What the kinds of video share with video.c. */
#pragma once

#include "formats/video.h"

/* Each fills in a video whose `path` and empty `times` are set, and which has its kind's size. */
typedef struct {
    const char *endings;
    size_t size;
    bool (*open)(gv_video *video, GError **error);
} gv_video_kind;

extern const gv_video_kind gv_ffmpeg_videos, gv_photron_videos;

/* Sets the layout, or refuses a size that no frame may have. */
bool gv_video_shape(gv_video *video, double width, double height, int bits, gv_colour colour, GError **error);
