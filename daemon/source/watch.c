/* Notifications tell of this machine's images at once. A network share sends none, so the folder is also
 * listed when its time of change moves. An image is whole when no local program is still writing it, it has
 * not changed since the last look, and it decodes. */
#include "source/watch.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/whole_file.h"
#include "formats/image_file.h"
#include "source/folder.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

/* However large the folder, listing it takes one part in LISTING_SHARE of a core at most. */
enum { LOOK_EVERY_MS = 100, LISTING_SHARE = 50 };
constexpr int64_t second = 1000000000;
/* How long an unfinished image may lie unchanged and hold up those after it. */
constexpr int64_t patience = 10 * second;
/* A folder's time of change is this coarse, at worst. */
constexpr int64_t coarseness = 3 * second;

typedef struct {
    int64_t size, modified;
} version;

typedef struct {
    char *name;
    version last;
    int64_t unchanged_since;
    unsigned listing; /* the last that had it */
    bool waiting;     /* it is in the queue, which then owns it too */
    bool gone;        /* from the table, while it was waiting */
    bool undecodable; /* in its present state */
} image_entry;

struct gv_watch {
    char *folder, *absence;
    gv_watch_function *found;
    void *data;
    int notifications, subscription, quit;
    GThread *thread;
    atomic_bool caught_up, absent;

    GHashTable *images;        /* of image_entry, by name */
    GHashTable *being_written; /* names */
    GPtrArray *fresh;          /* names that this look has found */
    GQueue waiting;            /* of image_entry, in the order of delivery */
    guint backlog;             /* how many of those were there at the start */

    struct statx identity; /* of the folder, when last seen */
    bool replaced;         /* since the last listing */
    unsigned listings;
    int64_t changed_at, listed_at, list_after;
};

static void entry_free(void *data) {
    image_entry *image = data;
    image->gone = true;
    if (image->waiting)
        return;
    g_free(image->name);
    g_free(image);
}

static void entry_leave_queue(void *data) {
    image_entry *image = data;
    image->waiting = false;
    if (image->gone)
        entry_free(image);
}

static bool read_version(const gv_watch *watch, const char *name, version *now) {
    g_autofree char *path = g_build_filename(watch->folder, name, nullptr);
    struct stat about;
    if (stat(path, &about) != 0 || S_ISDIR(about.st_mode))
        return false;
    *now = (version){about.st_size, about.st_mtim.tv_sec * second + about.st_mtim.tv_nsec};
    return true;
}

static bool same_version(version a, version b) {
    return a.size == b.size && a.modified == b.modified;
}

/* NULL if the name is known, or no file has it. */
static image_entry *add_entry(gv_watch *watch, const char *name, int64_t now) {
    image_entry image = {.unchanged_since = now, .listing = watch->listings};
    if (g_hash_table_contains(watch->images, name) || !read_version(watch, name, &image.last))
        return nullptr;
    image.name = g_strdup(name);
    image_entry *kept = g_memdup2(&image, sizeof image);
    g_hash_table_insert(watch->images, kept->name, kept);
    return kept;
}

static void enqueue(gv_watch *watch, const char *name, int64_t now) {
    image_entry *image = add_entry(watch, name, now);
    if (!image)
        return;
    image->waiting = true;
    g_queue_push_tail(&watch->waiting, image);
}

/* A name that has gone is forgotten, so that a later file may take it again. */
static void take_notification(gv_watch *watch, const struct inotify_event *event) {
    if (event->mask & IN_Q_OVERFLOW)
        g_hash_table_remove_all(watch->being_written);
    else if (event->wd != watch->subscription)
        return;
    watch->replaced |= (event->mask & (IN_Q_OVERFLOW | IN_IGNORED)) != 0;
    if (!event->len || !gv_folder_takes(event->name))
        return;
    if (event->mask & IN_MODIFY)
        g_hash_table_add(watch->being_written, g_strdup(event->name));
    else
        g_hash_table_remove(watch->being_written, event->name);
    if (event->mask & (IN_DELETE | IN_MOVED_FROM))
        g_hash_table_remove(watch->images, event->name);
    else if (event->mask & (IN_CREATE | IN_MOVED_TO))
        g_ptr_array_add(watch->fresh, g_strdup(event->name));
}

static void read_notifications(gv_watch *watch) {
    alignas(8) char buffer[16 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
    for (ssize_t length; (length = read(watch->notifications, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + length;) {
            const struct inotify_event *event = (const void *)at;
            at += sizeof *event + event->len;
            take_notification(watch, event);
        }
    }
}

/* Should this fail, listing and the other two tests of wholeness remain. */
static void subscribe(gv_watch *watch) {
    int subscription =
        inotify_add_watch(watch->notifications, watch->folder,
                          IN_CREATE | IN_MOVED_TO | IN_MODIFY | IN_CLOSE_WRITE | IN_MOVED_FROM | IN_DELETE);
    if (subscription != watch->subscription) {
        inotify_rm_watch(watch->notifications, watch->subscription);
        g_hash_table_remove_all(watch->being_written);
    }
    watch->subscription = subscription;
}

static bool same_time(struct statx_timestamp a, struct statx_timestamp b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* False if the folder has gone. A new one may get the old one's inode, but not its time of birth. */
static bool look_at_folder(gv_watch *watch, int64_t now) {
    struct statx about = {}, *known = &watch->identity;
    if (statx(AT_FDCWD, watch->folder, 0, STATX_BASIC_STATS | STATX_BTIME, &about) != 0 ||
        !S_ISDIR(about.stx_mode) || access(watch->folder, R_OK | X_OK) != 0) {
        watch->replaced = true;
        return false;
    }
    bool another = about.stx_ino != known->stx_ino || about.stx_dev_major != known->stx_dev_major ||
                   about.stx_dev_minor != known->stx_dev_minor ||
                   !same_time(about.stx_btime, known->stx_btime);
    if (another && known->stx_mask)
        gv_log(LOG_WARNING, "folder",
               "%s has been replaced; its new images are measured against the same reference", watch->folder);
    watch->replaced |= another;
    if (watch->replaced || !same_time(about.stx_mtime, known->stx_mtime))
        watch->changed_at = now;
    *known = about;
    return true;
}

/* In a folder that has come back or been replaced, a known name may be another image's. */
static void take_listed(void *data, const char *name) {
    gv_watch *watch = data;
    image_entry *image = g_hash_table_lookup(watch->images, name);
    version present;
    if (image && (!watch->replaced || image->waiting || watch->listings == 1 ||
                  (read_version(watch, name, &present) && same_version(present, image->last))))
        image->listing = watch->listings;
    else
        g_ptr_array_add(watch->fresh, g_strdup(name));
}

static gboolean was_not_listed(void *, void *image, void *watch) {
    return ((image_entry *)image)->listing != ((gv_watch *)watch)->listings;
}

static void list_if_due(gv_watch *watch, int64_t now) {
    if (!watch->replaced && (now < watch->list_after || watch->listed_at >= watch->changed_at + coarseness))
        return;
    if (watch->replaced)
        subscribe(watch);
    int64_t began = gv_clock_read(CLOCK_THREAD_CPUTIME_ID);
    watch->listings++;
    if (!gv_folder_list(watch->folder, take_listed, watch, nullptr))
        return;
    g_hash_table_foreach_remove(watch->images, was_not_listed, watch);
    int64_t cost = watch->replaced ? 0 : gv_clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    watch->replaced = false;
    watch->listed_at = now;
    watch->list_after = now + LISTING_SHARE * cost;
}

static bool decodes(const char *path) {
    gv_image_file *file = gv_image_file_open(path, nullptr);
    gv_image image = {};
    bool whole = file && gv_image_file_read_page(file, gv_image_file_pages(file) - 1, &image, nullptr);
    g_free(image.data);
    gv_image_file_free(file);
    return whole;
}

static bool is_ready(gv_watch *watch, image_entry *image, const char *path, version present, int64_t now) {
    if (!same_version(present, image->last)) {
        image->last = present;
        image->unchanged_since = now;
        image->undecodable = false;
    }
    if (now - image->unchanged_since >= patience)
        return true;
    if (now == image->unchanged_since || image->undecodable ||
        g_hash_table_contains(watch->being_written, image->name))
        return false;
    image->undecodable = !decodes(path);
    return !image->undecodable;
}

/* Passes the first waiting image on, or forgets it if it has gone. False if it must wait. */
static bool settle_first(gv_watch *watch, int64_t now) {
    image_entry *image = watch->waiting.head->data;
    g_autofree char *path = g_build_filename(watch->folder, image->name, nullptr);
    version present;
    if (!image->gone && !read_version(watch, image->name, &present))
        g_hash_table_remove(watch->images, image->name);
    if (!image->gone && !is_ready(watch, image, path, present, now))
        return false;
    if (!image->gone)
        watch->found(watch->data, path);
    entry_leave_queue(g_queue_pop_head(&watch->waiting));
    watch->backlog -= watch->backlog > 0;
    return true;
}

static bool told_to_quit(const gv_watch *watch, int wait_ms) {
    return poll(&(struct pollfd){.fd = watch->quit, .events = POLLIN}, 1, wait_ms) > 0;
}

static void look(gv_watch *watch, int64_t now) {
    read_notifications(watch);
    watch->absent = !look_at_folder(watch, now);
    if (!watch->absent) {
        list_if_due(watch, now);
        gv_natural_sort(watch->fresh);
        for (guint i = 0; i < watch->fresh->len; i++)
            enqueue(watch, watch->fresh->pdata[i], now);
    }
    g_ptr_array_set_size(watch->fresh, 0);
    while (!watch->absent && watch->waiting.head && !told_to_quit(watch, 0) && settle_first(watch, now))
        ;
    watch->caught_up = watch->backlog == 0;
}

static void *watch_folder(void *data) {
    do
        look(data, gv_clock_steady());
    while (!told_to_quit(data, LOOK_EVERY_MS));
    return nullptr;
}

static void take_present(gv_watch *watch, const GPtrArray *paths, bool wanted) {
    int64_t now = gv_clock_steady();
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        if (wanted)
            enqueue(watch, name, now);
        else
            add_entry(watch, name, now);
    }
}

gv_watch *gv_watch_new(const char *folder, const GPtrArray *present, const GPtrArray *first,
                       gv_watch_function *found, void *data, GError **error) {
    int quit = eventfd(0, EFD_CLOEXEC);
    if (quit < 0) {
        gv_file_fail(folder, error);
        return nullptr;
    }
    gv_watch *watch = g_new(gv_watch, 1);
    *watch =
        (gv_watch){.folder = g_strdup(folder),
                   .absence = g_strdup_printf("the watched folder %s has gone, or cannot be read", folder),
                   .found = found,
                   .data = data,
                   .notifications = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                   .subscription = -1,
                   .quit = quit,
                   .images = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, entry_free),
                   .being_written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                   .fresh = g_ptr_array_new_with_free_func(g_free)};
    subscribe(watch);
    take_present(watch, first, true);
    take_present(watch, present, false);
    watch->backlog = watch->waiting.length;
    watch->thread = g_thread_new("gv-watch", watch_folder, watch);
    return watch;
}

bool gv_watch_caught_up(const gv_watch *watch) {
    return watch->caught_up;
}

const char *gv_watch_trouble(const gv_watch *watch) {
    return watch->absent ? watch->absence : nullptr;
}

void gv_watch_free(gv_watch *watch) {
    if (!watch)
        return;
    eventfd_write(watch->quit, 1);
    g_thread_join(watch->thread);
    close(watch->quit);
    if (watch->notifications >= 0)
        close(watch->notifications);
    g_queue_clear_full(&watch->waiting, entry_leave_queue);
    g_hash_table_unref(watch->images);
    g_hash_table_unref(watch->being_written);
    g_ptr_array_unref(watch->fresh);
    g_free(watch->absence);
    g_free(watch->folder);
    g_free(watch);
}
