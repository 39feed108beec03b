/* Reads the elements of an array of any type as numbers. Any thread. */
#pragma once

#include "base/array.h"

/* Elements first..first+count-1, in C order. */
void gv_array_read(const gv_array *array, size_t first, size_t count, double *values);

double gv_array_value(const gv_array *array, size_t index);

/* Of the finite elements; the three figures are NaN if there are none. */
typedef struct {
    size_t count;
    double min, mean, max;
} gv_array_summary;

gv_array_summary gv_array_summarise(const gv_array *array);
