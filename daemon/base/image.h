/* An image in host memory, laid out as its source delivers it. A gv_image owns nothing. Any thread. */
#pragma once

#include "base/array.h"

G_BEGIN_DECLS

enum { GV_IMAGE_MAX_SIDE = 32768, GV_IMAGE_MAX_PIXELS = 1 << 28 };

/* How samples lie in a row. */
typedef enum {
    GV_PACKING_PLAIN, /* one little-endian element of the dtype each */
    GV_PACKING_LSB,   /* GenICam's "p" formats: a bit stream, low bits first */
    GV_PACKING_GIGE,  /* GigE Vision's "Packed" formats: two samples in three bytes */
} gv_packing;

typedef enum {
    GV_COLOUR_MONO,
    GV_COLOUR_RGB,
    GV_COLOUR_BGR,
    GV_COLOUR_BAYER_RG,
    GV_COLOUR_BAYER_GR,
    GV_COLOUR_BAYER_GB,
    GV_COLOUR_BAYER_BG,
} gv_colour;

typedef struct {
    int width, height;
    gv_dtype dtype; /* of a sample once unpacked */
    int bits;       /* used bits of an unsigned 8 or 16-bit sample, aligned low; 0 for all of them */
    gv_packing packing;
    gv_colour colour;
    size_t stride; /* bytes from a row to the next; 0 for a bit stream that runs on across rows */
    bool pair;     /* camera 0's image is followed at once by camera 1's, which is laid out alike */
} gv_image_layout;

typedef struct {
    gv_image_layout layout;
    void *data;
} gv_image;

/* An unpadded monochrome layout. */
gv_image_layout gv_layout_mono(int width, int height, gv_dtype dtype);

/* The bytes that an image of this layout spans; of a pair, both. */
size_t gv_layout_bytes(const gv_image_layout *layout);

bool gv_layout_equal(const gv_image_layout *a, const gv_image_layout *b);

static inline int gv_layout_views(const gv_image_layout *layout) {
    return layout->pair ? 2 : 1;
}

/* A new text such as "640x480 of uint8". */
char *gv_layout_words(const gv_image_layout *layout);

/* The layout of one camera's image, and that image. */
gv_image_layout gv_layout_view(const gv_image_layout *layout);
gv_image gv_image_view(const gv_image *image, int view);

G_END_DECLS
