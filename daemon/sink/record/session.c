#include "sink/record/session_impl.h"

#include "base/clock.h"
#include "base/wall_clock.h"
#include "store/hdf.h"

#include <string.h>
#include <unistd.h>

enum { FIELD_LINGER_NS = 1000000000 };

gv_session *gv_session_new(const char *path, const gv_record_options *options, gv_engine *engine,
                           const gv_fatigue *fatigue, GError **error) {
    if (!gv_hdf_check_library(error))
        return nullptr;
    gv_spool *spool = gv_spool_new(options->buffer_bytes, options->ready_bytes, error);
    gv_disk *disk = spool ? gv_disk_create(path, error) : nullptr;
    if (!disk) {
        gv_spool_free(spool);
        return nullptr;
    }
    gv_session *session = g_new0(gv_session, 1);
    session->path = g_strdup(path);
    session->title = g_filename_display_basename(path);
    if (g_str_has_suffix(session->title, ".h5"))
        session->title[strlen(session->title) - strlen(".h5")] = '\0';
    session->engine = engine;
    session->fatigue = fatigue;
    session->disk = disk;
    session->spool = spool;
    session->early_events = g_ptr_array_new_with_free_func(g_free);
    pthread_mutex_init(&session->lock, nullptr);
    gv_timeline_init(&session->timeline, options);
    session->holds_clock = engine != nullptr;
    if (session->holds_clock)
        gv_wall_hold();
    return session;
}

/* A step of the time of day must not reach the rows of a live recording. */
static void release_clock(gv_session *session) {
    if (atomic_exchange(&session->holds_clock, false))
        gv_wall_release();
}

/* Leaves no empty file behind. */
static void abandon(gv_session *session) {
    pthread_mutex_lock(&session->lock);
    gv_disk *disk = g_steal_pointer(&session->disk);
    pthread_mutex_unlock(&session->lock);
    if (disk) {
        unlink(session->path);
        gv_disk_close(disk, nullptr);
    }
}

void gv_session_free(gv_session *session) {
    if (!session)
        return;
    abandon(session);
    gv_intake_free(session->intake);
    release_clock(session);
    gv_spool_free(session->spool);
    g_ptr_array_unref(session->early_events);
    g_clear_error(&session->failure);
    g_free(session->mask_digest);
    g_free(session->title);
    g_free(session->path);
    g_free(session);
}

static gv_intake *intake_of(gv_session *session) {
    pthread_mutex_lock(&session->lock);
    gv_intake *intake = session->intake;
    pthread_mutex_unlock(&session->lock);
    return intake;
}

static bool trails(const gv_session *session, gv_table_id table) {
    const gv_timeline *timeline = &session->timeline;
    return gv_intake_shape(session->intake)->columns[table].count > 0 &&
           gv_row_key_compare(timeline->reached[table], timeline->latest) < 0;
}

void gv_session_steer(gv_session *session) {
    if (!session->intake)
        return;
    const gv_timeline *timeline = &session->timeline;
    gv_scribe *scribe = gv_intake_scribe(session->intake);
    gv_scribe_keep_from(scribe, timeline->start, timeline->phase == GV_PHASE_ARMED);
    if (timeline->phase != GV_PHASE_ENDING)
        return;
    bool awaited = false;
    for (int table = GV_TABLE_FRAMES; session->running && table <= GV_TABLE_CHANNELS; table++)
        awaited |= trails(session, table);
    gv_scribe_end_at(scribe, awaited ? gv_clock_steady() + session->linger_ns : 0);
}

static bool lay_out(gv_session *session, const gv_outline *outline, GError **error) {
    const gv_record_options *options = &session->timeline.options;
    pthread_mutex_lock(&session->lock);
    gv_intake *intake = !session->disk
                            ? nullptr
                            : gv_intake_new(session->disk, session->spool, session->title,
                                            gv_shape_of(outline, options), options, session->engine, error);
    bool ok = intake || !session->disk;
    if (intake) {
        session->intake = intake;
        session->disk = nullptr;
    }
    pthread_mutex_unlock(&session->lock);
    for (guint i = 0; intake && i < session->early_events->len; i++)
        gv_session_note_event(session, session->early_events->pdata[i], gv_clock_wall());
    return ok;
}

static void fail(gv_session *session, const GError *failure) {
    pthread_mutex_lock(&session->lock);
    if (!session->failure)
        session->failure = g_error_copy(failure);
    pthread_mutex_unlock(&session->lock);
    if (session->engine)
        gv_engine_event(session->engine, GV_EVENT_ERROR, "record_failed", nullptr,
                        "the recording %s failed: %s", session->title, failure->message);
    gv_session_run_ended(session);
    gv_session_end(session);
}

bool gv_session_configure(gv_session *session, const gv_outline *outline, const cJSON *source,
                          GError **error) {
    pthread_mutex_lock(&session->lock);
    bool ending = session->timeline.phase == GV_PHASE_ENDING;
    session->lossless = outline->lossless;
    session->timeline.withholds =
        strcmp(gv_settings_string(outline->settings, "correlation.on_failure"), "skip") == 0;
    session->linger_ns =
        FIELD_LINGER_NS + (int64_t)(gv_settings_number(outline->settings, "load.max_gap") * 1e9);
    gv_timeline_states_stale(&session->timeline);
    pthread_mutex_unlock(&session->lock);
    if (ending || !outline->layout)
        return true;
    GError *failure = nullptr;
    if (intake_of(session) ? gv_session_accepts(session, outline, &failure)
                           : lay_out(session, outline, &failure)) {
        gv_session_note_settings(session, outline, source);
        return true;
    }
    fail(session, failure);
    g_propagate_error(error, failure);
    return false;
}

bool gv_session_accepts(gv_session *session, const gv_outline *next, GError **error) {
    gv_intake *intake = intake_of(session);
    if (!intake || gv_session_closed(session))
        return true;
    g_autoptr(gv_recording_shape) shape = gv_shape_of(next, &session->timeline.options);
    const char *table = gv_recording_shape_difference(gv_intake_shape(intake), shape);
    return !table || gv_fail(error, GV_ERROR_STATE,
                             "this would change the shape of %s in the recording %s: stop recording first",
                             table, session->title);
}

void gv_session_run_ended(gv_session *session) {
    pthread_mutex_lock(&session->lock);
    session->running = false;
    gv_session_steer(session);
    pthread_mutex_unlock(&session->lock);
}

bool gv_session_trigger(gv_session *session, const char *reason) {
    pthread_mutex_lock(&session->lock);
    bool armed = session->timeline.phase == GV_PHASE_ARMED;
    int64_t seq = session->timeline.latest.seq;
    gv_timeline_trigger(&session->timeline);
    gv_session_steer(session);
    pthread_mutex_unlock(&session->lock);
    if (armed && session->engine) {
        cJSON *details = cJSON_CreateObject();
        cJSON_AddStringToObject(details, "name", session->title);
        cJSON_AddNumberToObject(details, "trigger_seq", (double)seq);
        gv_engine_event(session->engine, GV_EVENT_INFO, "record_trigger", details,
                        "%s triggered the recording %s at frame %" G_GINT64_FORMAT, reason, session->title,
                        seq);
    }
    return armed;
}

void gv_session_end(gv_session *session) {
    pthread_mutex_lock(&session->lock);
    gv_timeline_end(&session->timeline);
    gv_session_steer(session);
    if (!session->intake && !session->failure)
        gv_error_set(&session->failure, GV_ERROR_UNAVAILABLE, "no frame arrived, so %s was not made",
                     session->path);
    pthread_mutex_unlock(&session->lock);
    abandon(session);
}

static bool await(gv_session *session, gv_scribe_stage stage, int64_t timeout_ns, GError **error) {
    gv_intake *intake = intake_of(session);
    if (intake) {
        gv_scribe_await(gv_intake_scribe(intake), stage, timeout_ns);
        if (!gv_scribe_check(gv_intake_scribe(intake), error))
            return false;
    }
    pthread_mutex_lock(&session->lock);
    bool ok = !session->failure;
    if (!ok)
        g_propagate_error(error, g_error_copy(session->failure));
    pthread_mutex_unlock(&session->lock);
    return ok;
}

bool gv_session_await_open(gv_session *session, int64_t timeout_ns, GError **error) {
    return await(session, GV_SCRIBE_WRITING, timeout_ns, error);
}

bool gv_session_await_close(gv_session *session, int64_t timeout_ns, GError **error) {
    return await(session, GV_SCRIBE_DONE, timeout_ns, error);
}

bool gv_session_is_laid_out(gv_session *session) {
    return intake_of(session) != nullptr;
}

bool gv_session_closed(gv_session *session) {
    pthread_mutex_lock(&session->lock);
    bool closed = session->intake ? gv_scribe_await(gv_intake_scribe(session->intake), GV_SCRIBE_DONE, 0) ==
                                        GV_SCRIBE_DONE
                                  : !session->disk;
    pthread_mutex_unlock(&session->lock);
    if (closed)
        release_clock(session);
    return closed;
}

bool gv_session_under_way(gv_session *session, bool *armed, int64_t *kept) {
    pthread_mutex_lock(&session->lock);
    gv_phase phase = session->timeline.phase;
    *kept = session->timeline.kept;
    pthread_mutex_unlock(&session->lock);
    *armed = phase == GV_PHASE_ARMED;
    return phase != GV_PHASE_ENDING && !gv_session_closed(session);
}

int64_t gv_session_lost(gv_session *session) {
    gv_intake *intake = intake_of(session);
    return intake ? gv_losses_total(gv_intake_losses(intake)) : 0;
}

void gv_session_status(gv_session *session, cJSON *record) {
    static const char *const phases[] = {"armed", "recording", "closing"};
    g_autoptr(GError) failure = nullptr;
    bool closed = gv_session_closed(session), ok = await(session, GV_SCRIBE_DONE, 0, &failure);
    pthread_mutex_lock(&session->lock);
    const char *state = !ok ? "failed" : closed ? "idle" : phases[session->timeline.phase];
    gv_intake *intake = session->intake;
    pthread_mutex_unlock(&session->lock);

    g_autofree char *path = g_filename_display_name(session->path);
    cJSON_AddStringToObject(record, "state", state);
    cJSON_AddStringToObject(record, "name", session->title);
    cJSON_AddStringToObject(record, "path", path);
    if (failure)
        cJSON_AddStringToObject(record, "error", failure->message);
    if (!intake) {
        cJSON_AddNumberToObject(record, "written", 0);
        return;
    }
    gv_scribe_status(gv_intake_scribe(intake), record);
    gv_losses_status(gv_intake_losses(intake), record);
}
