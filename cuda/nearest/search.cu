/* The second half of the search on the GPU: a warp takes a query, and measures exactly the panels whose
 * bounds do not rule them out, the most promising first. */
#include "launch.cuh"
#include "nearest/bounds.cuh"
#include "warp.cuh"

namespace {

constexpr int WARPS = 4, LANES_PER_PAIR = 32 / GV_PANEL;
constexpr int BLOCK_TILE = 2 * GV_BOUNDS_TILE, MOST_BATCHED = BLOCK_TILE << 15;
/* Queries go in batches whose bounds fit this, so that memory does not grow with the product of the counts.
 */
constexpr size_t BATCH_BYTES = 128 << 20;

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

/* The warp measures a panel. The first lane of each pair gets its vector; the rest get none. */
__device__ gv_neighbour measure(const gv_search_job &job, int query, int panel) {
    const gv_space &space = job.space;
    int train = panel * GV_PANEL + threadIdx.x % 32 / LANES_PER_PAIR;
    const auto *a = reinterpret_cast<const uint4 *>(job.query.vectors + space.pitch * query);
    const auto *b =
        reinterpret_cast<const uint4 *>(job.train.vectors + space.pitch * min(train, job.train.count - 1));
    gv_distance_sum sum = {};
    switch (GV_SPACE_KEY(space.metric, space.dtype)) { GV_EACH_SPACE(MEASURE_CASE) }
    bool speaks = train < job.train.count && threadIdx.x % LANES_PER_PAIR == 0;
    return speaks ? gv_neighbour_at(sum, train) : gv_neighbour_none();
}

/* A warp's k nearest so far, in order, in shared memory. */
struct ranking {
    gv_neighbour *items;
    int k;

    __device__ gv_neighbour furthest() const {
        return items[k - 1];
    }

    __device__ void insert(gv_neighbour neighbour) const {
        for (int top = k - 1; top >= 0; top -= 32) {
            int at = top - int(threadIdx.x % 32);
            bool moves = at >= 0 && gv_neighbour_before(neighbour, items[at]);
            gv_neighbour next =
                moves && at > 0 && gv_neighbour_before(neighbour, items[at - 1]) ? items[at - 1] : neighbour;
            __syncwarp();
            if (moves)
                items[at] = next;
            __syncwarp();
            if (!__all_sync(~0U, moves))
                break;
        }
    }

    /* Takes each lane's neighbour that belongs. */
    __device__ void offer(gv_neighbour mine) const {
        while (unsigned belong = __ballot_sync(~0U, gv_neighbour_before(mine, furthest()))) {
            int lane = __ffs(belong) - 1;
            insert({__shfl_sync(~0U, mine.distance, lane), __shfl_sync(~0U, mine.excess, lane),
                    __shfl_sync(~0U, mine.index, lane)});
            if (lane == threadIdx.x % 32)
                mine = gv_neighbour_none();
        }
    }
};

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

__global__ void __launch_bounds__(WARPS * 32)
    finish_kernel(const __grid_constant__ gv_search_job job, const gv_bounds_batch batch) {
    extern __shared__ gv_neighbour lists[];
    int lane = threadIdx.x % 32, row = blockIdx.x * WARPS + threadIdx.x / 32, query = batch.first + row;
    if (row >= batch.count)
        return;
    const ranking nearest = {lists + threadIdx.x / 32 * job.k, job.k};
    for (int i = lane; i < job.k; i += 32)
        nearest.items[i] = gv_neighbour_none();
    __syncwarp();
    panel_picker picker = {batch.bounds ? batch.bounds + size_t(row) * batch.pitch : nullptr,
                           gv_div_up(job.train.count, GV_PANEL), batch.bounds ? job.k + 2 : 0,
                           job.space.unit};
    for (int panel; (panel = picker.next(nearest.furthest())) >= 0;)
        nearest.offer(measure(job, query, panel));
    for (int i = lane; i < job.k; i += 32) {
        size_t at = size_t(query) * job.k + i;
        job.index[at] = nearest.items[i].index;
        job.distance[at] = gv_neighbour_distance(nearest.items[i], job.space.metric, job.space.dtype);
    }
}

__global__ void __launch_bounds__(WARPS * 32) matrix_kernel(const __grid_constant__ gv_search_job job) {
    for (int query = blockIdx.y * WARPS + threadIdx.x / 32; query < job.query.count;
         query += gridDim.y * WARPS) {
        gv_neighbour neighbour = measure(job, query, blockIdx.x);
        if (neighbour.index < job.train.count)
            job.distance[size_t(query) * job.train.count + neighbour.index] =
                gv_neighbour_distance(neighbour, job.space.metric, job.space.dtype);
    }
}

int bounds_pitch(int train) {
    return int(gv_round_up(train, BLOCK_TILE) / GV_PANEL);
}

size_t scratch_bytes(const gv_backend *, int queries, int train, int) {
    size_t row = bounds_pitch(train) * sizeof(float);
    return row * gv_round_up(MIN(size_t(queries), BATCH_BYTES / row + 1), BLOCK_TILE);
}

void search(gv_queue *queue, const gv_search_job *job) {
    bool sketched = job->space.sketch != GV_SKETCH_NONE;
    gv_bounds_batch batch = {0, 0, bounds_pitch(job->train.count),
                             sketched ? static_cast<float *>(job->scratch) : nullptr};
    size_t room = job->scratch_bytes / (batch.pitch * sizeof(float)) / BLOCK_TILE * BLOCK_TILE;
    for (; batch.first < job->query.count; batch.first += batch.count) {
        batch.count = gv_min(job->query.count - batch.first, int(MIN(room, MOST_BATCHED)));
        if (sketched)
            gv_cuda_bound(queue, job, batch);
        gv_cuda_launch(queue, finish_kernel, gv_div_up(batch.count, WARPS), WARPS * 32,
                       WARPS * job->k * sizeof(gv_neighbour), *job, batch);
    }
}

void matrix(gv_queue *queue, const gv_search_job *job) {
    dim3 blocks(gv_div_up(job->train.count, GV_PANEL),
                gv_min(gv_div_up(job->query.count, WARPS), UINT16_MAX));
    gv_cuda_launch(queue, matrix_kernel, blocks, WARPS * 32, 0, *job);
}

} // namespace

extern const gv_nearest_kernels gv_cuda_nearest_kernels = {scratch_bytes, gv_cuda_sketch, search, matrix};
