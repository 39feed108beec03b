/* Unpacking on the calling thread, for code that has no back end. Any thread. */
#pragma once

#include "base/image.h"

/* Writes the image as unpadded rows of plain samples of its dtype. Colour stays as it is. */
void gv_image_unpack(const gv_image *image, void *rows);
