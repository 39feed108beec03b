#include "support/backends.h"
#include "support/elements.h"
#include "support/nearest_oracle.h"

#include <math.h>

/* Each is hard for some part of the search: its order, its exact sums or its bounds. */
typedef enum {
    UNIFORM,
    TIES,
    IDENTICAL,
    EXTREMES,
    OFFSET,
    CLUSTERS,
    OUTLIER,
    TINY,
    HUGE_VALUES,
    CONTENT_COUNT
} content;

static double random_value(GRand *random, gv_dtype dtype, content kind, size_t vector) {
    char family = gv_dtype_name(dtype)[1];
    double span = family == 'f' ? 1e6 : ldexp(1, 8 * (int)MIN(gv_dtype_size(dtype), 6)) - 1;
    double low = family == 'u' ? 0 : -ceil(span / 2), unit = g_rand_double(random);
    double small = family == 'f' ? unit : floor(4 * unit), far = dtype == GV_F64 ? 1e100 : 1e30;
    switch (kind) {
    case TIES:
        return floor(3 * unit);
    case IDENTICAL:
        return 7;
    case EXTREMES:
        return unit < 0.5 ? low + small : low + span - floor(small) + (unit < 0.75);
    case OFFSET:
        return low + span - 4 + small;
    case CLUSTERS:
        return low + small + (double)(vector % 3) * floor(span / 3);
    case OUTLIER:
        return vector == 1 ? (family == 'f' ? far : low + span) : small;
    case TINY:
        return family == 'f' ? unit / far * 1e-10 : small;
    case HUGE_VALUES:
        return family == 'f' ? unit * far : low + small;
    default:
        return low + unit * span;
    }
}

static gv_vectors random_set(GRand *random, gv_dtype dtype, content kind, size_t count, size_t length) {
    void *data = g_malloc(count * length * gv_dtype_size(dtype));
    bool columns = g_rand_boolean(random);
    for (size_t i = 0; i < count * length; i++)
        gv_test_set_element(data, dtype, i,
                            random_value(random, dtype, kind, columns ? i % count : i / length));
    return (gv_vectors){data, dtype, count, length, columns};
}

static void check(gv_backend *backend, gv_nearest_params params, gv_vectors query, gv_vectors train,
                  size_t stride) {
    g_autoptr(GError) error = nullptr;
    gv_nearest *nearest = gv_nearest_new(backend, &params, &query, &train, &error);
    g_assert_no_error(error);
    gv_nearest_run(nearest, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(gv_nearest_oracle_check(&params, &query, &train, gv_nearest_result(nearest), stride), ==,
                    nullptr);
    gv_nearest_free(nearest);
    g_free((void *)query.data);
    g_free((void *)train.data);
}

/* Small values are as likely as large ones. */
static int random_size(GRand *random, int most) {
    return (int)exp(g_rand_double(random) * log(most + 1));
}

static void test_types_metrics_and_ties(gv_backend *backend) {
    static const gv_dtype types[] = {GV_U8, GV_I8, GV_U16, GV_I16, GV_U32, GV_I32, GV_F32, GV_F64};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2 * 3 * 8 * CONTENT_COUNT; round += g_getenv("GPUVISION_SANITIZER") ? 7 : 1) {
        gv_metric metric = round % 3;
        gv_dtype dtype = types[round / 3 % 8];
        content kind = round / 24 % CONTENT_COUNT;
        if (metric == GV_METRIC_HAMMING && (dtype == GV_F32 || dtype == GV_F64))
            dtype = dtype == GV_F32 ? GV_U64 : GV_I64;
        bool tiny = round < 3 * 8 * CONTENT_COUNT;
        int queries = tiny ? random_size(random, 12) : g_rand_int_range(random, 8, 140);
        int trains = tiny ? random_size(random, 40) : g_rand_int_range(random, 8, 400);
        int length = random_size(random, 140);
        gv_nearest_params params = {metric, random_size(random, MIN(trains, GV_NEAREST_MAX_K)),
                                    round % 5 == 0};
        gv_vectors query = random_set(random, dtype, kind, queries, length);
        check(backend, params, query, random_set(random, dtype, kind, trains, length), tiny ? 1 : 5);
    }
}

static void test_large_shapes(gv_backend *backend) {
    static const struct {
        gv_nearest_params params;
        gv_dtype dtype;
        int queries, trains, length, stride;
    } cases[] = {
        {{GV_METRIC_SSD, 256, false}, GV_F32, 40, 5000, 16, 3},
        {{GV_METRIC_HAMMING, 256, false}, GV_U8, 40, 256, 32, 3},
        {{GV_METRIC_HAMMING, 256, false}, GV_U8, 40, 9001, 32, 3},
        {{GV_METRIC_HAMMING, 30, false}, GV_U8, 40, 4097, 1, 3},
        {{GV_METRIC_HAMMING, 30, false}, GV_U8, 40, 3000, 135, 3},
        {{GV_METRIC_SAD, 2, false}, GV_U16, 8, 8, 65536, 7},
        {{GV_METRIC_SSD, 2, false}, GV_F32, 9, 40, 5001, 4},
        {{GV_METRIC_SAD, 2, false}, GV_F32, 9, 40, 5001, 4},
        {{GV_METRIC_SAD, 2, false}, GV_U8, 8, 8, 65536, 7},
        {{GV_METRIC_SSD, 3, true}, GV_U8, 8, 8, 140001, 7},
        {{GV_METRIC_SSD, 3, false}, GV_F64, 1, 100000, 3, 1},
        {{GV_METRIC_SSD, 2, false}, GV_U16, 30000, 20000, 2, 4999}, /* several batches on a GPU */
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (cases[i].queries > 1000 && !gv_backend_has_gpu(backend))
            continue;
        content kind = cases[i].length > 10000 ? EXTREMES : UNIFORM;
        gv_vectors query = random_set(random, cases[i].dtype, kind, cases[i].queries, cases[i].length);
        check(backend, cases[i].params, query,
              random_set(random, cases[i].dtype, kind, cases[i].trains, cases[i].length), cases[i].stride);
    }
}

/* Enough neighbours among enough vectors for the search to guess a threshold, which sorted vectors mislead.
 */
static void test_many_neighbours(gv_backend *backend) {
    enum { QUERIES = 24, TRAINS = 2500 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 3 * (CONTENT_COUNT + 1); round++) {
        gv_metric metric = round % 3;
        gv_dtype dtype = metric == GV_METRIC_HAMMING || round % 2 ? GV_U8 : GV_F32;
        content kind = round / 3 % CONTENT_COUNT;
        gv_vectors query = random_set(random, dtype, kind, QUERIES, 6),
                   train = random_set(random, dtype, kind, TRAINS, 6);
        for (int i = 0; round >= 3 * CONTENT_COUNT && i < TRAINS * 6; i++)
            gv_test_set_element((void *)train.data, dtype, i,
                                floor((train.columns ? i % TRAINS : i / 6.0) / 10));
        check(backend,
              (gv_nearest_params){metric, g_rand_int_range(random, 17, round % 4 ? 100 : 257), false}, query,
              train, 1);
    }
}

/* Distances near 2^66 that differ by 1, which a double cannot tell apart. */
static void test_ranking_past_64_bits(gv_backend *backend) {
    enum { COUNT = 20, LENGTH = 5 };
    guint32 *query = g_new0(guint32, COUNT * LENGTH), *train = g_new(guint32, COUNT * LENGTH);
    for (int i = 0; i < COUNT * LENGTH; i++)
        train[i] = i % LENGTH ? G_MAXUINT32 : (guint32)(COUNT - 1 - i / LENGTH);
    check(backend, (gv_nearest_params){GV_METRIC_SSD, 7, true},
          (gv_vectors){query, GV_U32, COUNT, LENGTH, false},
          (gv_vectors){train, GV_U32, COUNT, LENGTH, false}, 1);
}

static void assert_refused(gv_backend *backend, gv_metric metric, int k, gv_vectors query, gv_vectors train,
                           const char *cause) {
    g_autoptr(GError) error = nullptr;
    g_assert_null(gv_nearest_new(backend, &(gv_nearest_params){metric, k, false}, &query, &train, &error));
    g_assert_error(error, GV_ERROR, GV_ERROR_INVALID);
    if (!strstr(error->message, cause))
        g_assert_cmpstr(error->message, ==, cause);
}

static void test_refusals(gv_backend *backend) {
    const double good[] = {1, 2, 3, 4}, nan[] = {1, 2, 3, NAN}, infinite[] = {-INFINITY, 2, 3, 4},
                 vast[] = {1, 1e200, 3, 4};
    gv_vectors set = {good, GV_F64, 2, 2, false}, longs = {good, GV_I64, 2, 2, false};
    assert_refused(backend, GV_METRIC_SSD, 1, set, (gv_vectors){good, GV_F64, 1, 4, false},
                   "lengths differ: 2");
    assert_refused(backend, GV_METRIC_SSD, 1, set, (gv_vectors){good, GV_F32, 2, 2, false}, "float32");
    assert_refused(backend, GV_METRIC_SSD, 1, (gv_vectors){good, GV_F64, 0, 2, false}, set,
                   "query set is empty");
    assert_refused(backend, GV_METRIC_SSD, 3, set, set, "only 2 vectors");
    assert_refused(backend, GV_METRIC_SSD, 0, set, set, "from 1 to 256");
    assert_refused(backend, GV_METRIC_HAMMING, 1, set, set, "integer type");
    assert_refused(backend, GV_METRIC_SAD, 1, longs, longs, "not int64");
    assert_refused(backend, GV_METRIC_SAD, 1, set, (gv_vectors){nan, GV_F64, 2, 2, false},
                   "element 1 of train vector 1 is NaN");
    assert_refused(backend, GV_METRIC_SSD, 1, (gv_vectors){infinite, GV_F64, 2, 2, false}, set,
                   "query vector 0 is infinite");
    assert_refused(backend, GV_METRIC_SSD, 1, set, (gv_vectors){vast, GV_F64, 2, 2, false}, "overflow");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, nullptr);
    gv_test_add_backends("/nearest/types-metrics-and-ties", test_types_metrics_and_ties);
    gv_test_add_backends("/nearest/large-shapes", test_large_shapes);
    gv_test_add_backends("/nearest/many-neighbours", test_many_neighbours);
    gv_test_add_backends("/nearest/ranking-past-64-bits", test_ranking_past_64_bits);
    gv_test_add_widest_backends("/nearest/refusals", test_refusals);
    return g_test_run();
}
