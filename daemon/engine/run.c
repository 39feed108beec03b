/* A run: beginning and ending it, and answering what the source reports. */
#include "engine/private.h"
#include "source/replay_hint.h"

#include <inttypes.h>
#include <string.h>

static void report_drops(gv_engine *engine) {
    pthread_mutex_lock(&engine->lock);
    gv_counters counters = engine->counters;
    pthread_mutex_unlock(&engine->lock);
    if (memcmp(counters.dropped, engine->runner.reported, sizeof counters.dropped) == 0)
        return;
    cJSON *details = cJSON_CreateObject();
    cJSON *causes = cJSON_AddObjectToObject(details, "dropped_by");
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int cause = 0; cause < GV_DROP_CAUSES; cause++) {
        uint64_t count = counters.dropped[cause] - engine->runner.reported[cause];
        engine->runner.reported[cause] = counters.dropped[cause];
        if (count == 0)
            continue;
        cJSON_AddNumberToObject(causes, gv_drop_name(cause), (double)count);
        g_string_append_printf(text, "%s%" PRIu64 " %s", text->len ? ", " : "", count, gv_drop_name(cause));
    }
    gv_engine_event(engine, GV_EVENT_WARNING, "dropped", details, "frames dropped: %s", text->str);
}

static void report_field_rate(gv_engine *engine) {
    int every = engine->every;
    if ((every > 1) == (engine->runner.reported_every > 1))
        return;
    engine->runner.reported_every = every;
    cJSON *details = cJSON_CreateObject();
    cJSON_AddNumberToObject(details, "every", every);
    if (every > 1)
        gv_engine_event(engine, GV_EVENT_WARNING, "field_rate", details,
                        "the field cannot keep the camera's rate, and takes one frame in %d", every);
    else
        gv_engine_event(engine, GV_EVENT_INFO, "field_rate", details, "the field takes every frame again");
}

/* Once a second, so that a flood of trouble makes no flood of events. */
static void report(gv_engine *engine) {
    int64_t now = gv_clock_steady();
    if (engine->inputs || now - engine->runner.last_report < GV_SECOND)
        return;
    engine->runner.last_report = now;
    report_drops(engine);
    report_field_rate(engine);
}

static void flush_sinks(gv_engine *engine) {
    GV_EACH_SINK(sink, engine) {
        g_autoptr(GError) error = nullptr;
        if (!sink->ops->flush || sink->ops->flush(sink->self, &error))
            continue;
        gv_engine_event(engine, GV_EVENT_ERROR, "output", nullptr, "%s", error->message);
        gv_engine_halt(engine, error->message);
    }
}

void gv_run_finish(gv_engine *engine) {
    if (!engine->running)
        return;
    gv_run_stop_capture(engine);
    gv_field_thread_drain(engine);
    if (!engine->inputs)
        report_drops(engine);
    cJSON *details = cJSON_CreateObject();
    cJSON_AddNumberToObject(details, "frames", (double)engine->runner.seq);
    gv_engine_event(engine, GV_EVENT_INFO, "stop", details, "stopped after %" PRId64 " frames",
                    engine->runner.seq);
    flush_sinks(engine);
    GV_LOCKED(&engine->lock);
    engine->running = false;
    pthread_cond_broadcast(&engine->changed);
}

static void fail_source(gv_engine *engine, const GError *error) {
    gv_snapshot_fail(engine, error);
    gv_run_stop_capture(engine);
    if (engine->running)
        gv_engine_set_condition(engine, &engine->fault, error->message);
    gv_run_finish(engine);
}

static void handle_drop(gv_engine *engine, const gv_capture *capture, const GError *error) {
    if (error && gv_throttle_passes(engine, &engine->runner.throttle))
        gv_engine_event(engine, GV_EVENT_ERROR, "invalid_frame", nullptr, "%s", error->message);
    uint64_t count = engine->running ? capture->dropped : 0;
    if (engine->running && engine->runner.count)
        count = MIN(count, (uint64_t)(engine->runner.count - engine->runner.seq));
    engine->runner.seq += (int64_t)count;
    gv_snapshot_interrupt(engine, "a frame was dropped");
    GV_LOCKED(&engine->lock);
    engine->counters.acquired += count;
    engine->counters.dropped[capture->cause] += count;
}

static void apply_recorded_settings(gv_engine *engine, const cJSON *patch) {
    g_autoptr(GError) error = nullptr;
    const gv_settings *before = engine->plan->overview.settings;
    g_autoptr(gv_settings) settings = gv_settings_patch(before, patch, &error);
    /* The frame in hand lies in the ring. */
    if (settings && (gv_settings_cost(before, settings) & (GV_REBUILDS_SOURCE | GV_REBUILDS_RING)))
        gv_error_set(&error, GV_ERROR_INVALID, "it would change the source or the ring");
    if (error || !gv_change_now(engine, &(gv_plan_order){.settings = settings}, &error))
        gv_engine_event(engine, GV_EVENT_WARNING, "replay", nullptr,
                        "a recorded change of settings is left out: %s", error->message);
}

static void note_arrival(gv_engine *engine, int64_t arrival, int64_t frames) {
    int64_t interval = (arrival - engine->runner.last_arrival) / MAX(frames, 1);
    int64_t mean = engine->runner.interval_ns;
    if (engine->runner.last_arrival)
        engine->runner.interval_ns = mean ? mean + (interval - mean) / 16 : interval;
    engine->runner.last_arrival = arrival;
}

/* With the lock held. */
static void note_progress(gv_engine *engine, const gv_capture *capture) {
    gv_progress *progress = &engine->progress;
    progress->time_ns = capture->time_ns;
    progress->interval_ns = capture->from_file ? 0 : engine->runner.interval_ns;
    progress->remaining = engine->runner.count ? MAX(engine->runner.count - engine->runner.seq, 1) : 0;
    progress->position = capture->position;
    g_strlcpy(progress->name, capture->name, sizeof progress->name);
}

static void handle_frame(gv_engine *engine, const gv_capture *capture) {
    if (engine->running && !engine->runner.outdated && capture->replay && capture->replay->settings)
        apply_recorded_settings(engine, capture->replay->settings);
    gv_frame_info info = engine->latest;
    info.frame_id = capture->frame_id;
    info.time_ns = capture->time_ns;
    info.camera_ns = capture->camera_ns;
    info.taken_ns = capture->from_file ? capture->taken_ns : capture->time_ns;
    info.arrival_ns = capture->arrival_ns;
    g_strlcpy(info.name, capture->name, sizeof info.name);
    if (engine->running) {
        note_arrival(engine, capture->arrival_ns, engine->runner.seq - info.seq);
        info.seq = engine->runner.seq++;
        pthread_mutex_lock(&engine->lock);
        engine->latest = info;
        note_progress(engine, capture);
        engine->counters.acquired++;
        pthread_mutex_unlock(&engine->lock);
        info.replay = capture->replay;
        if (engine->runner.outdated)
            gv_run_drop(engine, GV_DROP_UNUSABLE, 1);
        else
            gv_frame_thread_process(engine, capture, &info);
    } else {
        info.seq = -1;
        gv_frame_thread_peek(engine, capture, &info);
    }
    gv_source_release(gv_source_of(engine), capture->slot);
}

static void handle_layout(gv_engine *engine) {
    g_autoptr(GError) error = nullptr;
    gv_run_stop_capture(engine);
    gv_engine_set_condition(engine, &engine->waiting, nullptr);
    engine->runner.outdated = true;
    if (gv_change_now(engine, &(gv_plan_order){.settings = engine->plan->overview.settings, .describe = true},
                      &error))
        return;
    g_prefix_error(&error, "the source's frames do not suit the settings: ");
    gv_snapshot_fail(engine, error);
    gv_engine_set_condition(engine, &engine->fault, error->message);
}

/* A stream that programs push to is as ready before its first frame as between any two. */
static void handle_wait(gv_engine *engine, const GError *why) {
    const gv_plan *plan = engine->plan;
    if (plan->source_type != GV_SOURCE_STREAM ||
        *gv_settings_string(plan->overview.settings, "source.upstream"))
        gv_engine_set_condition(engine, &engine->waiting, why ? why->message : nullptr);
}

static void handle_end(gv_engine *engine) {
    if (engine->running) {
        gv_run_finish(engine);
        return;
    }
    gv_run_stop_capture(engine);
    gv_source_rewind(gv_source_of(engine));
}

bool gv_run_step(gv_engine *engine, int64_t timeout_ns) {
    g_autoptr(GError) error = nullptr;
    gv_capture capture = {};
    gv_source_event event = GV_SOURCE_FAILED;
    if (gv_run_sync_capture(engine, &error))
        event = gv_source_next(gv_source_of(engine), timeout_ns, &capture, &error);
    switch (event) {
    case GV_SOURCE_FRAME:
        handle_frame(engine, &capture);
        break;
    case GV_SOURCE_DROPPED:
        handle_drop(engine, &capture, error);
        break;
    case GV_SOURCE_WAITING:
    case GV_SOURCE_RESUMED:
        handle_wait(engine, error);
        break;
    case GV_SOURCE_LAYOUT:
        handle_layout(engine);
        break;
    case GV_SOURCE_END:
        handle_end(engine);
        break;
    case GV_SOURCE_FAILED:
        fail_source(engine, error);
        break;
    case GV_SOURCE_IDLE:
        gv_learning_catch_up(engine, false);
        break;
    }
    if (engine->halt || (engine->runner.count && engine->runner.seq >= engine->runner.count))
        gv_run_finish(engine);
    report(engine);
    return event != GV_SOURCE_IDLE;
}

static void clear_passing_fault(gv_engine *engine) {
    if (!engine->runner.outdated)
        gv_engine_set_condition(engine, &engine->fault, nullptr);
}

/* A watched folder does not begin again. */
static void go_to(gv_engine *engine, const gv_progress *place) {
    bool stays = !place->position && gv_settings_bool(engine->plan->overview.settings, "source.watch");
    gv_source_rewind(gv_source_of(engine));
    if (place->position)
        gv_source_seek(gv_source_of(engine), place->position, *place->name ? place->name : nullptr);
    GV_LOCKED(&engine->lock);
    if (stays)
        engine->progress.remaining = place->remaining;
    else
        engine->progress = *place;
}

static bool begin_run(gv_engine *engine, const gv_progress *from, GError **error) {
    int64_t count = from->remaining;
    if (engine->device_lost)
        return gv_fail(error, GV_ERROR_DEVICE_LOST, "the GPU is lost");
    /* Whatever refused the source's frames, a recording perhaps, may be gone by now. */
    if (engine->runner.outdated)
        handle_layout(engine);
    if (engine->running && count == 0 && engine->runner.count == 0) {
        engine->runner.may_retake |= engine->fault != nullptr;
        return true;
    }
    gv_run_finish(engine);
    gv_run_stop_capture(engine);
    go_to(engine, from);
    if (gv_snapshot_slot(engine) >= 0)
        return gv_fail(error, GV_ERROR_STATE, "a snap into one slot is still waiting for its frame");
    if (!gv_run_start_capture(engine, error))
        return false;
    const gv_ring *ring = engine->plan->ring->object;
    engine->runner.count = count;
    engine->runner.patient = count > 0 && count <= ring->count;
    engine->runner.may_retake = true;
    engine->runner.seq = engine->runner.interval_ns = 0;
    engine->runner.last_field_seq = G_MININT;
    clear_passing_fault(engine);
    g_autofree char *run = g_uuid_string_random();
    pthread_mutex_lock(&engine->lock);
    g_strlcpy(engine->latest.run, run, sizeof engine->latest.run);
    engine->latest.seq = -1;
    g_clear_pointer(&engine->halt_reason, g_free);
    engine->halt = false;
    engine->running = true;
    pthread_mutex_unlock(&engine->lock);
    gv_pipeline_notify(engine->plan->pipeline, GV_NOTICE_INTERRUPTION);
    gv_engine_event(engine, GV_EVENT_INFO, "start", nullptr, "started on the %s source",
                    engine->plan->source_name);
    return true;
}

bool gv_engine_carry_on(gv_engine *engine, const gv_progress *from, bool run, GError **error) {
    gv_engine_pause(engine);
    if (!run)
        go_to(engine, from);
    bool done = !run || begin_run(engine, from, error);
    gv_engine_resume(engine);
    return done;
}

bool gv_engine_start(gv_engine *engine, int64_t count, GError **error) {
    return gv_engine_carry_on(engine, &(gv_progress){.remaining = count}, true, error);
}

void gv_engine_stop(gv_engine *engine) {
    gv_engine_pause(engine);
    gv_run_finish(engine);
    clear_passing_fault(engine);
    gv_engine_resume(engine);
}
