#include "support/nearest_oracle.h"

#include "support/elements.h"

#include <math.h>
#include <stdlib.h>

/* Floating-point distances closer than this may come in either order, unless they are equal. */
constexpr double rounding = 1e-13;

typedef struct {
    __int128 whole;
    double real;
    int64_t index;
} entry;

static size_t position(const gv_vectors *set, size_t vector, size_t i) {
    return set->columns ? i * set->count + vector : vector * set->length + i;
}

static bool is_real(gv_dtype dtype) {
    return gv_dtype_name(dtype)[1] == 'f';
}

static entry measure(gv_metric metric, const gv_vectors *query, size_t q, const gv_vectors *train, size_t t) {
    size_t size = gv_dtype_size(query->dtype);
    bool real = is_real(query->dtype);
    long double sum = 0;
    __int128 whole = 0;
    for (size_t i = 0; i < query->length; i++) {
        size_t a = position(query, q, i), b = position(train, t, i);
        for (size_t byte = 0; metric == GV_METRIC_HAMMING && byte < size; byte++)
            whole += __builtin_popcount(((const guint8 *)query->data)[a * size + byte] ^
                                        ((const guint8 *)train->data)[b * size + byte]);
        if (metric == GV_METRIC_HAMMING)
            continue;
        double gap = fabs(gv_test_element(query->data, query->dtype, a) -
                          gv_test_element(train->data, train->dtype, b));
        if (real)
            sum += metric == GV_METRIC_SSD ? (long double)gap * gap : gap;
        else
            whole += (__int128)(int64_t)gap * (metric == GV_METRIC_SSD ? (int64_t)gap : 1);
    }
    return (entry){whole, real ? (double)sum : (double)whole, (int64_t)t};
}

static int compare(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (a->whole != b->whole)
        return a->whole < b->whole ? -1 : 1;
    if (a->real != b->real)
        return a->real < b->real ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static bool holds(const gv_array *distances, size_t at, entry expected, double slack) {
    if (distances->dtype == GV_I64)
        return slack == 0 && ((const int64_t *)distances->data)[at] == expected.whole;
    return fabs(((const double *)distances->data)[at] - expected.real) <= slack * expected.real;
}

static char *check_query(const gv_nearest_params *params, const gv_vectors *query, size_t q,
                         const gv_vectors *train, const gv_array_list *result) {
    double slack = is_real(query->dtype) ? rounding : 0;
    g_autofree entry *all = g_new(entry, train->count);
    for (size_t t = 0; t < train->count; t++) {
        all[t] = measure(params->metric, query, q, train, t);
        if (params->matrix &&
            !holds(gv_array_list_find(result, "matrix"), q * train->count + t, all[t], slack))
            return g_strdup_printf("the matrix is wrong at [%zu, %zu]", q, t);
    }
    qsort(all, train->count, sizeof *all, compare);
    const int64_t *index = gv_array_list_find(result, "index")->data;
    for (int rank = 0; rank < params->k; rank++) {
        size_t at = q * params->k + rank;
        double gap = (size_t)index[at] < train->count
                         ? fabs(measure(params->metric, query, q, train, index[at]).real - all[rank].real)
                         : INFINITY;
        bool near_tie = gap > 0 && gap <= slack * all[rank].real;
        if ((index[at] != all[rank].index && !near_tie) ||
            !holds(gv_array_list_find(result, "distance"), at, all[rank], slack))
            return g_strdup_printf(
                "metric %d, %s, %zu by %zu of length %zu: neighbour %d of query %zu is %" G_GINT64_FORMAT
                ", and should be %" G_GINT64_FORMAT " at %.17g",
                params->metric, gv_dtype_name(query->dtype), query->count, train->count, query->length, rank,
                q, index[at], all[rank].index, all[rank].real);
    }
    return nullptr;
}

char *gv_nearest_oracle_check(const gv_nearest_params *params, const gv_vectors *query,
                              const gv_vectors *train, const gv_array_list *result, size_t stride) {
    char *fault = nullptr;
    for (size_t q = 0; q < query->count && !fault; q += stride)
        fault = check_query(params, query, q, train, result);
    return fault;
}
