/* The search on the CPU. A task takes a block of queries through the train set in order, a register tile of
 * bounds at a time, and measures a pair only when its bound is under the query's k-th distance so far. */
#include "compute/nearest/sketch.h"
#include "cpu/cpu.h"
#include "cpu/nearest/ranking.h"
#include "cpu/nearest/steps.h"

/* A tile is TILE_QUERIES by TILE_COLUMNS vectors of sums, which with its operands fill the registers. */
enum {
    BLOCK_QUERIES = 128,
    TILE_QUERIES = 4,
    TILE_COLUMNS = GV_LANES == 16 ? 4 : 2,
    TILE_TRAIN = TILE_COLUMNS * GV_LANES,
    CACHED_BYTES = 1 << 17,
};

/* For a k above the first, a pass over a sample of the train set first guesses how far the k-th neighbour is.
 */
enum { MANY_NEIGHBOURS = 16, SAMPLE_STRIDE = 16 };

void GV_ISA_NAME(gv_cpu_sketch)(gv_queue *queue, const gv_space *space, const gv_vector_set *set);

typedef struct {
    const gv_search_job *job;
    int begin, end; /* its queries */
    gv_neighbour *storage;
    gv_ranking rankings[BLOCK_QUERIES];
    int32_t limit[BLOCK_QUERIES]; /* a pair matters if its bound is below this */
} block;

#define MEASURE_CASE(metric, dtype)                                                                          \
    case GV_SPACE_KEY(metric, dtype):                                                                        \
        gv_distance_add(&sum, a + at, b + at, bytes, metric, dtype);                                         \
        break;

static gv_neighbour measure(const gv_search_job *job, int query, int train) {
    const gv_space *space = &job->space;
    const uint8_t *a = job->query.vectors + space->pitch * query,
                  *b = job->train.vectors + space->pitch * train;
    gv_distance_sum sum = {};
    for (size_t at = 0; at < space->pitch; at += GV_DISTANCE_PIECE) {
        int bytes = (int)MIN(space->pitch - at, GV_DISTANCE_PIECE);
        switch (GV_SPACE_KEY(space->metric, space->dtype)) { GV_EACH_SPACE(MEASURE_CASE) }
    }
    return gv_neighbour_at(sum, train);
}

static void set_limit(block *work, int row) {
    const gv_space *space = &work->job->space;
    gv_neighbour ceiling = work->rankings[row].ceiling;
    /* Later vectors lose ties with a real neighbour, but not with a guess. */
    bool ties_matter = ceiling.index == INT32_MAX;
    double limit = gv_sketch_is_exact(space->sketch) ? ceiling.distance + ties_matter
                                                     : ceiling.distance / space->unit + 1;
    work->limit[row] = ceiling.distance == 0 && !ties_matter ? INT32_MIN
                       : limit < INT32_MAX                   ? (int32_t)limit
                                                             : INT32_MAX;
}

static void offer(block *work, int row, gv_neighbour neighbour) {
    gv_ranking *ranking = &work->rankings[row];
    if (!gv_neighbour_before(neighbour, ranking->ceiling))
        return;
    gv_ranking_add(ranking, neighbour);
    if (ranking->count == ranking->k)
        set_limit(work, row);
}

/* One query's bounds for a tile's vectors, of which `promising` has a bit each. */
static void follow_up(block *work, int row, int first, const int32_t *bounds, uint64_t promising) {
    const gv_search_job *job = work->job;
    for (; promising; promising &= promising - 1) {
        int i = __builtin_ctzll(promising), train = first + i;
        if (train < job->train.count && bounds[i] < work->limit[row])
            offer(work, row,
                  gv_sketch_is_exact(job->space.sketch) ? (gv_neighbour){bounds[i], 0, train}
                                                        : measure(job, work->begin + row, train));
    }
}

/* The train vectors of a tile. Past the end of the set they repeat, and follow_up leaves them out. */
typedef struct {
    int first;
    const uint32_t *sketches[TILE_COLUMNS];
    gv_words bias[TILE_COLUMNS];
} columns;

GV_INLINE columns columns_at(const gv_search_job *job, int first) {
    columns tile = {.first = first};
    int last = (int)gv_round_up(job->train.count, GV_PANEL) - GV_LANES;
    for (int column = 0; column < TILE_COLUMNS; column++) {
        int vector = gv_min(first + column * GV_LANES, last);
        tile.sketches[column] = job->train.sketches + gv_sketch_index(&job->space, vector, 0, 1);
        memcpy(&tile.bias[column], job->train.bias + vector, sizeof(gv_words));
    }
    return tile;
}

GV_INLINE gv_words bound_of(gv_words sum, gv_words bias, gv_sketch_kind kind) {
    if (kind == GV_SKETCH_BITS)
        return sum;
    return kind == GV_SKETCH_BALL_PAIRS ? bias - (sum + sum) : bias + (sum + sum);
}

GV_INLINE void search_tile(block *work, int first_row, const columns *tile, gv_sketch_kind kind, bool fused) {
    const gv_search_job *job = work->job;
    const uint32_t *queries =
        job->query.sketches + gv_sketch_index(&job->space, work->begin + first_row, 0, 1);
    gv_words sums[TILE_QUERIES][TILE_COLUMNS] = {};
    size_t at = 0, end = (size_t)job->space.words * GV_PANEL;
    do {
        gv_words train[TILE_COLUMNS];
        GV_UNROLL
        for (int column = 0; column < TILE_COLUMNS; column++)
            memcpy(&train[column], tile->sketches[column] + at, sizeof(gv_words));
        GV_UNROLL
        for (int row = 0; row < TILE_QUERIES; row++) {
            gv_words query = (gv_words){} + queries[at + row];
            GV_UNROLL
            for (int column = 0; column < TILE_COLUMNS; column++)
                sums[row][column] = gv_step(sums[row][column], query, train[column], kind, fused);
        }
    } while ((at += GV_PANEL) < end);

    gv_words bounds[TILE_QUERIES][TILE_COLUMNS];
    uint64_t promising[TILE_QUERIES] = {};
    GV_UNROLL
    for (int row = 0; row < TILE_QUERIES; row++) {
        gv_words limit = (gv_words){} + (uint32_t)work->limit[first_row + row];
        uint32_t bias = job->query.bias[work->begin + first_row + row];
        GV_UNROLL
        for (int column = 0; column < TILE_COLUMNS; column++) {
            bounds[row][column] = bound_of(sums[row][column], tile->bias[column] + bias, kind);
            promising[row] |= (uint64_t)gv_words_below(bounds[row][column], limit) << (column * GV_LANES);
        }
    }
    GV_UNROLL
    for (int row = 0; row < TILE_QUERIES; row++)
        if (G_UNLIKELY(promising[row]))
            follow_up(work, first_row + row, tile->first, (const int32_t *)bounds[row], promising[row]);
}

GV_INLINE void search_tiles(block *work, int stride, gv_sketch_kind kind, bool fused) {
    int rows[BLOCK_QUERIES / TILE_QUERIES], count = 0;
    for (int row = 0; row < work->end - work->begin; row++)
        if (work->limit[row] != INT32_MIN && (count == 0 || row >= rows[count - 1] + TILE_QUERIES))
            rows[count++] = row - row % TILE_QUERIES;
    for (int first = 0; count > 0 && first < work->job->train.count; first += stride * TILE_TRAIN) {
        columns tile = columns_at(work->job, first);
        for (int i = 0; i < count; i++)
            search_tile(work, rows[i], &tile, kind, fused);
    }
}

GV_INLINE void search_sketches(block *work, int stride, gv_sketch_kind kind) {
    if (gv_has_fused_steps())
        search_tiles(work, stride, kind, true);
    else
        search_tiles(work, stride, kind, false);
}

static void search_all_pairs(block *work) {
    for (int train = 0; train < work->job->train.count; train++)
        for (int query = work->begin; query < work->end; query++)
            offer(work, query - work->begin, measure(work->job, query, train));
}

/* Over one tile in `stride`, for the queries that have a limit. */
static void search_pass(block *work, int stride) {
    gv_sketch_kind kind = work->job->space.sketch;
    if (kind == GV_SKETCH_NONE)
        search_all_pairs(work);
    else if (kind == GV_SKETCH_BITS)
        search_sketches(work, stride, GV_SKETCH_BITS);
    else if (kind == GV_SKETCH_BYTES)
        search_sketches(work, stride, GV_SKETCH_BYTES);
    else if (kind == GV_SKETCH_BOX_PAIRS)
        search_sketches(work, stride, GV_SKETCH_BOX_PAIRS);
    else
        search_sketches(work, stride, GV_SKETCH_BALL_PAIRS);
    for (int row = 0; row < work->end - work->begin; row++)
        if (work->rankings[row].room > 0)
            gv_ranking_settle(&work->rankings[row]);
}

static int room_for(int k) {
    return k > MANY_NEIGHBOURS ? 3 * k : k;
}

static void start_ranking(block *work, int row, int k, int room, gv_neighbour ceiling) {
    ceiling.index = INT32_MAX;
    work->rankings[row] =
        (gv_ranking){work->storage + (size_t)row * room_for(work->job->k), k, room, 0, ceiling};
    set_limit(work, row);
}

/* Few neighbours then enter a ranking only to be pushed out again. A guess that proves too near, as about one
 * in a hundred does, leaves its ranking short. */
static void search_under_guesses(block *work) {
    int k = work->job->k, rows = work->end - work->begin;
    double expected = (double)k / SAMPLE_STRIDE;
    int sample_k = (int)(expected + 2.3 * sqrt(expected) + 2);
    for (int row = 0; row < rows; row++)
        start_ranking(work, row, sample_k, sample_k, gv_neighbour_none());
    search_pass(work, SAMPLE_STRIDE);
    for (int row = 0; row < rows; row++)
        start_ranking(work, row, k, room_for(k), work->rankings[row].ceiling);
    search_pass(work, 1);
}

static void write_neighbours(const gv_search_job *job, int query, const gv_neighbour *neighbours) {
    for (int rank = 0; rank < job->k; rank++) {
        size_t at = (size_t)query * job->k + rank;
        job->index[at] = neighbours[rank].index;
        job->distance[at] = gv_neighbour_distance(neighbours[rank], job->space.metric, job->space.dtype);
    }
}

static void search_block(const void *context, int begin, int end, int worker) {
    const gv_search_job *job = context;
    block work = {job, begin, end,
                  .storage =
                      (gv_neighbour *)job->scratch + (size_t)worker * BLOCK_QUERIES * room_for(job->k)};
    for (int row = 0; row < BLOCK_QUERIES; row++)
        work.limit[row] = INT32_MIN;
    if (job->k > MANY_NEIGHBOURS && job->space.sketch != GV_SKETCH_NONE &&
        job->train.count > 2 * SAMPLE_STRIDE * TILE_TRAIN)
        search_under_guesses(&work);
    for (int row = 0; row < end - begin; row++) {
        if (work.rankings[row].count < job->k) {
            start_ranking(&work, row, job->k, room_for(job->k), gv_neighbour_none());
        } else {
            work.rankings[row].room = 0; /* it is final */
            work.limit[row] = INT32_MIN;
        }
    }
    search_pass(&work, 1);
    for (int row = 0; row < end - begin; row++)
        write_neighbours(job, begin + row, work.rankings[row].items);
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

static void matrix_block(const void *context, int begin, int end, int) {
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

static size_t scratch_bytes(const gv_backend *backend, int, int, int k) {
    return sizeof(gv_neighbour) * BLOCK_QUERIES * room_for(k) * gv_cpu_workers(backend);
}

const struct gv_nearest_kernels GV_ISA_NAME(gv_cpu_nearest_kernels) = {
    .scratch_bytes = scratch_bytes, .sketch = GV_ISA_NAME(gv_cpu_sketch), .search = search, .matrix = matrix};
