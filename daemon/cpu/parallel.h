/* The threads behind gv_cpu_parallel. A back end owns one pool, which any number of callers may use at once.
 */
#pragma once

#include "base/error.h"

typedef struct gv_pool gv_pool;

/* Callers work too, so `workers` - 1 threads are started. */
gv_pool *gv_pool_new(int workers, GError **error);
void gv_pool_free(gv_pool *pool);
