/* What a back end offers: counted memory, ordered queues of work, and tables of kernels.
 *
 * A back end may be used from any thread and outlives its arenas and queues. An arena or a queue is used by
 * one thread at a time. Work on different queues runs side by side. */
#pragma once

#include "base/error.h"

#include <stddef.h>

G_BEGIN_DECLS

typedef struct gv_backend gv_backend;
typedef struct gv_arena gv_arena;
typedef struct gv_queue gv_queue;

typedef enum {
    GV_MEMORY_DEVICE, /* for kernels alone; ordinary pages on the CPU back end */
    GV_MEMORY_SHARED, /* kernels and the host both address it: mapped on a GPU, else ordinary pages */
    GV_MEMORY_HOST,   /* ordinary pages; also describes buffers that others allocated */
    GV_MEMORY_MAPPED, /* this and the rest need a GPU */
    GV_MEMORY_WRITE_COMBINED,
    GV_MEMORY_PINNED,
    GV_MEMORY_MANAGED,
} gv_memory_kind;

typedef enum {
    GV_PURPOSE_RING,
    GV_PURPOSE_FRAMES,
    GV_PURPOSE_SOBEL,
    GV_PURPOSE_CORRELATION,
    GV_PURPOSE_GAUGES,
    GV_PURPOSE_MATCH,
    GV_PURPOSE_COUNT
} gv_purpose;

extern const char *const gv_purpose_names[GV_PURPOSE_COUNT];

typedef struct {
    size_t host[GV_PURPOSE_COUNT], device[GV_PURPOSE_COUNT]; /* bytes in use */
    size_t device_free, device_total;                        /* of the card; 0 without one */
} gv_memory_usage;

const char *gv_backend_name(const gv_backend *backend);   /* "cuda" or "cpu" */
const char *gv_backend_device(const gv_backend *backend); /* the card, or the instruction set and threads */
bool gv_backend_has_gpu(const gv_backend *backend);
int gv_backend_gpu(const gv_backend *backend); /* its index, or -1 */
void gv_backend_usage(gv_backend *backend, gv_memory_usage *usage);
void gv_backend_free(gv_backend *backend);

/* Says, without allocating, whether this many bytes of this kind can be had now. */
bool gv_backend_fits(gv_backend *backend, gv_memory_kind kind, size_t bytes, GError **error);

/* An arena owns allocations that are freed together. After one has failed the rest return NULL too, so a
 * constructor allocates all that it needs and then checks once. */
gv_arena *gv_arena_new(gv_backend *backend, gv_purpose purpose);
void gv_arena_free(gv_arena *arena);
bool gv_arena_check(const gv_arena *arena, GError **error);

/* Zeroed. Host kinds are page-aligned, device memory to 256 bytes. */
void *gv_arena_alloc(gv_arena *arena, gv_memory_kind kind, size_t bytes);
#define gv_arena_array(arena, kind, type, count) ((type *)gv_arena_alloc(arena, kind, sizeof(type) * (count)))

/* Work runs in the order it was queued; on the CPU it has run when the call returns. Urgent queues overtake
 * others on the GPU. */
gv_queue *gv_queue_new(gv_backend *backend, bool urgent, GError **error);
void gv_queue_free(gv_queue *queue);
gv_backend *gv_queue_backend(const gv_queue *queue);

/* Between any two kinds of memory. */
void gv_queue_copy(gv_queue *queue, void *to, const void *from, size_t bytes);
void gv_queue_copy_rows(gv_queue *queue, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows);
void gv_queue_fill(gv_queue *queue, void *to, int byte, size_t bytes);

/* What is queued next runs after the work that other libraries have given the GPU on its default stream. */
void gv_queue_follow_others(gv_queue *queue);

/* Waits for all queued work and reports the first failure since the last wait. */
bool gv_queue_wait(gv_queue *queue, GError **error);

/* Names a stretch of the calling thread's work for a profiler (NVTX). Ranges nest. */
void gv_range_push(const gv_queue *queue, const char *name);
void gv_range_pop(const gv_queue *queue);

/* One table for each family of kernels, each defined in its family's header. */
typedef struct {
    const struct gv_frame_kernels *frame;
    const struct gv_sobel_kernels *sobel;
    const struct gv_dic_kernels *dic;
    const struct gv_nearest_kernels *nearest;
    const struct gv_feature_kernels *feature;
    const struct gv_surface_kernels *surface;
} gv_kernels;

const gv_kernels *gv_queue_kernels(const gv_queue *queue);

G_END_DECLS
