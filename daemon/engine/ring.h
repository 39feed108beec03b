/* The buffers that a source captures into. A ring does not change once made, so any thread may read it. */
#pragma once

#include "compute/backend.h"
#include "schema/settings.h"

#define GV_RING_MAX_BYTES ((size_t)256 << 30)

typedef struct {
    const char *mode;    /* memory.mode, with `auto` resolved */
    gv_memory_kind kind; /* of the slots, whoever allocates them */
    int count;
    size_t slot_bytes;
    void **slots; /* page-aligned; NULL when the source allocates its own, or while slot_bytes is unknown */
    gv_arena *arena;
} gv_ring;

/* Refuses a ring that would not fit before it allocates anything. A slot_bytes of 0 only checks the mode. */
gv_ring *gv_ring_new(gv_backend *backend, const gv_settings *settings, size_t slot_bytes, GError **error);
void gv_ring_free(gv_ring *ring);
