/* The search on the CPU. A task takes a block of queries through the train set in order, a register tile of
 * bounds at a time, and measures a pair only when its bound is under the query's k-th distance so far. */
#include "compute/nearest/sketch.h"
#include "cpu/cpu.h"
#include "cpu/nearest/steps.h"

/* A tile is TILE_QUERIES by TILE_COLUMNS vectors of sums, which with its operands fill the registers. */
enum {
    BLOCK_QUERIES = 128,
    TILE_QUERIES = 4,
    TILE_COLUMNS = GV_LANES == 16 ? 4 : 2,
    TILE_TRAIN = TILE_COLUMNS * GV_LANES,
    CACHED_BYTES = 1 << 17,
};

void GV_ISA_NAME(gv_cpu_sketch)(gv_queue *queue, const gv_space *space, const gv_vector_set *set);

typedef struct {
    const gv_search_job *job;
    int begin, end;             /* its queries */
    gv_neighbour *heaps;        /* k for each query, the furthest first */
    float limit[BLOCK_QUERIES]; /* a pair matters if its bound is below this */
} block;

#define MEASURE_CASE(metric, dtype)                                                                          \
    case GV_SPACE_KEY(metric, dtype):                                                                        \
        gv_distance_add(&sum, a + at, b + at, bytes, metric, dtype);                                         \
        break;

static gv_neighbour measure(const gv_search_job *job, int query, int train) {
    const gv_space *space = &job->space;
    const uint8_t *a = job->query.vectors + space->pitch * query,
                  *b = job->train.vectors + space->pitch * train;
    gv_distance_sum sum = {0};
    for (size_t at = 0; at < space->pitch; at += GV_DISTANCE_PIECE) {
        int bytes = (int)MIN(space->pitch - at, GV_DISTANCE_PIECE);
        switch (GV_SPACE_KEY(space->metric, space->dtype)) { GV_EACH_SPACE(MEASURE_CASE) }
    }
    return gv_neighbour_at(sum, train);
}

static void replace_furthest(gv_neighbour *heap, int size, gv_neighbour neighbour) {
    int at = 0;
    for (int child = 1; child < size; at = child, child = 2 * child + 1) {
        child += child + 1 < size && gv_neighbour_before(heap[child], heap[child + 1]);
        if (!gv_neighbour_before(neighbour, heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = neighbour;
}

static void offer(block *work, int query, gv_neighbour neighbour) {
    const gv_space *space = &work->job->space;
    gv_neighbour *heap = work->heaps + (size_t)(query - work->begin) * work->job->k;
    if (!gv_neighbour_before(neighbour, heap[0]))
        return;
    replace_furthest(heap, work->job->k, neighbour);
    /* Later vectors lose ties, so nothing can beat zero. Other limits are rounded upwards. */
    double limit = heap[0].distance == 0 ? -INFINITY : heap[0].distance;
    if (space->sketch != GV_SKETCH_NONE && !gv_sketch_is_exact(space->sketch))
        limit = limit / space->unit * (1 + 0x1p-22) + 1e-30;
    work->limit[query - work->begin] = (float)limit;
}

/* One query's bounds for the tile's vectors, of which `promising` has a bit each. */
static void follow_up(block *work, int query, int first, const float *bounds, uint64_t promising) {
    const gv_search_job *job = work->job;
    for (; promising && query < work->end; promising &= promising - 1) {
        int i = __builtin_ctzll(promising), train = first + i;
        if (train < job->train.count && bounds[i] < work->limit[query - work->begin])
            offer(work, query,
                  gv_sketch_is_exact(job->space.sketch) ? (gv_neighbour){bounds[i], 0, train}
                                                        : measure(job, query, train));
    }
}

/* The train vectors of a tile. Past the end of the set they repeat, and follow_up leaves them out. */
typedef struct {
    int first;
    const uint32_t *sketches[TILE_COLUMNS];
    const float *bias[TILE_COLUMNS];
} columns;

GV_INLINE columns columns_at(const gv_search_job *job, int first) {
    columns tile = {.first = first};
    int last = (int)gv_round_up(job->train.count, GV_PANEL) - GV_LANES;
    for (int column = 0; column < TILE_COLUMNS; column++) {
        int vector = gv_min(first + column * GV_LANES, last);
        tile.sketches[column] = job->train.sketches + gv_sketch_index(&job->space, vector, 0, 1);
        tile.bias[column] = job->train.bias + vector;
    }
    return tile;
}

GV_INLINE gv_lane bound_of(gv_words sum, float query_bias, const float *train_bias, gv_sketch_kind kind) {
    if (kind == GV_SKETCH_FLOATS)
        return (gv_lane)sum + gv_lane_load(train_bias) + query_bias;
    gv_lane value = __builtin_convertvector((gv_ilane)sum, gv_lane);
    return kind == GV_SKETCH_PAIRS ? gv_lane_load(train_bias) - 2 * value + query_bias : value;
}

GV_INLINE void search_tile(block *work, int first_query, const columns *tile, gv_sketch_kind kind,
                           bool fused) {
    const gv_search_job *job = work->job;
    const uint32_t *queries = job->query.sketches + gv_sketch_index(&job->space, first_query, 0, 1);
    gv_words sums[TILE_QUERIES][TILE_COLUMNS] = {0};
    size_t at = 0, end = (size_t)job->space.words * GV_PANEL;
    do {
        gv_words train[TILE_COLUMNS];
        GV_UNROLL
        for (int column = 0; column < TILE_COLUMNS; column++)
            memcpy(&train[column], tile->sketches[column] + at, sizeof(gv_words));
        GV_UNROLL
        for (int row = 0; row < TILE_QUERIES; row++) {
            gv_words query = (gv_words){0} + queries[at + row];
            GV_UNROLL
            for (int column = 0; column < TILE_COLUMNS; column++)
                sums[row][column] = gv_step(sums[row][column], query, train[column], kind, fused);
        }
    } while ((at += GV_PANEL) < end);

    gv_lane bounds[TILE_QUERIES][TILE_COLUMNS];
    uint64_t promising[TILE_QUERIES] = {0};
    GV_UNROLL
    for (int row = 0; row < TILE_QUERIES; row++) {
        gv_lane limit = gv_lane_all(work->limit[first_query + row - work->begin]);
        GV_UNROLL
        for (int column = 0; column < TILE_COLUMNS; column++) {
            gv_lane bound =
                bound_of(sums[row][column], job->query.bias[first_query + row], tile->bias[column], kind);
            bounds[row][column] = bound;
            promising[row] |= (uint64_t)gv_lanes_below(bound, limit) << (column * GV_LANES);
        }
    }
    GV_UNROLL
    for (int row = 0; row < TILE_QUERIES; row++)
        if (G_UNLIKELY(promising[row]))
            follow_up(work, first_query + row, tile->first, (const float *)bounds[row], promising[row]);
}

GV_INLINE void search_tiles(block *work, gv_sketch_kind kind, bool fused) {
    for (int first = 0; first < work->job->train.count; first += TILE_TRAIN) {
        columns tile = columns_at(work->job, first);
        for (int query = work->begin; query < work->end; query += TILE_QUERIES)
            search_tile(work, query, &tile, kind, fused);
    }
}

GV_INLINE void search_sketches(block *work, gv_sketch_kind kind) {
    if (kind != GV_SKETCH_FLOATS && gv_has_fused_steps())
        search_tiles(work, kind, true);
    else
        search_tiles(work, kind, false);
}

static void search_all_pairs(block *work) {
    for (int train = 0; train < work->job->train.count; train++)
        for (int query = work->begin; query < work->end; query++)
            offer(work, query, measure(work->job, query, train));
}

static void write_neighbours(const gv_search_job *job, int query, gv_neighbour *heap) {
    for (int last = job->k - 1; last >= 0; last--) {
        size_t at = (size_t)query * job->k + last;
        job->index[at] = heap[0].index;
        job->distance[at] = gv_neighbour_distance(heap[0], job->space.metric, job->space.dtype);
        replace_furthest(heap, last, heap[last]);
    }
}

static void search_block(const void *context, int begin, int end, int worker) {
    const gv_search_job *job = context;
    block work = {
        job, begin, end, (gv_neighbour *)job->scratch + (size_t)worker * BLOCK_QUERIES * job->k, {0}};
    for (int i = 0; i < BLOCK_QUERIES; i++)
        work.limit[i] = i < end - begin ? INFINITY : -INFINITY;
    for (int i = 0; i < (end - begin) * job->k; i++)
        work.heaps[i] = gv_neighbour_none();
    switch (job->space.sketch) {
    case GV_SKETCH_NONE:
        search_all_pairs(&work);
        break;
    case GV_SKETCH_BITS:
        search_sketches(&work, GV_SKETCH_BITS);
        break;
    case GV_SKETCH_BYTES:
        search_sketches(&work, GV_SKETCH_BYTES);
        break;
    case GV_SKETCH_FLOATS:
        search_sketches(&work, GV_SKETCH_FLOATS);
        break;
    case GV_SKETCH_PAIRS:
        search_sketches(&work, GV_SKETCH_PAIRS);
        break;
    }
    for (int query = begin; query < end; query++)
        write_neighbours(job, query, work.heaps + (size_t)(query - begin) * job->k);
}

/* Whole tiles, and small enough that every thread gets some. */
static int block_size(const gv_queue *queue, const gv_search_job *job) {
    int share = gv_div_up(job->query.count, gv_cpu_workers(gv_queue_backend(queue)));
    return gv_min(BLOCK_QUERIES,
                  (int)gv_round_up(share, job->space.sketch == GV_SKETCH_NONE ? 1 : TILE_QUERIES));
}

static void search(gv_queue *queue, const gv_search_job *job) {
    gv_cpu_parallel(queue, job->query.count, block_size(queue, job), search_block, job);
}

static void matrix_block(const void *context, int begin, int end, G_GNUC_UNUSED int worker) {
    const gv_search_job *job = context;
    int cached = (int)(CACHED_BYTES / job->space.pitch) + 1;
    for (int first = 0; first < job->train.count; first += cached)
        for (int query = begin; query < end; query++)
            for (int train = first; train < gv_min(first + cached, job->train.count); train++)
                job->distance[(size_t)query * job->train.count + train] =
                    gv_neighbour_distance(measure(job, query, train), job->space.metric, job->space.dtype);
}

static void matrix(gv_queue *queue, const gv_search_job *job) {
    gv_cpu_parallel(queue, job->query.count, block_size(queue, job), matrix_block, job);
}

static size_t scratch_bytes(const gv_backend *backend, G_GNUC_UNUSED int queries, G_GNUC_UNUSED int train,
                            int k) {
    return sizeof(gv_neighbour) * BLOCK_QUERIES * k * gv_cpu_workers(backend);
}

const struct gv_nearest_kernels GV_ISA_NAME(gv_cpu_nearest_kernels) = {
    .scratch_bytes = scratch_bytes, .sketch = GV_ISA_NAME(gv_cpu_sketch), .search = search, .matrix = matrix};
