/* The side of a snapshot that asks and waits. */
#include "engine/private.h"

static bool set_snapshot(gv_engine *engine, gv_snapshot *snapshot, GError **error) {
    const gv_ring *ring = engine->plan->ring->object;
    int slot = snapshot->request->slot;
    if (slot >= 0 && engine->running)
        return gv_fail(error, GV_ERROR_STATE, "slot: a slot can be chosen only when stopped");
    if (slot >= ring->count)
        return gv_fail(error, GV_ERROR_INVALID, "slot: the ring has slots 0 to %d", ring->count - 1);
    if (slot >= 0 && engine->plan->described && !ring->slots)
        return gv_fail(error, GV_ERROR_STATE,
                       "slot: in the driver memory mode the buffers are the source's own");
    if (engine->runner.outdated)
        return gv_fail(error, GV_ERROR_STATE, "%s", engine->fault);
    if (!engine->running)
        gv_run_stop_capture(engine);
    /* Files do not move on while stopped: a snap shows the frame that the last readings are of. */
    if (!engine->running && snapshot->request->count == 0 && engine->plan->source_type == GV_SOURCE_FILES)
        gv_source_seek(engine->plan->source->object, MAX(engine->progress.position - 1, 0), nullptr);
    GV_LOCKED(&engine->lock);
    engine->snapshot = snapshot;
    return true;
}

/* False once a whole time-out has passed without a frame. */
static bool wait_for_frames(gv_engine *engine, const gv_snapshot *snapshot) {
    GV_LOCKED(&engine->lock);
    for (int seen = -1; !snapshot->done && snapshot->taken > seen && !engine->snapshots_closed;) {
        int64_t deadline = gv_clock_steady() + snapshot->request->timeout_ns;
        seen = snapshot->taken;
        while (!snapshot->done && !engine->snapshots_closed &&
               gv_cond_wait_until(&engine->changed, &engine->lock, deadline))
            continue;
    }
    return snapshot->done;
}

static void give_up(gv_engine *engine) {
    gv_engine_pause(engine);
    g_autoptr(GError) error =
        g_error_new(GV_ERROR, GV_ERROR_UNAVAILABLE, "no frame came in time%s%s", engine->waiting ? ": " : "",
                    engine->waiting ? engine->waiting : "");
    gv_snapshot_fail(engine, error);
    gv_engine_resume(engine);
}

bool gv_engine_snapshot(gv_engine *engine, const gv_snapshot_request *request, gv_array_list *arrays,
                        cJSON *reply, GError **error) {
    GV_LOCKED(&engine->snapshot_turn);
    gv_snapshot snapshot = {.request = request, .arrays = arrays, .reply = reply};
    gv_engine_pause(engine);
    bool set = set_snapshot(engine, &snapshot, error);
    gv_engine_resume(engine);
    if (set && !wait_for_frames(engine, &snapshot))
        give_up(engine);
    if (snapshot.error)
        g_propagate_error(error, snapshot.error);
    return set && !snapshot.error;
}

void gv_engine_close_snapshots(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    engine->snapshots_closed = true;
    pthread_cond_broadcast(&engine->changed);
}
