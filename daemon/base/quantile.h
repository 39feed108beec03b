/* Order statistics of a GArray of doubles. Any thread. */
#pragma once

#include <glib.h>

/* Drops what is not finite, and sorts the rest. */
void gv_sort_finite(GArray *values);

/* The value that this share of a sorted array lies below. NaN for an empty one. */
double gv_quantile(const GArray *sorted, double share);
