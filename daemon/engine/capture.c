/* Starting and stopping the source. */
#include "engine/private.h"

void gv_run_stop_capture(gv_engine *engine) {
    if (engine->runner.capturing) {
        gv_source_stop(gv_source_of(engine));
        gv_snapshot_interrupt(engine, "capture was interrupted");
    }
    engine->runner.capturing = false;
    engine->runner.last_arrival = 0;
}

static bool start_capture(gv_engine *engine, GError **error) {
    const gv_ring *ring = engine->plan->ring->object;
    int slot = engine->running ? -1 : gv_snapshot_slot(engine);
    if (slot >= ring->count)
        return gv_fail(error, GV_ERROR_INVALID, "slot: the ring has slots 0 to %d", ring->count - 1);
    /* Frames that no plan suits are still taken, and dropped, so that the source can move on to ones that do.
     */
    void *const *slots = ring->slots && !engine->runner.outdated ? ring->slots + MAX(slot, 0) : nullptr;
    int count = slot < 0 && !engine->runner.outdated ? ring->count : 1;
    engine->runner.capturing = gv_source_start(gv_source_of(engine), slots, count, error);
    return engine->runner.capturing;
}

static bool knows_layout(const gv_engine *engine) {
    return engine->plan->described || engine->runner.outdated;
}

bool gv_run_start_capture(gv_engine *engine, GError **error) {
    return !knows_layout(engine) || start_capture(engine, error);
}

bool gv_run_sync_capture(gv_engine *engine, GError **error) {
    bool wanted = (engine->running || gv_snapshot_is_open(engine)) && knows_layout(engine);
    if (!wanted)
        gv_run_stop_capture(engine);
    return !wanted || engine->runner.capturing || start_capture(engine, error);
}

void gv_run_drop(gv_engine *engine, int cause, uint64_t count) {
    gv_snapshot_interrupt(engine, "a frame was dropped");
    GV_LOCKED(&engine->lock);
    engine->counters.dropped[cause] += count;
}
