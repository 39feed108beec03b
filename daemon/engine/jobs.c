/* The short queue of staged frames that wait for the field thread. */
#include "engine/private.h"

int gv_field_thread_reserve(gv_engine *engine, int most_jobs, int64_t deadline_ns) {
    GV_LOCKED(&engine->lock);
    while (engine->job_count > most_jobs)
        if (!gv_cond_wait_until(&engine->job_done, &engine->lock, deadline_ns))
            return -1;
    return (engine->first_job + engine->job_count) % GV_PLAN_FRAMES;
}

bool gv_field_thread_has_room(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return engine->job_count < GV_PLAN_FRAMES - 1;
}

bool gv_field_thread_is_idle(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return engine->job_count == 0;
}

void gv_field_thread_add(gv_engine *engine, const gv_job *job) {
    pthread_mutex_lock(&engine->lock);
    gv_job *queued = &engine->jobs[(engine->first_job + engine->job_count++) % GV_PLAN_FRAMES];
    *queued = *job;
    queued->info.replay = nullptr;
    queued->input.queue = engine->field.queue;
    for (int stage = 0; stage < GV_STAGE_COUNT; stage++)
        if (queued->states[stage])
            g_bytes_ref(queued->states[stage]);
    pthread_mutex_unlock(&engine->lock);
    pthread_cond_signal(&engine->job_added);
}

void gv_field_thread_drain(gv_engine *engine) {
    gv_field_thread_reserve(engine, 0, INT64_MAX);
}

const gv_job *gv_field_thread_following(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return engine->job_count > 1 ? &engine->jobs[(engine->first_job + 1) % GV_PLAN_FRAMES] : nullptr;
}
