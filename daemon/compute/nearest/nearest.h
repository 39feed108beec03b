/* Exact k nearest neighbours between two sets of vectors in host memory.
 *
 * A gv_nearest holds its own copy of the vectors and its results, and is used by one thread at a time. */
#pragma once

#include "base/array.h"
#include "compute/backend.h"

G_BEGIN_DECLS

enum { GV_NEAREST_MAX_K = 256, GV_NEAREST_MAX_COUNT = 1 << 30, GV_NEAREST_MAX_LENGTH = 1 << 28 };

typedef struct gv_nearest gv_nearest;

typedef enum {
    GV_METRIC_SAD,     /* sum of absolute differences */
    GV_METRIC_SSD,     /* sum of squared differences */
    GV_METRIC_HAMMING, /* differing bits, of any integer type */
} gv_metric;

typedef struct {
    const void *data;
    gv_dtype dtype;
    size_t count, length;
    bool columns; /* the data is [length, count] rather than [count, length] */
} gv_vectors;

typedef struct {
    gv_metric metric;
    int k;
    bool matrix; /* also give every distance */
} gv_nearest_params;

/* Checks and loads both sets. What cannot be searched is refused with GV_ERROR_INVALID and the cause. */
gv_nearest *gv_nearest_new(gv_backend *backend, const gv_nearest_params *params, const gv_vectors *query,
                           const gv_vectors *train, GError **error);
void gv_nearest_free(gv_nearest *nearest);

/* Searches and waits. */
bool gv_nearest_run(gv_nearest *nearest, GError **error);

/* index and distance, [queries, k], nearest first and ties to the lower index; on request matrix,
 * [queries, train]. Indices are int64. Distances are float64 for floating-point vectors and for SSD over
 * 32-bit integers, else int64. */
const gv_array_list *gv_nearest_result(const gv_nearest *nearest);

G_END_DECLS
