#include "engine/meter.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

constexpr int64_t WINDOW_NS = 2000000000;

void gv_meter_note(gv_meter *meter, int64_t arrival_ns) {
    uint64_t count = atomic_load_explicit(&meter->count, memory_order_relaxed);
    int64_t now = gv_clock_steady();
    atomic_store_explicit(&meter->finished[count % GV_METER_SAMPLES], now, memory_order_relaxed);
    atomic_store_explicit(&meter->latency[count % GV_METER_SAMPLES], now - arrival_ns, memory_order_relaxed);
    atomic_store_explicit(&meter->count, count + 1, memory_order_release);
}

static int compare(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

gv_meter_reading gv_meter_read(gv_meter *meter) {
    int64_t latencies[GV_METER_SAMPLES];
    int64_t now = gv_clock_steady();
    int64_t oldest = INT64_MAX;
    int64_t newest = 0;
    size_t taken = 0;
    for (uint64_t left = atomic_load(&meter->count); left > 0 && taken < GV_METER_SAMPLES; left--) {
        int64_t finished = atomic_load(&meter->finished[(left - 1) % GV_METER_SAMPLES]);
        /* A later time is one that the thread has written over the oldest meanwhile. */
        if (now - finished > WINDOW_NS || finished > oldest)
            break;
        newest = taken ? newest : finished;
        oldest = finished;
        latencies[taken++] = atomic_load(&meter->latency[(left - 1) % GV_METER_SAMPLES]);
    }
    if (taken == 0)
        return (gv_meter_reading){0, NAN, NAN};
    qsort(latencies, taken, sizeof *latencies, compare);
    size_t median = taken / 2;
    size_t p99 = taken * 99 / 100;
    int64_t span = newest > oldest ? newest - oldest : WINDOW_NS;
    return (gv_meter_reading){(double)(taken > 1 ? taken - 1 : 1) * 1e9 / (double)span,
                              (double)latencies[median] / 1e6, (double)latencies[p99] / 1e6};
}
