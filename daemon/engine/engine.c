/* The engine's life: making it, its threads, and freeing it. */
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
    engine->every = engine->runner.reported_every = 1;
    engine->latest.seq = -1;
    pthread_mutex_init(&engine->turn, nullptr);
    pthread_mutex_init(&engine->snapshot_turn, nullptr);
    pthread_mutex_init(&engine->lock, nullptr);
    pthread_rwlock_init(&engine->sinks_lock, nullptr);
    gv_cond_init(&engine->changed);
    gv_cond_init(&engine->job_added);
    gv_cond_init(&engine->job_done);
    return engine;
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

/* Waking from sleep can take longer than the GPU takes over the gauges, so while frames come fast the thread
 * watches for the next one instead. On the CPU back end the processor has better things to do. */
static bool should_poll(const gv_engine *engine, int64_t now) {
    const gv_plan *plan = engine->plan;
    return plan->pipeline->turns[GV_TURN_URGENT] && !plan->info.lossless &&
           gv_backend_has_gpu(plan->backend) && engine->runner.interval_ns < POLL_NS &&
           now - engine->runner.last_arrival < POLL_NS;
}

/* Leaves the source's lock to the thread that delivers frames, most of the time. The kernel may wake ZeroMQ's
 * thread on this very core, where without the yield a result would wait out the thread's time slice. */
static void spin(void) {
    sched_yield();
    for (int64_t until = gv_clock_steady() + SPIN_NS; gv_clock_steady() < until;)
        continue;
}

static void *run_frame_thread(void *data) {
    gv_engine *engine = data;
    pthread_setname_np(pthread_self(), "frame thread");
    while (pass_pause(engine)) {
        int64_t now = gv_clock_steady();
        bool polls = should_poll(engine, now);
        atomic_store_explicit(&engine->frame_beat, now, memory_order_relaxed);
        if (!gv_run_step(engine, polls ? 0 : SOURCE_WAIT_NS) && polls)
            spin();
    }
    return nullptr;
}

static void end_field_thread(gv_engine *engine) {
    {
        GV_LOCKED(&engine->lock);
        engine->quitting = true;
        pthread_cond_signal(&engine->job_added);
    }
    pthread_join(engine->field_thread, nullptr);
}

static void resume_stages(gv_engine *engine) {
    gv_pipeline *pipeline = engine->plan->pipeline;
    GV_EACH_STAGE(id, GV_ALL_STAGES) {
        const gv_stage *stage = pipeline->stages[id];
        if (stage && engine->first_states[id])
            stage->ops->restore(stage->self, engine->first_states[id], nullptr);
    }
    gv_pipeline_notify(pipeline, GV_NOTICE_INTERRUPTION);
}

bool gv_engine_open(gv_engine *engine, GError **error) {
    engine->runner.queue = gv_queue_new(engine->backend, true, error);
    engine->field.queue = engine->runner.queue ? gv_queue_new(engine->backend, false, error) : nullptr;
    g_autofree char *no_zero = g_steal_pointer(&engine->no_zero);
    gv_plan_order first = {.settings = engine->first_settings,
                           .mask_choice = engine->first_mask ? GV_MASK_GIVEN : GV_MASK_AS_BEFORE,
                           .mask = engine->first_mask,
                           .generations_before = engine->generations_before};
    if (!engine->field.queue || !gv_change_now(engine, &first, error))
        return false;
    resume_stages(engine);
    if (no_zero)
        gv_zero_give_up(engine, no_zero);
    engine->frame_beat = gv_clock_steady();
    int failure = pthread_create(&engine->field_thread, nullptr, gv_field_thread_run, engine);
    if (!failure) {
        failure = pthread_create(&engine->frame_thread, nullptr, run_frame_thread, engine);
        if (failure)
            end_field_thread(engine);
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
        end_field_thread(engine);
        gv_engine_resume(engine);
        pthread_join(engine->frame_thread, nullptr);
    }
    gv_sinks_free(engine);
    gv_plan_unref(engine->plan);
    gv_shared_unref(engine->reference);
    g_clear_pointer(&engine->runner.queue, gv_queue_free);
    g_clear_pointer(&engine->field.queue, gv_queue_free);
    gv_settings_unref(engine->first_settings);
    g_array_unref(engine->sinks);
    g_ptr_array_unref(engine->borrowed);
    for (int stage = 0; stage < GV_STAGE_COUNT; stage++)
        g_bytes_unref(engine->first_states[stage]);
    gv_shared_unref(engine->first_mask);
    gv_learning_clear(&engine->learning);
    g_free(engine->no_zero);
    g_free(engine->waiting);
    g_free(engine->fault);
    g_free(engine->halt_reason);
    g_free(engine);
}

bool gv_engine_while_paused(gv_engine *engine, gv_paused_function *function, void *data, GError **error) {
    gv_engine_pause(engine);
    gv_field_thread_drain(engine);
    const gv_reference *reference = gv_shared_object(engine->reference);
    bool done = function(data, &engine->plan->overview, reference ? &reference->image : nullptr,
                         reference ? &reference->info : nullptr, error);
    gv_engine_resume(engine);
    return done;
}
