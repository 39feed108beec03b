/* What the hardware can do, measured in the same run as the rows that the driver holds against it. */
#include "support/bench.h"

#include <cuda_runtime.h>

namespace {

constexpr size_t bus_bytes = 32 << 20, memory_bytes = 512 << 20;
constexpr int chains = 8, rounds = 4096, blocks = 4096, threads = 256;

struct buffers {
    char *host[2], *device[2];
    cudaStream_t stream[2];
};

__global__ void multiply_add(float *out, float factor) {
    float sums[chains];
    for (int c = 0; c < chains; c++)
        sums[c] = c + threadIdx.x;
#pragma unroll 32
    for (int round = 0; round < rounds; round++)
        for (float &sum : sums)
            sum = fmaf(sum, factor, 1.0F);
    float total = 0;
    for (float sum : sums)
        total += sum;
    out[blockIdx.x * threads + threadIdx.x] = total;
}

__global__ void nothing() {}

void copy_in(buffers &b) {
    cudaMemcpyAsync(b.device[0], b.host[0], bus_bytes, cudaMemcpyHostToDevice, b.stream[0]);
}

void copy_out(buffers &b) {
    cudaMemcpyAsync(b.host[1], b.device[1], bus_bytes, cudaMemcpyDeviceToHost, b.stream[1]);
}

void copy_both(buffers &b) {
    copy_in(b);
    copy_out(b);
}

void copy_within(buffers &b) {
    cudaMemcpyAsync(b.device[1], b.device[0], memory_bytes, cudaMemcpyDeviceToDevice, b.stream[0]);
}

void compute(buffers &b) {
    multiply_add<<<blocks, threads, 0, b.stream[0]>>>(reinterpret_cast<float *>(b.device[0]), 0.5F);
}

void launch(buffers &b) {
    nothing<<<1, 1, 0, b.stream[0]>>>();
}

template <void (*work)(buffers &)>
void measure(buffers &b, const char *name, const char *unit, double amount) {
    auto step = [](void *context, int) {
        work(*static_cast<buffers *>(context));
        cudaDeviceSynchronize();
    };
    gv_bench_row row = {};
    row.name = name;
    row.unit = unit;
    row.value = amount / gv_bench_time(step, &b);
    cudaError_t status = cudaGetLastError();
    if (status == cudaSuccess)
        gv_bench_report(&row);
    else
        gv_bench_wrong(name, "%s", cudaGetErrorString(status));
}

} // namespace

int main(int argc, char **argv) {
    gv_bench_init(argc, argv);
    if (!gv_bench_on_gpu())
        return 0;
    buffers b = {};
    for (int i = 0; i < 2; i++) {
        cudaMallocHost(&b.host[i], bus_bytes);
        cudaMalloc(&b.device[i], memory_bytes);
        cudaStreamCreate(&b.stream[i]);
    }
    measure<copy_in>(b, "limit/bus-in", "B/s", bus_bytes);
    measure<copy_out>(b, "limit/bus-out", "B/s", bus_bytes);
    measure<copy_both>(b, "limit/bus-both", "B/s", bus_bytes);
    measure<copy_within>(b, "limit/memory", "B/s", 2.0 * memory_bytes);
    measure<compute>(b, "limit/fma", "FMA/s", 1.0 * chains * rounds * blocks * threads);
    measure<launch>(b, "limit/launch", "waits/s", 1);
    return 0;
}
