#include "source/playlist.h"

#include "source/folder.h"
#include "source/image_names.h"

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
    GHashTable *images, *stacks; /* the stems of files with one frame and with several */
    GHashTable *numbered;        /* the stems of images that are named like pages */
    GHashTable *repeats;         /* for a stem, the last count that was put after it */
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

static GHashTable *new_name_table(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
}

gv_playlist *gv_playlist_new(void) {
    gv_playlist *playlist = g_new0(gv_playlist, 1);
    pthread_mutex_init(&playlist->lock, nullptr);
    playlist->entries = g_ptr_array_new_with_free_func(entry_free);
    playlist->images = new_name_table();
    playlist->stacks = new_name_table();
    playlist->numbered = new_name_table();
    playlist->repeats = new_name_table();
    return playlist;
}

void gv_playlist_free(gv_playlist *playlist) {
    g_ptr_array_unref(playlist->entries);
    g_hash_table_unref(playlist->images);
    g_hash_table_unref(playlist->stacks);
    g_hash_table_unref(playlist->numbered);
    g_hash_table_unref(playlist->repeats);
    pthread_mutex_destroy(&playlist->lock);
    g_free(playlist);
}

/* The part of a name that a page of a stack could share: "a" of "a_000012". NULL if it has no such form. */
static char *stem_before_number(const char *name) {
    const char *number = strrchr(name, '_');
    bool paged = number && strlen(number + 1) >= 6 && strspn(number + 1, "0123456789") == strlen(number + 1);
    return paged ? g_strndup(name, (size_t)(number - name)) : nullptr;
}

/* Takes the file's stem unless that would give a frame a name that another has. Case is ignored, because
 * results may go to a disk that does not tell "A" from "a". */
static bool claim_stem(gv_playlist *playlist, const entry *file) {
    g_autofree char *stem = g_utf8_casefold(file->stem, -1);
    g_autofree char *paged = file->count == 1 ? stem_before_number(stem) : nullptr;
    bool taken = file->count == 1 ? g_hash_table_contains(playlist->images, stem) ||
                                        (paged && g_hash_table_contains(playlist->stacks, paged))
                                  : g_hash_table_contains(playlist->stacks, stem) ||
                                        g_hash_table_contains(playlist->numbered, stem);
    if (taken)
        return false;
    g_hash_table_add(file->count == 1 ? playlist->images : playlist->stacks, g_steal_pointer(&stem));
    if (paged)
        g_hash_table_add(playlist->numbered, g_steal_pointer(&paged));
    return true;
}

static char *stem_of(const char *path) {
    char *stem = gv_stem_of(path);
    if (strlen(stem) > MAX_STEM_BYTES)
        *g_utf8_find_prev_char(stem, stem + MAX_STEM_BYTES + 1) = '\0';
    return stem;
}

/* A stem that an earlier file has taken becomes "stem~2", "stem~3" and so on. */
static void choose_stem(gv_playlist *playlist, entry *file) {
    g_autofree char *plain = stem_of(file->path);
    file->stem = g_strdup(plain);
    int last = GPOINTER_TO_INT(g_hash_table_lookup(playlist->repeats, plain));
    int count = MAX(last, 1);
    while (!claim_stem(playlist, file)) {
        g_free(file->stem);
        file->stem = g_strdup_printf("%s~%d", plain, ++count);
    }
    if (count > 1)
        g_hash_table_insert(playlist->repeats, g_steal_pointer(&plain), GINT_TO_POINTER(count));
}

void gv_playlist_add(gv_playlist *playlist, const char *path, const gv_source_params *params) {
    entry *file = g_new0(entry, 1);
    file->path = g_strdup(path);
    file->stack = gv_stack_open(path, params, &file->error);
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
    g_propagate_error(error, g_error_copy(file->error));
    return false;
}

const char *gv_playlist_path(gv_playlist *playlist, int64_t frame) {
    return entry_of(playlist, frame)->path;
}

bool gv_playlist_describe(gv_playlist *playlist, int64_t frame, gv_image_facts *facts) {
    const entry *file = entry_of(playlist, frame);
    return file->stack && file->stack->describe &&
           file->stack->describe(file->stack, frame - file->first, facts);
}

const GArray *gv_playlist_video_times(gv_playlist *playlist, int64_t frame) {
    const entry *file = entry_of(playlist, frame);
    return file->stack ? file->stack->times : nullptr;
}

static int64_t number_in(const entry *file, int64_t page) {
    return file->stack && file->stack->number ? file->stack->number(file->stack, page) : page;
}

int64_t gv_playlist_number(gv_playlist *playlist, int64_t frame) {
    const entry *file = entry_of(playlist, frame);
    int64_t number = number_in(file, frame - file->first);
    return number < 0 ? number : file->first + number;
}

char *gv_playlist_plain_name(gv_playlist *playlist, int64_t frame) {
    const entry *file = entry_of(playlist, frame);
    char name[GV_SOURCE_NAME_MAX];
    gv_playlist_name(playlist, frame, name);
    return file->count == 1 ? gv_stem_of(file->path) : g_strdup(name);
}

void gv_playlist_name(gv_playlist *playlist, int64_t frame, char name[GV_SOURCE_NAME_MAX]) {
    const entry *file = entry_of(playlist, frame);
    int64_t page = frame - file->first;
    int64_t number = number_in(file, page);
    if (file->count == 1)
        g_strlcpy(name, file->stem, GV_SOURCE_NAME_MAX);
    else
        g_snprintf(name, GV_SOURCE_NAME_MAX, "%s_%s%06" PRId64, file->stem, number < 0 ? "reference_" : "",
                   number < 0 ? page : number);
}

int64_t gv_playlist_after(gv_playlist *playlist, const char *name) {
    g_autofree char *wanted = g_strconcat(name, ".", nullptr);
    int64_t after = 0;
    for (int64_t frame = 0, frames = gv_playlist_frames(playlist); frame < frames; frame++) {
        char own[GV_SOURCE_NAME_MAX + 1];
        gv_playlist_name(playlist, frame, own);
        g_strlcat(own, ".", sizeof own);
        int order = gv_natural_compare(own, wanted);
        if (order <= 0)
            after = frame + 1;
        if (order == 0)
            break;
    }
    return after;
}
