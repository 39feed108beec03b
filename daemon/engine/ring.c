#include "engine/ring.h"

#include <unistd.h>

static const gv_memory_kind kinds[] = {
    [GV_RING_MAPPED] = GV_MEMORY_MAPPED, [GV_RING_WRITE_COMBINED] = GV_MEMORY_WRITE_COMBINED,
    [GV_RING_PINNED] = GV_MEMORY_PINNED, [GV_RING_MANAGED] = GV_MEMORY_MANAGED,
    [GV_RING_HOST] = GV_MEMORY_HOST,     [GV_RING_DRIVER] = GV_MEMORY_HOST,
};

static gv_ring_mode choose_mode(gv_ring *ring, const gv_backend *backend, const gv_settings *settings) {
    gv_ring_mode mode = (gv_ring_mode)gv_settings_choice(settings, "memory.mode");
    if (mode == GV_RING_AUTO)
        mode = gv_backend_has_gpu(backend) ? GV_RING_MAPPED : GV_RING_HOST;
    ring->mode = gv_settings_row("memory.mode")->choices[mode];
    ring->kind = kinds[mode];
    return mode;
}

static bool allocate(gv_ring *ring, gv_ring_mode mode, gv_backend *backend, GError **error) {
    /* No source asks for more alignment than a page. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t pitch = (ring->slot_bytes + page - 1) / page * page;
    size_t bytes = pitch * (size_t)ring->count;
    if (bytes > GV_RING_MAX_BYTES)
        return gv_fail(error, GV_ERROR_LIMIT, "a ring of %zu GiB is past the limit of %zu GiB", bytes >> 30,
                       GV_RING_MAX_BYTES >> 30);
    if (!gv_backend_fits(backend, ring->kind, bytes, error))
        return false;
    if (bytes == 0 || mode == GV_RING_DRIVER)
        return true;
    ring->arena = gv_arena_new(backend, GV_PURPOSE_RING);
    char *block = gv_arena_alloc(ring->arena, ring->kind, bytes);
    if (!gv_arena_check(ring->arena, error))
        return false;
    ring->slots = g_new(void *, ring->count);
    for (int i = 0; i < ring->count; i++)
        ring->slots[i] = block + pitch * (size_t)i;
    return true;
}

gv_ring *gv_ring_new(gv_backend *backend, const gv_settings *settings, size_t slot_bytes, GError **error) {
    gv_ring *ring = g_new0(gv_ring, 1);
    ring->count = gv_settings_int(settings, "memory.buffers");
    ring->slot_bytes = slot_bytes;
    gv_ring_mode mode = choose_mode(ring, backend, settings);
    if (allocate(ring, mode, backend, error))
        return ring;
    g_prefix_error(error, "memory.mode %s with memory.buffers %d: ", ring->mode, ring->count);
    gv_ring_free(ring);
    return nullptr;
}

void gv_ring_free(gv_ring *ring) {
    gv_arena_free(ring->arena);
    g_free(ring->slots);
    g_free(ring);
}
