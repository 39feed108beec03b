#include "sink/record/session_impl.h"

#include "base/clock.h"
#include "base/wall_clock.h"
#include "recording/hdf.h"

#include <string.h>
#include <unistd.h>

enum { FIELD_LINGER_NS = 1000000000 };

gv_session *gv_session_new(const char *path, const gv_record_options *options, gv_engine *engine,
                           GError **error) {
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
    gv_row_queue_free(session->row_queue);
    release_clock(session);
    gv_spool_free(session->spool);
    g_ptr_array_unref(session->early_events);
    g_clear_error(&session->failure);
    g_free(session->mask_digest);
    g_free(session->title);
    g_free(session->path);
    g_free(session);
}

static gv_row_queue *row_queue_of(gv_session *session) {
    pthread_mutex_lock(&session->lock);
    gv_row_queue *row_queue = session->row_queue;
    pthread_mutex_unlock(&session->lock);
    return row_queue;
}

static bool trails(const gv_session *session, gv_table_id table) {
    const gv_timeline *timeline = &session->timeline;
    return gv_row_queue_shape(session->row_queue)->columns[table].count > 0 &&
           gv_row_key_compare(timeline->reached[table], timeline->latest) < 0;
}

void gv_session_steer(gv_session *session) {
    if (!session->row_queue)
        return;
    const gv_timeline *timeline = &session->timeline;
    gv_writer_thread *writer_thread = gv_row_queue_writer_thread(session->row_queue);
    gv_writer_thread_keep_from(writer_thread, timeline->start, timeline->phase == GV_PHASE_ARMED);
    if (timeline->phase != GV_PHASE_ENDING)
        return;
    bool awaited = false;
    for (int table = GV_TABLE_FRAMES; session->running && table < GV_TABLE_COUNT; table++)
        awaited |= gv_table_follows_frames(table) && trails(session, table);
    gv_writer_thread_end_at(writer_thread, awaited ? gv_clock_steady() + session->linger_ns : 0);
}

static bool lay_out(gv_session *session, const gv_overview *overview, GError **error) {
    const gv_record_options *options = &session->timeline.options;
    pthread_mutex_lock(&session->lock);
    gv_row_queue *row_queue =
        !session->disk ? nullptr
                       : gv_row_queue_new(session->disk, session->spool, session->title,
                                          gv_shape_of(overview, options), options, session->engine, error);
    bool ok = row_queue || !session->disk;
    if (row_queue) {
        session->row_queue = row_queue;
        session->disk = nullptr;
    }
    pthread_mutex_unlock(&session->lock);
    for (guint i = 0; row_queue && i < session->early_events->len; i++)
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

bool gv_session_configure(gv_session *session, const gv_overview *overview, const cJSON *source,
                          GError **error) {
    pthread_mutex_lock(&session->lock);
    bool ending = session->timeline.phase == GV_PHASE_ENDING;
    session->lossless = overview->lossless;
    session->timeline.withholds =
        gv_settings_choice(overview->settings, "correlation.on_failure") == GV_FAILURE_SKIP;
    session->linger_ns =
        FIELD_LINGER_NS + (int64_t)(gv_settings_number(overview->settings, "load.max_gap") * 1e9);
    gv_timeline_states_stale(&session->timeline);
    pthread_mutex_unlock(&session->lock);
    if (ending || !overview->layout)
        return true;
    GError *failure = nullptr;
    if (row_queue_of(session) ? gv_session_accepts(session, overview, &failure)
                              : lay_out(session, overview, &failure)) {
        gv_session_note_settings(session, overview, source);
        return true;
    }
    fail(session, failure);
    g_propagate_error(error, failure);
    return false;
}

bool gv_session_accepts(gv_session *session, const gv_overview *next, GError **error) {
    gv_row_queue *row_queue = row_queue_of(session);
    if (!row_queue || gv_session_closed(session))
        return true;
    g_autoptr(gv_recording_shape) shape = gv_shape_of(next, &session->timeline.options);
    const char *table = gv_recording_shape_difference(gv_row_queue_shape(row_queue), shape);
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
    if (!session->row_queue && !session->failure)
        gv_error_set(&session->failure, GV_ERROR_UNAVAILABLE, "no frame arrived, so %s was not made",
                     session->path);
    pthread_mutex_unlock(&session->lock);
    abandon(session);
}

static bool await(gv_session *session, gv_writer_thread_stage stage, int64_t timeout_ns, GError **error) {
    gv_row_queue *row_queue = row_queue_of(session);
    if (row_queue) {
        gv_writer_thread_await(gv_row_queue_writer_thread(row_queue), stage, timeout_ns);
        if (!gv_writer_thread_check(gv_row_queue_writer_thread(row_queue), error))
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
    return await(session, GV_WRITER_THREAD_WRITING, timeout_ns, error);
}

bool gv_session_await_close(gv_session *session, int64_t timeout_ns, GError **error) {
    return await(session, GV_WRITER_THREAD_DONE, timeout_ns, error);
}

bool gv_session_is_laid_out(gv_session *session) {
    return row_queue_of(session) != nullptr;
}

bool gv_session_closed(gv_session *session) {
    pthread_mutex_lock(&session->lock);
    bool closed = session->row_queue
                      ? gv_writer_thread_await(gv_row_queue_writer_thread(session->row_queue),
                                               GV_WRITER_THREAD_DONE, 0) == GV_WRITER_THREAD_DONE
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
    gv_row_queue *row_queue = row_queue_of(session);
    return row_queue ? gv_losses_total(gv_row_queue_losses(row_queue)) : 0;
}

void gv_session_status(gv_session *session, cJSON *record) {
    static const char *const phases[] = {"armed", "recording", "closing"};
    g_autoptr(GError) failure = nullptr;
    bool closed = gv_session_closed(session), ok = await(session, GV_WRITER_THREAD_DONE, 0, &failure);
    pthread_mutex_lock(&session->lock);
    const char *state = !ok ? "failed" : closed ? "idle" : phases[session->timeline.phase];
    gv_row_queue *row_queue = session->row_queue;
    pthread_mutex_unlock(&session->lock);

    g_autofree char *path = g_filename_display_name(session->path);
    cJSON_AddStringToObject(record, "state", state);
    cJSON_AddStringToObject(record, "name", session->title);
    cJSON_AddStringToObject(record, "path", path);
    if (failure)
        cJSON_AddStringToObject(record, "error", failure->message);
    if (!row_queue) {
        cJSON_AddNumberToObject(record, "written", 0);
        return;
    }
    gv_writer_thread_status(gv_row_queue_writer_thread(row_queue), record);
    gv_losses_status(gv_row_queue_losses(row_queue), record);
}
