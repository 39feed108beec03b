/* What CUDA kernels are launched with. A failure is kept by the queue and reported by gv_queue_wait. */
#pragma once

#include "compute/backend.h"

#include <cuda_runtime.h>

/* Also makes the queue's GPU the calling thread's current one. */
cudaStream_t gv_cuda_stream(gv_queue *queue);

int gv_cuda_multiprocessors(const gv_backend *backend);

/* Keeps the result if it is the queue's first failure. `what` is a literal. */
void gv_cuda_check(gv_queue *queue, cudaError_t result, const char *what);

template <typename... Parameters, typename... Arguments>
void gv_cuda_launch(gv_queue *queue, void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                    size_t shared_bytes, const Arguments &...arguments) {
    if (blocks.x == 0 || blocks.y == 0 || blocks.z == 0)
        return;
    cudaLaunchConfig_t config = {blocks, threads, shared_bytes, gv_cuda_stream(queue), nullptr, 0};
    gv_cuda_check(queue, cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

template <typename Args, void (*item)(const Args *, int)>
__global__ void __launch_bounds__(128) gv_for_each_kernel(const __grid_constant__ Args args, int count) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        item(&args, index);
}

/* The kernel that calls `item(args, index)` for every index: the GPU's side of GV_CPU_FOR_EACH. */
template <typename Args, void (*item)(const Args *, int)>
void gv_cuda_for_each(gv_queue *queue, const Args *args, int count) {
    gv_cuda_launch(queue, gv_for_each_kernel<Args, item>, (count + 127) / 128, 128, 0, *args, count);
}
