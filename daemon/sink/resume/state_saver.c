#include "sink/resume/state_saver.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/sync.h"
#include "sink/record/recorder.h"
#include "sink/resume/progress_saver.h"
#include "source/camera/requests.h"

#include <string.h>

constexpr int64_t TICK_NS = 100000000;
constexpr int64_t ROUTINE_NS = 2000000000; /* the most that a loss of power costs of the progress note */
constexpr int64_t PATIENCE_NS = 1000000000;

struct gv_state_saver {
    gv_engine *engine;
    gv_progress_saver *progress_saver;
    gv_recorder *recorder;
    pthread_t thread;

    /* The thread's own. */
    gv_state_folder *state_folder;
    gv_saved written; /* what the manifest holds */
    cJSON *parcels;
    bool durable, failing;
    int64_t written_at, at_risk_since;

    pthread_mutex_t lock;
    pthread_cond_t stirred, saved;
    bool started, ending;
    int64_t asked, answered; /* rounds of saving */
    bool awaited;
    cJSON *named;
    cJSON *outcome; /* status.resume, or NULL */
};

/* With the lock held. */
static int64_t stir(gv_state_saver *saver) {
    pthread_cond_signal(&saver->stirred);
    return ++saver->asked;
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_EVENT;
}

/* With the lock held. */
static void note_outcome(gv_state_saver *saver, const cJSON *event) {
    const char *type = gv_json_string(event, "type", "");
    bool failed = strcmp(type, "resume_failed") == 0;
    if (!failed && strcmp(type, "resume") != 0)
        return;
    if (!saver->outcome) {
        saver->outcome = cJSON_CreateObject();
        cJSON_AddStringToObject(saver->outcome, "state", "resumed");
    }
    if (failed) {
        gv_json_put(saver->outcome, "state", cJSON_CreateString("failed"));
        gv_json_put(saver->outcome, "error", cJSON_Duplicate(gv_json_at(event, "message"), true));
    } else if (gv_json_at(event, "gap_s")) {
        gv_json_put(saver->outcome, "gap_s", cJSON_Duplicate(gv_json_at(event, "gap_s"), true));
    }
}

static void take(void *self, const gv_message *message) {
    gv_state_saver *saver = self;
    GV_LOCKED(&saver->lock);
    note_outcome(saver, message->json);
    stir(saver);
}

static void add_status(void *self, cJSON *status) {
    gv_state_saver *saver = self;
    GV_LOCKED(&saver->lock);
    if (saver->outcome)
        cJSON_AddItemToObject(status, "resume", cJSON_Duplicate(saver->outcome, true));
}

static gv_saved gather(gv_state_saver *saver) {
    gv_saved now = {.checkpoint = gv_engine_checkpoint(saver->engine),
                    .recording = gv_recorder_memo(saver->recorder)};
    gv_source *source = gv_engine_borrow_source(saver->engine);
    now.camera = gv_camera_changes(source);
    gv_engine_return_source(saver->engine, source);
    now.progress_note = gv_progress_saver_progress_note(saver->progress_saver);
    GV_LOCKED(&saver->lock);
    now.named = cJSON_Duplicate(saver->named, true);
    return now;
}

static bool same_recording(const cJSON *a, const cJSON *b) {
    static const char *const paths[] = {"test", "record.trigger"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (strcmp(gv_json_string(a, paths[i], ""), gv_json_string(b, paths[i], "")) != 0)
            return false;
    return true;
}

/* Whether a test that went on from one would be the same test as from the other. */
static bool same_test(const gv_saved *a, const gv_saved *b) {
    const gv_checkpoint *x = &a->checkpoint, *y = &b->checkpoint;
    return x->settings == y->settings && x->reference == y->reference && x->origin_ns == y->origin_ns &&
           x->mask == y->mask && x->learning.tares == y->learning.tares &&
           g_strcmp0(x->no_zero, y->no_zero) == 0 && x->reference_wanted == y->reference_wanted &&
           x->running == y->running && same_recording(a->recording, b->recording) &&
           cJSON_Compare(a->named, b->named, true) &&
           (a->camera == b->camera || cJSON_Compare(a->camera, b->camera, true));
}

static bool same_states(const gv_learning *a, const gv_learning *b) {
    return memcmp(a->states, b->states, sizeof a->states) == 0;
}

/* An old manifest of the same test is still of use. One of another would give wrong numbers. */
static void write_manifest(gv_state_saver *saver, gv_saved *now, bool durable) {
    g_autoptr(GError) error = nullptr;
    bool was_failing = saver->failing;
    saver->failing =
        !gv_saved_write(saver->state_folder, now, &saver->written, &saver->parcels, durable, &error);
    saver->written_at = gv_clock_steady();
    if (saver->failing && !was_failing)
        gv_engine_event(saver->engine, GV_EVENT_WARNING, "state_unsaved", nullptr,
                        "the test's state cannot be saved, so it may not survive a restart: %s",
                        error->message);
    if (saver->failing)
        return;
    gv_saved_clear(&saver->written);
    saver->written = *now;
    *now = (gv_saved){};
    saver->at_risk_since = saver->durable ? saver->written_at : saver->at_risk_since;
    saver->durable = durable;
}

/* A change is written at once, and made durable when things are quiet again, so that nobody waits for the
 * disk. */
static void save(gv_state_saver *saver, bool awaited, bool last) {
    g_auto(gv_saved) now = gather(saver);
    const gv_saved *written = &saver->written;
    int64_t age = gv_clock_steady() - saver->written_at;
    bool overdue = !saver->durable && gv_clock_steady() - saver->at_risk_since >= ROUTINE_NS;
    bool changed = !same_test(&now, written);
    bool due = changed || !same_states(&now.checkpoint.learning, &written->checkpoint.learning) ||
               (!saver->durable && age >= TICK_NS) ||
               (age >= ROUTINE_NS && !gv_progress_note_alike(&now.progress_note, &written->progress_note));
    if (last || (due && (!saver->failing || age >= ROUTINE_NS)))
        write_manifest(saver, &now, last || (!awaited && !changed) || overdue);
    if (changed && saver->failing)
        gv_state_folder_drop_manifest(saver->state_folder);
}

static void *keep_saving(void *data) {
    gv_state_saver *saver = data;
    pthread_setname_np(pthread_self(), "gv-state");
    pthread_mutex_lock(&saver->lock);
    while (!saver->ending) {
        int64_t round = saver->asked;
        bool awaited = saver->awaited;
        saver->awaited = false;
        pthread_mutex_unlock(&saver->lock);
        save(saver, awaited, false);
        pthread_mutex_lock(&saver->lock);
        saver->answered = round;
        pthread_cond_broadcast(&saver->saved);
        if (saver->asked == round && !saver->ending)
            gv_cond_wait_until(&saver->stirred, &saver->lock, gv_clock_steady() + TICK_NS);
    }
    pthread_mutex_unlock(&saver->lock);
    return nullptr;
}

bool gv_state_saver_start(gv_state_saver *saver, gv_state_folder *state_folder, GError **error) {
    saver->state_folder = state_folder;
    saver->durable = true;
    save(saver, true, false);
    if (!gv_progress_saver_start(saver->progress_saver, state_folder, error))
        return false;
    GV_LOCKED(&saver->lock);
    saver->started = pthread_create(&saver->thread, nullptr, keep_saving, saver) == 0;
    return saver->started || gv_fail(error, GV_ERROR_MEMORY, "cannot start the thread that saves the state");
}

void gv_state_saver_note_configuration(gv_state_saver *saver, cJSON *named) {
    GV_LOCKED(&saver->lock);
    cJSON_Delete(saver->named);
    saver->named = named;
    stir(saver);
}

void gv_state_saver_catch_up(gv_state_saver *saver) {
    GV_LOCKED(&saver->lock);
    int64_t round = stir(saver), deadline = gv_clock_steady() + PATIENCE_NS;
    saver->awaited = true;
    while (saver->started && saver->answered < round &&
           gv_cond_wait_until(&saver->saved, &saver->lock, deadline))
        continue;
}

/* False if it was not running. */
static bool end_thread(gv_state_saver *saver) {
    pthread_mutex_lock(&saver->lock);
    bool started = saver->started;
    saver->started = false;
    saver->ending = true;
    stir(saver);
    pthread_mutex_unlock(&saver->lock);
    if (started)
        pthread_join(saver->thread, nullptr);
    return started;
}

void gv_state_saver_finish(gv_state_saver *saver, bool failed) {
    gv_engine_suspend(saver->engine);
    gv_progress_saver_stop(saver->progress_saver);
    if (!end_thread(saver))
        return;
    g_autoptr(cJSON) recording = gv_recorder_memo(saver->recorder);
    if (!failed && !recording) {
        gv_state_folder_clear(saver->state_folder);
        return;
    }
    save(saver, false, true);
    if (recording)
        gv_log(LOG_WARNING, "suspend",
               "the recording %s was not stopped, so the next start will carry the test on, unless it is "
               "with --fresh",
               gv_json_string(recording, "name", ""));
}

static void free_state_saver(void *self) {
    gv_state_saver *saver = self;
    end_thread(saver);
    gv_saved_clear(&saver->written);
    cJSON_Delete(saver->parcels);
    cJSON_Delete(saver->named);
    cJSON_Delete(saver->outcome);
    g_free(saver);
}

const gv_sink_ops gv_state_saver_ops = {.name = "state",
                                        .wants = wants,
                                        .take = take,

                                        .status = add_status,
                                        .free = free_state_saver};

gv_state_saver *gv_state_saver_attach(gv_engine *engine, const gv_saved *from) {
    gv_state_saver *saver = g_new(gv_state_saver, 1);
    *saver = (gv_state_saver){.engine = engine,
                              .progress_saver = gv_progress_saver_attach(engine, from),
                              .recorder = gv_engine_sink(engine, &gv_recorder_ops),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .named = cJSON_CreateObject()};
    gv_cond_init(&saver->stirred);
    gv_cond_init(&saver->saved);
    gv_engine_keep_checkpoints(engine, from ? &from->checkpoint : nullptr);
    gv_engine_add_sink(engine, &gv_state_saver_ops, saver);
    return saver;
}
