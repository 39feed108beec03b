#include "formats/video_kinds.h"

#include "base/whole_file.h"
#include "base/words.h"

#include <string.h>
#include <unistd.h>

static const gv_video_kind *kind_of(const char *path) {
    const char *dot = strrchr(path, '.');
    g_autofree char *ending = g_ascii_strdown(dot ? dot + 1 : "", -1);
    return gv_word_among(ending, gv_ffmpeg_videos.endings)    ? &gv_ffmpeg_videos
           : gv_word_among(ending, gv_photron_videos.endings) ? &gv_photron_videos
                                                              : nullptr;
}

bool gv_video_named(const char *path) {
    return kind_of(path) != nullptr;
}

bool gv_video_shape(gv_video *video, double width, double height, int bits, gv_colour colour,
                    GError **error) {
    if (!(width >= 1 && height >= 1 && MAX(width, height) <= GV_IMAGE_MAX_SIDE &&
          width * height <= GV_IMAGE_MAX_PIXELS))
        return gv_fail(error, GV_ERROR_IO, "%s: a frame cannot have %g x %g pixels", video->path, width,
                       height);
    video->layout = gv_layout_mono((int)width, (int)height, bits > 8 ? GV_U16 : GV_U8);
    video->layout.bits = bits % 8 ? bits : 0;
    video->layout.colour = colour;
    video->layout.stride *= colour == GV_COLOUR_RGB ? 3 : 1;
    return true;
}

static bool open_kind(const gv_video_kind *kind, gv_video *video, GError **error) {
    if (access(video->path, R_OK) != 0)
        return gv_file_fail(video->path, error);
    if (!g_file_test(video->path, G_FILE_TEST_IS_REGULAR))
        return gv_fail(error, GV_ERROR_IO, "%s: not an ordinary file", video->path);
    return kind->open(video, error) &&
           (video->times->len > 0 || gv_fail(error, GV_ERROR_IO, "%s: no frame can be read: %s", video->path,
                                             video->damage ? video->damage : "it holds no video"));
}

gv_video *gv_video_open(const char *path, GError **error) {
    const gv_video_kind *kind = kind_of(path);
    gv_video *video = g_malloc0(kind->size);
    video->path = g_strdup(path);
    video->times = g_array_new(false, false, sizeof(int64_t));
    if (!open_kind(kind, video, error))
        g_clear_pointer(&video, gv_video_free);
    return video;
}

void gv_video_free(gv_video *video) {
    if (video->close)
        video->close(video);
    g_array_unref(video->times);
    g_free(video->damage);
    g_free(video->path);
    g_free(video);
}

bool gv_video_read(gv_video *video, int64_t index, gv_image *image, GError **error) {
    if (index >= video->times->len)
        return gv_fail(error, GV_ERROR_IO, "%s is damaged after its first %u frames: %s", video->path,
                       video->times->len, video->damage);
    g_autofree void *pixels = g_try_malloc(gv_layout_bytes(&video->layout));
    if (!pixels)
        return gv_fail(error, GV_ERROR_MEMORY, "%s: no memory for a frame", video->path);
    if (!video->read(video, index, pixels, error))
        return false;
    *image = (gv_image){video->layout, g_steal_pointer(&pixels)};
    return true;
}
