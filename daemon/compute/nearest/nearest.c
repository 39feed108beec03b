#include "compute/nearest/vectors.h"
#include "compute/upload.h"

/* With fewer vectors, sketches cost more than they save. A GPU needs them for even one query, since without
 * them it gives a query a single warp. */
enum { FEWEST_TO_SKETCH = 8 };

struct gv_nearest {
    gv_arena *arena;
    gv_queue *queue;
    gv_search_job job;
    gv_distance *matrix;
    gv_array_list result;
};

/* One set as rows of the space, in host memory. */
typedef struct {
    uint8_t *rows;
    size_t count;
} host_set;

static bool convert(const gv_vectors *vectors, const gv_space *space, const char *name, gv_arena *arena,
                    host_set *set, GError **error) {
    *set = (host_set){gv_arena_alloc(arena, GV_MEMORY_HOST, space->pitch * vectors->count), vectors->count};
    return gv_arena_check(arena, error) && gv_vectors_convert(vectors, space, name, set->rows, error);
}

static void choose_sketches(gv_nearest *nearest, host_set query, host_set train) {
    gv_space *space = &nearest->job.space;
    bool gpu = gv_backend_has_gpu(gv_queue_backend(nearest->queue));
    if ((gpu ? train.count : MIN(query.count, train.count)) < FEWEST_TO_SKETCH ||
        space->length > GV_LONGEST_SKETCH)
        return;
    g_autofree double *centre = nullptr;
    double reach = 0;
    if (space->metric != GV_METRIC_HAMMING) {
        centre = gv_vectors_centre(space, train.rows, train.count);
        reach = fmax(gv_vectors_reach(space, query.rows, query.count, centre),
                     gv_vectors_reach(space, train.rows, train.count, centre));
    }
    gv_space_add_sketches(space, nearest->queue, nearest->arena, centre, reach);
}

/* The CPU searches the converted rows where they are; a GPU needs them only until it has its copy. */
static bool load(gv_nearest *nearest, const gv_vectors *query, const gv_vectors *train, GError **error) {
    gv_search_job *job = &nearest->job;
    gv_backend *backend = gv_queue_backend(nearest->queue);
    gv_arena *staging = gv_backend_has_gpu(backend) ? gv_arena_new(backend, GV_PURPOSE_MATCH) : nullptr;
    host_set sets[2];
    bool loaded = convert(query, &job->space, "query", staging ? staging : nearest->arena, &sets[0], error) &&
                  convert(train, &job->space, "train", staging ? staging : nearest->arena, &sets[1], error);
    if (loaded)
        choose_sketches(nearest, sets[0], sets[1]);
    for (int i = 0; loaded && i < 2; i++) {
        uint8_t *rows = staging ? gv_upload(nearest->queue, nearest->arena, sets[i].rows,
                                            job->space.pitch * sets[i].count)
                                : sets[i].rows;
        *(i ? &job->train : &job->query) =
            gv_vector_set_new(&job->space, nearest->arena, rows, (int)sets[i].count);
    }
    loaded = loaded && gv_queue_wait(nearest->queue, error) && gv_arena_check(nearest->arena, error);
    gv_arena_free(staging);
    return loaded;
}

static void *add_result(gv_nearest *nearest, const char *name, gv_dtype dtype, size_t columns) {
    gv_array array = {name, "", dtype, 2, {nearest->job.query.count, columns}, nullptr};
    void *data = gv_arena_alloc(nearest->arena, GV_MEMORY_SHARED, gv_array_bytes(&array));
    array.data = data;
    gv_array_list_add(&nearest->result, array);
    return data;
}

static bool allocate_results(gv_nearest *nearest, const gv_nearest_params *params, GError **error) {
    gv_search_job *job = &nearest->job;
    gv_dtype distance_type = gv_distance_is_real(job->space.metric, job->space.dtype) ? GV_F64 : GV_I64;
    job->k = params->k;
    job->index = add_result(nearest, "index", GV_I64, job->k);
    job->distance = add_result(nearest, "distance", distance_type, job->k);
    if (params->matrix)
        nearest->matrix = add_result(nearest, "matrix", distance_type, job->train.count);
    job->scratch_bytes = gv_queue_kernels(nearest->queue)
                             ->nearest->scratch_bytes(gv_queue_backend(nearest->queue), job->query.count,
                                                      job->train.count, job->k);
    job->scratch = gv_arena_alloc(nearest->arena, GV_MEMORY_DEVICE, job->scratch_bytes);
    return gv_arena_check(nearest->arena, error);
}

gv_nearest *gv_nearest_new(gv_backend *backend, const gv_nearest_params *params, const gv_vectors *query,
                           const gv_vectors *train, GError **error) {
    gv_nearest *nearest = g_new0(gv_nearest, 1);
    nearest->arena = gv_arena_new(backend, GV_PURPOSE_MATCH);
    if (gv_vectors_check(params, query, train, &nearest->job.space, error) &&
        (nearest->queue = gv_queue_new(backend, false, error)) && load(nearest, query, train, error) &&
        allocate_results(nearest, params, error))
        return nearest;
    gv_nearest_free(nearest);
    return nullptr;
}

void gv_nearest_free(gv_nearest *nearest) {
    if (!nearest)
        return;
    gv_queue_free(nearest->queue);
    gv_arena_free(nearest->arena);
    g_free(nearest);
}

bool gv_nearest_run(gv_nearest *nearest, GError **error) {
    gv_queue *queue = nearest->queue;
    gv_search_job job = nearest->job;
    gv_range_push(queue, "nearest");
    gv_vector_set_sketch(queue, &job.space, &job.query);
    gv_vector_set_sketch(queue, &job.space, &job.train);
    gv_queue_kernels(queue)->nearest->search(queue, &job);
    job.distance = nearest->matrix;
    if (job.distance)
        gv_queue_kernels(queue)->nearest->matrix(queue, &job);
    gv_range_pop(queue);
    return gv_queue_wait(queue, error);
}

const gv_array_list *gv_nearest_result(const gv_nearest *nearest) {
    return &nearest->result;
}
