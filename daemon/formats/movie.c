#include "formats/movie.h"

#include "base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct gv_movie {
    char *path, *temporary;
    size_t frame_bytes;
    GPid child; /* 0 once it has ended */
    int input;
};

bool gv_movie_check(GError **error) {
    g_autofree char *program = g_find_program_in_path("ffmpeg");
    return program || gv_fail(error, GV_ERROR_UNAVAILABLE,
                              "a movie needs ffmpeg, which is not on the PATH: sudo apt install ffmpeg");
}

gv_movie *gv_movie_new(const char *path, int width, int height, double fps, const char *comment,
                       GError **error) {
    g_autoptr(gv_movie) movie = g_new0(gv_movie, 1);
    g_autofree char *folder = g_path_get_dirname(path);
    movie->path = g_strdup(path);
    movie->temporary = g_build_filename(folder, ".gpuvision-XXXXXX", nullptr);
    movie->frame_bytes = (size_t)4 * width * height;
    int descriptor = g_mkstemp_full(movie->temporary, O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        gv_file_fail(path, error);
        return nullptr;
    }
    close(descriptor);
    char rate[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *size = g_strdup_printf("%dx%d", width, height);
    g_autofree char *tag = g_strconcat("comment=", comment, nullptr);
    g_autofree char *output = g_strconcat("file:", movie->temporary, nullptr);
    /* The colour matrix is stated, so that players show the colour bar's own colours. */
    // clang-format off
    const char *command[] = {
        "ffmpeg", "-v", "error", "-y",
        "-f", "rawvideo", "-pix_fmt", "bgr0", "-s", size, "-framerate", g_ascii_dtostr(rate, sizeof rate, fps),
        "-i", "-",
        "-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709", "-color_primaries", "bt709",
        "-color_trc", "bt709", "-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-pix_fmt", "yuv420p",
        "-metadata", tag, "-f", "mp4", output, nullptr};
    // clang-format on
    return gv_movie_check(error) && g_spawn_async_with_pipes(nullptr, (char **)command, nullptr,
                                                             G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                                                 G_SPAWN_CLOEXEC_PIPES,
                                                             nullptr, nullptr, &movie->child, &movie->input,
                                                             nullptr, nullptr, error)
               ? g_steal_pointer(&movie)
               : nullptr;
}

static bool fail_to_write(const gv_movie *movie, GError **error) {
    return gv_fail(error, GV_ERROR_IO, "%s: ffmpeg, which needs libx264, could not write it", movie->path);
}

bool gv_movie_add(gv_movie *movie, const void *pixels, GError **error) {
    for (size_t done = 0; done < movie->frame_bytes;) {
        ssize_t count = write(movie->input, (const char *)pixels + done, movie->frame_bytes - done);
        if (count < 0 && errno != EINTR)
            return fail_to_write(movie, error);
        done += (size_t)MAX(count, 0);
    }
    return true;
}

static bool await_child(gv_movie *movie) {
    int status = -1;
    close(movie->input);
    while (waitpid(movie->child, &status, 0) < 0 && errno == EINTR) {
    }
    movie->child = 0;
    return status == 0;
}

bool gv_movie_finish(gv_movie *movie, GError **error) {
    if (!await_child(movie))
        return fail_to_write(movie, error);
    return rename(movie->temporary, movie->path) == 0 || gv_file_fail(movie->path, error);
}

void gv_movie_free(gv_movie *movie) {
    if (movie->child) {
        kill(movie->child, SIGKILL);
        await_child(movie);
    }
    unlink(movie->temporary);
    g_free(movie->temporary);
    g_free(movie->path);
    g_free(movie);
}
