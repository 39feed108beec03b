/* Images in a chosen kind of memory, and their frames, for tests and benchmarks. Failures are assertions. */
#pragma once

#include "compute/frame.h"

G_BEGIN_DECLS

typedef struct {
    gv_arena *arena; /* holds the image, and whatever else the test allocates from it */
    gv_image image;  /* zeroed, and exactly as long as its layout, so that sanitizers see a read past it */
    gv_memory_kind kind;
    gv_frame *frame;
} gv_test_image;

gv_test_image gv_test_image_new(gv_backend *backend, gv_image_layout layout, gv_memory_kind kind,
                                bool keep_colour);
void gv_test_image_free(gv_test_image *image);

/* One of the kinds that a ring can have on this back end. Managed memory is among them only where
 * GPUVISION_TEST_MANAGED is set. */
gv_memory_kind gv_test_memory_kind(const gv_backend *backend, GRand *random);

void gv_test_random_bytes(GRand *random, void *bytes, size_t count);

G_END_DECLS
