/* Masks as parts whose object is a monochrome 8-bit gv_image. The caller owns the part. Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"
#include "engine/part.h"

/* From a plain image of any type: a pixel is specimen if any of its samples is not zero. */
gv_part *gv_mask_from_image(const gv_image *image, GError **error);

/* From an image file, or the mask that a recording holds. */
gv_part *gv_mask_load(const char *path, GError **error);

/* False if either is NULL. */
bool gv_mask_equal(const gv_part *a, const gv_part *b);
