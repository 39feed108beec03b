/* Brings an image from a file to the layout of the run that it belongs to. Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"

/* Copies the image to `to`, which it only writes. Grey and RGB images mix, and so do 8-bit images with a run
 * of 16 bits; any other difference is refused. */
bool gv_image_conform(const gv_image *image, const gv_image_layout *layout, void *to, GError **error);
