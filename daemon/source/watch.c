/* The folder is polled, since a network share sends no notifications. An image is whole when no local program
 * is still writing it, it has not changed since the last look, and it decodes. */
#include "source/watch.h"

#include "base/clock.h"
#include "base/image_file.h"
#include "base/whole_file.h"
#include "source/folder.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 100 };
constexpr int64_t second = 1000000000;
/* How long an unfinished image may lie unchanged and hold up those after it. */
constexpr int64_t patience = 10 * second;

typedef struct {
    char *path;
    int64_t size, modified;
    int64_t unchanged_since;
    bool undecodable; /* in its present state */
} candidate;

struct gv_watch {
    char *folder;
    gv_watch_function *found;
    void *data;
    int notifications, quit;
    GThread *thread;
    atomic_bool caught_up;

    GHashTable *seen;          /* paths */
    GHashTable *being_written; /* paths */
    GQueue candidates;         /* in the order of delivery */
    int64_t folder_modified, folder_changed_at;
};

static int64_t modified_ns(const struct stat *about) {
    return about->st_mtim.tv_sec * second + about->st_mtim.tv_nsec;
}

static void candidate_free(void *data) {
    g_free(((candidate *)data)->path);
    g_free(data);
}

static void read_notifications(gv_watch *watch) {
    alignas(8) char buffer[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    for (ssize_t length; (length = read(watch->notifications, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + length;) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            g_autofree char *path = g_build_filename(watch->folder, event->len ? event->name : "", nullptr);
            if (event->mask & IN_Q_OVERFLOW)
                g_hash_table_remove_all(watch->being_written);
            else if (event->mask & IN_MODIFY)
                g_hash_table_add(watch->being_written, g_steal_pointer(&path));
            else
                g_hash_table_remove(watch->being_written, path);
        }
    }
}

/* A folder's time of change is coarse, so it is listed for a while after each change. */
static bool folder_may_have_changed(gv_watch *watch, int64_t now) {
    struct stat about;
    if (stat(watch->folder, &about) == 0 && modified_ns(&about) != watch->folder_modified) {
        watch->folder_modified = modified_ns(&about);
        watch->folder_changed_at = now;
    }
    return now - watch->folder_changed_at < 3 * second;
}

static void add_candidates(gv_watch *watch) {
    g_autoptr(GPtrArray) paths = gv_folder_images(watch->folder, nullptr);
    if (!paths)
        return;
    /* Names that have gone are forgotten, so that a later file may take one again. */
    GHashTable *present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (unsigned i = 0; i < paths->len; i++) {
        if (!g_hash_table_contains(watch->seen, paths->pdata[i])) {
            candidate fresh = {.path = g_strdup(paths->pdata[i]), .size = -1};
            g_queue_push_tail(&watch->candidates, g_memdup2(&fresh, sizeof fresh));
        }
        g_hash_table_add(present, g_steal_pointer(&paths->pdata[i]));
    }
    g_hash_table_unref(watch->seen);
    watch->seen = present;
}

static void note_changes(gv_watch *watch, int64_t now) {
    for (GList *link = watch->candidates.head, *next; link; link = next) {
        next = link->next;
        candidate *image = link->data;
        struct stat about;
        if (stat(image->path, &about) != 0) {
            g_hash_table_remove(watch->seen, image->path);
            candidate_free(image);
            g_queue_delete_link(&watch->candidates, link);
        } else if (about.st_size != image->size || modified_ns(&about) != image->modified) {
            *image = (candidate){image->path, about.st_size, modified_ns(&about), now, false};
        }
    }
}

static bool decodes(const char *path) {
    gv_image_file *file = gv_image_file_open(path, nullptr);
    gv_image image = {};
    bool whole = file && gv_image_file_read_page(file, gv_image_file_pages(file) - 1, &image, nullptr);
    g_free(image.data);
    gv_image_file_free(file);
    return whole;
}

static bool is_ready(gv_watch *watch, candidate *image, int64_t now) {
    if (now - image->unchanged_since >= patience)
        return true;
    if (now == image->unchanged_since || image->undecodable ||
        g_hash_table_contains(watch->being_written, image->path))
        return false;
    image->undecodable = !decodes(image->path);
    return !image->undecodable;
}

static bool told_to_quit(const gv_watch *watch, int wait_ms) {
    return poll(&(struct pollfd){.fd = watch->quit, .events = POLLIN}, 1, wait_ms) > 0;
}

static void *watch_folder(void *data) {
    gv_watch *watch = data;
    do {
        int64_t now = gv_clock_steady();
        if (folder_may_have_changed(watch, now))
            add_candidates(watch);
        note_changes(watch, now);
        read_notifications(watch);
        while (watch->candidates.head && !told_to_quit(watch, 0) &&
               is_ready(watch, watch->candidates.head->data, now)) {
            candidate *image = g_queue_pop_head(&watch->candidates);
            watch->found(watch->data, image->path);
            candidate_free(image);
        }
        if (!watch->candidates.head)
            watch->caught_up = true;
    } while (!told_to_quit(watch, LOOK_EVERY_MS));
    return nullptr;
}

gv_watch *gv_watch_new(const char *folder, gv_watch_function *found, void *data, GError **error) {
    g_autoptr(GPtrArray) listed = gv_folder_images(folder, error);
    int quit = listed ? eventfd(0, EFD_CLOEXEC) : -1;
    if (quit < 0) {
        if (listed)
            gv_file_fail(folder, error);
        return nullptr;
    }
    gv_watch *watch = g_new(gv_watch, 1);
    *watch = (gv_watch){.folder = g_strdup(folder),
                        .found = found,
                        .data = data,
                        .notifications = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                        .quit = quit,
                        .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                        .being_written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
    /* Should this fail, the other two tests of wholeness remain. */
    inotify_add_watch(watch->notifications, folder, IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_FROM | IN_DELETE);
    watch->thread = g_thread_new("gv-watch", watch_folder, watch);
    return watch;
}

bool gv_watch_caught_up(const gv_watch *watch) {
    return watch->caught_up;
}

void gv_watch_free(gv_watch *watch) {
    if (!watch)
        return;
    eventfd_write(watch->quit, 1);
    g_thread_join(watch->thread);
    close(watch->quit);
    if (watch->notifications >= 0)
        close(watch->notifications);
    g_queue_clear_full(&watch->candidates, candidate_free);
    g_hash_table_unref(watch->being_written);
    g_hash_table_unref(watch->seen);
    g_free(watch->folder);
    g_free(watch);
}
