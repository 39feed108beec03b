/* MP4, MOV, AVI, MKV and Phantom cine, as raw frames from ffmpeg's output. */
#include "formats/video_probe.h"

#include "base/sync.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Threads ask for frames slightly out of order, so those that are passed on the way wait for them. */
enum { MOST_KEPT = 32 };

typedef struct {
    gv_video video;
    gv_video_decoding decoding;
    pthread_mutex_t lock;
    GPid child; /* 0 if none runs */
    int output;
    int64_t next; /* the frame that the child gives next */
    struct {
        int64_t index;
        void *pixels;
    } kept[MOST_KEPT];
} decoder;

static void stop_child(decoder *self) {
    if (!self->child)
        return;
    kill(self->child, SIGKILL);
    close(self->output);
    while (waitpid(self->child, nullptr, 0) < 0 && errno == EINTR) {
    }
    self->child = 0;
}

/* Without `passthrough`, ffmpeg fills gaps with copies of frames. */
static bool start_child(decoder *self, GError **error) {
    g_autofree char *input = g_strconcat("file:", self->video.path, nullptr);
    const char *command[] = {"ffmpeg",
                             "-nostdin",
                             "-v",
                             "quiet",
                             GV_FFMPEG_INPUT_OPTIONS,
                             "-i",
                             input,
                             "-map",
                             "0:V:0",
                             "-fps_mode",
                             "passthrough",
                             "-vf",
                             self->decoding.filter,
                             "-f",
                             "rawvideo",
                             "-pix_fmt",
                             self->decoding.pixel_format,
                             "-",
                             nullptr};
    stop_child(self);
    self->next = 0;
    return g_spawn_async_with_pipes(nullptr, (char **)command, nullptr,
                                    G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
                                    nullptr, nullptr, &self->child, nullptr, &self->output, nullptr, error);
}

static bool take_next(decoder *self, void *pixels, GError **error) {
    size_t bytes = gv_layout_bytes(&self->video.layout);
    for (size_t done = 0; done < bytes;) {
        // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the lock is the turn at this pipe
        ssize_t count = read(self->output, (char *)pixels + done, bytes - done);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            stop_child(self);
            return gv_fail(error, GV_ERROR_IO,
                           "%s: ffmpeg, which must be 5.1 or later, gave no frame %" G_GINT64_FORMAT,
                           self->video.path, self->next);
        }
        done += (size_t)MAX(count, 0);
    }
    self->next++;
    return true;
}

static bool read_frame(gv_video *video, int64_t index, void *pixels, GError **error) {
    decoder *self = (decoder *)video;
    size_t bytes = gv_layout_bytes(&video->layout);
    GV_LOCKED(&self->lock);
    auto waiting = &self->kept[index % MOST_KEPT];
    if (waiting->pixels && waiting->index == index) {
        memcpy(pixels, waiting->pixels, bytes);
        g_clear_pointer(&waiting->pixels, g_free);
        return true;
    }
    if ((!self->child || index < self->next) && !start_child(self, error))
        return false;
    while (take_next(self, pixels, error)) {
        int64_t taken = self->next - 1;
        if (taken == index)
            return true;
        if (index - taken >= MOST_KEPT)
            continue;
        waiting = &self->kept[taken % MOST_KEPT];
        g_free(waiting->pixels);
        waiting->pixels = g_memdup2(pixels, bytes);
        waiting->index = taken;
    }
    return false;
}

static void close_decoder(gv_video *video) {
    decoder *self = (decoder *)video;
    stop_child(self);
    for (int i = 0; i < MOST_KEPT; i++)
        g_free(self->kept[i].pixels);
    pthread_mutex_destroy(&self->lock);
}

static bool open_decoder(gv_video *video, GError **error) {
    decoder *self = (decoder *)video;
    pthread_mutex_init(&self->lock, nullptr);
    video->read = read_frame;
    video->close = close_decoder;
    return gv_video_probe(video, &self->decoding, error);
}

const gv_video_kind gv_ffmpeg_videos = {"mp4 m4v mov avi mkv webm cine", sizeof(decoder), open_decoder};
