/* The engine's life: its threads, and pausing the frame lane. */
#include "engine/private.h"

#include <sched.h>
#include <string.h>

/* Only a bound on how late reports and a wake-up that went astray can be: frames end the wait at once. */
#define SOURCE_WAIT_NS (GV_SECOND / 10)

enum { POLL_NS = 3000000, SPIN_NS = 2000 };

gv_engine *gv_engine_new(gv_backend *backend, gv_settings *settings, const char *const *inputs) {
    gv_engine *engine = g_new0(gv_engine, 1);
    engine->backend = backend;
    engine->inputs = inputs;
    engine->first_settings = gv_settings_ref(settings);
    engine->sinks = g_array_new(false, false, sizeof(gv_sink));
    engine->borrowed = g_ptr_array_new();
    engine->driver.members = g_string_new(nullptr);
    engine->field.members = g_string_new(nullptr);
    engine->driver.blanks = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(engine->field.blanks); i++)
        engine->field.blanks[i] = g_byte_array_new();
    engine->every = engine->driver.reported_every = 1;
    engine->latest.seq = -1;
    pthread_mutex_init(&engine->turn, nullptr);
    pthread_mutex_init(&engine->tap_turn, nullptr);
    pthread_mutex_init(&engine->lock, nullptr);
    pthread_rwlock_init(&engine->sinks_lock, nullptr);
    gv_cond_init(&engine->changed);
    gv_cond_init(&engine->job_added);
    gv_cond_init(&engine->job_done);
    return engine;
}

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

/* False when the engine is being freed. */
static bool pass_pause(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    if (engine->pause_wanted) {
        engine->paused = true;
        pthread_cond_broadcast(&engine->changed);
        while (engine->paused)
            pthread_cond_wait(&engine->changed, &engine->lock);
    }
    return !engine->quitting;
}

/* Waking from sleep can take longer than the GPU takes over the gauges, so while frames come fast the lane
 * watches for the next one instead. On the CPU back end the processor has better things to do. */
static bool should_poll(const gv_engine *engine, int64_t now) {
    const gv_plan *plan = engine->plan;
    return plan->gauges && !plan->info.lossless && gv_backend_has_gpu(plan->backend) &&
           engine->driver.interval_ns < POLL_NS && now - engine->driver.last_arrival < POLL_NS;
}

/* Leaves the source's lock to the thread that delivers frames, most of the time. The kernel may wake ZeroMQ's
 * thread on this very core, where without the yield a result would wait out the lane's time slice. */
static void spin(void) {
    sched_yield();
    for (int64_t until = gv_clock_steady() + SPIN_NS; gv_clock_steady() < until;)
        continue;
}

static void *run_frame_lane(void *data) {
    gv_engine *engine = data;
    pthread_setname_np(pthread_self(), "frame lane");
    while (pass_pause(engine)) {
        int64_t now = gv_clock_steady();
        bool polls = should_poll(engine, now);
        atomic_store_explicit(&engine->frame_beat, now, memory_order_relaxed);
        if (!gv_run_step(engine, polls ? 0 : SOURCE_WAIT_NS) && polls)
            spin();
    }
    return nullptr;
}

void gv_engine_pause_in_turn(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    engine->pause_wanted = true;
    gv_source_wake(engine->plan->source->object);
    while (!engine->paused)
        pthread_cond_wait(&engine->changed, &engine->lock);
}

void gv_engine_resume_in_turn(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    engine->pause_wanted = engine->paused = false;
    pthread_cond_broadcast(&engine->changed);
}

void gv_engine_pause(gv_engine *engine) {
    pthread_mutex_lock(&engine->turn);
    gv_engine_pause_in_turn(engine);
}

void gv_engine_resume(gv_engine *engine) {
    gv_engine_resume_in_turn(engine);
    pthread_mutex_unlock(&engine->turn);
}

static void end_field_lane(gv_engine *engine) {
    {
        GV_LOCKED(&engine->lock);
        engine->quitting = true;
        pthread_cond_signal(&engine->job_added);
    }
    pthread_join(engine->field_thread, nullptr);
}

bool gv_engine_open(gv_engine *engine, GError **error) {
    engine->driver.queue = gv_queue_new(engine->backend, true, error);
    g_autofree char *no_zero = g_steal_pointer(&engine->no_zero);
    gv_plan_order first = {.settings = engine->first_settings,
                           .mask_choice = engine->first_mask ? GV_MASK_GIVEN : GV_MASK_AS_BEFORE,
                           .mask = engine->first_mask,
                           .generations_before = engine->generations_before};
    if (!engine->driver.queue || !gv_change_now(engine, &first, error))
        return false;
    if (no_zero)
        gv_zero_give_up(engine, no_zero);
    engine->frame_beat = gv_clock_steady();
    int failure = pthread_create(&engine->field_thread, nullptr, gv_field_lane_run, engine);
    if (!failure) {
        failure = pthread_create(&engine->frame_thread, nullptr, run_frame_lane, engine);
        if (failure)
            end_field_lane(engine);
    }
    engine->open = !failure;
    return engine->open || gv_fail(error, GV_ERROR_MEMORY, "cannot start a thread: %s", g_strerror(failure));
}

void gv_engine_free(gv_engine *engine) {
    if (!engine)
        return;
    if (engine->open) {
        gv_engine_pause(engine);
        gv_run_finish(engine);
        end_field_lane(engine);
        gv_engine_resume(engine);
        pthread_join(engine->frame_thread, nullptr);
    }
    gv_sinks_free(engine);
    gv_plan_unref(engine->plan);
    gv_part_unref(engine->reference);
    g_clear_pointer(&engine->driver.queue, gv_queue_free);
    gv_settings_unref(engine->first_settings);
    g_array_unref(engine->sinks);
    g_ptr_array_unref(engine->borrowed);
    g_string_free(engine->driver.members, true);
    g_string_free(engine->field.members, true);
    g_byte_array_unref(engine->driver.blanks);
    for (size_t i = 0; i < G_N_ELEMENTS(engine->field.blanks); i++)
        g_byte_array_unref(engine->field.blanks[i]);
    gv_part_unref(engine->first_mask);
    gv_learning_clear(&engine->learning);
    g_free(engine->no_zero);
    g_free(engine->waiting);
    g_free(engine->fault);
    g_free(engine->halt_reason);
    g_free(engine);
}

gv_plan *gv_engine_plan(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return gv_plan_ref(engine->plan);
}

gv_part *gv_engine_reference(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return gv_part_ref(engine->reference);
}

gv_backend *gv_engine_backend(gv_engine *engine) {
    return engine->backend;
}

gv_settings *gv_engine_settings(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return gv_settings_ref(engine->plan ? engine->plan->outline.settings : engine->first_settings);
}

gv_source *gv_engine_borrow_source(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    g_ptr_array_add(engine->borrowed, gv_part_ref(engine->plan->source));
    return engine->plan->source->object;
}

static gboolean has_object(const void *part, const void *object) {
    return gv_part_object(part) == object;
}

void gv_engine_return_source(gv_engine *engine, gv_source *source) {
    unsigned index = 0;
    pthread_mutex_lock(&engine->lock);
    bool found = g_ptr_array_find_with_equal_func(engine->borrowed, source, has_object, &index);
    gv_part *part = found ? g_ptr_array_remove_index(engine->borrowed, index) : nullptr;
    pthread_mutex_unlock(&engine->lock);
    gv_part_unref(part);
}

bool gv_engine_while_paused(gv_engine *engine, gv_paused_function *function, void *data, GError **error) {
    gv_engine_pause(engine);
    gv_field_lane_drain(engine);
    const gv_reference *reference = gv_part_object(engine->reference);
    bool done = function(data, &engine->plan->outline, reference ? &reference->image : nullptr,
                         reference ? &reference->info : nullptr, error);
    gv_engine_resume(engine);
    return done;
}

int64_t gv_engine_stall(gv_engine *engine) {
    int64_t frame = engine->frame_beat;
    int64_t field = engine->field_beat;
    return gv_clock_steady() - (field && field < frame ? field : frame);
}

bool gv_engine_device_lost(gv_engine *engine) {
    return engine->device_lost;
}
