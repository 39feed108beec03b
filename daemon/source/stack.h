/* One input file of the files source, seen as numbered frames: an image, a multi-page TIFF, a video, a
 * recording. A kind of file embeds gv_stack as its first member. */
#pragma once

#include "base/error.h"
#include "formats/image_file.h"
#include "source/params.h"
#include "source/replay_hint.h"

#include <stdint.h>

typedef struct gv_stack gv_stack;

/* What a file remembers of a frame's capture. Fields left 0 are made up by the source. */
typedef struct {
    uint64_t frame_id;
    int64_t time_ns, camera_ns;
    int64_t taken_ns;       /* GV_UNTIMED until a file knows better */
    gv_replay_hint *replay; /* NULL, or a hint that the source takes */
} gv_stamp;

struct gv_stack {
    int64_t count;
    bool lossless;       /* its frames depend on each other, so a paced replay waits and never drops one */
    const GArray *times; /* a video's own, of int64_t; else NULL */

    /* The caller frees image->data with g_free. Called from several threads at once. */
    bool (*read)(gv_stack *stack, int64_t index, gv_image *image, gv_stamp *stamp, GError **error);
    void (*free)(gv_stack *stack);

    /* False if it cannot be read. NULL for a kind of file that has no such facts. */
    bool (*describe)(gv_stack *stack, int64_t index, gv_image_facts *facts);

    /* The number in a frame's name, if not its index: negative for a reference that has none. May be NULL. */
    int64_t (*number)(const gv_stack *stack, int64_t index);
};

/* The stack for any input file. NULL if it is unreadable; the error names it. A recording
 * takes its slice and settings from the parameters; with NULL for them the file must be an image. */
gv_stack *gv_stack_open(const char *path, const gv_source_params *params, GError **error);
