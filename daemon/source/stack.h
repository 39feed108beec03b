/* One input file of the files source, seen as numbered frames: an image, a multi-page TIFF, a recording.
 * A kind of file embeds gv_stack as its first member. */
#pragma once

#include "base/error.h"
#include "base/image.h"

#include <stdint.h>

typedef struct gv_stack gv_stack;

/* What a file remembers of a frame's capture. Fields left 0 are made up by the source. */
typedef struct {
    uint64_t frame_id;
    int64_t time_ns, camera_ns;
    GBytes *replay; /* a struct gv_replay_hint for the engine, or NULL; the source takes this reference */
} gv_stamp;

struct gv_stack {
    int64_t count;

    /* The caller frees image->data with g_free. Called from several threads at once. */
    bool (*read)(gv_stack *stack, int64_t index, gv_image *image, gv_stamp *stamp, GError **error);
    void (*free)(gv_stack *stack);
};
