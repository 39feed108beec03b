#include "source/playlist.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

/* Leaves room within a file name for a page number, a count and an ending. */
enum { MAX_STEM_BYTES = 200 };

typedef struct {
    char *path, *stem;
    int64_t first, count;
    gv_stack *stack; /* or else */
    GError *error;
} entry;

struct gv_playlist {
    pthread_mutex_t lock; /* guards the containers; an entry never changes */
    GPtrArray *entries;
    GHashTable *names; /* every frame's name, case folded, and for a stem how many files have had it */
    int64_t frames;
    bool lossless;
};

static void entry_free(void *data) {
    entry *file = data;
    if (file->stack)
        file->stack->free(file->stack);
    g_clear_error(&file->error);
    g_free(file->path);
    g_free(file->stem);
    g_free(file);
}

gv_playlist *gv_playlist_new(void) {
    gv_playlist *playlist = g_new0(gv_playlist, 1);
    pthread_mutex_init(&playlist->lock, NULL);
    playlist->entries = g_ptr_array_new_with_free_func(entry_free);
    playlist->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return playlist;
}

void gv_playlist_free(gv_playlist *playlist) {
    g_ptr_array_unref(playlist->entries);
    g_hash_table_unref(playlist->names);
    pthread_mutex_destroy(&playlist->lock);
    g_free(playlist);
}

static void format_name(const entry *file, int64_t page, char name[GV_SOURCE_NAME_MAX]) {
    if (file->count == 1)
        g_strlcpy(name, file->stem, GV_SOURCE_NAME_MAX);
    else
        g_snprintf(name, GV_SOURCE_NAME_MAX, "%s_%06" PRId64, file->stem, page);
}

/* Folded, because results may go to a disk that does not tell "A" from "a". */
static char *name_key(const entry *file, int64_t page) {
    char name[GV_SOURCE_NAME_MAX];
    format_name(file, page, name);
    return g_utf8_casefold(name, -1);
}

static bool any_name_taken(const gv_playlist *playlist, const entry *file) {
    for (int64_t page = 0; page < file->count; page++) {
        g_autofree char *key = name_key(file, page);
        if (g_hash_table_contains(playlist->names, key))
            return true;
    }
    return false;
}

static char *stem_of(const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    char *ending = strrchr(name, '.');
    if (ending && ending != name)
        *ending = '\0';
    char *stem = g_utf8_make_valid(name, -1);
    if (strlen(stem) > MAX_STEM_BYTES)
        *g_utf8_find_prev_char(stem, stem + MAX_STEM_BYTES + 1) = '\0';
    return stem;
}

/* A stem that an earlier file has taken becomes "stem~2", "stem~3" and so on. */
static void choose_stem(gv_playlist *playlist, entry *file) {
    g_autofree char *plain = stem_of(file->path);
    file->stem = g_strdup(plain);
    char *counter = name_key(file, 0);
    int uses = GPOINTER_TO_INT(g_hash_table_lookup(playlist->names, counter));
    for (uses = MAX(uses, 1); any_name_taken(playlist, file);) {
        g_free(file->stem);
        file->stem = g_strdup_printf("%s~%d", plain, ++uses);
    }
    for (int64_t page = 0; page < file->count; page++)
        g_hash_table_insert(playlist->names, name_key(file, page), NULL);
    g_hash_table_insert(playlist->names, counter, GINT_TO_POINTER(uses));
}

void gv_playlist_add(gv_playlist *playlist, const char *path) {
    entry *file = g_new0(entry, 1);
    file->path = g_strdup(path);
    file->stack = gv_stack_open(path, &file->error);
    file->count = file->stack ? file->stack->count : 1;

    pthread_mutex_lock(&playlist->lock);
    choose_stem(playlist, file);
    file->first = playlist->frames;
    playlist->frames += file->count;
    playlist->lossless |= file->stack && file->stack->lossless;
    g_ptr_array_add(playlist->entries, file);
    pthread_mutex_unlock(&playlist->lock);
}

int64_t gv_playlist_frames(gv_playlist *playlist) {
    pthread_mutex_lock(&playlist->lock);
    int64_t frames = playlist->frames;
    pthread_mutex_unlock(&playlist->lock);
    return frames;
}

bool gv_playlist_lossless(gv_playlist *playlist) {
    pthread_mutex_lock(&playlist->lock);
    bool lossless = playlist->lossless;
    pthread_mutex_unlock(&playlist->lock);
    return lossless;
}

static const entry *entry_of(gv_playlist *playlist, int64_t frame) {
    pthread_mutex_lock(&playlist->lock);
    const entry *const *entries = (const entry *const *)playlist->entries->pdata;
    unsigned low = 0;
    for (unsigned high = playlist->entries->len; high - low > 1;) {
        unsigned middle = low + (high - low) / 2;
        *(entries[middle]->first <= frame ? &low : &high) = middle;
    }
    const entry *file = entries[low];
    pthread_mutex_unlock(&playlist->lock);
    return file;
}

bool gv_playlist_read(gv_playlist *playlist, int64_t frame, gv_image *image, gv_stamp *stamp,
                      GError **error) {
    const entry *file = entry_of(playlist, frame);
    if (file->stack)
        return file->stack->read(file->stack, frame - file->first, image, stamp, error);
    return gv_fail(error, GV_ERROR_IO, "%s", file->error->message);
}

const char *gv_playlist_path(gv_playlist *playlist, int64_t frame) {
    return entry_of(playlist, frame)->path;
}

void gv_playlist_name(gv_playlist *playlist, int64_t frame, char name[GV_SOURCE_NAME_MAX]) {
    const entry *file = entry_of(playlist, frame);
    format_name(file, frame - file->first, name);
}
