/* What ffprobe finds in a video. FFmpeg runs as a child process and is never linked. */
#pragma once

#include "formats/video_kinds.h"

/* A playlist under a video's name must not lead to other files or to the network. */
#define GV_FFMPEG_INPUT_OPTIONS "-protocol_whitelist", "file", "-format_whitelist", "mov,avi,matroska,cine"

/* What to ask of ffmpeg so that the samples come as they are stored. */
typedef struct {
    const char *filter;
    char pixel_format[16];
} gv_video_decoding;

/* Decodes the whole file once, and sets the layout, the times and the damage. */
bool gv_video_probe(gv_video *video, gv_video_decoding *decoding, GError **error);
