/* The GenICam pixel formats that can be unpacked. Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"

#include <stdint.h>

/* Refuses, naming it and the alternatives, a format that is not one of them. */
bool gv_pixel_format_check(const char *name, GError **error);

/* The layout of frames in the format with this code, with `padding` bytes after each row. False if the format
 * is unknown. */
bool gv_pixel_format_layout(uint32_t code, int width, int height, size_t padding, gv_image_layout *layout);

/* The bytes that a row of pixels takes, rounded up. */
size_t gv_pixel_format_row_bytes(uint32_t code, int width);
