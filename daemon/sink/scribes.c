#include "sink/scribes.h"

#include "base/sync.h"
#include "base/whole_file.h"
#include "base/workers.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A piece's text stays in the cache between formatting and writing. */
enum { PIECE_BYTES = 1 << 20, MOST_THREADS = 16, PIECES_AHEAD_EACH = 32 };

typedef struct {
    gv_sheet *sheet;
    char *path;
    int descriptor;
    size_t piece_rows, pieces;
    /* Under the lock. */
    size_t begun, placed, finished; /* pieces; each learns its place in the file from the one before */
    off_t length;
    bool failed;
} file;

struct gv_scribes {
    gv_workers *workers;
    size_t most_pending;
    pthread_mutex_t lock;
    pthread_cond_t progress;
    size_t pending; /* pieces */
    GError *error;
};

static bool write_at(int descriptor, const char *text, size_t bytes, off_t place) {
    while (bytes > 0) {
        ssize_t written = pwrite(descriptor, text, bytes, place);
        if (written <= 0)
            return false;
        text += written;
        bytes -= (size_t)written;
        place += written;
    }
    return true;
}

static void note_failure(gv_scribes *scribes, file *table) {
    int cause = errno;
    GV_LOCKED(&scribes->lock);
    table->failed = true;
    errno = cause;
    if (!scribes->error)
        gv_file_fail(table->path, &scribes->error);
}

static size_t begin_piece(gv_scribes *scribes, file *table) {
    GV_LOCKED(&scribes->lock);
    return table->begun++;
}

static off_t place_piece(gv_scribes *scribes, file *table, size_t piece, size_t bytes) {
    GV_LOCKED(&scribes->lock);
    while (table->placed != piece)
        pthread_cond_wait(&scribes->progress, &scribes->lock);
    table->placed++;
    table->length += (off_t)bytes;
    pthread_cond_broadcast(&scribes->progress);
    return table->length - (off_t)bytes;
}

static void close_file(gv_scribes *scribes, file *table) {
    if (close(table->descriptor) != 0)
        note_failure(scribes, table);
    if (table->failed)
        unlink(table->path);
    gv_sheet_free(table->sheet);
    g_free(table->path);
    g_free(table);
}

static void finish_piece(gv_scribes *scribes, file *table) {
    pthread_mutex_lock(&scribes->lock);
    bool last = ++table->finished == table->pieces;
    pthread_mutex_unlock(&scribes->lock);
    if (last)
        close_file(scribes, table);
    GV_LOCKED(&scribes->lock);
    scribes->pending--;
    pthread_cond_broadcast(&scribes->progress);
}

static void write_piece(void *job, void *context) {
    gv_scribes *scribes = context;
    file *table = job;
    const gv_sheet *sheet = table->sheet;
    size_t piece = begin_piece(scribes, table);
    size_t first = piece * table->piece_rows;
    const char *header = gv_sheet_header(sheet);
    g_autofree char *text = g_malloc(strlen(header) + 2 + table->piece_rows * gv_sheet_row_bytes(sheet));
    char *end = piece == 0 ? stpcpy(stpcpy(text, header), "\n") : text;
    end = gv_sheet_format(sheet, first, MIN(first + table->piece_rows, gv_sheet_rows(sheet)), end);
    size_t bytes = (size_t)(end - text);
    if (!write_at(table->descriptor, text, bytes, place_piece(scribes, table, piece, bytes)))
        note_failure(scribes, table);
    finish_piece(scribes, table);
}

gv_scribes *gv_scribes_new(GError **error) {
    int threads = (int)MIN(g_get_num_processors(), MOST_THREADS);
    g_autofree gv_scribes *scribes = g_new0(gv_scribes, 1);
    scribes->most_pending = (size_t)threads * PIECES_AHEAD_EACH;
    pthread_mutex_init(&scribes->lock, nullptr);
    pthread_cond_init(&scribes->progress, nullptr);
    scribes->workers = gv_workers_new("tables", threads, write_piece, scribes, error);
    return scribes->workers ? g_steal_pointer(&scribes) : nullptr;
}

void gv_scribes_free(gv_scribes *scribes) {
    if (!scribes)
        return;
    gv_workers_free(scribes->workers);
    g_clear_error(&scribes->error);
    g_free(scribes);
}

static bool wait_for_pending(gv_scribes *scribes, size_t most, size_t added, GError **error) {
    GV_LOCKED(&scribes->lock);
    while (scribes->pending > most)
        pthread_cond_wait(&scribes->progress, &scribes->lock);
    if (scribes->error)
        g_propagate_error(error, g_error_copy(scribes->error));
    else
        scribes->pending += added;
    return !scribes->error;
}

bool gv_scribes_write(gv_scribes *scribes, gv_sheet *sheet, const char *path, GError **error) {
    size_t piece_rows = PIECE_BYTES / gv_sheet_row_bytes(sheet) + 1;
    size_t pieces = MAX((gv_sheet_rows(sheet) + piece_rows - 1) / piece_rows, 1);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        gv_file_fail(path, error);
    } else if (!wait_for_pending(scribes, scribes->most_pending, pieces, error)) {
        close(descriptor);
        unlink(path);
    } else {
        file *table = g_new(file, 1);
        *table = (file){.sheet = sheet,
                        .path = g_strdup(path),
                        .descriptor = descriptor,
                        .piece_rows = piece_rows,
                        .pieces = pieces};
        for (size_t piece = 0; piece < pieces; piece++)
            gv_workers_add(scribes->workers, table);
        return true;
    }
    gv_sheet_free(sheet);
    return false;
}

bool gv_scribes_finish(gv_scribes *scribes, GError **error) {
    return wait_for_pending(scribes, 0, 0, error);
}
