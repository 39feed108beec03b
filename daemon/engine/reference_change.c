/* Replacing the reference, or going without one. */
#include "engine/private.h"

void gv_zero_replace_reference(gv_engine *engine, gv_shared *reference) {
    gv_shared *old = engine->reference;
    pthread_mutex_lock(&engine->lock);
    engine->reference = reference;
    engine->origin_ns = reference ? ((const gv_reference *)reference->object)->info.taken_ns : GV_UNTIMED;
    gv_learning forgotten = engine->learning;
    engine->learning = (gv_learning){};
    if (reference)
        g_clear_pointer(&engine->no_zero, g_free);
    pthread_mutex_unlock(&engine->lock);
    engine->runner.learning_waits = engine->runner.resuming = false;
    gv_learning_clear(&forgotten);
    gv_shared_unref(old);
}

void gv_zero_begin_test(gv_engine *engine, gv_shared *reference, const gv_frame_info *frame) {
    gv_zero_replace_reference(engine, reference);
    gv_pipeline_notify(engine->plan->pipeline, GV_NOTICE_NEW_TEST);
    const gv_image *image = &((const gv_reference *)reference->object)->image;
    gv_engine_emit(engine, &(gv_message){.topic = GV_TOPIC_REFERENCE, .frame = frame, .image = image});
}

void gv_zero_tell_tare_cleared(gv_engine *engine) {
    gv_engine_event(engine, GV_EVENT_WARNING, "tare_cleared", nullptr,
                    "a tared gauge has other ends, another lens or another model, and reads from the "
                    "reference again");
}

char *gv_zero_explain(const char *why) {
    return g_strdup_printf("the test cannot be resumed (%s), so readings are NaN until a reference is taken",
                           why);
}

void gv_zero_give_up(gv_engine *engine, const char *why) {
    pthread_mutex_lock(&engine->lock);
    g_free(engine->no_zero);
    engine->no_zero = g_strdup(why);
    pthread_mutex_unlock(&engine->lock);
    gv_zero_replace_reference(engine, nullptr);
    g_autofree char *text = gv_zero_explain(why);
    gv_engine_event(engine, GV_EVENT_ERROR, "resume_failed", nullptr, "%s", text);
}
