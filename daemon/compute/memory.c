/* Arenas, and the count of memory by purpose. */
#include "compute/backend_impl.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, WORTH_CHECKING = 16 << 20 };

const char *const gv_purpose_names[GV_PURPOSE_COUNT] = {"ring",        "frames", "sobel",
                                                        "correlation", "gauges", "match"};

typedef struct {
    void *data;
    size_t bytes;
    gv_memory_kind kind;
} allocation;

struct gv_arena {
    gv_backend *backend;
    gv_purpose purpose;
    GArray *allocations;
    GError *error;
};

static gv_memory_kind resolve(const gv_backend *backend, gv_memory_kind kind) {
    if (kind != GV_MEMORY_DEVICE && kind != GV_MEMORY_SHARED)
        return kind;
    if (!gv_backend_has_gpu(backend))
        return GV_MEMORY_HOST;
    return kind == GV_MEMORY_SHARED ? GV_MEMORY_MAPPED : kind;
}

static size_t *counter(const gv_arena *arena, gv_memory_kind kind) {
    gv_memory_usage *usage = &arena->backend->usage;
    return kind == GV_MEMORY_DEVICE ? &usage->device[arena->purpose] : &usage->host[arena->purpose];
}

void gv_backend_usage(gv_backend *backend, gv_memory_usage *usage) {
    *usage = (gv_memory_usage){};
    for (int i = 0; i < GV_PURPOSE_COUNT; i++) {
        usage->host[i] = __atomic_load_n(&backend->usage.host[i], __ATOMIC_RELAXED);
        usage->device[i] = __atomic_load_n(&backend->usage.device[i], __ATOMIC_RELAXED);
    }
    if (gv_backend_has_gpu(backend))
        backend->ops->card_memory(backend, &usage->device_free, &usage->device_total);
}

/* Linux grants more than it has and kills the process when the pages are touched, so ask beforehand. */
static size_t host_memory_available(void) {
    static const char key[] = "MemAvailable:";
    g_autofree char *text = nullptr;
    const char *line =
        g_file_get_contents("/proc/meminfo", &text, nullptr, nullptr) ? strstr(text, key) : nullptr;
    if (line)
        return g_ascii_strtoull(line + strlen(key), nullptr, 10) * 1024;
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE); /* /proc may be hidden */
}

static bool within(size_t bytes, size_t available, const char *where, GError **error) {
    if (bytes <= available)
        return true;
    return gv_fail(error, GV_ERROR_MEMORY, "%zu MiB would not fit: %s has %zu MiB free", bytes >> 20, where,
                   available >> 20);
}

bool gv_backend_fits(gv_backend *backend, gv_memory_kind kind, size_t bytes, GError **error) {
    kind = resolve(backend, kind);
    if (kind != GV_MEMORY_HOST && !gv_backend_has_gpu(backend))
        return gv_fail(error, GV_ERROR_UNAVAILABLE,
                       "this kind of memory needs a GPU, and the back end is cpu");
    /* Managed memory beyond what the card has free can hang it. */
    if (kind == GV_MEMORY_DEVICE || kind == GV_MEMORY_MANAGED) {
        size_t free_bytes = 0, total_bytes = 0;
        backend->ops->card_memory(backend, &free_bytes, &total_bytes);
        if (!within(bytes, free_bytes, "the GPU", error))
            return false;
    }
    return kind == GV_MEMORY_DEVICE || within(bytes, host_memory_available(), "this computer", error);
}

static void *allocate_pages(size_t bytes, GError **error) {
    void *data = nullptr;
    if (posix_memalign(&data, bytes >= HUGE_PAGE ? HUGE_PAGE : (size_t)sysconf(_SC_PAGESIZE), bytes) != 0) {
        gv_error_set(error, GV_ERROR_MEMORY, "cannot allocate %zu MiB", bytes >> 20);
        return nullptr;
    }
    if (bytes >= HUGE_PAGE)
        madvise(data, bytes, MADV_HUGEPAGE);
    return memset(data, 0, bytes);
}

gv_arena *gv_arena_new(gv_backend *backend, gv_purpose purpose) {
    gv_arena *arena = g_new0(gv_arena, 1);
    *arena = (gv_arena){backend, purpose, g_array_new(FALSE, FALSE, sizeof(allocation)), nullptr};
    return arena;
}

void *gv_arena_alloc(gv_arena *arena, gv_memory_kind kind, size_t bytes) {
    gv_backend *backend = arena->backend;
    allocation made = {.bytes = MAX(bytes, 1), .kind = resolve(backend, kind)};
    bool check = bytes >= WORTH_CHECKING || made.kind == GV_MEMORY_MANAGED ||
                 (made.kind != GV_MEMORY_HOST && !gv_backend_has_gpu(backend));
    if (arena->error || (check && !gv_backend_fits(backend, kind, bytes, &arena->error)))
        return nullptr;
    made.data = made.kind == GV_MEMORY_HOST
                    ? allocate_pages(made.bytes, &arena->error)
                    : backend->ops->allocate(backend, made.kind, made.bytes, &arena->error);
    if (made.data) {
        g_array_append_val(arena->allocations, made);
        __atomic_add_fetch(counter(arena, made.kind), made.bytes, __ATOMIC_RELAXED);
    }
    return made.data;
}

bool gv_arena_check(const gv_arena *arena, GError **error) {
    if (arena->error)
        g_propagate_error(error, g_error_copy(arena->error));
    return arena->error == nullptr;
}

void gv_arena_free(gv_arena *arena) {
    if (!arena)
        return;
    for (guint i = 0; i < arena->allocations->len; i++) {
        const allocation *made = &g_array_index(arena->allocations, allocation, i);
        if (made->kind == GV_MEMORY_HOST)
            free(made->data);
        else
            arena->backend->ops->release(arena->backend, made->kind, made->data);
        __atomic_sub_fetch(counter(arena, made->kind), made->bytes, __ATOMIC_RELAXED);
    }
    g_array_unref(arena->allocations);
    g_clear_error(&arena->error);
    g_free(arena);
}
