/* Tables that kernels read. The arena owns the copy. */
#pragma once

#include "compute/backend.h"

/* A new copy in device memory of ordinary host memory, which the caller may reuse at once; NULL if the arena
 * has failed. */
static inline void *gv_upload(gv_queue *queue, gv_arena *arena, const void *data, size_t bytes) {
    void *copy = gv_arena_alloc(arena, GV_MEMORY_DEVICE, bytes);
    if (copy)
        gv_queue_copy(queue, copy, data, bytes);
    return copy;
}
