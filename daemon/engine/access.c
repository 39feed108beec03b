/* How other threads get at the engine: by references to what is in force, or by pausing the frame thread. */
#include "engine/private.h"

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

gv_plan *gv_engine_plan(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return gv_plan_ref(engine->plan);
}

gv_shared *gv_engine_reference(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return gv_shared_ref(engine->reference);
}

gv_backend *gv_engine_backend(gv_engine *engine) {
    return engine->backend;
}

gv_settings *gv_engine_settings(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return gv_settings_ref(engine->plan ? engine->plan->overview.settings : engine->first_settings);
}

gv_source *gv_engine_borrow_source(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    g_ptr_array_add(engine->borrowed, gv_shared_ref(engine->plan->source));
    return engine->plan->source->object;
}

static gboolean has_object(const void *part, const void *object) {
    return gv_shared_object(part) == object;
}

void gv_engine_return_source(gv_engine *engine, gv_source *source) {
    unsigned index = 0;
    pthread_mutex_lock(&engine->lock);
    bool found = g_ptr_array_find_with_equal_func(engine->borrowed, source, has_object, &index);
    gv_shared *part = found ? g_ptr_array_remove_index(engine->borrowed, index) : nullptr;
    pthread_mutex_unlock(&engine->lock);
    gv_shared_unref(part);
}

int64_t gv_engine_stall(gv_engine *engine) {
    int64_t frame = engine->frame_beat;
    int64_t field = engine->field_beat;
    return gv_clock_steady() - (field && field < frame ? field : frame);
}

bool gv_engine_device_lost(gv_engine *engine) {
    return engine->device_lost;
}
