/* Sketches and their bounds. In both bound kernels a thread ends with 8 queries by one whole panel in its
 * registers, so the panel's least bound needs no exchange, and the cache stands in for shared memory. */
#include "launch.cuh"
#include "nearest/bounds.cuh"
#include "nearest/mma.cuh"
#include "warp.cuh"

#include <cuda_fp16.h>

namespace {

constexpr int THREADS = 128, TILE_PANELS = GV_BOUNDS_TILE / GV_PANEL;

/* Tensor cores take a slab of a vector at a time, the other kernel a word. */
__device__ int run_of(gv_sketch_kind kind) {
    return kind == GV_SKETCH_BITS || kind == GV_SKETCH_PAIRS ? GV_SLAB_WORDS : 1;
}

struct sketch_sums {
    double size, change;
};

__device__ uint32_t sketch_word(const gv_space &space, const uint8_t *row, int word, sketch_sums &sums) {
    auto element = [&](int i) {
        return i < space.length ? gv_sketch_element(&space, row, i, space.dtype) : 0;
    };
    if (gv_sketch_is_exact(space.sketch)) {
        uint32_t bits = reinterpret_cast<const uint32_t *>(row)[word];
        sums.size += space.sketch == GV_SKETCH_BITS ? gv_bit_product::bias_per_bit * __popc(bits) : 0;
        return bits;
    }
    if (space.sketch == GV_SKETCH_FLOATS) {
        double value = element(word);
        sums.size += fabs(value);
        return __float_as_uint(float(value));
    }
    uint32_t bits = 0;
    for (int i = 0; i < 2; i++) {
        double value = element(2 * word + i);
        half rounded = __float2half(float(value));
        double kept = __half2float(rounded);
        sums = {sums.size + kept * kept, sums.change + (value - kept) * (value - kept)};
        bits |= uint32_t{__half_as_ushort(rounded)} << 16 * i;
    }
    return bits;
}

/* A block makes a panel, with a slab's worth of threads for each vector. */
__global__ void __launch_bounds__(GV_PANEL *GV_SLAB_WORDS)
    sketch_kernel(const __grid_constant__ gv_space space, const gv_vector_set set) {
    int vector = blockIdx.x * GV_PANEL + threadIdx.x / GV_SLAB_WORDS;
    const uint8_t *row = set.vectors + space.pitch * min(vector, set.count - 1);
    sketch_sums sums = {};
    for (int word = threadIdx.x % GV_SLAB_WORDS; word < space.words; word += GV_SLAB_WORDS)
        set.sketches[gv_sketch_index(&space, vector, word, run_of(space.sketch))] =
            sketch_word(space, row, word, sums);
    sums = {gv_warp_sum<GV_SLAB_WORDS>(sums.size), gv_warp_sum<GV_SLAB_WORDS>(sums.change)};
    /* Tensor cores may truncate each addition; this allows twice that. */
    double product_error = space.length * 0x1p-22;
    if (threadIdx.x % GV_SLAB_WORDS == 0)
        set.bias[vector] = space.sketch == GV_SKETCH_PAIRS
                               ? gv_sketch_ssd_bias(sums.size, sums.change, product_error)
                           : space.sketch == GV_SKETCH_FLOATS ? gv_sketch_sad_bias(sums.size)
                                                              : float(sums.size);
}

/* A warp's tile; a block has two by two of them. Past the end of a set, its last panel stands in. */
struct tile {
    const gv_search_job &job;
    const gv_bounds_batch &batch;
    int group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
    int first_query = batch.first + (2 * blockIdx.y + threadIdx.x / 64) * GV_BOUNDS_TILE;
    int first_panel = (2 * blockIdx.x + threadIdx.x / 32 % 2) * TILE_PANELS;

    __device__ static int within(const gv_vector_set &set, int vector) {
        return min(vector / GV_PANEL, (set.count - 1) / GV_PANEL) * GV_PANEL + vector % GV_PANEL;
    }

    template <typename Word>
    __device__ const Word *sketch(const gv_vector_set &set, int vector, int word, int run) const {
        return reinterpret_cast<const Word *>(set.sketches +
                                              gv_sketch_index(&job.space, within(set, vector), word, run));
    }

    /* The biases of the panel that this thread ends with. */
    template <typename Sum> __device__ void load_biases(Sum (&biases)[GV_PANEL]) const {
        const auto *from = reinterpret_cast<const float4 *>(
            job.train.bias + within(job.train, (first_panel + member) * GV_PANEL));
#pragma unroll
        for (int i = 0; i < GV_PANEL; i += 4) {
            float4 four = __ldg(from + i / 4);
            biases[i] = four.x, biases[i + 1] = four.y, biases[i + 2] = four.z, biases[i + 3] = four.w;
        }
    }

    __device__ void store(int query, float least) const {
        if (query < batch.first + batch.count)
            batch.bounds[size_t(query - batch.first) * batch.pitch + first_panel + member] =
                fmaxf(least + __ldg(job.query.bias + query), 0);
    }
};

/* Column n of step j is vector 2 j + n % 2 of panel n / 2, which leaves each thread with one panel. */
template <typename Product>
__global__ void __launch_bounds__(THREADS, 2)
    product_kernel(const __grid_constant__ gv_search_job job, const __grid_constant__ gv_bounds_batch batch) {
    constexpr int vector_step = GV_SLAB_WORDS / 2, slab_step = GV_PANEL * vector_step;
    const tile at{job, batch};
    const uint2 *queries[TILE_PANELS];
#pragma unroll
    for (int i = 0; i < TILE_PANELS; i++)
        queries[i] = at.sketch<uint2>(job.query, at.first_query + i * GV_PANEL + at.group, 2 * at.member,
                                      GV_SLAB_WORDS);
    const uint2 *train = at.sketch<uint2>(
        job.train, (at.first_panel + at.group / 2) * GV_PANEL + at.group % 2, 2 * at.member, GV_SLAB_WORDS);
    typename Product::sum sums[TILE_PANELS][GV_PANEL / 2][4] = {}, biases[GV_PANEL];
#pragma unroll 2
    for (int slab = 0; slab < job.space.words / GV_SLAB_WORDS * slab_step; slab += slab_step) {
        uint2 columns[GV_PANEL / 2];
#pragma unroll
        for (int j = 0; j < GV_PANEL / 2; j++)
            columns[j] = __ldg(train + slab + 2 * j * vector_step);
#pragma unroll
        for (int i = 0; i < TILE_PANELS; i++) {
            uint2 upper = __ldg(queries[i] + slab), lower = __ldg(queries[i] + slab + 8 * vector_step);
#pragma unroll
            for (int j = 0; j < GV_PANEL / 2; j++)
                Product::step(sums[i][j], upper, lower, columns[j]);
        }
    }
    at.load_biases(biases);
#pragma unroll
    for (int row = 0; row < 2 * TILE_PANELS; row++) {
        auto bound = [&](int n) {
            return biases[n] + Product::weight * sums[row / 2][n / 2][row % 2 * 2 + n % 2];
        };
        auto least = bound(0);
#pragma unroll
        for (int n = 1; n < GV_PANEL; n++)
            least = min(least, bound(n));
        at.store(at.first_query + 8 * row + at.group, least);
    }
}

struct float_gaps {
    using sum = float;
    __device__ static sum add(sum total, uint32_t a, uint32_t b) {
        return total + fabsf(__uint_as_float(a) - __uint_as_float(b));
    }
};

struct byte_gaps {
    using sum = unsigned;
    __device__ static sum add(sum total, uint32_t a, uint32_t b) {
        asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(total) : "r"(a), "r"(b));
        return total;
    }
};

/* One word of each of some consecutive vectors of a panel. */
template <int count> union word_row {
    uint4 loads[count / 4];
    uint32_t words[count];

    __device__ word_row(const uint4 *first, int word) {
#pragma unroll
        for (int i = 0; i < count / 4; i++)
            loads[i] = __ldg(first + word * (GV_PANEL / 4) + i);
    }
};

template <typename Gaps>
__global__ void __launch_bounds__(THREADS, 2)
    gaps_kernel(const __grid_constant__ gv_search_job job, const __grid_constant__ gv_bounds_batch batch) {
    constexpr int rows = 8;
    const tile at{job, batch};
    const uint4 *queries = at.sketch<uint4>(job.query, at.first_query + rows * at.group, 0, 1);
    const uint4 *train = at.sketch<uint4>(job.train, (at.first_panel + at.member) * GV_PANEL, 0, 1);
    typename Gaps::sum sums[rows][GV_PANEL] = {};
    word_row<rows> next_queries(queries, 0);
    word_row<GV_PANEL> next_train(train, 0);
    __builtin_assume(job.space.words % GV_SLAB_WORDS == 0);
#pragma unroll 2
    for (int word = 0; word < job.space.words; word++) {
        const word_row<rows> a = next_queries;
        const word_row<GV_PANEL> b = next_train;
        next_queries = {queries, min(word + 1, job.space.words - 1)};
        next_train = {train, min(word + 1, job.space.words - 1)};
#pragma unroll
        for (int row = 0; row < rows; row++)
#pragma unroll
            for (int n = 0; n < GV_PANEL; n++)
                sums[row][n] = Gaps::add(sums[row][n], a.words[row], b.words[n]);
    }
    float biases[GV_PANEL];
    at.load_biases(biases);
#pragma unroll
    for (int row = 0; row < rows; row++) {
        float least = INFINITY;
#pragma unroll
        for (int n = 0; n < GV_PANEL; n++)
            least = fminf(least, float(sums[row][n]) + biases[n]);
        at.store(at.first_query + rows * at.group + row, least);
    }
}

} // namespace

void gv_cuda_sketch(gv_queue *queue, const gv_space *space, const gv_vector_set *set) {
    gv_cuda_launch(queue, sketch_kernel, gv_div_up(set->count, GV_PANEL), GV_PANEL * GV_SLAB_WORDS, 0, *space,
                   *set);
}

void gv_cuda_bound(gv_queue *queue, const gv_search_job *job, const gv_bounds_batch &batch) {
    gv_sketch_kind kind = job->space.sketch;
    auto *kernel = kind == GV_SKETCH_BITS    ? product_kernel<gv_bit_product>
                   : kind == GV_SKETCH_PAIRS ? product_kernel<gv_half_product>
                   : kind == GV_SKETCH_BYTES ? gaps_kernel<byte_gaps>
                                             : gaps_kernel<float_gaps>;
    dim3 blocks(gv_div_up(job->train.count, 2 * GV_BOUNDS_TILE), gv_div_up(batch.count, 2 * GV_BOUNDS_TILE));
    gv_cuda_launch(queue, kernel, blocks, THREADS, 0, *job, batch);
}
