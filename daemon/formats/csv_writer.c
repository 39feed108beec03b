#include "formats/csv_writer.h"

#include "base/sync.h"
#include "base/whole_file.h"
#include "base/workers.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A piece's text stays in the cache between formatting and writing. */
enum { PIECE_BYTES = 1 << 20, MOST_THREADS = 16, PIECES_AHEAD_EACH = 32 };

typedef struct {
    gv_csv_table *csv_table;
    char *path;
    int descriptor;
    size_t piece_rows, pieces;
    /* Under the lock. */
    size_t begun, placed, finished; /* pieces; each learns its place in the file from the one before */
    off_t length;
    bool failed;
} file;

struct gv_csv_writer {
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

static void note_failure(gv_csv_writer *csv_writer, file *table) {
    int cause = errno;
    GV_LOCKED(&csv_writer->lock);
    table->failed = true;
    errno = cause;
    if (!csv_writer->error)
        gv_file_fail(table->path, &csv_writer->error);
}

static size_t begin_piece(gv_csv_writer *csv_writer, file *table) {
    GV_LOCKED(&csv_writer->lock);
    return table->begun++;
}

static off_t place_piece(gv_csv_writer *csv_writer, file *table, size_t piece, size_t bytes) {
    GV_LOCKED(&csv_writer->lock);
    while (table->placed != piece)
        pthread_cond_wait(&csv_writer->progress, &csv_writer->lock);
    table->placed++;
    table->length += (off_t)bytes;
    pthread_cond_broadcast(&csv_writer->progress);
    return table->length - (off_t)bytes;
}

static void close_file(gv_csv_writer *csv_writer, file *table) {
    if (close(table->descriptor) != 0)
        note_failure(csv_writer, table);
    if (table->failed)
        unlink(table->path);
    gv_csv_table_free(table->csv_table);
    g_free(table->path);
    g_free(table);
}

static void finish_piece(gv_csv_writer *csv_writer, file *table) {
    pthread_mutex_lock(&csv_writer->lock);
    bool last = ++table->finished == table->pieces;
    pthread_mutex_unlock(&csv_writer->lock);
    if (last)
        close_file(csv_writer, table);
    GV_LOCKED(&csv_writer->lock);
    csv_writer->pending--;
    pthread_cond_broadcast(&csv_writer->progress);
}

static void write_piece(void *job, void *context) {
    gv_csv_writer *csv_writer = context;
    file *table = job;
    const gv_csv_table *csv_table = table->csv_table;
    size_t piece = begin_piece(csv_writer, table);
    size_t first = piece * table->piece_rows;
    const char *header = gv_csv_table_header(csv_table);
    g_autofree char *text =
        g_malloc(strlen(header) + 2 + table->piece_rows * gv_csv_table_row_bytes(csv_table));
    char *end = piece == 0 ? stpcpy(stpcpy(text, header), "\n") : text;
    end = gv_csv_table_format(csv_table, first, MIN(first + table->piece_rows, gv_csv_table_rows(csv_table)),
                              end);
    size_t bytes = (size_t)(end - text);
    if (!write_at(table->descriptor, text, bytes, place_piece(csv_writer, table, piece, bytes)))
        note_failure(csv_writer, table);
    finish_piece(csv_writer, table);
}

gv_csv_writer *gv_csv_writer_new(GError **error) {
    int threads = (int)MIN(g_get_num_processors(), MOST_THREADS);
    g_autofree gv_csv_writer *csv_writer = g_new0(gv_csv_writer, 1);
    csv_writer->most_pending = (size_t)threads * PIECES_AHEAD_EACH;
    pthread_mutex_init(&csv_writer->lock, nullptr);
    pthread_cond_init(&csv_writer->progress, nullptr);
    csv_writer->workers = gv_workers_new("tables", threads, write_piece, csv_writer, error);
    return csv_writer->workers ? g_steal_pointer(&csv_writer) : nullptr;
}

void gv_csv_writer_free(gv_csv_writer *csv_writer) {
    if (!csv_writer)
        return;
    gv_workers_free(csv_writer->workers);
    g_clear_error(&csv_writer->error);
    g_free(csv_writer);
}

static bool wait_for_pending(gv_csv_writer *csv_writer, size_t most, size_t added, GError **error) {
    GV_LOCKED(&csv_writer->lock);
    while (csv_writer->pending > most)
        pthread_cond_wait(&csv_writer->progress, &csv_writer->lock);
    if (csv_writer->error)
        g_propagate_error(error, g_error_copy(csv_writer->error));
    else
        csv_writer->pending += added;
    return !csv_writer->error;
}

bool gv_csv_writer_write(gv_csv_writer *csv_writer, gv_csv_table *csv_table, const char *path,
                         GError **error) {
    size_t piece_rows = PIECE_BYTES / gv_csv_table_row_bytes(csv_table) + 1;
    size_t pieces = MAX((gv_csv_table_rows(csv_table) + piece_rows - 1) / piece_rows, 1);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        gv_file_fail(path, error);
    } else if (!wait_for_pending(csv_writer, csv_writer->most_pending, pieces, error)) {
        close(descriptor);
        unlink(path);
    } else {
        file *table = g_new(file, 1);
        *table = (file){.csv_table = csv_table,
                        .path = g_strdup(path),
                        .descriptor = descriptor,
                        .piece_rows = piece_rows,
                        .pieces = pieces};
        for (size_t piece = 0; piece < pieces; piece++)
            gv_workers_add(csv_writer->workers, table);
        return true;
    }
    gv_csv_table_free(csv_table);
    return false;
}

bool gv_csv_writer_finish(gv_csv_writer *csv_writer, GError **error) {
    return wait_for_pending(csv_writer, 0, 0, error);
}
