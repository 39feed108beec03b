/* Every family's CUDA kernels. */
#include "compute/backend.h"

extern const gv_kernels gv_cuda_kernels = {
    .frame = nullptr,
};
