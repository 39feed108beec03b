/* Masks as shared objects, each a monochrome 8-bit gv_image. The caller owns the result. Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"
#include "base/shared.h"

/* From a plain image of any type: a pixel is specimen if any of its samples is not zero. */
gv_shared *gv_mask_from_image(const gv_image *image, GError **error);

/* The same from an image that was read for correlation.mask. Frees its pixels, or else words the `problem`.
 */
gv_shared *gv_mask_from_read(gv_image *image, const GError *problem, GError **error);

gv_shared *gv_mask_load(const char *path, GError **error);

/* False if either is NULL. */
bool gv_mask_equal(const gv_shared *a, const gv_shared *b);
