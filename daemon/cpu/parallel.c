#include "compute/backend_impl.h"
#include "cpu/cpu.h"

#include <omp.h>

/* The OpenMP runtime is not instrumented, so ThreadSanitizer is told of its fork and join. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_acquire(address) ((void)(address)) // NOLINT(bugprone-reserved-identifier)
#define __tsan_release(address) ((void)(address)) // NOLINT(bugprone-reserved-identifier)
#endif

int gv_cpu_workers(const gv_backend *backend) {
    return backend->workers;
}

__attribute__((no_sanitize_thread)) void gv_cpu_parallel(gv_queue *queue, int count, int grain,
                                                         gv_cpu_task task, const void *context) {
    if (count <= grain || queue->backend->workers == 1) {
        for (int begin = 0; begin < count; begin += grain)
            task(context, begin, MIN(count, begin + grain), 0);
        return;
    }
    char fork_mark = 0, join_mark = 0;
    __tsan_release(&fork_mark);
#pragma omp parallel num_threads(queue->backend->workers)
    {
        __tsan_acquire(&fork_mark);
#pragma omp for schedule(dynamic) nowait
        for (int begin = 0; begin < count; begin += grain)
            task(context, begin, MIN(count, begin + grain), omp_get_thread_num());
        __tsan_release(&join_mark);
    }
    __tsan_acquire(&join_mark);
}
