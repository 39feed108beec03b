/* Compresses an image in bands, side by side, into the streams that HDF5's shuffle and deflate filters read.
 * It is faster than those filters and works outside the library's lock. Used by one thread at a time. */
#pragma once

#include "base/array.h"

enum { GV_DEFLATE_LEVEL = 1 };

typedef struct gv_deflater gv_deflater;

/* For images of this type and shape, whose first axis is the rows. NULL without the memory. */
gv_deflater *gv_deflater_new(const gv_array *image);
void gv_deflater_free(gv_deflater *deflater);

size_t gv_deflater_band_rows(const gv_deflater *deflater);

/* Returns the number of bands. */
int gv_deflater_run(gv_deflater *deflater, const void *image);

/* Holds until the next run. The last band is padded to the others' height. */
const void *gv_deflater_band(const gv_deflater *deflater, int index, size_t *bytes);
