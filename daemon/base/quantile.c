#include "base/quantile.h"

#include <math.h>

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void gv_sort_finite(GArray *values) {
    guint kept = 0;
    for (guint i = 0; i < values->len; i++)
        if (isfinite(g_array_index(values, double, i)))
            g_array_index(values, double, kept++) = g_array_index(values, double, i);
    g_array_sort(g_array_set_size(values, kept), compare_doubles);
}

double gv_quantile(const GArray *sorted, double share) {
    return sorted->len ? g_array_index(sorted, double, lround(share * (sorted->len - 1))) : NAN;
}
