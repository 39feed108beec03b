/* A scene with its trackers, taken through a series of frames; what a correlator and an extensometer share.
 * One thread at a time. */
#pragma once

#include "compute/dic/tracker.h"

typedef struct {
    gv_scene scene;
    gv_tracker trackers[2]; /* solved in this order */
    int tracker_count;
    bool has_reference;
    bool begun;   /* the first tracker has been started on the present frame */
    bool updated; /* the last frame became the working reference */
} gv_series;

/* The set may be freed once this returns. NULL if memory ran out, or the upload failed. */
gv_tracker *gv_series_add(gv_series *series, const gv_patch_set *set, GError **error);

bool gv_series_set_reference(gv_series *series, const gv_frame *frame, GError **error);

/* Queues the start of a solve. With windows, the first tracker's patches are each sought in theirs before the
 * whole frame is filtered. */
bool gv_series_begin(gv_series *series, const gv_frame *frame, const gv_rectangle *windows, int window_count,
                     GError **error);

/* Begins too, unless that has been done for this frame. */
bool gv_series_solve(gv_series *series, const gv_frame *frame, GError **error);

/* The last solve updated the reference of its own accord. Where every frame does, that is no news. */
bool gv_series_decayed(const gv_series *series);

/* The state since the reference, with `extra_bytes` of the caller's own. A restore that is refused changes
 * nothing. */
GBytes *gv_series_save(gv_series *series, const void *extra, size_t extra_bytes, GError **error);
bool gv_series_restore(gv_series *series, GBytes *saved, void *extra, size_t extra_bytes, GError **error);
