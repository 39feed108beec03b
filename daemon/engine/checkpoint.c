/* Giving a checkpoint, and taking one up. */
#include "engine/private.h"

#include <string.h>

void gv_checkpoint_clear(gv_checkpoint *checkpoint) {
    g_clear_pointer(&checkpoint->settings, gv_settings_unref);
    gv_shared_unref(checkpoint->reference);
    gv_shared_unref(checkpoint->mask);
    gv_learning_clear(&checkpoint->learning);
    g_free(checkpoint->no_zero);
    *checkpoint = (gv_checkpoint){};
}

gv_checkpoint gv_engine_checkpoint(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    const gv_plan *plan = engine->plan;
    return (gv_checkpoint){.settings = gv_settings_ref(plan->overview.settings),
                           .generation = plan->overview.generation,
                           .reference = gv_shared_ref(engine->reference),
                           .origin_ns = engine->origin_ns,
                           .mask = plan->mask_given ? gv_shared_ref(plan->mask) : nullptr,
                           .learning = gv_learning_copy(&engine->learning),
                           .no_zero = g_strdup(engine->no_zero),
                           .reference_wanted = engine->reference_wanted,
                           /* Trouble that ended the run is no wish to stop. */
                           .running =
                               engine->running || engine->suspended || engine->fault || engine->device_lost};
}

gv_progress gv_engine_progress(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return engine->progress;
}

static const char *why_no_zero(const gv_engine *engine, const gv_checkpoint *from) {
    if (from->no_zero)
        return from->no_zero;
    if (from->reference_wanted && from->running)
        return "a new reference was being taken";
    if (from->reference && gv_shows_another_scene(from->settings, engine->first_settings))
        return "the settings now name another source, or another part of its image";
    return nullptr;
}

void gv_engine_keep_checkpoints(gv_engine *engine, const gv_checkpoint *from) {
    engine->keeps_checkpoints = true;
    if (!from)
        return;
    const gv_reference *reference = gv_shared_object(from->reference);
    engine->generations_before = from->generation;
    engine->runner.reference_serial = reference ? reference->serial : 0;
    engine->reference_wanted = from->reference_wanted && !from->running;
    engine->no_zero = g_strdup(why_no_zero(engine, from));
    if (from->mask && !gv_shows_another_scene(from->settings, engine->first_settings) &&
        !gv_settings_differ(from->settings, engine->first_settings, "correlation.mask"))
        engine->first_mask = gv_shared_ref(from->mask);
    if (engine->no_zero || !reference)
        return;
    engine->reference = gv_shared_ref(from->reference);
    engine->origin_ns = from->origin_ns;
    engine->learning = gv_learning_copy(&from->learning);
    engine->runner.learning_waits = engine->runner.resuming = true;
}

void gv_engine_resume_stage(gv_engine *engine, gv_stage_id extender, GBytes *state) {
    g_bytes_unref(engine->first_states[extender]);
    engine->first_states[extender] = g_bytes_ref(state);
}

GBytes *gv_engine_save_stage(gv_engine *engine, gv_stage_id stage) {
    const gv_stage *saver = engine->plan->pipeline->stages[stage];
    return saver ? saver->ops->save(saver->self, nullptr) : nullptr;
}

void gv_engine_suspend(gv_engine *engine) {
    gv_engine_pause(engine);
    pthread_mutex_lock(&engine->lock);
    engine->suspended = engine->running;
    pthread_mutex_unlock(&engine->lock);
    gv_run_finish(engine);
    gv_learning_catch_up(engine, true);
    gv_engine_resume(engine);
}
