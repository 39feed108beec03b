/* The robust solver's items as CUDA kernels. */
#define GV_LANES 32
#include "dic/group.cuh"

#include "compute/dic/kernel/adapt.h"
#include "compute/dic/kernel/rivals.h"

#define KERNEL(name, arguments, grain)                                                                       \
    void gv_cuda_##name(gv_queue *queue, const arguments *args, int count) {                                 \
        gv_cuda_for_each_group<arguments, gv_##name##_item, 3>(queue, args, count);                          \
    }

GV_DIC_ROBUST_KERNELS(KERNEL)
