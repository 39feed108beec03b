/* The time_s of results: the test's own seconds since the reference that its first frame had. Later
 * references do not set it back. One thread gives it the references, and one the frames. */
#pragma once

#include "engine/message.h"

typedef struct {
    bool set;
    int64_t seq; /* of the first reference */
    int64_t origin_ns;
} gv_stopwatch;

static inline void gv_stopwatch_reference(gv_stopwatch *watch, const gv_frame_info *reference) {
    if (!watch->set || reference->seq == watch->seq)
        *watch = (gv_stopwatch){true, reference->seq, reference->taken_ns};
}

/* NaN for a frame without a time. A reference that a client gave has none, so the first frame stands in. */
static inline double gv_stopwatch_read(gv_stopwatch *watch, const gv_frame_info *frame) {
    if (!watch->set)
        gv_stopwatch_reference(watch, frame);
    if (watch->origin_ns == GV_UNTIMED)
        watch->origin_ns = frame->taken_ns;
    return gv_seconds_between(watch->origin_ns, frame->taken_ns);
}
