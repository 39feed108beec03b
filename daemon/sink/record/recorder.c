#include "sink/record/recorder.h"

#include "base/clock.h"
#include "recording/parts.h"
#include "sink/record/memo.h"
#include "sink/record/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { READY_FRAMES = 32 };
constexpr int64_t REPLY_WITHIN_NS = 4000000000;

struct gv_recorder {
    gv_engine *engine;
    gv_channels *channels;
    atomic_size_t live_frame_bytes; /* 0 for a source that can wait */
    /* Readers nest, since taking a message may raise an event; the default kind of lock allows that. */
    pthread_rwlock_t lock;
    gv_session *session; /* the present or the last; only commands change it */
    cJSON *memo;         /* of that session */
    bool open;           /* no command has ended that session yet */
    char *_Atomic check; /* the last check's event, which every later recording gets; or NULL */
    cJSON *source;       /* the source's facts when the recording began */
};

static gv_session *borrow(gv_recorder *recorder) {
    pthread_rwlock_rdlock(&recorder->lock);
    return recorder->session;
}

static void give_back(gv_recorder *recorder) {
    pthread_rwlock_unlock(&recorder->lock);
}

static bool wants(void *self, gv_topic topic, const gv_frame_info *frame) {
    gv_session *session = borrow(self);
    bool wanted = topic == GV_TOPIC_EVENT || (session && gv_session_wants(session, topic, frame));
    give_back(self);
    return wanted;
}

static void take(void *self, const gv_message *message) {
    gv_recorder *recorder = self;
    if (message->topic == GV_TOPIC_EVENT && strcmp(gv_json_string(message->json, "type", ""), "check") == 0)
        g_free(atomic_exchange(&recorder->check, gv_json_print(message->json)));
    gv_session *session = borrow(self);
    if (session)
        gv_session_take(session, message);
    give_back(self);
}

static void take_sample(void *self, int channel, int64_t time_ns, double value) {
    gv_session *session = borrow(self);
    if (session)
        gv_session_take_sample(session, channel, time_ns, value);
    give_back(self);
}

static bool accepts(void *self, const gv_overview *next, GError **error) {
    gv_session *session = borrow(self);
    bool ok = !session || gv_session_accepts(session, next, error);
    give_back(self);
    return ok;
}

static cJSON *source_facts(gv_engine *engine) {
    gv_source *source = gv_engine_borrow_source(engine);
    cJSON *facts = source ? gv_source_status(source) : nullptr;
    gv_engine_return_source(engine, source);
    return facts;
}

/* A recording that began before the source was reached learns only now what it began with. */
static void lay_out_late(gv_recorder *recorder, gv_session *session, const gv_overview *overview) {
    g_auto(gv_checkpoint) now = gv_engine_checkpoint(recorder->engine);
    const gv_reference *reference = gv_shared_object(now.reference);
    cJSON_Delete(recorder->source);
    recorder->source = source_facts(recorder->engine);
    if (gv_session_configure(session, overview, recorder->source, nullptr) && reference)
        gv_session_inherit_reference(session, &reference->image, &reference->info);
}

static void configure(void *self, const gv_overview *overview) {
    gv_recorder *recorder = self;
    recorder->live_frame_bytes =
        overview->layout && !overview->lossless ? gv_layout_bytes(overview->layout) : 0;
    gv_session *session = borrow(self);
    bool open = session && !gv_session_closed(session);
    if (open && !gv_session_is_laid_out(session))
        lay_out_late(recorder, session, overview);
    else if (open)
        gv_session_configure(session, overview, recorder->source, nullptr);
    give_back(self);
}

static bool flush(void *self, GError **error) {
    (void)error;
    gv_session *session = borrow(self);
    if (session)
        gv_session_run_ended(session);
    give_back(self);
    return true;
}

static void status(void *self, cJSON *reply) {
    cJSON *record = cJSON_AddObjectToObject(reply, "record");
    gv_session *session = borrow(self);
    if (session)
        gv_session_status(session, record);
    else
        cJSON_AddStringToObject(record, "state", "idle");
    give_back(self);
}

static gv_session *replace_session(gv_recorder *recorder, gv_session *session, cJSON *memo) {
    pthread_rwlock_wrlock(&recorder->lock);
    gv_session *previous = recorder->session;
    recorder->session = session;
    cJSON_Delete(recorder->memo);
    recorder->memo = memo;
    pthread_rwlock_unlock(&recorder->lock);
    return previous;
}

static void free_recorder(void *self) {
    gv_recorder *recorder = self;
    gv_channels_observe(recorder->channels, nullptr, nullptr);
    gv_session_free(replace_session(recorder, nullptr, nullptr));
    cJSON_Delete(recorder->source);
    g_free(recorder->check);
    g_free(recorder);
}

const gv_sink_ops gv_recorder_ops = {.name = "record",
                                     .wants = wants,
                                     .take = take,
                                     .accepts = accepts,
                                     .configure = configure,
                                     .flush = flush,
                                     .status = status,
                                     .free = free_recorder};

void gv_recorder_attach(gv_engine *engine, gv_channels *channels) {
    gv_recorder *recorder = g_new(gv_recorder, 1);
    *recorder = (gv_recorder){.engine = engine, .channels = channels, .lock = PTHREAD_RWLOCK_INITIALIZER};
    gv_channels_observe(channels, take_sample, recorder);
    gv_engine_add_sink(engine, &gv_recorder_ops, recorder);
}

typedef struct {
    gv_recorder *recorder;
    gv_session *session; /* the new one, and afterwards whichever is left over */
    cJSON *source, *memo;
} handover;

static bool install(void *data, const gv_overview *overview, const gv_image *reference,
                    const gv_frame_info *info, GError **error) {
    handover *change = data;
    if (!gv_session_configure(change->session, overview, change->source, error))
        return false;
    if (reference)
        gv_session_inherit_reference(change->session, reference, info);
    cJSON_Delete(change->recorder->source);
    change->recorder->source = g_steal_pointer(&change->source);
    change->session = replace_session(change->recorder, change->session, g_steal_pointer(&change->memo));
    return true;
}

static gv_settings *settings_with(gv_engine *engine, const cJSON *options, GError **error) {
    g_autoptr(gv_settings) settings = gv_engine_settings(engine);
    if (!options)
        return g_steal_pointer(&settings);
    g_autoptr(cJSON) patch = cJSON_CreateObject();
    cJSON_AddItemToObject(patch, "record", cJSON_Duplicate(options, true));
    g_autoptr(gv_settings) patched = gv_settings_patch(settings, patch, error);
    if (patched && gv_settings_differ(settings, patched, "record.directory")) {
        gv_error_set(error, GV_ERROR_DENIED, "record.directory is set in the daemon's configuration alone");
        return nullptr;
    }
    return g_steal_pointer(&patched);
}

static void note_last_check(gv_recorder *recorder, gv_session *session) {
    char *check = atomic_exchange(&recorder->check, nullptr), *none = nullptr;
    if (check)
        gv_session_note_event(session, check, gv_clock_wall());
    if (!atomic_compare_exchange_strong(&recorder->check, &none, check))
        g_free(check);
}

static void announce(gv_recorder *recorder, const char *name, const char *path,
                     const gv_record_options *chosen) {
    cJSON *details = cJSON_CreateObject();
    cJSON_AddStringToObject(details, "name", name);
    g_autofree char *file = g_filename_display_basename(path);
    bool later = chosen->lineage.part > 1;
    gv_engine_event(recorder->engine, GV_EVENT_INFO, "record_start", details, "%s %s%s%s",
                    chosen->trigger == GV_TRIGGER_NONE ? "recording" : "armed the recording", name,
                    later ? " again, into " : "", later ? file : "");
}

static bool open_session(gv_recorder *recorder, const cJSON *memo, gv_record_options *chosen,
                         GError **error) {
    chosen->ready_bytes = chosen->frames ? READY_FRAMES * recorder->live_frame_bytes : 0;
    chosen->lineage.part = (int64_t)gv_json_number(memo, "part", 1);
    g_strlcpy(chosen->lineage.test, gv_json_string(memo, "test", ""), sizeof chosen->lineage.test);
    g_autofree char *path = gv_parts_path(gv_json_string(memo, "first", ""), chosen->lineage.part);
    gv_session *session = gv_session_new(path, chosen, recorder->engine, error);
    if (!session)
        return false;

    note_last_check(recorder, session);
    handover change = {recorder, session, source_facts(recorder->engine), cJSON_Duplicate(memo, true)};
    bool ok = gv_engine_while_paused(recorder->engine, install, &change, error);
    gv_session_free(change.session);
    cJSON_Delete(change.source);
    cJSON_Delete(change.memo);
    recorder->open |= ok;
    if (!ok || !gv_session_await_open(session, REPLY_WITHIN_NS, error))
        return false;
    announce(recorder, gv_json_string(memo, "name", ""), path, chosen);
    return true;
}

bool gv_recorder_begin(gv_recorder *recorder, const char *name, const cJSON *options, GError **error) {
    if (recorder->session && !gv_session_closed(recorder->session))
        return gv_fail(error, GV_ERROR_STATE, "a recording is under way: stop it first");
    gv_record_options chosen;
    g_autoptr(gv_settings) settings = settings_with(recorder->engine, options, error);
    if (!settings || !gv_record_options_read(settings, &chosen, error))
        return false;
    g_autofree char *path = gv_record_path(settings, name, error);
    g_autoptr(cJSON) memo = path ? gv_memo_new(settings, name, path) : nullptr;
    return memo && open_session(recorder, memo, &chosen, error);
}

cJSON *gv_recorder_memo(gv_recorder *recorder) {
    bool armed = false;
    int64_t kept = 0;
    gv_session *session = borrow(recorder);
    cJSON *memo = session && gv_session_under_way(session, &armed, &kept)
                      ? gv_memo_now(recorder->memo, armed, kept)
                      : nullptr;
    give_back(recorder);
    return memo;
}

bool gv_recorder_carry_on(gv_recorder *recorder, const cJSON *memo, const gv_progress *stopped_at,
                          GError **error) {
    gv_record_options chosen;
    g_autoptr(gv_settings) in_force = gv_engine_settings(recorder->engine);
    g_autoptr(cJSON) next = gv_memo_next(memo, in_force, error);
    g_autoptr(gv_settings) settings =
        next ? settings_with(recorder->engine, gv_json_at(next, "record"), error) : nullptr;
    if (!settings || !gv_record_options_read(settings, &chosen, error))
        return false;
    chosen.interrupted_ns = stopped_at ? stopped_at->time_ns : 0;
    chosen.interval_ns = stopped_at ? stopped_at->interval_ns : 0;
    return open_session(recorder, next, &chosen, error);
}

bool gv_recorder_trigger(gv_recorder *recorder, GError **error) {
    return (recorder->session && gv_session_trigger(recorder->session, "a command")) ||
           gv_fail(error, GV_ERROR_STATE, "no recording is armed");
}

bool gv_recorder_end(gv_recorder *recorder, GError **error) {
    if (!recorder->open)
        return gv_fail(error, GV_ERROR_STATE, "nothing is being recorded");
    recorder->open = false;
    gv_session_end(recorder->session);
    return gv_session_await_close(recorder->session, REPLY_WITHIN_NS, error);
}
