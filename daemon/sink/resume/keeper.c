#include "sink/resume/keeper.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/sync.h"
#include "sink/record/recorder.h"
#include "sink/resume/teller.h"
#include "source/camera/requests.h"

#include <string.h>

constexpr int64_t TICK_NS = 100000000;
constexpr int64_t ROUTINE_NS = 2000000000; /* the most that a loss of power costs of the tidings */
constexpr int64_t PATIENCE_NS = 1000000000;

struct gv_keeper {
    gv_engine *engine;
    gv_teller *teller;
    gv_recorder *recorder;
    pthread_t thread;

    /* The thread's own. */
    gv_shelf *shelf;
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
static int64_t stir(gv_keeper *keeper) {
    pthread_cond_signal(&keeper->stirred);
    return ++keeper->asked;
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_EVENT;
}

/* With the lock held. */
static void note_outcome(gv_keeper *keeper, const cJSON *event) {
    const char *type = gv_json_string(event, "type", "");
    bool failed = strcmp(type, "resume_failed") == 0;
    if (!failed && strcmp(type, "resume") != 0)
        return;
    if (!keeper->outcome) {
        keeper->outcome = cJSON_CreateObject();
        cJSON_AddStringToObject(keeper->outcome, "state", "resumed");
    }
    if (failed) {
        gv_json_put(keeper->outcome, "state", cJSON_CreateString("failed"));
        gv_json_put(keeper->outcome, "error", cJSON_Duplicate(gv_json_at(event, "message"), true));
    } else if (gv_json_at(event, "gap_s")) {
        gv_json_put(keeper->outcome, "gap_s", cJSON_Duplicate(gv_json_at(event, "gap_s"), true));
    }
}

static void take(void *self, const gv_message *message) {
    gv_keeper *keeper = self;
    GV_LOCKED(&keeper->lock);
    note_outcome(keeper, message->json);
    stir(keeper);
}

static void add_status(void *self, cJSON *status) {
    gv_keeper *keeper = self;
    GV_LOCKED(&keeper->lock);
    if (keeper->outcome)
        cJSON_AddItemToObject(status, "resume", cJSON_Duplicate(keeper->outcome, true));
}

static gv_saved gather(gv_keeper *keeper) {
    gv_saved now = {.checkpoint = gv_engine_checkpoint(keeper->engine),
                    .recording = gv_recorder_memo(keeper->recorder)};
    gv_source *source = gv_engine_borrow_source(keeper->engine);
    now.camera = gv_camera_changes(source);
    gv_engine_return_source(keeper->engine, source);
    now.tidings = gv_teller_tidings(keeper->teller);
    GV_LOCKED(&keeper->lock);
    now.named = cJSON_Duplicate(keeper->named, true);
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
    return a->states[GV_SOLVER_FIELD] == b->states[GV_SOLVER_FIELD] &&
           a->states[GV_SOLVER_GAUGES] == b->states[GV_SOLVER_GAUGES];
}

/* An old manifest of the same test is still of use. One of another would give wrong numbers. */
static void write_manifest(gv_keeper *keeper, gv_saved *now, bool durable) {
    g_autoptr(GError) error = nullptr;
    bool was_failing = keeper->failing;
    keeper->failing =
        !gv_saved_write(keeper->shelf, now, &keeper->written, &keeper->parcels, durable, &error);
    keeper->written_at = gv_clock_steady();
    if (keeper->failing && !was_failing)
        gv_engine_event(keeper->engine, GV_EVENT_WARNING, "state_unsaved", nullptr,
                        "the test's state cannot be saved, so it may not survive a restart: %s",
                        error->message);
    if (keeper->failing)
        return;
    gv_saved_clear(&keeper->written);
    keeper->written = *now;
    *now = (gv_saved){};
    keeper->at_risk_since = keeper->durable ? keeper->written_at : keeper->at_risk_since;
    keeper->durable = durable;
}

/* A change is written at once, and made durable when things are quiet again, so that nobody waits for the
 * disk. */
static void save(gv_keeper *keeper, bool awaited, bool last) {
    g_auto(gv_saved) now = gather(keeper);
    const gv_saved *written = &keeper->written;
    int64_t age = gv_clock_steady() - keeper->written_at;
    bool overdue = !keeper->durable && gv_clock_steady() - keeper->at_risk_since >= ROUTINE_NS;
    bool changed = !same_test(&now, written);
    bool due = changed || !same_states(&now.checkpoint.learning, &written->checkpoint.learning) ||
               (!keeper->durable && age >= TICK_NS) ||
               (age >= ROUTINE_NS && !gv_tidings_alike(&now.tidings, &written->tidings));
    if (last || (due && (!keeper->failing || age >= ROUTINE_NS)))
        write_manifest(keeper, &now, last || (!awaited && !changed) || overdue);
    if (changed && keeper->failing)
        gv_shelf_drop_manifest(keeper->shelf);
}

static void *keep_saving(void *data) {
    gv_keeper *keeper = data;
    pthread_setname_np(pthread_self(), "gv-state");
    pthread_mutex_lock(&keeper->lock);
    while (!keeper->ending) {
        int64_t round = keeper->asked;
        bool awaited = keeper->awaited;
        keeper->awaited = false;
        pthread_mutex_unlock(&keeper->lock);
        save(keeper, awaited, false);
        pthread_mutex_lock(&keeper->lock);
        keeper->answered = round;
        pthread_cond_broadcast(&keeper->saved);
        if (keeper->asked == round && !keeper->ending)
            gv_cond_wait_until(&keeper->stirred, &keeper->lock, gv_clock_steady() + TICK_NS);
    }
    pthread_mutex_unlock(&keeper->lock);
    return nullptr;
}

bool gv_keeper_start(gv_keeper *keeper, gv_shelf *shelf, GError **error) {
    keeper->shelf = shelf;
    keeper->durable = true;
    save(keeper, true, false);
    if (!gv_teller_start(keeper->teller, shelf, error))
        return false;
    GV_LOCKED(&keeper->lock);
    keeper->started = pthread_create(&keeper->thread, nullptr, keep_saving, keeper) == 0;
    return keeper->started || gv_fail(error, GV_ERROR_MEMORY, "cannot start the thread that saves the state");
}

void gv_keeper_note_configuration(gv_keeper *keeper, cJSON *named) {
    GV_LOCKED(&keeper->lock);
    cJSON_Delete(keeper->named);
    keeper->named = named;
    stir(keeper);
}

void gv_keeper_catch_up(gv_keeper *keeper) {
    GV_LOCKED(&keeper->lock);
    int64_t round = stir(keeper), deadline = gv_clock_steady() + PATIENCE_NS;
    keeper->awaited = true;
    while (keeper->started && keeper->answered < round &&
           gv_cond_wait_until(&keeper->saved, &keeper->lock, deadline))
        continue;
}

/* False if it was not running. */
static bool end_thread(gv_keeper *keeper) {
    pthread_mutex_lock(&keeper->lock);
    bool started = keeper->started;
    keeper->started = false;
    keeper->ending = true;
    stir(keeper);
    pthread_mutex_unlock(&keeper->lock);
    if (started)
        pthread_join(keeper->thread, nullptr);
    return started;
}

void gv_keeper_finish(gv_keeper *keeper, bool failed) {
    gv_engine_suspend(keeper->engine);
    gv_teller_stop(keeper->teller);
    if (!end_thread(keeper))
        return;
    g_autoptr(cJSON) recording = gv_recorder_memo(keeper->recorder);
    if (!failed && !recording) {
        gv_shelf_clear(keeper->shelf);
        return;
    }
    save(keeper, false, true);
    if (recording)
        gv_log(LOG_WARNING, "suspend",
               "the recording %s was not stopped, so the next start will carry the test on, unless it is "
               "with --fresh",
               gv_json_string(recording, "name", ""));
}

static void free_keeper(void *self) {
    gv_keeper *keeper = self;
    end_thread(keeper);
    gv_saved_clear(&keeper->written);
    cJSON_Delete(keeper->parcels);
    cJSON_Delete(keeper->named);
    cJSON_Delete(keeper->outcome);
    g_free(keeper);
}

const gv_sink_ops gv_keeper_ops = {.name = "keeper",
                                   .wants = wants,
                                   .take = take,

                                   .status = add_status,
                                   .free = free_keeper};

gv_keeper *gv_keeper_attach(gv_engine *engine, const gv_saved *from) {
    gv_keeper *keeper = g_new(gv_keeper, 1);
    *keeper = (gv_keeper){.engine = engine,
                          .teller = gv_teller_attach(engine, from),
                          .recorder = gv_engine_sink(engine, &gv_recorder_ops),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .named = cJSON_CreateObject()};
    gv_cond_init(&keeper->stirred);
    gv_cond_init(&keeper->saved);
    gv_engine_keep_checkpoints(engine, from ? &from->checkpoint : nullptr);
    gv_engine_add_sink(engine, &gv_keeper_ops, keeper);
    return keeper;
}
