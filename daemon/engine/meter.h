/* The rate and latency of the latest results of one kind. One thread notes them; any thread may read. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { GV_METER_SAMPLES = 2048 };

typedef struct {
    atomic_uint_fast64_t count;
    _Atomic int64_t finished[GV_METER_SAMPLES], latency[GV_METER_SAMPLES];
} gv_meter;

/* Over the last two seconds; with nothing in them, a rate of 0 and latencies of NaN. */
typedef struct {
    double per_second, median_ms, p99_ms;
} gv_meter_reading;

/* The result of the frame that was complete at this steady time is out now. */
void gv_meter_note(gv_meter *meter, int64_t arrival_ns);

gv_meter_reading gv_meter_read(gv_meter *meter);
