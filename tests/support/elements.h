/* Elements of any type as doubles, for oracles. Halves are not covered, and the data needs no alignment. */
#pragma once

#include "base/array.h"

double gv_test_element(const void *data, gv_dtype dtype, size_t index);
void gv_test_set_element(void *data, gv_dtype dtype, size_t index, double value);
