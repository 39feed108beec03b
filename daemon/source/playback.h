/* Plays numbered frames as a camera would: worker threads fill free slots ahead of time, and frames come out
 * in order when they are due. Files and the simulator are such sequences. A kind of sequence embeds
 * gv_sequence as its first member. */
#pragma once

#include "source/source.h"
#include "source/stack.h"

typedef struct gv_sequence gv_sequence;

/* What a sequence holds at present. */
typedef struct {
    int64_t frames; /* INT64_MAX if endless; 0 until the layout is known */
    bool growing;   /* more may follow */
    gv_image_layout layout;
    const char *trouble; /* NULL, or why it cannot grow at present */
} gv_extent;

/* Every function may be called from several threads at once. */
struct gv_sequence {
    int threads;    /* that may usefully fill slots side by side */
    int64_t period; /* if not 0, frames this far apart have the same pixels */
    bool lossless;  /* wait for the pipeline even when paced */

    gv_extent (*extent)(gv_sequence *sequence);
    bool (*fill)(gv_sequence *sequence, int64_t index, void *slot, gv_stamp *stamp, GError **error);
    void (*label)(gv_sequence *sequence, int64_t index, gv_capture *capture); /* the name or the truth */
    /* Of a growing sequence: the index of the frame that follows this name, or -1 if it cannot tell yet. */
    int64_t (*index_after)(gv_sequence *sequence, const char *name);
    void (*free)(gv_sequence *sequence);
};

/* Takes the sequence. With 0 for `fps`, frames come as fast as slots are released. */
gv_source *gv_playback_new(gv_sequence *sequence, gv_source_type type, double fps);
