/* What a back end supplies. Only back ends and backend.c include this. */
#pragma once

#include "compute/backend.h"

G_BEGIN_DECLS

typedef struct {
    /* Memory that only a GPU runtime can give; NULL on the CPU. */
    void *(*allocate)(gv_backend *backend, gv_memory_kind kind, size_t bytes, GError **error);
    void (*release)(gv_backend *backend, gv_memory_kind kind, void *data);
    void (*card_memory)(gv_backend *backend, size_t *free_bytes, size_t *total_bytes);

    gv_queue *(*queue_new)(gv_backend *backend, bool urgent, GError **error);
    void (*queue_free)(gv_queue *queue);
    void (*copy_rows)(gv_queue *queue, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t row_bytes, size_t rows);
    void (*fill)(gv_queue *queue, void *to, int byte, size_t bytes);
    bool (*wait)(gv_queue *queue, GError **error);

    /* NULL where no other library can have work under way. */
    void (*follow_others)(gv_queue *queue);

    /* NULL without a profiler interface. */
    void (*range_push)(const char *name);
    void (*range_pop)(void);

    /* NULL if there is nothing to stop. */
    void (*close)(gv_backend *backend);
} gv_backend_ops;

/* Allocated with g_malloc by the back end's constructor. */
struct gv_backend {
    const gv_backend_ops *ops;
    const gv_kernels *kernels;
    const char *name;
    char device[288];
    int device_index;      /* of the GPU */
    int workers;           /* CPU threads, or the GPU's multiprocessors */
    struct gv_pool *pool;  /* of the CPU */
    gv_memory_usage usage; /* changed atomically */
};

/* The first member of each back end's own queue. */
struct gv_queue {
    gv_backend *backend;
};

G_END_DECLS
