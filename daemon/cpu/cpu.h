/* What CPU kernels are written with: threads, and one symbol for each instruction set. */
#pragma once

#include "compute/backend.h"

/* In a *.simd.c file, this instruction set's version of a public name. */
#define GV_ISA_NAME(name) G_PASTE(name##_, GV_ISA)

/* Handles items [begin, end). No two calls at one time get the same worker, which is below gv_cpu_workers. */
typedef void (*gv_cpu_task)(const void *context, int begin, int end, int worker);

int gv_cpu_workers(const gv_backend *backend);

/* Hands out [0, count) in pieces of `grain` items to the back end's threads, and returns when all are done.
 * A single piece runs on the calling thread alone. */
void gv_cpu_parallel(gv_queue *queue, int count, int grain, gv_cpu_task task, const void *context);

/* Defines the kernel `static void name(gv_queue *, const args_type *, int count)`, which calls
 * `item(args, index)` for every index: the CPU's side of gv_cuda_for_each. */
#define GV_CPU_FOR_EACH(name, args_type, item, grain)                                                        \
    static void name##_task(const void *context, int begin, int end, int) {                                  \
        for (int index = begin; index < end; index++)                                                        \
            item((const args_type *)context, index);                                                         \
    }                                                                                                        \
    static void name(gv_queue *queue, const args_type *args, int count) {                                    \
        gv_cpu_parallel(queue, count, grain, name##_task, args);                                             \
    }
