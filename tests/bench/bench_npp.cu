/* NPP as the peer of bench_sobel. It is opened at run time and declared here, since a machine that builds the
 * bundle need not have it. */
#include "support/bench.h"
#include "support/staging.h"

#include <cstdint>
#include <cuda_runtime.h>
#include <dlfcn.h>

namespace {

constexpr int inputs = 3, burst = 12, mask_3x3 = 200, border_replicate = 2, norm_l1 = 1;

struct pair {
    int x, y;
};

struct stream_context {
    cudaStream_t stream;
    int device, multiprocessors, threads_per_multiprocessor, threads_per_block;
    size_t shared_bytes_per_block;
    int major, minor;
    unsigned stream_flags;
    int reserved;
};

using sobel_call = int(const uint8_t *, int, pair, pair, int16_t *, int, pair, int, int, stream_context);
using gradient_call = int(const uint8_t *, int, pair, pair, int16_t *, int, int16_t *, int, int16_t *, int,
                          float *, int, pair, int, int, int, stream_context);

struct rig {
    sobel_call *vertical, *horizontal;
    gradient_call *gradient;
    stream_context context;
    bool one_call; /* the magnitude alone, rather than gx and gy without it */
    int status;
    pair size;
    uint8_t *host_in[inputs], *host_out, *in[inputs];
    int16_t *out[inputs][2];
};

void filter(rig &npp, int slot) {
    int step = npp.size.x;
    int16_t **out = npp.out[slot];
    if (npp.one_call) {
        npp.status |= npp.gradient(npp.in[slot], step, npp.size, {}, nullptr, 0, nullptr, 0, out[0], 2 * step,
                                   nullptr, 0, npp.size, mask_3x3, norm_l1, border_replicate, npp.context);
        return;
    }
    for (int i = 0; i < 2; i++)
        npp.status |= (i ? npp.horizontal : npp.vertical)(npp.in[slot], step, npp.size, {}, out[i], 2 * step,
                                                          npp.size, mask_3x3, border_replicate, npp.context);
}

void on_device(void *context, int call) {
    for (int frame = 0; frame < burst; frame++)
        filter(*static_cast<rig *>(context), (call + frame) % inputs);
    cudaDeviceSynchronize();
}

/* NPP is spared the narrowing to 8 bits: only as many bytes as that would leave are copied back. */
void host_to_host(void *context, int call) {
    rig &npp = *static_cast<rig *>(context);
    size_t bytes = size_t(npp.size.x) * npp.size.y;
    int slot = call % inputs;
    cudaMemcpyAsync(npp.in[slot], npp.host_in[slot], bytes, cudaMemcpyDefault, npp.context.stream);
    filter(npp, slot);
    cudaMemcpyAsync(npp.host_out, npp.out[slot][0], bytes, cudaMemcpyDefault, npp.context.stream);
    cudaDeviceSynchronize();
}

bool is_right(rig &npp) {
    host_to_host(&npp, 0);
    int row = npp.size.x;
    const uint8_t *at = npp.host_in[0] + row + 1;
    int gx = at[1 - row] + 2 * at[1] + at[1 + row] - at[-1 - row] - 2 * at[-1] - at[row - 1];
    int gy = at[row - 1] + 2 * at[row] + at[row + 1] - at[-1 - row] - 2 * at[-row] - at[1 - row];
    return npp.status == 0 && cudaGetLastError() == cudaSuccess &&
           abs(reinterpret_cast<int16_t *>(npp.host_out)[row + 1]) == abs(gx) + (npp.one_call ? abs(gy) : 0);
}

void measure(rig &npp, const char *name, pair size, void (*step)(void *, int)) {
    if (!gv_bench_wanted(name))
        return;
    npp.size = size;
    for (bool one_call : {false, true}) {
        npp.one_call = one_call;
        gv_bench_row row = {name, "us", 0, one_call ? "NPP magnitude" : "NPP gx, gy"};
        if (!is_right(npp)) {
            gv_bench_wrong(name, "%s failed or is wrong (status %d)", row.peer, npp.status);
            continue;
        }
        row.value = 1e6 * gv_bench_time(step, &npp) / (step == on_device ? burst : 1);
        gv_bench_report(&row);
    }
}

bool open_npp(rig &npp) {
    void *library = nullptr;
    for (const char *path : {"libnppif.so.13", "libnppif.so.12", "/usr/local/cuda/lib64/libnppif.so"})
        library = library ? library : dlopen(path, RTLD_NOW);
    if (!library)
        return false;
    npp.vertical = reinterpret_cast<sobel_call *>(dlsym(library, "nppiFilterSobelVertBorder_8u16s_C1R_Ctx"));
    npp.horizontal =
        reinterpret_cast<sobel_call *>(dlsym(library, "nppiFilterSobelHorizBorder_8u16s_C1R_Ctx"));
    npp.gradient =
        reinterpret_cast<gradient_call *>(dlsym(library, "nppiGradientVectorSobelBorder_8u16s_C1R_Ctx"));
    cudaDeviceProp card = {};
    cudaGetDeviceProperties(&card, 0);
    npp.context = {nullptr,
                   0,
                   card.multiProcessorCount,
                   card.maxThreadsPerMultiProcessor,
                   card.maxThreadsPerBlock,
                   card.sharedMemPerBlock,
                   card.major,
                   card.minor,
                   cudaStreamNonBlocking};
    cudaStreamCreateWithFlags(&npp.context.stream, cudaStreamNonBlocking);
    return npp.vertical && npp.horizontal && npp.gradient;
}

void allocate(rig &npp, size_t pixels) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    cudaMallocHost(&npp.host_out, pixels);
    for (int slot = 0; slot < inputs; slot++) {
        cudaMallocHost(&npp.host_in[slot], pixels);
        cudaMalloc(&npp.in[slot], pixels);
        for (int16_t *&out : npp.out[slot])
            cudaMalloc(&out, pixels * sizeof *out);
        gv_test_random_bytes(random, npp.host_in[slot], pixels);
        cudaMemcpy(npp.in[slot], npp.host_in[slot], pixels, cudaMemcpyDefault);
    }
}

} // namespace

int main(int argc, char **argv) {
    constexpr pair usual = {2448, 2048}, large = {5120, 5120};
    gv_bench_init(argc, argv);
    if (!gv_bench_on_gpu() || !gv_bench_wanted("sobel/"))
        return 0;
    rig npp = {};
    if (!open_npp(npp)) {
        g_printerr("NPP is not installed, so Sobel has no peer on the GPU\n");
        return 0;
    }
    allocate(npp, size_t(large.x) * large.y);
    measure(npp, "sobel/2448x2048/host-to-host", usual, host_to_host);
    measure(npp, "sobel/2448x2048/on-device", usual, on_device);
    measure(npp, "sobel/5120x5120/on-device", large, on_device);
    return 0;
}
