#include "sink/record/spool.h"

#include "base/clock.h"
#include "base/sync.h"
#include "compute/common.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* Waking the writer costs the gauges microseconds, so small rows wait until it looks by itself. */
enum { WAKE_BYTES = 256 << 10, DOZE_NS = 10000000 };

/* Whoever can wait keeps the queue short: it stays in the cache, and a crash finds little in it. */
enum { SHORT_QUEUE_BYTES = 4 << 20, SHORT_QUEUE_ITEMS = 2 };

struct gv_spool {
    pthread_mutex_t lock;
    pthread_cond_t filled, emptied;
    uint8_t *memory;
    size_t capacity, used;
    size_t head, tail; /* where the next item goes, and the oldest */
    size_t wrap;       /* where the items end when the head has gone back to 0; else 0 */
    bool closed;
};

static bool fits(size_t capacity) {
    return capacity <= (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 2;
}

static bool refuse(size_t capacity, GError **error) {
    return gv_fail(
        error, GV_ERROR_MEMORY,
        "record.buffer and record.pre_trigger need %zu MiB, which cannot be had: the most is half of "
        "the machine's memory",
        capacity >> 20);
}

/* Fresh pages can be very slow in a virtual machine, and a command waits for this. */
static void touch(uint8_t *memory, size_t bytes) {
    enum { PAGE = 4096, MOST_NS = 1500000000 };
    int64_t deadline = gv_clock_steady() + MOST_NS;
    for (size_t at = 0; at < bytes && gv_clock_steady() < deadline; at += PAGE)
        memory[at] = 0;
}

gv_spool *gv_spool_new(size_t capacity, size_t touched, GError **error) {
    uint8_t *memory =
        fits(capacity) ? mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED) {
        refuse(capacity, error);
        return nullptr;
    }
    madvise(memory, capacity, MADV_HUGEPAGE);
    touch(memory, MIN(touched, capacity));
    gv_spool *spool = g_new(gv_spool, 1);
    *spool = (gv_spool){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .emptied = PTHREAD_COND_INITIALIZER,
                        .memory = memory,
                        .capacity = capacity};
    gv_cond_init(&spool->filled);
    return spool;
}

bool gv_spool_grow(gv_spool *spool, size_t capacity, GError **error) {
    if (capacity <= spool->capacity)
        return true;
    void *memory =
        fits(capacity) ? mremap(spool->memory, spool->capacity, capacity, MREMAP_MAYMOVE) : MAP_FAILED;
    if (memory == MAP_FAILED)
        return refuse(capacity, error);
    spool->memory = memory;
    spool->capacity = capacity;
    return true;
}

void gv_spool_free(gv_spool *spool) {
    if (spool)
        munmap(spool->memory, spool->capacity);
    g_free(spool);
}

static gv_spool_item *place(gv_spool *spool, size_t span, size_t spare, bool short_queue) {
    bool wrap_early = short_queue && spool->tail >= 2 * span + SHORT_QUEUE_BYTES;
    if (short_queue)
        spare = MIN(spare, SHORT_QUEUE_BYTES / 4);
    if (spool->wrap) {
        if (spool->tail - spool->head < span + spare)
            return nullptr;
    } else if (wrap_early || spool->capacity - spool->head < span) {
        if (spool->tail < span + spare)
            return nullptr;
        spool->wrap = spool->head;
        spool->head = 0;
    } else if (spool->capacity - spool->used < span + spare) {
        return nullptr;
    }
    gv_spool_item *item = (gv_spool_item *)(spool->memory + spool->head);
    *item = (gv_spool_item){.span = span};
    spool->head += span;
    spool->used += span;
    return item;
}

gv_spool_item *gv_spool_reserve(gv_spool *spool, size_t size, size_t spare, bool wait) {
    size_t span = gv_round_up(sizeof(gv_spool_item) + size, alignof(gv_spool_item));
    gv_spool_item *item = nullptr;
    pthread_mutex_lock(&spool->lock);
    while (!spool->closed) {
        if (!wait || spool->used <= MAX(SHORT_QUEUE_BYTES, SHORT_QUEUE_ITEMS * span))
            item = place(spool, span, spare, wait);
        if (item || !wait || spool->used == 0)
            break;
        pthread_cond_signal(&spool->filled);
        pthread_cond_wait(&spool->emptied, &spool->lock);
    }
    pthread_mutex_unlock(&spool->lock);
    if (item)
        item->size = size;
    return item;
}

void gv_spool_publish(gv_spool *spool, gv_spool_item *item) {
    pthread_mutex_lock(&spool->lock);
    item->published = true;
    if (spool->used >= WAKE_BYTES)
        pthread_cond_signal(&spool->filled);
    pthread_mutex_unlock(&spool->lock);
}

gv_spool_item *gv_spool_peek(gv_spool *spool) {
    pthread_mutex_lock(&spool->lock);
    gv_spool_item *item = (gv_spool_item *)(spool->memory + spool->tail);
    bool ready = spool->used > 0 && item->published;
    pthread_mutex_unlock(&spool->lock);
    return ready ? item : nullptr;
}

static void release_if_done(gv_spool *spool) {
    if (spool->closed && spool->used == 0)
        madvise(spool->memory, spool->capacity, MADV_DONTNEED);
}

void gv_spool_pop(gv_spool *spool) {
    pthread_mutex_lock(&spool->lock);
    size_t span = ((gv_spool_item *)(spool->memory + spool->tail))->span;
    spool->tail += span;
    spool->used -= span;
    if (spool->tail == spool->wrap)
        spool->tail = spool->wrap = 0;
    /* While the disk keeps up, the same few pages serve again and again. */
    if (spool->used == 0)
        spool->head = spool->tail = 0;
    release_if_done(spool);
    /* Those who wait are woken for several small rows at once. */
    if (spool->used <= MAX(SHORT_QUEUE_BYTES / 2, SHORT_QUEUE_ITEMS * span))
        pthread_cond_broadcast(&spool->emptied);
    pthread_mutex_unlock(&spool->lock);
}

void gv_spool_doze(gv_spool *spool) {
    pthread_mutex_lock(&spool->lock);
    gv_cond_wait_until(&spool->filled, &spool->lock, gv_clock_steady() + DOZE_NS);
    pthread_mutex_unlock(&spool->lock);
}

size_t gv_spool_used(gv_spool *spool) {
    pthread_mutex_lock(&spool->lock);
    size_t used = spool->used;
    pthread_mutex_unlock(&spool->lock);
    return used;
}

void gv_spool_close(gv_spool *spool) {
    pthread_mutex_lock(&spool->lock);
    spool->closed = true;
    release_if_done(spool);
    pthread_cond_broadcast(&spool->emptied);
    pthread_mutex_unlock(&spool->lock);
}

bool gv_spool_closed(gv_spool *spool) {
    pthread_mutex_lock(&spool->lock);
    bool closed = spool->closed;
    pthread_mutex_unlock(&spool->lock);
    return closed;
}
