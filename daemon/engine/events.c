/* Messages and events on their way to the sinks. */
#include "base/log.h"
#include "engine/private.h"

#include <string.h>

enum { EVENTS_PER_SECOND = 10 };

void gv_engine_add_sink(gv_engine *engine, const gv_sink_ops *ops, void *self) {
    gv_sink sink = {ops, self};
    pthread_rwlock_wrlock(&engine->sinks_lock);
    g_array_append_val(engine->sinks, sink);
    pthread_rwlock_unlock(&engine->sinks_lock);
}

void *gv_engine_sink(gv_engine *engine, const gv_sink_ops *ops) {
    for (unsigned i = 0; i < engine->sinks->len; i++)
        if (g_array_index(engine->sinks, gv_sink, i).ops == ops)
            return g_array_index(engine->sinks, gv_sink, i).self;
    return nullptr;
}

static bool wants(const gv_sink *sink, gv_topic topic, const gv_frame_info *frame) {
    return sink->ops->take && (!sink->ops->wants || sink->ops->wants(sink->self, topic, frame));
}

bool gv_sinks_want(gv_engine *engine, gv_topic topic, const gv_frame_info *frame) {
    GV_EACH_SINK(sink, engine) {
        if (wants(sink, topic, frame))
            return true;
    }
    return false;
}

void gv_sinks_free(gv_engine *engine) {
    while (engine->sinks->len > 0) {
        gv_sink sink = g_array_index(engine->sinks, gv_sink, engine->sinks->len - 1);
        pthread_rwlock_wrlock(&engine->sinks_lock);
        g_array_set_size(engine->sinks, engine->sinks->len - 1);
        pthread_rwlock_unlock(&engine->sinks_lock);
        if (sink.ops->free)
            sink.ops->free(sink.self);
    }
}

void gv_engine_emit(gv_engine *engine, const gv_message *message) {
    gv_message complete = *message;
    gv_frame_info latest;
    if (!message->frame) {
        GV_LOCKED(&engine->lock);
        latest = engine->latest;
        latest.time_ns = gv_clock_wall();
        complete.frame = &latest;
    }
    pthread_rwlock_rdlock(&engine->sinks_lock);
    GV_EACH_SINK(sink, engine) {
        if (wants(sink, complete.topic, complete.frame))
            sink->ops->take(sink->self, &complete);
    }
    pthread_rwlock_unlock(&engine->sinks_lock);
}

/* The comings and goings of a run are no news to someone who has just typed `analyze`. */
static bool is_routine(const char *type) {
    return g_strv_contains((const char *const[]){"start", "stop", "settings", "state", nullptr}, type);
}

void gv_engine_event(gv_engine *engine, gv_event_level level, const char *type, cJSON *details,
                     const char *format, ...) {
    static const char *const levels[] = {"info", "warning", "error"};
    static const int priorities[] = {LOG_INFO, LOG_WARNING, LOG_ERR};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!engine->inputs || level != GV_EVENT_INFO || !is_routine(type))
        gv_log(priorities[level], type, "%s", text);
    g_autoptr(cJSON) event = details ? details : cJSON_CreateObject();
    cJSON_AddStringToObject(event, "type", type);
    cJSON_AddStringToObject(event, "level", levels[level]);
    cJSON_AddStringToObject(event, "message", text);
    gv_engine_emit(engine, &(gv_message){.topic = GV_TOPIC_EVENT, .json = event});
}

void gv_engine_frame_event(gv_engine *engine, const gv_frame_info *frame, gv_event_level level,
                           const char *type, const char *text) {
    g_autofree char *number = g_strdup_printf("frame %" G_GINT64_FORMAT, frame->seq);
    cJSON *details = cJSON_CreateObject();
    cJSON_AddNumberToObject(details, "frame_seq", (double)frame->seq);
    gv_engine_event(engine, level, type, details, "%s: %s", *frame->name ? frame->name : number, text);
}

bool gv_throttle_passes(const gv_engine *engine, gv_throttle *throttle) {
    int64_t now = gv_clock_steady();
    if (now - throttle->since > GV_SECOND)
        *throttle = (gv_throttle){.since = now};
    return engine->inputs || ++throttle->count <= EVENTS_PER_SECOND;
}

void gv_engine_halt(gv_engine *engine, const char *reason) {
    GV_LOCKED(&engine->lock);
    if (!engine->halt_reason)
        engine->halt_reason = g_strdup(reason);
    engine->halt = true;
    if (engine->plan)
        gv_source_wake(engine->plan->source->object);
}

void gv_engine_note_error(gv_engine *engine, const GError *error) {
    if (!g_error_matches(error, GV_ERROR, GV_ERROR_DEVICE_LOST) ||
        atomic_exchange(&engine->device_lost, true))
        return;
    gv_engine_event(engine, GV_EVENT_ERROR, "device_lost", nullptr, "the GPU is lost: %s", error->message);
    gv_engine_halt(engine, "the GPU is lost");
}

void gv_engine_frame_failed(gv_engine *engine, gv_throttle *throttle, const GError *error) {
    if (gv_throttle_passes(engine, throttle))
        gv_engine_event(engine, GV_EVENT_ERROR, "failed", nullptr, "a frame could not be processed: %s",
                        error->message);
    gv_engine_note_error(engine, error);
}
