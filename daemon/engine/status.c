/* The engine's state, and its part of `status`. */
#include "engine/private.h"
#include "engine/unpacked.h"

const char *const gv_state_names[] = {"stopped", "running", "waiting", "fault"};

const char *gv_drop_name(int cause) {
    static const char *const own[] = {"late", "unusable", "failed"};
    return cause < GV_DROP_COUNT ? gv_drop_cause_names[cause] : own[cause - GV_DROP_COUNT];
}

static gv_state state_of(const gv_engine *engine) {
    if (engine->fault || engine->device_lost)
        return GV_STATE_FAULT;
    if (!engine->running)
        return GV_STATE_STOPPED;
    bool unreached = engine->plan->source_type == GV_SOURCE_CAMERA && !engine->plan->described;
    return engine->waiting || unreached ? GV_STATE_WAITING : GV_STATE_RUNNING;
}

gv_state gv_engine_state(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return state_of(engine);
}

bool gv_engine_wait_idle(gv_engine *engine, int64_t timeout_ns) {
    int64_t deadline = gv_clock_steady() + timeout_ns;
    GV_LOCKED(&engine->lock);
    while (engine->running && !engine->fault && gv_cond_wait_until(&engine->changed, &engine->lock, deadline))
        continue;
    return !engine->running || engine->fault;
}

void gv_engine_set_condition(gv_engine *engine, char **condition, const char *why) {
    if (g_strcmp0(*condition, why) == 0)
        return;
    gv_state state = GV_STATE_STOPPED;
    {
        GV_LOCKED(&engine->lock);
        g_free(*condition);
        *condition = g_strdup(why);
        state = state_of(engine);
        pthread_cond_broadcast(&engine->changed);
    }
    if (state == GV_STATE_WAITING)
        gv_pipeline_notify(engine->plan->pipeline, GV_NOTICE_INTERRUPTION);
    bool fault = condition == &engine->fault;
    cJSON *details = cJSON_CreateObject();
    cJSON_AddStringToObject(details, "state", gv_state_names[state]);
    if (why)
        gv_engine_event(engine, fault ? GV_EVENT_ERROR : GV_EVENT_WARNING, "state", details, "%s", why);
    else
        gv_engine_event(engine, GV_EVENT_INFO, "state", details,
                        fault ? "the fault is over" : "the wait is over");
}

static void put_number(cJSON *object, const char *path, double number) {
    gv_json_put(object, path, cJSON_CreateNumber(number));
}

static void add_counters(cJSON *status, const gv_counters *counters) {
    uint64_t dropped = 0;
    cJSON *causes = cJSON_CreateObject();
    for (int cause = 0; cause < GV_DROP_CAUSES; cause++) {
        dropped += counters->dropped[cause];
        put_number(causes, gv_drop_name(cause), (double)counters->dropped[cause]);
    }
    put_number(status, "frames.acquired", (double)counters->acquired);
    put_number(status, "frames.processed", (double)counters->processed);
    put_number(status, "frames.dropped", (double)dropped);
    gv_json_put(status, "frames.dropped_by", causes);
    put_number(status, "field.solved", (double)counters->solved);
    put_number(status, "field.skipped", (double)counters->skipped);
    put_number(status, "field.withheld", (double)counters->withheld);
    put_number(status, "field.points", counters->points);
    if (counters->advice)
        gv_json_put(status, "field.advice", cJSON_CreateString(counters->advice));
    put_number(status, "field.ok", counters->ok);
    put_number(status, "field.measurable", counters->measurable);
}

static void add_memory(cJSON *status, const gv_plan *plan) {
    const gv_ring *ring = plan->ring->object;
    gv_memory_usage usage;
    gv_backend_usage(plan->backend, &usage);
    cJSON *memory = cJSON_AddObjectToObject(status, "memory");
    cJSON_AddStringToObject(memory, "mode", ring->mode);
    put_number(memory, "buffers", ring->count);
    put_number(memory, "ring_bytes", (double)ring->slot_bytes * ring->count);
    cJSON *host = cJSON_AddObjectToObject(memory, "host");
    cJSON *device = cJSON_AddObjectToObject(memory, "device");
    for (int purpose = 0; purpose < GV_PURPOSE_COUNT; purpose++) {
        put_number(host, gv_purpose_names[purpose], (double)usage.host[purpose]);
        put_number(device, gv_purpose_names[purpose], (double)usage.device[purpose]);
    }
    put_number(memory, "device_free", (double)usage.device_free);
    put_number(memory, "device_total", (double)usage.device_total);
}

static void add_plan(cJSON *status, const gv_plan *plan) {
    const gv_overview *overview = &plan->overview;
    cJSON_AddStringToObject(status, "backend", overview->backend);
    cJSON_AddStringToObject(status, "device", overview->device);
    cJSON_AddStringToObject(status, "instance", gv_settings_string(overview->settings, "instance"));
    put_number(status, "generation", (double)overview->generation);
    gv_json_put(status, "pipeline", cJSON_Duplicate(gv_settings_json(overview->settings, "pipeline"), true));
    gv_json_put(status, "source", gv_source_status(plan->source->object));
    if (overview->layout) {
        put_number(status, "image.width", overview->layout->width);
        put_number(status, "image.height", overview->layout->height);
        if (overview->layout->pair)
            put_number(status, "image.cameras", 2);
        gv_json_put(status, "image.dtype", cJSON_CreateString(gv_dtype_name(overview->layout->dtype)));
        gv_json_put(status, "image.colour", cJSON_CreateString(gv_unpacked_colour(overview->layout)));
    }
    if (plan->mask)
        cJSON_AddStringToObject(status, "mask", plan->mask_given ? "array" : "file");
    if (overview->frames >= 0)
        put_number(status, "frames.in_run", (double)overview->frames);
    add_memory(status, plan);
}

/* Returns the rate. */
static double add_latency(cJSON *latencies, const char *name, gv_meter *meter) {
    gv_meter_reading reading = gv_meter_read(meter);
    if (reading.per_second > 0) {
        cJSON *latency = cJSON_AddObjectToObject(latencies, name);
        put_number(latency, "p50", reading.median_ms);
        put_number(latency, "p99", reading.p99_ms);
    }
    return reading.per_second;
}

void gv_engine_status(gv_engine *engine, cJSON *status) {
    /* Copied first, so that the threads never wait while JSON is built. */
    pthread_mutex_lock(&engine->lock);
    g_autoptr(gv_plan) plan = gv_plan_ref(engine->plan);
    gv_state state = state_of(engine);
    gv_counters counters = engine->counters;
    gv_frame_info latest = engine->latest;
    const char *why = engine->fault ? engine->fault : engine->halt_reason;
    g_autofree char *message = g_strdup(why ? why : engine->waiting);
    if (!message && engine->no_zero)
        message = gv_zero_explain(engine->no_zero);
    bool has_reference = engine->reference != nullptr;
    int every = engine->every;
    pthread_mutex_unlock(&engine->lock);

    cJSON_AddStringToObject(status, "state", gv_state_names[state]);
    if (message)
        cJSON_AddStringToObject(status, "message", message);
    cJSON_AddStringToObject(status, "run", latest.run);
    cJSON_AddBoolToObject(status, "reference", has_reference);
    add_counters(status, &counters);
    add_plan(status, plan);
    cJSON *latencies = cJSON_AddObjectToObject(status, "latency_ms");
    double frame_rate = add_latency(latencies, "frame", &engine->frame_meter);
    double field_rate = add_latency(latencies, "field", &engine->field_meter);
    add_latency(latencies, "gauges", &engine->urgent_meter);
    put_number(status, "fps", state == GV_STATE_STOPPED ? 0 : frame_rate);
    put_number(status, "field.fps", state == GV_STATE_STOPPED ? 0 : field_rate);
    put_number(status, "field.every", every);
    GV_EACH_SINK(sink, engine) {
        if (sink->ops->status)
            sink->ops->status(sink->self, status);
    }
}
