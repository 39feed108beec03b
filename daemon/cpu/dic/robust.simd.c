/* The robust solver's items as CPU kernels. */
#include "cpu/cpu.h"
#include "cpu/dic/group.h"

#include "compute/dic/kernel/adapt.h"
#include "compute/dic/kernel/rivals.h"

#define KERNEL(name, arguments, grain)                                                                       \
    GV_CPU_FOR_EACH(name, arguments, gv_##name##_item, grain)                                                \
    void GV_ISA_NAME(gv_cpu_##name)(gv_queue * queue, const arguments *args, int count) {                    \
        name(queue, args, count);                                                                            \
    }

GV_DIC_ROBUST_KERNELS(KERNEL)
