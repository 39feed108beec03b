/* Threads that take jobs from a queue, in order. Any thread may add one. */
#pragma once

#include "base/error.h"

typedef struct gv_workers gv_workers;
typedef void gv_work_function(void *job, void *context);

gv_workers *gv_workers_new(const char *name, int threads, gv_work_function *work, void *context,
                           GError **error);

/* Finishes the queued jobs first. */
void gv_workers_free(gv_workers *workers);

void gv_workers_add(gv_workers *workers, void *job);

/* Waits until every job that was added is done. */
void gv_workers_wait(gv_workers *workers);
