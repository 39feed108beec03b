#include "source/driver.h"

#include "base/clock.h"

#include <stdlib.h>

enum { CACHE_LINE = 64, PAGE = 4096 };

const char *const gv_drop_cause_names[GV_DROP_COUNT] = {[GV_DROP_OVERRUN] = "overrun",
                                                        [GV_DROP_INCOMPLETE] = "incomplete",
                                                        [GV_DROP_INVALID] = "invalid",
                                                        [GV_DROP_UNPAIRED] = "unpaired"};

static const struct {
    const char *name;
    gv_source *(*open)(const gv_source_params *params, GError **error);
} kinds[] = {
    [GV_SOURCE_SIMULATOR] = {"simulator", gv_simulator_open},
    [GV_SOURCE_CAMERA] = {"camera", gv_cameras_source_open},
    [GV_SOURCE_FILES] = {"files", gv_files_open},
    [GV_SOURCE_STREAM] = {"stream", gv_stream_open},
};

void *gv_source_alloc(size_t bytes, const gv_source_ops *ops, gv_source_type type) {
    gv_source *source = g_malloc0(bytes);
    source->references = 1;
    source->ops = ops;
    source->type = type;
    pthread_mutex_init(&source->lock, nullptr);
    pthread_cond_init(&source->pending, nullptr);
    return source;
}

void gv_source_wait(gv_source *source, pthread_cond_t *condition, int64_t deadline) {
    struct timespec until = {.tv_sec = deadline / 1000000000, .tv_nsec = deadline % 1000000000};
    pthread_cond_clockwait(condition, &source->lock, CLOCK_MONOTONIC, &until);
}

gv_source_info gv_source_info_of(const gv_image_layout *layout, bool lossless, int64_t frames) {
    return (gv_source_info){.layout = *layout,
                            .slot_bytes = gv_layout_bytes(layout),
                            .alignment = CACHE_LINE,
                            .lossless = lossless,
                            .frames = frames};
}

bool gv_source_ring_fits(const gv_source *source) {
    return gv_layout_equal(&source->ring_info.layout, &source->info.layout) &&
           source->ring_info.slot_bytes >= source->info.slot_bytes;
}

void gv_source_announce(gv_source *source, const gv_source_info *info) {
    if (!gv_layout_equal(&source->info.layout, &info->layout) ||
        source->info.slot_bytes != info->slot_bytes) {
        source->layout_told = false;
        pthread_cond_signal(&source->pending);
    }
    source->info = *info;
    source->known = true;
}

void gv_source_await(gv_source *source, const char *reason) {
    if (g_strcmp0(reason, source->wait_reason) == 0)
        return;
    g_free(source->wait_reason);
    source->wait_reason = g_strdup(reason);
    source->wait_told = false;
    pthread_cond_signal(&source->pending);
}

static void clear_source(gv_source *source) {
    if (source->ops->clear)
        source->ops->clear(source);
    g_free(source->wait_reason);
    pthread_cond_destroy(&source->pending);
    pthread_mutex_destroy(&source->lock);
}

void gv_source_ref(gv_source *source) {
    atomic_fetch_add(&source->references, 1);
}

void gv_source_unref(gv_source *source) {
    if (atomic_fetch_sub(&source->references, 1) > 1)
        return;
    clear_source(source);
    g_free(source);
}

gv_source *gv_source_open(const gv_source_params *params, GError **error) {
    return kinds[params->type].open(params, error);
}

void gv_source_free(gv_source *source) {
    if (!source)
        return;
    gv_source_stop(source);
    source->ops->free(source);
    gv_source_unref(source);
}

bool gv_source_describe(gv_source *source, gv_source_info *info) {
    pthread_mutex_lock(&source->lock);
    bool known = source->known;
    *info = source->info;
    if (!source->slots)
        source->ring_info = source->info;
    pthread_mutex_unlock(&source->lock);
    return known;
}

static void free_slots(void **slots, int count, bool owned) {
    for (int i = 0; owned && i < count; i++)
        free(slots[i]);
    g_free(slots);
}

static void **allocate_slots(int count, size_t bytes, GError **error) {
    void **slots = g_new0(void *, count);
    for (int i = 0; i < count; i++) {
        slots[i] = aligned_alloc(PAGE, (bytes + PAGE - 1) / PAGE * PAGE);
        if (!slots[i]) {
            free_slots(slots, i, true);
            gv_error_set(error, GV_ERROR_MEMORY, "no memory for %d buffers of %zu bytes", count, bytes);
            return nullptr;
        }
    }
    return slots;
}

static void set_ring(gv_source *source, void **slots, int count, bool owned) {
    pthread_mutex_lock(&source->lock);
    source->slots = slots;
    source->slot_count = count;
    source->owns_slots = owned;
    pthread_mutex_unlock(&source->lock);
}

bool gv_source_start(gv_source *source, void *const *slots, int count, GError **error) {
    if (source->slots || source->ring_info.slot_bytes == 0 || count < 1)
        return gv_fail(error, GV_ERROR_STATE,
                       "the source has started already, or its frame size is not known");
    void **ring = slots ? g_memdup2(slots, sizeof *slots * (size_t)count)
                        : allocate_slots(count, source->ring_info.slot_bytes, error);
    if (!ring)
        return false;
    set_ring(source, ring, count, !slots);
    source->ops->start(source);
    return true;
}

void gv_source_stop(gv_source *source) {
    void **slots = source->slots;
    int count = source->slot_count;
    bool owned = source->owns_slots;
    if (!slots)
        return;
    source->ops->stop(source);
    set_ring(source, nullptr, 0, false);
    free_slots(slots, count, owned);
}

void gv_source_rewind(gv_source *source) {
    pthread_mutex_lock(&source->lock);
    if (source->ops->rewind && !source->slots)
        source->ops->rewind(source);
    pthread_mutex_unlock(&source->lock);
}

void gv_source_seek(gv_source *source, int64_t position, const char *after) {
    pthread_mutex_lock(&source->lock);
    if (source->ops->seek && !source->slots)
        source->ops->seek(source, position, after);
    pthread_mutex_unlock(&source->lock);
}

static gv_source_event poll_source(gv_source *source, gv_capture *capture, int64_t *again_at,
                                   GError **error) {
    if (source->consumer_waits && !source->wait_reason && gv_source_ring_fits(source)) {
        source->consumer_waits = false;
        return GV_SOURCE_RESUMED;
    }
    gv_source_event event = source->ops->poll(source, capture, again_at, error);
    if (event != GV_SOURCE_IDLE)
        return event;
    if (!source->layout_told && !gv_source_ring_fits(source)) {
        source->layout_told = true;
        source->consumer_waits = source->wait_told = false;
        return GV_SOURCE_LAYOUT;
    }
    if (!source->wait_reason || source->wait_told)
        return GV_SOURCE_IDLE;
    source->consumer_waits = source->wait_told = true;
    gv_error_set(error, GV_ERROR_UNAVAILABLE, "%s", source->wait_reason);
    return GV_SOURCE_WAITING;
}

gv_source_event gv_source_next(gv_source *source, int64_t timeout_ns, gv_capture *capture, GError **error) {
    int64_t deadline = gv_clock_steady() + MIN(timeout_ns, INT64_MAX / 2);
    gv_source_event event = GV_SOURCE_IDLE;
    pthread_mutex_lock(&source->lock);
    while (!source->woken) {
        int64_t again_at = deadline;
        event = poll_source(source, capture, &again_at, error);
        if (event != GV_SOURCE_IDLE || gv_clock_steady() >= deadline)
            break;
        if (source->ops->wait)
            source->ops->wait(source, MIN(again_at, deadline));
        else
            gv_source_wait(source, &source->pending, MIN(again_at, deadline));
    }
    source->woken = false;
    pthread_mutex_unlock(&source->lock);
    return event;
}

void gv_source_release(gv_source *source, int slot) {
    pthread_mutex_lock(&source->lock);
    if (slot >= 0 && slot < source->slot_count)
        source->ops->release(source, slot);
    pthread_mutex_unlock(&source->lock);
}

gv_source *gv_source_part(gv_source *source, int view) {
    return source ? source->parts[view] : nullptr;
}

static void wake(gv_source *source) {
    pthread_mutex_lock(&source->lock);
    source->woken = true;
    pthread_cond_signal(&source->pending);
    pthread_mutex_unlock(&source->lock);
}

void gv_source_wake(gv_source *source) {
    wake(source);
    for (int view = 0; view < 2 && source->parts[view]; view++)
        wake(source->parts[view]);
}

cJSON *gv_source_status(gv_source *source) {
    cJSON *status = cJSON_CreateObject();
    cJSON_AddStringToObject(status, "type", kinds[source->type].name);
    pthread_mutex_lock(&source->lock);
    if (source->known) {
        cJSON_AddNumberToObject(status, "width", source->info.layout.width);
        cJSON_AddNumberToObject(status, "height", source->info.layout.height);
        cJSON_AddStringToObject(status, "dtype", gv_dtype_name(source->info.layout.dtype));
    }
    if (source->wait_reason)
        cJSON_AddStringToObject(status, "waiting", source->wait_reason);
    source->ops->status(source, status);
    pthread_mutex_unlock(&source->lock);
    return status;
}
