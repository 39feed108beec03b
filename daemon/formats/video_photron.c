/* Photron's recordings: frames one after another in NAME.mraw, described by NAME.cih or NAME.cihx. */
#include "formats/video_kinds.h"

#include "base/test_time.h"
#include "base/whole_file.h"
#include "formats/photron_header.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    gv_video video;
    int descriptor, bits;
    size_t frame_bytes;
} photron;

/* The file beside it with another ending, in the same case. */
static char *sibling(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    g_autofree char *own = g_ascii_isupper(dot[1]) ? g_ascii_strup(ending, -1) : g_strdup(ending);
    return g_strdup_printf("%.*s.%s", (int)(dot - path), path, own);
}

/* Two samples lie in three bytes, high bits first. They are spread from the end, in place. */
static void unpack(void *pixels, size_t count) {
    for (size_t i = count; i-- > 0;) {
        const uint8_t *at = (uint8_t *)pixels + i * 3 / 2;
        ((uint16_t *)pixels)[i] = (uint16_t)(i % 2 ? (at[0] & 15) << 8 | at[1] : at[0] << 4 | at[1] >> 4);
    }
}

static bool read_frame(gv_video *video, int64_t index, void *pixels, GError **error) {
    const photron *self = (photron *)video;
    if (pread(self->descriptor, pixels, self->frame_bytes, (off_t)(index * self->frame_bytes)) !=
        (ssize_t)self->frame_bytes)
        return gv_fail(error, GV_ERROR_IO, "%s: frame %" G_GINT64_FORMAT " cannot be read", video->path,
                       index);
    if (self->bits == 12)
        unpack(pixels, (size_t)video->layout.width * video->layout.height);
    return true;
}

static void close_frames(gv_video *video) {
    close(((photron *)video)->descriptor);
}

static bool read_shape(photron *self, const gv_photron_header *header, GError **error) {
    gv_video *video = &self->video;
    double bits = header->bits;
    if (bits != 8 && bits != 12 && bits != 16)
        return gv_fail(error, GV_ERROR_IO,
                       "%s: Color Bit is %g, and only grey frames of 8, 12 or 16 bits are read", video->path,
                       bits);
    self->bits = (int)bits;
    if (!gv_video_shape(video, header->width, header->height, self->bits, GV_COLOUR_MONO, error))
        return false;
    self->frame_bytes = ((size_t)video->layout.width * video->layout.height * self->bits + 7) / 8;
    return true;
}

static void list_frames(photron *self, const gv_photron_header *header, size_t bytes) {
    size_t whole = bytes / self->frame_bytes;
    double declared = isnan(header->frames) ? (double)whole : header->frames;
    double interval = (isnan(header->step) ? 1 : header->step) / header->rate;
    for (size_t frame = 0; frame < whole && (double)frame < declared; frame++) {
        int64_t time = interval > 0 && interval < 1e4 ? llround(1e9 * interval * (double)frame) : GV_UNTIMED;
        g_array_append_val(self->video.times, time);
    }
    if (declared > (double)whole)
        self->video.damage = g_strdup_printf("its header counts %g", declared);
}

static bool open_photron(gv_video *video, GError **error) {
    photron *self = (photron *)video;
    g_autofree char *plain = sibling(video->path, "cih"), *xml = sibling(video->path, "cihx");
    g_autofree char *frames = sibling(video->path, "mraw");
    const char *described = g_file_test(plain, G_FILE_TEST_IS_REGULAR) ? plain : xml;
    gv_photron_header header;
    if (!g_file_test(described, G_FILE_TEST_IS_REGULAR))
        return gv_fail(error, GV_ERROR_IO, "%s needs its header %s or %s beside it", video->path, plain, xml);
    if (!gv_photron_header_read(described, &header, error) || !read_shape(self, &header, error))
        return false;
    self->descriptor = open(frames, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->descriptor < 0)
        return gv_file_fail(frames, error);
    video->read = read_frame;
    video->close = close_frames;
    struct stat about;
    if (fstat(self->descriptor, &about) != 0)
        return gv_file_fail(frames, error);
    list_frames(self, &header, (size_t)about.st_size);
    return true;
}

const gv_video_kind gv_photron_videos = {"mraw cih cihx", sizeof(photron), open_photron};
