/* The GPU, its memory and its streams. */
#include "cuda_backend.h"

#include "compute/backend_impl.h"
#include "launch.cuh"

#include <cstring>
#include <nvtx3/nvToolsExt.h>

extern const gv_kernels gv_cuda_kernels;

namespace {

struct cuda_queue : gv_queue {
    cudaStream_t stream;
    cudaError_t failure;
    const char *failed_while;
};

/* An error that cudaGetLastError cannot clear has spoilt the context for good. */
bool succeeded(cudaError_t result, const char *what, GError **error) {
    if (result == cudaSuccess)
        return true;
    cudaGetLastError();
    bool lost = cudaFree(nullptr) != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess;
    gv_error_code code = result == cudaErrorMemoryAllocation ? GV_ERROR_MEMORY : GV_ERROR_DEVICE;
    return gv_fail(error, lost ? GV_ERROR_DEVICE_LOST : code, "CUDA failed while %s: %s", what,
                   cudaGetErrorString(result));
}

cudaError_t allocate_kind(gv_memory_kind kind, size_t bytes, void **data) {
    switch (kind) {
    case GV_MEMORY_DEVICE:
        return cudaMalloc(data, bytes);
    case GV_MEMORY_MANAGED:
        return cudaMallocManaged(data, bytes);
    case GV_MEMORY_WRITE_COMBINED:
        return cudaHostAlloc(data, bytes, cudaHostAllocMapped | cudaHostAllocWriteCombined);
    case GV_MEMORY_MAPPED:
        return cudaHostAlloc(data, bytes, cudaHostAllocMapped);
    default:
        return cudaHostAlloc(data, bytes, cudaHostAllocDefault);
    }
}

void release(gv_backend *backend, gv_memory_kind kind, void *data) {
    cudaSetDevice(backend->device_index);
    if (kind == GV_MEMORY_DEVICE || kind == GV_MEMORY_MANAGED)
        cudaFree(data);
    else
        cudaFreeHost(data);
}

void *allocate(gv_backend *backend, gv_memory_kind kind, size_t bytes, GError **error) {
    constexpr size_t page = 4096;
    void *data = nullptr;
    cudaSetDevice(backend->device_index);
    /* The driver packs small host allocations together; whole pages keep each one page-aligned. */
    size_t padded = kind == GV_MEMORY_DEVICE ? bytes : (bytes + page - 1) / page * page;
    if (!succeeded(allocate_kind(kind, padded, &data), "allocating memory", error))
        return nullptr;
    if (kind != GV_MEMORY_DEVICE)
        return memset(data, 0, bytes);
    if (succeeded(cudaMemsetAsync(data, 0, bytes, cudaStreamPerThread), "clearing memory", error) &&
        succeeded(cudaStreamSynchronize(cudaStreamPerThread), "clearing memory", error))
        return data;
    release(backend, kind, data);
    return nullptr;
}

void card_memory(gv_backend *backend, size_t *free_bytes, size_t *total_bytes) {
    cudaSetDevice(backend->device_index);
    if (cudaMemGetInfo(free_bytes, total_bytes) != cudaSuccess)
        *free_bytes = *total_bytes = 0;
}

gv_queue *queue_new(gv_backend *backend, bool urgent, GError **error) {
    int least = 0, greatest = 0;
    cudaStream_t stream = nullptr;
    cudaSetDevice(backend->device_index);
    cudaDeviceGetStreamPriorityRange(&least, &greatest);
    if (!succeeded(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
                   "creating a stream", error))
        return nullptr;
    return new cuda_queue{{backend}, stream, cudaSuccess, nullptr};
}

void queue_free(gv_queue *queue) {
    cudaStreamSynchronize(gv_cuda_stream(queue));
    cudaStreamDestroy(gv_cuda_stream(queue));
    delete static_cast<cuda_queue *>(queue);
}

void copy_rows(gv_queue *queue, void *to, size_t to_pitch, const void *from, size_t from_pitch,
               size_t row_bytes, size_t rows) {
    cudaStream_t stream = gv_cuda_stream(queue);
    gv_cuda_check(queue,
                  rows == 1 ? cudaMemcpyAsync(to, from, row_bytes, cudaMemcpyDefault, stream)
                            : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows,
                                                cudaMemcpyDefault, stream),
                  "copying");
}

void fill(gv_queue *queue, void *to, int byte, size_t bytes) {
    gv_cuda_check(queue, cudaMemsetAsync(to, byte, bytes, gv_cuda_stream(queue)), "filling memory");
}

bool wait_for(gv_queue *base, GError **error) {
    auto *queue = static_cast<cuda_queue *>(base);
    gv_cuda_check(queue, cudaStreamSynchronize(gv_cuda_stream(queue)), "running kernels");
    cudaError_t failure = queue->failure;
    queue->failure = cudaSuccess;
    return succeeded(failure, queue->failed_while, error);
}

void follow_others(gv_queue *queue) {
    constexpr const char *what = "waiting for the default stream";
    cudaStream_t stream = gv_cuda_stream(queue);
    cudaEvent_t reached = nullptr;
    gv_cuda_check(queue, cudaEventCreateWithFlags(&reached, cudaEventDisableTiming), what);
    if (!reached)
        return;
    gv_cuda_check(queue, cudaEventRecord(reached, cudaStreamLegacy), what);
    gv_cuda_check(queue, cudaStreamWaitEvent(stream, reached), what);
    cudaEventDestroy(reached);
}

constexpr gv_backend_ops ops = {
    .allocate = allocate,
    .release = release,
    .card_memory = card_memory,
    .queue_new = queue_new,
    .queue_free = queue_free,
    .copy_rows = copy_rows,
    .fill = fill,
    .wait = wait_for,
    .follow_others = follow_others,
    .range_push = [](const char *name) { nvtxRangePushA(name); },
    .range_pop = [] { nvtxRangePop(); },
};

__global__ void probe_kernel() {}

/* NULL if this GPU can run our kernels. */
const char *obstacle(int device, cudaDeviceProp *properties) {
    cudaFuncAttributes attributes;
    cudaError_t result = cudaSetDevice(device);
    if (result == cudaErrorInsufficientDriver)
        return "the NVIDIA driver is missing, or older than this program's CUDA runtime";
    if (result == cudaSuccess)
        result = cudaGetDeviceProperties(properties, device);
    if (result == cudaSuccess)
        result = cudaFuncGetAttributes(&attributes, probe_kernel);
    if (result != cudaSuccess)
        return cudaGetErrorString(result);
    return properties->unifiedAddressing ? nullptr : "it cannot address host memory";
}

} // namespace

cudaStream_t gv_cuda_stream(gv_queue *queue) {
    cudaSetDevice(queue->backend->device_index);
    return static_cast<cuda_queue *>(queue)->stream;
}

int gv_cuda_multiprocessors(const gv_backend *backend) {
    return backend->workers;
}

void gv_cuda_check(gv_queue *queue, cudaError_t result, const char *what) {
    auto *own = static_cast<cuda_queue *>(queue);
    if (result != cudaSuccess && own->failure == cudaSuccess) {
        own->failure = result;
        own->failed_while = what;
    }
}

gv_backend *gv_cuda_backend_new(int device, GError **error) {
    cudaDeviceProp properties;
    if (const char *reason = obstacle(device, &properties)) {
        gv_error_set(error, GV_ERROR_UNAVAILABLE, "no usable GPU (CUDA device %d): %s", device, reason);
        return nullptr;
    }
    gv_backend *backend = g_new0(gv_backend, 1);
    backend->ops = &ops;
    backend->kernels = &gv_cuda_kernels;
    backend->name = "cuda";
    backend->device_index = device;
    backend->workers = properties.multiProcessorCount;
    g_strlcpy(backend->device, properties.name, sizeof backend->device);
    return backend;
}
