/* The neighbour search among 20,000 uniformly random vectors. As its peers do, the GPU starts from vectors on
 * the card, and the CPU, on one thread and with fewer queries, from the caller's arrays. */
#include "support/bench.h"
#include "support/elements.h"
#include "support/nearest_oracle.h"

enum { TRAIN = 20000, GPU_QUERIES = 20000, CPU_QUERIES = 2000, CHECKED = 8, INPUTS = 2 };

typedef struct {
    const char *name;
    gv_nearest_params params;
    gv_dtype dtype;
    int length;
    gv_bench_row targets; /* on a GPU; a quick run has only the cases with some */
} nearest_case;

typedef struct {
    gv_backend *backend;
    const gv_nearest_params *params;
    gv_vectors queries[INPUTS], train;
    gv_nearest *loaded[INPUTS];
} rig;

static gv_vectors random_set(GRand *random, const nearest_case *what, size_t count) {
    void *data = g_malloc(count * what->length * gv_dtype_size(what->dtype));
    for (size_t i = 0; i < count * what->length; i++)
        gv_test_set_element(data, what->dtype, i,
                            g_rand_int(random) * (what->dtype == GV_U8 ? 0x1p-24 : 0x1p-32));
    return (gv_vectors){data, what->dtype, count, what->length, false};
}

static gv_nearest *load(const rig *bench, int input) {
    gv_nearest *nearest =
        gv_nearest_new(bench->backend, bench->params, &bench->queries[input], &bench->train, nullptr);
    g_assert_nonnull(nearest);
    return nearest;
}

static void search_loaded(void *context, int call) {
    g_assert_true(gv_nearest_run(((rig *)context)->loaded[call % INPUTS], nullptr));
}

static void load_and_search(void *context, int call) {
    gv_nearest *nearest = load(context, call % INPUTS);
    g_assert_true(gv_nearest_run(nearest, nullptr));
    gv_nearest_free(nearest);
}

static void measure(gv_backend *backend, const nearest_case *what, const char *name, size_t queries) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    rig bench = {backend, &what->params, .train = random_set(random, what, TRAIN)};
    for (int input = 0; input < INPUTS; input++) {
        bench.queries[input] = random_set(random, what, queries);
        bench.loaded[input] = load(&bench, input);
    }
    search_loaded(&bench, 0);
    g_autofree char *fault =
        gv_nearest_oracle_check(&what->params, &bench.queries[0], &bench.train,
                                gv_nearest_result(bench.loaded[0]), (queries - 1) / (CHECKED - 1));
    if (fault) {
        gv_bench_wrong(name, "%s", fault);
    } else {
        gv_bench_row row =
            gv_bench_on_gpu() ? what->targets : (gv_bench_row){.floor_vs_peer = 1, .goal_vs_peer = 2};
        row.name = name;
        row.unit = "ms";
        row.value = 1e3 * gv_bench_time(gv_bench_on_gpu() ? search_loaded : load_and_search, &bench);
        gv_bench_report(&row);
    }
    for (int input = 0; input < INPUTS; input++) {
        gv_nearest_free(bench.loaded[input]);
        g_free((void *)bench.queries[input].data);
    }
    g_free((void *)bench.train.data);
}

int main(int argc, char **argv) {
    static const nearest_case cases[] = {
        {"hamming-256-bits",
         {GV_METRIC_HAMMING, 2, false},
         GV_U8,
         32,
         {.floor_vs_peer = 2, .goal_vs_peer = 7}},
        {"ssd-128-floats", {GV_METRIC_SSD, 2, false}, GV_F32, 128, {.floor_vs_peer = 2, .goal_vs_peer = 4}},
        {"sad-128-floats", {GV_METRIC_SAD, 2, false}, GV_F32, 128, {.floor = 10, .goal = 5}},
        {"ssd-128-bytes", {GV_METRIC_SSD, 2, false}, GV_U8, .length = 128},
        {"sad-128-bytes", {GV_METRIC_SAD, 2, false}, GV_U8, .length = 128},
        {"ssd-128-doubles", {GV_METRIC_SSD, 2, false}, GV_F64, .length = 128},
        {"ssd-3-floats", {GV_METRIC_SSD, 2, false}, GV_F32, .length = 3},
        {"k32-ssd-128-floats", {GV_METRIC_SSD, 32, false}, GV_F32, .length = 128},
        {"k256-ssd-128-floats", {GV_METRIC_SSD, 256, false}, GV_F32, .length = 128},
        {"k256-hamming-256-bits", {GV_METRIC_HAMMING, 256, false}, GV_U8, .length = 32},
    };
    gv_bench_init(argc, argv);
    gv_backend *backend = gv_bench_backend(1);
    int queries = gv_bench_on_gpu() ? GPU_QUERIES : CPU_QUERIES;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strdup_printf("nearest/%dx%d/%s", queries, TRAIN, cases[i].name);
        bool has_targets = cases[i].targets.floor > 0 || cases[i].targets.floor_vs_peer > 0;
        if (gv_bench_wanted(name) && (has_targets || !gv_bench_quick()))
            measure(backend, &cases[i], name, queries);
    }
    gv_backend_free(backend);
    return 0;
}
