/* The field thread, which runs the background turn of the frames that it is handed. */
#include "engine/private.h"

/* After a failure they may lack it, and get it again from the kept image. */
static bool give_reference(gv_engine *engine, gv_plan *plan, const gv_job *job, GError **error) {
    gv_stage_set stages = plan->pipeline->turns[GV_TURN_BACKGROUND];
    if (job->info.is_reference)
        return gv_pipeline_set_reference(plan->pipeline, stages, &job->input.views, job->reference, error);
    if (!gv_pipeline_lacking(plan->pipeline, stages, job->reference))
        return true;
    gv_measure_abandon_look_ahead(engine);
    g_autoptr(gv_shared) kept = gv_engine_reference(engine);
    const gv_reference *reference = gv_shared_object(kept);
    if (!reference || reference->serial != job->reference)
        return gv_fail(error, GV_ERROR_STATE, "its reference has been replaced");
    return gv_plan_prime(plan, stages, reference, error);
}

static bool work(gv_engine *engine, gv_plan *plan, const gv_job *job, GError **error) {
    if (!job->reference) {
        gv_measure_blank(engine, GV_TURN_BACKGROUND, job);
        return true;
    }
    if (!give_reference(engine, plan, job, error))
        return false;
    if (!job->solve || engine->halt) {
        gv_measure_abandon_look_ahead(engine);
        return true;
    }
    int64_t began = gv_clock_steady();
    if (!gv_measure(engine, GV_TURN_BACKGROUND, job, error))
        return false;
    /* One slow frame, such as a cold start, must not thin the field out for long. */
    int64_t cost = gv_clock_steady() - began;
    int64_t mean = engine->field_cost_ns;
    engine->field_cost_ns = mean && cost > mean / 4 ? mean + (MIN(cost, 2 * mean) - mean) / 8 : cost;
    gv_meter_note(&engine->field_meter, job->info.arrival_ns);
    return true;
}

static gv_job *next_job(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    while (engine->job_count == 0 && !engine->quitting)
        pthread_cond_wait(&engine->job_added, &engine->lock);
    return engine->job_count ? &engine->jobs[engine->first_job] : nullptr;
}

static void retire_job(gv_engine *engine, bool done) {
    pthread_mutex_lock(&engine->lock);
    if (done)
        engine->counters.processed++;
    else
        engine->counters.dropped[GV_DROP_FAILED]++;
    engine->first_job = (engine->first_job + 1) % GV_PLAN_FRAMES;
    engine->job_count--;
    pthread_mutex_unlock(&engine->lock);
    pthread_cond_signal(&engine->job_done);
}

void *gv_field_thread_run(void *data) {
    gv_engine *engine = data;
    pthread_setname_np(pthread_self(), "field thread");
    for (gv_job *job = next_job(engine); job; job = next_job(engine)) {
        g_autoptr(GError) error = nullptr;
        engine->field_beat = gv_clock_steady();
        /* The plan is swapped only while there are no jobs. */
        bool done = work(engine, engine->plan, job, &error);
        if (!done)
            gv_engine_frame_failed(engine, &engine->field.throttle, error);
        for (int stage = 0; stage < GV_STAGE_COUNT; stage++)
            g_clear_pointer(&job->states[stage], g_bytes_unref);
        engine->field_beat = 0;
        retire_job(engine, done);
    }
    return nullptr;
}
