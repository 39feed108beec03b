/* Image files at full depth: TIFF, PNG, BMP, JPEG, PGM and .npy, told apart by their content. Errors name the
 * file. Any thread. */
#pragma once

#include "base/error.h"
#include "base/image.h"

#include <stdint.h>

G_BEGIN_DECLS

/* Whether the name ends as those formats' names do, in either case. */
bool gv_image_file_named(const char *path);

/* Gives plain, unpadded rows: GV_COLOUR_RGB if the picture has colour, else GV_COLOUR_MONO, even from a
 * palette or RGB file. Alpha is left out, and the picture is turned as its orientation tag says. The caller
 * frees image->data with g_free. */
bool gv_image_file_read(const char *path, int page, gv_image *image, GError **error);

/* For reading many pages of one file: the pages of a TIFF, or the frames of a .npy stack. It keeps no
 * descriptor open, and may be read from several threads at once. */
typedef struct gv_image_file gv_image_file;

gv_image_file *gv_image_file_open(const char *path, GError **error);
void gv_image_file_free(gv_image_file *file);
int gv_image_file_pages(const gv_image_file *file);
bool gv_image_file_read_page(const gv_image_file *file, int page, gv_image *image, GError **error);

/* What a file says of a picture. */
typedef struct {
    int width, height; /* once it is turned */
    int orientation;   /* see orientation.h */
    int64_t taken_ns;  /* on the camera's calendar, or GV_UNTIMED */
} gv_image_facts;

/* Reads no pixels. */
bool gv_image_file_describe(const gv_image_file *file, int page, gv_image_facts *facts, GError **error);

/* Writes a plain mono or RGB image in the format that the name's ending asks for: .png or .pgm for 8 and 16
 * unsigned bits, .tif, .tiff or .npy for any type. An existing file is replaced, and only by a whole one. */
bool gv_image_file_write(const char *path, const gv_image *image, GError **error);

/* A plain mono or RGB image of 8 or 16 unsigned bits as the bytes of a PNG file. */
GBytes *gv_image_encode_png(const gv_image *image, GError **error);

G_END_DECLS
