/* Every family's kernels for one instruction set. */
#include "cpu/cpu.h"

const gv_kernels GV_ISA_NAME(gv_cpu_kernels) = {
    .frame = NULL,
};
