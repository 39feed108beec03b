#include "sink/resume/progress_saver.h"

#include "base/clock.h"
#include "base/sync.h"
#include "pipeline/stages/fatigue.h"

#include <stdlib.h>

constexpr int64_t TICK_NS = 100000000;
constexpr int64_t SIGN_OF_LIFE_NS = 1000000000;

struct gv_progress_saver {
    gv_engine *engine;
    gv_state_folder *state_folder;
    pthread_t thread;
    bool started;

    pthread_mutex_t lock;
    pthread_cond_t stirred;
    bool urgent, ending;
    int64_t number;
    GByteArray *cycles;
    int64_t turns, reference; /* of those cycles: their sum, and what they are counted from */
};

/* With the lock held. */
static void stir(gv_progress_saver *saver) {
    saver->urgent = true;
    pthread_cond_signal(&saver->stirred);
}

static void take_cycles(gv_progress_saver *saver) {
    g_autoptr(GBytes) saved = gv_engine_save_stage(saver->engine, GV_STAGE_FATIGUE);
    size_t size = 0;
    const void *state = g_bytes_get_data(saved, &size);
    int64_t turns = gv_fatigue_reversals(saved);
    GV_LOCKED(&saver->lock);
    g_byte_array_append(g_byte_array_set_size(saver->cycles, 0), state, (guint)size);
    if (turns != saver->turns)
        stir(saver);
    saver->turns = turns;
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_REFERENCE || topic == GV_TOPIC_GAUGES;
}

static int64_t serial_of(const gv_checkpoint *checkpoint) {
    const gv_reference *reference = gv_shared_object(checkpoint->reference);
    return reference ? reference->serial : 0;
}

static void take(void *self, const gv_message *message) {
    gv_progress_saver *saver = self;
    if (message->topic == GV_TOPIC_GAUGES) {
        take_cycles(saver);
        return;
    }
    g_auto(gv_checkpoint) now = gv_engine_checkpoint(saver->engine);
    GV_LOCKED(&saver->lock);
    saver->reference = serial_of(&now);
    g_byte_array_set_size(saver->cycles, 0);
    stir(saver);
}

gv_progress_note gv_progress_saver_progress_note(gv_progress_saver *saver) {
    gv_progress progress = gv_engine_progress(saver->engine);
    int64_t now = gv_clock_wall();
    GV_LOCKED(&saver->lock);
    return (gv_progress_note){++saver->number, now, saver->reference, progress,
                              g_bytes_new(saver->cycles->data, saver->cycles->len)};
}

/* False once it is to end. */
static bool await_turn(gv_progress_saver *saver) {
    GV_LOCKED(&saver->lock);
    if (!saver->urgent)
        gv_cond_wait_until(&saver->stirred, &saver->lock, gv_clock_steady() + TICK_NS);
    saver->urgent = false;
    return !saver->ending;
}

/* A failure costs little, since the manifest has an older progress note, and the state saver reports a disk
 * in trouble. */
static void *keep_telling(void *data) {
    gv_progress_saver *saver = data;
    pthread_setname_np(pthread_self(), "gv-progress");
    gv_progress_note told = {};
    do {
        gv_progress_note now = gv_progress_saver_progress_note(saver);
        bool due =
            !gv_progress_note_alike(&now, &told) || llabs(now.wall_ns - told.wall_ns) > SIGN_OF_LIFE_NS;
        if (due)
            gv_progress_note_write(saver->state_folder, &now, nullptr);
        g_bytes_unref(due ? told.cycles : now.cycles);
        told = due ? now : told;
    } while (await_turn(saver));
    g_bytes_unref(told.cycles);
    return nullptr;
}

bool gv_progress_saver_start(gv_progress_saver *saver, gv_state_folder *state_folder, GError **error) {
    saver->state_folder = state_folder;
    saver->started = pthread_create(&saver->thread, nullptr, keep_telling, saver) == 0;
    return saver->started ||
           gv_fail(error, GV_ERROR_MEMORY, "cannot start the thread that saves the cycle counts");
}

void gv_progress_saver_stop(gv_progress_saver *saver) {
    pthread_mutex_lock(&saver->lock);
    saver->ending = true;
    stir(saver);
    pthread_mutex_unlock(&saver->lock);
    if (saver->started)
        pthread_join(saver->thread, nullptr);
    saver->started = false;
}

static void free_progress_saver(void *self) {
    gv_progress_saver *saver = self;
    gv_progress_saver_stop(saver);
    g_byte_array_unref(saver->cycles);
    g_free(saver);
}

static void inherit(gv_progress_saver *saver, const gv_saved *from) {
    GBytes *cycles = from->progress_note.cycles;
    saver->number = from->progress_note.number;
    saver->reference = serial_of(&from->checkpoint);
    if (!cycles || from->progress_note.reference != saver->reference)
        return;
    gv_engine_resume_stage(saver->engine, GV_STAGE_FATIGUE, cycles);
    g_byte_array_append(saver->cycles, g_bytes_get_data(cycles, nullptr), (guint)g_bytes_get_size(cycles));
}

gv_progress_saver *gv_progress_saver_attach(gv_engine *engine, const gv_saved *from) {
    static const gv_sink_ops ops = {
        .name = "progress", .wants = wants, .take = take, .free = free_progress_saver};
    gv_progress_saver *saver = g_new(gv_progress_saver, 1);
    *saver = (gv_progress_saver){.engine = engine,

                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .cycles = g_byte_array_new()};
    gv_cond_init(&saver->stirred);
    if (from)
        inherit(saver, from);
    gv_engine_add_sink(engine, &ops, saver);
    return saver;
}
