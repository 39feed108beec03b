#include "sink/resume/teller.h"

#include "base/clock.h"
#include "base/sync.h"
#include "sink/load/fatigue.h"

#include <stdlib.h>

constexpr int64_t TICK_NS = 100000000;
constexpr int64_t SIGN_OF_LIFE_NS = 1000000000;

struct gv_teller {
    gv_engine *engine;
    gv_fatigue *fatigue;
    gv_shelf *shelf;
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
static void stir(gv_teller *teller) {
    teller->urgent = true;
    pthread_cond_signal(&teller->stirred);
}

static void annotate(void *self, gv_topic topic, const gv_frame_info *, gv_array_list *, GString *) {
    gv_teller *teller = self;
    if (topic != GV_TOPIC_GAUGES)
        return;
    size_t size = 0;
    const void *state = gv_fatigue_state(teller->fatigue, &size);
    int64_t turns = gv_fatigue_turns(teller->fatigue);
    GV_LOCKED(&teller->lock);
    g_byte_array_append(g_byte_array_set_size(teller->cycles, 0), state, (guint)size);
    if (turns != teller->turns)
        stir(teller);
    teller->turns = turns;
}

static bool wants(void *, gv_topic topic, const gv_frame_info *) {
    return topic == GV_TOPIC_REFERENCE;
}

static int64_t serial_of(const gv_checkpoint *checkpoint) {
    const gv_reference *reference = gv_part_object(checkpoint->reference);
    return reference ? reference->serial : 0;
}

static void take(void *self, const gv_message *) {
    gv_teller *teller = self;
    g_auto(gv_checkpoint) now = gv_engine_checkpoint(teller->engine);
    GV_LOCKED(&teller->lock);
    teller->reference = serial_of(&now);
    g_byte_array_set_size(teller->cycles, 0);
    stir(teller);
}

gv_tidings gv_teller_tidings(gv_teller *teller) {
    gv_progress progress = gv_engine_progress(teller->engine);
    int64_t now = gv_clock_wall();
    GV_LOCKED(&teller->lock);
    return (gv_tidings){++teller->number, now, teller->reference, progress,
                        g_bytes_new(teller->cycles->data, teller->cycles->len)};
}

/* False once it is to end. */
static bool await_turn(gv_teller *teller) {
    GV_LOCKED(&teller->lock);
    if (!teller->urgent)
        gv_cond_wait_until(&teller->stirred, &teller->lock, gv_clock_steady() + TICK_NS);
    teller->urgent = false;
    return !teller->ending;
}

/* A failure costs little, since the manifest has older tidings, and the keeper reports a disk in trouble. */
static void *keep_telling(void *data) {
    gv_teller *teller = data;
    pthread_setname_np(pthread_self(), "gv-teller");
    gv_tidings told = {};
    do {
        gv_tidings now = gv_teller_tidings(teller);
        bool due = !gv_tidings_alike(&now, &told) || llabs(now.wall_ns - told.wall_ns) > SIGN_OF_LIFE_NS;
        if (due)
            gv_tidings_write(teller->shelf, &now, nullptr);
        g_bytes_unref(due ? told.cycles : now.cycles);
        told = due ? now : told;
    } while (await_turn(teller));
    g_bytes_unref(told.cycles);
    return nullptr;
}

bool gv_teller_start(gv_teller *teller, gv_shelf *shelf, GError **error) {
    teller->shelf = shelf;
    teller->started = pthread_create(&teller->thread, nullptr, keep_telling, teller) == 0;
    return teller->started ||
           gv_fail(error, GV_ERROR_MEMORY, "cannot start the thread that saves the cycle counts");
}

void gv_teller_stop(gv_teller *teller) {
    pthread_mutex_lock(&teller->lock);
    teller->ending = true;
    stir(teller);
    pthread_mutex_unlock(&teller->lock);
    if (teller->started)
        pthread_join(teller->thread, nullptr);
    teller->started = false;
}

static void free_teller(void *self) {
    gv_teller *teller = self;
    gv_teller_stop(teller);
    g_byte_array_unref(teller->cycles);
    g_free(teller);
}

static void inherit(gv_teller *teller, const gv_saved *from) {
    GBytes *cycles = from->tidings.cycles;
    teller->number = from->tidings.number;
    teller->reference = serial_of(&from->checkpoint);
    if (!cycles || from->tidings.reference != teller->reference)
        return;
    gv_fatigue_resume(teller->fatigue, cycles);
    g_byte_array_append(teller->cycles, g_bytes_get_data(cycles, nullptr), (guint)g_bytes_get_size(cycles));
}

gv_teller *gv_teller_attach(gv_engine *engine, const gv_saved *from) {
    static const gv_sink_ops ops = {
        .name = "teller", .wants = wants, .take = take, .annotate = annotate, .free = free_teller};
    gv_teller *teller = g_new(gv_teller, 1);
    *teller = (gv_teller){.engine = engine,
                          .fatigue = gv_engine_sink(engine, &gv_fatigue_ops),
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .cycles = g_byte_array_new()};
    gv_cond_init(&teller->stirred);
    if (from)
        inherit(teller, from);
    gv_engine_add_sink(engine, &ops, teller);
    return teller;
}
