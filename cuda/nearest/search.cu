/* The second half of the search on the GPU: a warp takes a query, and measures exactly the panels whose
 * bounds do not rule them out, the most promising first. */
#include "launch.cuh"
#include "nearest/bounds.cuh"
#include "nearest/counting.cuh"
#include "nearest/ranking.cuh"
#include "warp.cuh"

namespace {

constexpr int WARPS = 4, LANES_PER_PAIR = 32 / GV_PANEL;
constexpr int BLOCK_TILE = 2 * GV_BOUNDS_TILE, MOST_BATCHED = BLOCK_TILE << 15;
/* Queries go in batches whose bounds fit this, so that memory does not grow with the product of the counts.
 */
constexpr size_t BATCH_BYTES = 128 << 20;

/* Past these values of k, measuring whole panels costs more than a second pass of bounds that picks out their
 * near vectors. */
constexpr int MANY_FOR_PRODUCTS = 12, MANY_FOR_GAPS = 40;

template <gv_metric metric, gv_dtype dtype>
__device__ gv_distance_sum add_up(const uint4 *a, const uint4 *b, size_t chunks) {
    gv_distance_sum sum = {};
#pragma unroll 4
    for (size_t i = threadIdx.x % LANES_PER_PAIR; i < chunks; i += LANES_PER_PAIR) {
        uint4 x = __ldg(a + i), y = __ldg(b + i);
        gv_distance_add(&sum, &x, &y, sizeof x, metric, dtype);
    }
    return {gv_warp_sum<LANES_PER_PAIR>(sum.real), gv_warp_sum<LANES_PER_PAIR>(sum.high),
            gv_warp_sum<LANES_PER_PAIR>(sum.low)};
}

#define MEASURE_CASE(metric, dtype)                                                                          \
    case GV_SPACE_KEY(metric, dtype):                                                                        \
        sum = add_up<metric, dtype>(a, b, space.pitch / sizeof(uint4));                                      \
        break;

/* Which of the warp's pairs of lanes this is. */
__device__ int pair_index() {
    return threadIdx.x % 32 / LANES_PER_PAIR;
}

/* Each pair of lanes measures a vector, which its first lane gets. The other gets none, as do both for an
 * index past the set. */
__device__ gv_neighbour measure(const gv_search_job &job, int query, int train) {
    const gv_space &space = job.space;
    const auto *a = reinterpret_cast<const uint4 *>(job.query.vectors + space.pitch * query);
    const auto *b =
        reinterpret_cast<const uint4 *>(job.train.vectors + space.pitch * min(train, job.train.count - 1));
    gv_distance_sum sum = {};
    switch (GV_SPACE_KEY(space.metric, space.dtype)) { GV_EACH_SPACE(MEASURE_CASE) }
    bool speaks = train < job.train.count && threadIdx.x % LANES_PER_PAIR == 0;
    return speaks ? gv_neighbour_at(sum, train) : gv_neighbour_none();
}

/* Yields the panels that can still matter. The first few come in the order of their bounds, which is nearly
 * always enough; after that one pass over the rest is cheaper than a pass for each. */
struct panel_picker {
    const float *bounds;
    int panels, ordered_picks;
    double unit;
    uint64_t least_unseen = 0;
    int swept = 0;

    /* Orders panels by bound and then by index: bounds are never negative, so their bits are in order. */
    __device__ uint64_t key(int panel) const {
        return uint64_t{bounds ? __float_as_uint(bounds[panel]) : 0} << 32 | unsigned(panel);
    }

    __device__ bool matters(uint64_t key, gv_neighbour furthest) const {
        return gv_neighbour_before({__uint_as_float(key >> 32) * unit, 0, int(key) * GV_PANEL}, furthest);
    }

    /* Negative when there is none. */
    __device__ int next(gv_neighbour furthest) {
        int lane = threadIdx.x % 32;
        if (ordered_picks-- > 0) {
            uint64_t least = UINT64_MAX;
#pragma unroll 8
            for (int panel = lane; panel < panels; panel += 32)
                least = min(least, key(panel) - least_unseen);
            least = gv_warp_min(least) + least_unseen;
            bool unseen = least >= least_unseen;
            least_unseen = least + 1;
            return unseen && matters(least, furthest) ? int(least) : -1;
        }
        for (; swept < panels; swept += 32) {
            int panel = swept + lane;
            bool wanted = panel < panels && key(panel) >= least_unseen && matters(key(panel), furthest);
            if (unsigned lanes = __ballot_sync(~0U, wanted)) {
                swept += __ffs(lanes);
                return swept - 1;
            }
        }
        return -1;
    }
};

/* Guesses a bound that the k-th neighbour is within: one that a little over k panels are within. */
__global__ void __launch_bounds__(WARPS * 32)
    limit_kernel(const gv_bounds_batch batch, int panels, int k, bool exact) {
    int lane = threadIdx.x % 32, row = blockIdx.x * WARPS + threadIdx.x / 32;
    if (row >= batch.count)
        return;
    const auto *bounds = reinterpret_cast<const int *>(batch.bounds) + size_t(row) * batch.pitch;
    int wanted = exact ? k : k + k / 8 + 8, low = INT32_MAX, high = 0;
    for (int panel = lane; panel < panels; panel += 32)
        low = min(low, bounds[panel]), high = max(high, bounds[panel]);
    low = gv_warp_min(low), high = gv_warp_max(high);
    while (low < high) {
        int middle = low + (high - low) / 2, within = 0;
#pragma unroll 8
        for (int panel = lane; panel < panels; panel += 32)
            within += bounds[panel] <= middle;
        within = gv_warp_sum(within);
        if (within >= wanted)
            high = middle;
        if (within <= wanted + wanted / 16)
            low = middle + 1;
    }
    float slack = exact ? 1 : 1 + 2 * float(GV_SKETCH_SHARE);
    if (lane == 0)
        batch.limits[row] = wanted > panels ? INFINITY : __int_as_float(high) * slack;
}

/* Measures the marked vectors. False if the guess was too near, so that an unmarked one could belong. */
__device__ bool rank_marked(const gv_search_job &job, const gv_bounds_batch &batch, int row,
                            const gv_ranking &nearest) {
    const uint16_t *marks = batch.marks + size_t(row) * batch.pitch;
    if (job.space.sketch == GV_SKETCH_BITS && batch.limits[row] < GV_COUNTED_DISTANCES) {
        __shared__ int places[WARPS][GV_COUNTED_DISTANCES];
        gv_rank_by_counting(job, batch.first + row, marks, int(batch.limits[row]), places[threadIdx.x / 32],
                            nearest);
        return true;
    }
    int panels = gv_div_up(job.train.count, GV_PANEL), panel = pair_index() - GV_PANEL;

    nearest.clear();
    for (unsigned left = 0;; left &= left - 1) {
        while (!left && panel + GV_PANEL < panels)
            left = marks[panel += GV_PANEL];
        if (!__any_sync(~0U, left))
            break;
        nearest.offer(measure(job, batch.first + row, left ? panel * GV_PANEL + __ffs(left) - 1 : INT32_MAX));
    }
    return nearest.furthest().distance <= batch.limits[row] * job.space.unit;
}

__device__ void rank_panels(const gv_search_job &job, const gv_bounds_batch &batch, int row,
                            const gv_ranking &nearest) {
    panel_picker picker = {batch.bounds ? batch.bounds + size_t(row) * batch.pitch : nullptr,
                           gv_div_up(job.train.count, GV_PANEL), batch.bounds ? job.k + 2 : 0,
                           job.space.unit};
    nearest.clear();
    for (int panel; (panel = picker.next(nearest.furthest())) >= 0;)
        nearest.offer(measure(job, batch.first + row, panel * GV_PANEL + pair_index()));
}

template <bool marked>
__global__ void __launch_bounds__(WARPS * 32)
    finish_kernel(const __grid_constant__ gv_search_job job, const __grid_constant__ gv_bounds_batch batch) {
    extern __shared__ gv_neighbour lists[];
    int lane = threadIdx.x % 32, row = blockIdx.x * WARPS + threadIdx.x / 32, query = batch.first + row;
    if (row >= batch.count)
        return;
    const gv_ranking nearest = {lists + threadIdx.x / 32 * job.k, job.k};
    if (!marked || !rank_marked(job, batch, row, nearest))
        rank_panels(job, batch, row, nearest);
    for (int i = lane; i < job.k; i += 32) {
        size_t at = size_t(query) * job.k + i;
        job.index[at] = nearest.items[i].index;
        job.distance[at] = gv_neighbour_distance(nearest.items[i], job.space.metric, job.space.dtype);
    }
}

__global__ void __launch_bounds__(WARPS * 32) matrix_kernel(const __grid_constant__ gv_search_job job) {
    for (int query = blockIdx.y * WARPS + threadIdx.x / 32; query < job.query.count;
         query += gridDim.y * WARPS) {
        gv_neighbour neighbour = measure(job, query, blockIdx.x * GV_PANEL + pair_index());
        if (neighbour.index < job.train.count)
            job.distance[size_t(query) * job.train.count + neighbour.index] =
                gv_neighbour_distance(neighbour, job.space.metric, job.space.dtype);
    }
}

int bounds_pitch(int train) {
    return int(gv_round_up(train, BLOCK_TILE) / GV_PANEL);
}

/* A query's bounds, and with many neighbours its marks and its limit. */
size_t row_bytes(int train, int k) {
    size_t panels = bounds_pitch(train);
    return panels * sizeof(float) + (k > MANY_FOR_PRODUCTS ? panels * sizeof(uint16_t) + sizeof(float) : 0);
}

size_t scratch_bytes(const gv_backend *, int queries, int train, int k) {
    size_t row = row_bytes(train, k);
    return row * gv_round_up(MIN(size_t(queries), BATCH_BYTES / row + 1), BLOCK_TILE);
}

void search_batch(gv_queue *queue, const gv_search_job *job, gv_bounds_batch batch) {
    gv_sketch_kind kind = job->space.sketch;
    int blocks = gv_div_up(batch.count, WARPS);
    if (kind != GV_SKETCH_NONE) {
        batch.bounds = static_cast<float *>(job->scratch);
        gv_cuda_bound(queue, job, batch);
    }
    if (kind != GV_SKETCH_NONE && job->k > (gv_sketch_is_product(kind) ? MANY_FOR_PRODUCTS : MANY_FOR_GAPS)) {
        size_t rows = gv_round_up(batch.count, BLOCK_TILE);
        batch.limits = batch.bounds + rows * batch.pitch;
        batch.marks = reinterpret_cast<uint16_t *>(batch.limits + rows);
        gv_cuda_launch(queue, limit_kernel, blocks, WARPS * 32, 0, batch,
                       gv_div_up(job->train.count, GV_PANEL), job->k, gv_sketch_is_exact(kind));
        gv_cuda_bound(queue, job, batch);
    }
    gv_cuda_launch(queue, batch.limits ? finish_kernel<true> : finish_kernel<false>, blocks, WARPS * 32,
                   WARPS * job->k * sizeof(gv_neighbour), *job, batch);
}

void search(gv_queue *queue, const gv_search_job *job) {
    size_t room = job->scratch_bytes / row_bytes(job->train.count, job->k) / BLOCK_TILE * BLOCK_TILE;
    int most = int(MIN(room, MOST_BATCHED));
    for (int first = 0; first < job->query.count; first += most)
        search_batch(queue, job,
                     {first, gv_min(job->query.count - first, most), bounds_pitch(job->train.count)});
}

void matrix(gv_queue *queue, const gv_search_job *job) {
    dim3 blocks(gv_div_up(job->train.count, GV_PANEL),
                gv_min(gv_div_up(job->query.count, WARPS), UINT16_MAX));
    gv_cuda_launch(queue, matrix_kernel, blocks, WARPS * 32, 0, *job);
}

} // namespace

extern const gv_nearest_kernels gv_cuda_nearest_kernels = {scratch_bytes, gv_cuda_sketch, search, matrix};
