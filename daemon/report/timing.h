/* The times of a recording's rows, as the report tells them. Used by one thread at a time. */
#pragma once

#include "recording/recording.h"

typedef struct {
    const gv_recording *recording;
    int64_t frames;
    bool live;         /* the frames were recorded as they were taken, so events have the test's time too */
    int64_t origin_ns; /* of the test's own time; GV_UNTIMED if the frames have none */
    int64_t began_ns;  /* since 1970: of the first frame's arrival */
    double duration_s; /* from the first frame to the last; these two are NaN if unknown */
    double rate_hz;
} gv_timing;

/* The table that has a row for the most frames. */
gv_table_id gv_timing_table(const gv_recording *recording);

bool gv_timing_read(gv_timing *timing, const gv_recording *recording, GError **error);

static inline bool gv_timing_known(const gv_timing *timing) {
    return timing->origin_ns != GV_UNTIMED;
}

/* Since the reference that the first frame had, as time_s is; or NaN. */
bool gv_timing_seconds(const gv_timing *timing, gv_table_id table, int64_t row, double *seconds,
                       GError **error);

/* Of an event or a gap: on the same scale for a live recording, and else since the analysis began. */
static inline double gv_timing_event_seconds(const gv_timing *timing, double time_ns) {
    return (time_ns - (double)(timing->live ? timing->origin_ns : timing->began_ns)) * 1e-9;
}
