#include "recording/disk.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    LIBRARY_MARGIN = 1 << 20,     /* HDF5's indexes, and chunks that it has placed but not yet filled */
    ESSENTIAL_MARGIN = 256 << 10, /* the log and the gaps, once the disk is full */
    ROW_OVERHEAD = 512,           /* a row's entries in the indexes of its columns */
    LARGEST_STEP = 64 << 20,
    RETRY_NS = 500000000,
};

struct gv_disk {
    char *path;
    int fd;
    int64_t size, claimed, reserved; /* bytes from the start of the file */
    int64_t retry_at;

    pthread_t syncer;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool dirty, closing;
    int64_t committed, durable;
    int failure;
};

static int64_t file_size_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur
                                                                              : INT64_MAX;
}

static int64_t free_bytes(const gv_disk *disk) {
    struct statvfs system;
    return fstatvfs(disk->fd, &system) == 0 ? (int64_t)(system.f_bavail * system.f_frsize) : 0;
}

static bool reserve_up_to(gv_disk *disk, int64_t end) {
    if (end > file_size_limit())
        return false;
    if (fallocate(disk->fd, FALLOC_FL_KEEP_SIZE, disk->size, end - disk->size) != 0 &&
        (errno != EOPNOTSUPP || free_bytes(disk) < end - disk->size + LARGEST_STEP))
        return false;
    disk->reserved = end;
    return true;
}

static bool reserve(gv_disk *disk, int64_t end) {
    if (end <= disk->reserved)
        return true;
    if (gv_clock_steady() < disk->retry_at)
        return false;
    int64_t step = MIN(MIN(end / 4, LARGEST_STEP), free_bytes(disk) / 4);
    if (reserve_up_to(disk, end + step) || reserve_up_to(disk, end))
        return true;
    disk->retry_at = gv_clock_steady() + RETRY_NS;
    return false;
}

bool gv_disk_claim(gv_disk *disk, size_t bytes, bool essential) {
    int64_t end = disk->claimed + (int64_t)bytes + (int64_t)MIN(bytes, ROW_OVERHEAD);
    int64_t needed = end + LIBRARY_MARGIN;
    if (!reserve(disk, needed + ESSENTIAL_MARGIN) && !(essential && needed <= disk->reserved))
        return false;
    disk->claimed = end;
    return true;
}

/* A new file's name is durable only once its folder is. */
static void sync_folder(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static void *keep_syncing(void *data) {
    gv_disk *disk = data;
    sync_folder(disk->path);
    pthread_mutex_lock(&disk->lock);
    while (!disk->closing) {
        if (!disk->dirty) {
            pthread_cond_wait(&disk->changed, &disk->lock);
            continue;
        }
        int64_t count = disk->committed;
        disk->dirty = false;
        pthread_mutex_unlock(&disk->lock);
        int failure = fdatasync(disk->fd) == 0 ? 0 : errno;
        pthread_mutex_lock(&disk->lock);
        disk->failure = disk->failure ? disk->failure : failure;
        if (!disk->failure)
            disk->durable = count;
    }
    pthread_mutex_unlock(&disk->lock);
    return nullptr;
}

gv_disk *gv_disk_create(const char *path, GError **error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        if (errno == EEXIST)
            gv_error_set(error, GV_ERROR_STATE, "%s exists and is never overwritten: choose another name",
                         path);
        else
            gv_error_set(error, GV_ERROR_IO, "cannot make %s: %s", path, g_strerror(errno));
        return nullptr;
    }
    gv_disk *disk = g_new0(gv_disk, 1);
    *disk = (gv_disk){.path = g_strdup(path),
                      .fd = fd,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .changed = PTHREAD_COND_INITIALIZER};
    if (!gv_disk_claim(disk, ESSENTIAL_MARGIN, false))
        gv_error_set(error, GV_ERROR_IO, "cannot make %s: the disk is full", path);
    else if (pthread_create(&disk->syncer, nullptr, keep_syncing, disk) != 0)
        gv_error_set(error, GV_ERROR_MEMORY, "cannot start a thread for %s", path);
    else
        return disk;
    unlink(path);
    close(fd);
    g_free(disk->path);
    g_free(disk);
    return nullptr;
}

static bool check_sync(int failure, GError **error) {
    return !failure || gv_fail(error, GV_ERROR_IO, "the disk failed: %s", g_strerror(failure));
}

bool gv_disk_check(const gv_disk *disk, GError **error) {
    struct stat file;
    return fstat(disk->fd, &file) != 0 || file.st_nlink > 0 ||
           gv_fail(error, GV_ERROR_IO, "%s was deleted while it was being written", disk->path);
}

static bool check_name(const gv_disk *disk, GError **error) {
    struct stat ours, named;
    if (fstat(disk->fd, &ours) == 0 && stat(disk->path, &named) == 0 && ours.st_dev == named.st_dev &&
        ours.st_ino == named.st_ino)
        return true;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", disk->fd);
    g_autofree char *place = g_file_read_link(link, nullptr);
    return gv_fail(error, GV_ERROR_IO, "%s was moved while it was being written, and is now %s", disk->path,
                   place ? place : "elsewhere");
}

bool gv_disk_close(gv_disk *disk, GError **error) {
    pthread_mutex_lock(&disk->lock);
    disk->closing = true;
    pthread_cond_signal(&disk->changed);
    pthread_mutex_unlock(&disk->lock);
    pthread_join(disk->syncer, nullptr);

    struct stat file;
    int failure = disk->failure;
    if (fstat(disk->fd, &file) != 0 || ftruncate(disk->fd, file.st_size) != 0 || fsync(disk->fd) != 0)
        failure = errno;
    bool ok = check_sync(failure, error) && gv_disk_check(disk, error) && check_name(disk, error);
    close(disk->fd);
    g_free(disk->path);
    g_free(disk);
    return ok;
}

const char *gv_disk_path(const gv_disk *disk) {
    return disk->path;
}

bool gv_disk_commit(gv_disk *disk, int64_t count, GError **error) {
    struct stat file;
    if (fstat(disk->fd, &file) == 0) {
        /* HDF5 empties the file when it makes it, which gives back what was set aside. */
        if (disk->size == 0)
            disk->reserved = 0;
        disk->size = disk->claimed = file.st_size;
    }
    pthread_mutex_lock(&disk->lock);
    disk->committed = count;
    disk->dirty = true;
    int failure = disk->failure;
    pthread_cond_signal(&disk->changed);
    pthread_mutex_unlock(&disk->lock);
    return check_sync(failure, error);
}

int64_t gv_disk_durable(gv_disk *disk) {
    pthread_mutex_lock(&disk->lock);
    int64_t count = disk->durable;
    pthread_mutex_unlock(&disk->lock);
    return count;
}

int64_t gv_disk_size(const gv_disk *disk) {
    return disk->size;
}

int64_t gv_disk_room(const gv_disk *disk) {
    int64_t end = MIN(MAX(disk->reserved, disk->size) + free_bytes(disk), file_size_limit());
    return MAX(end - disk->size - LIBRARY_MARGIN - ESSENTIAL_MARGIN, 0);
}
