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
    return gv_sketch_is_product(kind) ? GV_SLAB_WORDS : 1;
}

struct sketch_sums {
    double size, change;
};

/* Halves for the tensor cores, whole numbers for the box. */
__device__ uint32_t round_element(const gv_space &space, double offset, double scale, sketch_sums &sums) {
    if (space.sketch == GV_SKETCH_BOX_PAIRS) {
        double value = gv_sketch_in_box(offset, scale), kept = rint(value);
        sums = {sums.size + kept, sums.change + fabs(value - kept)};
        return uint32_t(kept);
    }
    half rounded = __float2half(float(offset * scale));
    double kept = __half2float(rounded), change = offset * scale - kept;
    sums = {sums.size + kept * kept, sums.change + change * change};
    return __half_as_ushort(rounded);
}

/* A slab's worth of threads make a vector's sketch, and each gets its bias. */
__device__ int sketch_vector(const gv_space &space, const uint8_t *row, uint32_t *sketches, int vector) {
    int member = threadIdx.x % GV_SLAB_WORDS;
    auto offset = [&](int i) { return i < space.length ? gv_sketch_offset(&space, row, i, space.dtype) : 0; };
    double scale = space.scale, squared_reach = 0;
    if (space.sketch == GV_SKETCH_BALL_PAIRS) {
        for (int i = member; i < space.length; i += GV_SLAB_WORDS)
            squared_reach += offset(i) * offset(i);
        scale = gv_sketch_ball_scale(&space, gv_warp_sum<GV_SLAB_WORDS>(squared_reach));
    }
    sketch_sums sums = {};
    for (int word = member; word < space.words; word += GV_SLAB_WORDS) {
        uint32_t bits = 0;
        if (gv_sketch_is_exact(space.sketch)) {
            bits = reinterpret_cast<const uint32_t *>(row)[word];
            sums.size += space.sketch == GV_SKETCH_BITS ? gv_bit_product::bias_per_bit * __popc(bits) : 0;
        } else {
            for (int i = 0; i < 2; i++)
                bits |= round_element(space, offset(2 * word + i), scale, sums) << 16 * i;
        }
        sketches[gv_sketch_index(&space, vector, word, run_of(space.sketch))] = bits;
    }
    sums = {gv_warp_sum<GV_SLAB_WORDS>(sums.size), gv_warp_sum<GV_SLAB_WORDS>(sums.change)};
    /* Twice what truncating every addition could lose, and the roundings of the bound itself. */
    double product_error = (space.length + 4) * 0x1p-22;
    return space.sketch == GV_SKETCH_BALL_PAIRS  ? gv_sketch_ssd_bias(sums.size, sums.change, product_error)
           : space.sketch == GV_SKETCH_BOX_PAIRS ? gv_sketch_sad_bias(sums.size, sums.change)
                                                 : int(sums.size);
}

/* A block makes a panel. */
__global__ void __launch_bounds__(GV_PANEL *GV_SLAB_WORDS)
    sketch_kernel(const __grid_constant__ gv_space space, const gv_vector_set set) {
    int vector = blockIdx.x * GV_PANEL + threadIdx.x / GV_SLAB_WORDS;
    int bias =
        sketch_vector(space, set.vectors + space.pitch * min(vector, set.count - 1), set.sketches, vector);
    if (threadIdx.x % GV_SLAB_WORDS == 0)
        set.bias[vector] = bias;
}

/* A warp's tile; a block has two by two of them. Past the end of a set, its last panel stands in. */
struct tile {
    const gv_search_job &job;
    const gv_bounds_batch &batch;
    int group, member; /* which of the 8 sets of queries and of the 4 panels this thread ends with */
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
        const auto *from = reinterpret_cast<const int4 *>(
            job.train.bias + within(job.train, (first_panel + member) * GV_PANEL));
#pragma unroll
        for (int i = 0; i < GV_PANEL; i += 4) {
            int4 four = __ldg(from + i / 4);
            biases[i] = four.x, biases[i + 1] = four.y, biases[i + 2] = four.z, biases[i + 3] = four.w;
        }
    }

    __device__ int query_bias(int query) const {
        return __ldg(job.query.bias + within(job.query, query));
    }

    /* `bound(n)` is that of the panel's vector n, less `rest`. Rows past the batch are stored too, in its
     * padding. */
    template <bool marking, typename Bound, typename Sum>
    __device__ void store(int query, Bound bound, Sum rest) const {
        size_t at = size_t(query - batch.first) * batch.pitch + first_panel + member;
        if constexpr (marking) {
            float limit = __ldg(batch.limits + query - batch.first);
            unsigned marks = 0;
#pragma unroll
            for (int n = 0; n < GV_PANEL; n++)
                marks |= unsigned(float(bound(n) + rest) <= limit) << n;
            batch.marks[at] = marks;
        } else {
            Sum least = bound(0);
#pragma unroll
            for (int n = 1; n < GV_PANEL; n++)
                least = min(least, bound(n));
            batch.bounds[at] = fmaxf(float(least + rest), 0);
        }
    }
};

/* Column n of step j is vector 2 j + n % 2 of panel n / 2, which leaves each thread with one panel. */
template <typename Product, bool marking>
__global__ void __launch_bounds__(THREADS, 2)
    product_kernel(const __grid_constant__ gv_search_job job, const __grid_constant__ gv_bounds_batch batch) {
    constexpr int vector_step = GV_SLAB_WORDS / 2, slab_step = GV_PANEL * vector_step;
    const tile at{job, batch, int(threadIdx.x % 32 / 4), int(threadIdx.x % 4)};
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
        int query = at.first_query + 8 * row + at.group;
        at.store<marking>(query, bound, typename Product::sum(at.query_bias(query)));
    }
}

/* The larger of two halves and its addition take different units, so a pair costs as much as one subtraction
 * and one addition of floats would. */
struct pair_gaps {
    static constexpr unsigned weight = 2;
    __device__ static unsigned add(unsigned total, uint32_t a, uint32_t b) {
#if __CUDA_ARCH__ >= 800
        asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
#else
        a = __vmaxu2(a, b);
#endif
        return __dp2a_lo(a, 0x0101U, total);
    }
};

struct byte_gaps {
    static constexpr unsigned weight = 1;
    __device__ static unsigned add(unsigned total, uint32_t a, uint32_t b) {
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

template <typename Gaps, bool marking>
__global__ void __launch_bounds__(THREADS, 2)
    gaps_kernel(const __grid_constant__ gv_search_job job, const __grid_constant__ gv_bounds_batch batch) {
    constexpr int rows = 8;
    /* Eight neighbouring lanes load together, and should touch few cache lines. */
    const tile at{job, batch, int(threadIdx.x % 8), int(threadIdx.x % 32 / 8)};
    const uint4 *queries = at.sketch<uint4>(job.query, at.first_query + rows * at.group, 0, 1);
    const uint4 *train = at.sketch<uint4>(job.train, (at.first_panel + at.member) * GV_PANEL, 0, 1);
    unsigned sums[rows][GV_PANEL] = {};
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
    unsigned biases[GV_PANEL];
    at.load_biases(biases);
#pragma unroll
    for (int row = 0; row < rows; row++) {
        int query = at.first_query + rows * at.group + row;
        unsigned bias = at.query_bias(query); /* the sums may wrap on the way, but a whole bound fits */
        at.store<marking>(
            query, [&](int n) { return int(Gaps::weight * sums[row][n] + biases[n] + bias); }, 0);
    }
}

template <bool marking> auto *kernel_for(gv_sketch_kind kind) {
    return kind == GV_SKETCH_BITS         ? product_kernel<gv_bit_product, marking>
           : kind == GV_SKETCH_BALL_PAIRS ? product_kernel<gv_half_product, marking>
           : kind == GV_SKETCH_BYTES      ? gaps_kernel<byte_gaps, marking>
                                          : gaps_kernel<pair_gaps, marking>;
}

} // namespace

void gv_cuda_sketch(gv_queue *queue, const gv_space *space, const gv_vector_set *set) {
    gv_cuda_launch(queue, sketch_kernel, gv_div_up(set->count, GV_PANEL), GV_PANEL * GV_SLAB_WORDS, 0, *space,
                   *set);
}

void gv_cuda_bound(gv_queue *queue, const gv_search_job *job, const gv_bounds_batch &batch) {
    auto *kernel = batch.limits ? kernel_for<true>(job->space.sketch) : kernel_for<false>(job->space.sketch);
    dim3 blocks(gv_div_up(job->train.count, 2 * GV_BOUNDS_TILE), gv_div_up(batch.count, 2 * GV_BOUNDS_TILE));
    gv_cuda_launch(queue, kernel, blocks, THREADS, 0, *job, batch);
}
