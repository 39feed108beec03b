/* Nearest neighbours by brute force, in 128-bit integers or long double. */
#pragma once

#include "compute/nearest/nearest.h"

/* NULL if the result is right for every `stride`-th query, else what is wrong, which the caller frees. */
char *gv_nearest_oracle_check(const gv_nearest_params *params, const gv_vectors *query,
                              const gv_vectors *train, const gv_array_list *result, size_t stride);
