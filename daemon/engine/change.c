/* Changes as transactions: a plan is built beside the one in force, and swapped in between two frames. */
#include "engine/private.h"

#include <inttypes.h>
#include <string.h>

bool gv_shows_another_scene(const gv_settings *before, const gv_settings *after) {
    static const char *const keys[] = {"source.type",    "source.path",       "source.reference",
                                       "source.camera",  "camera.region",     "camera.binning",
                                       "simulator.seed", "simulator.speckle", "simulator.dogbone",
                                       "simulator.bend", "source.cameras",    "stereo.rig"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (gv_settings_differ(before, after, keys[i]))
            return true;
    return false;
}

static bool shows_another_scene(const gv_plan *old, const gv_plan *plan) {
    return old && gv_shows_another_scene(old->overview.settings, plan->overview.settings);
}

static bool sinks_accept(gv_engine *engine, const gv_plan *plan, GError **error) {
    GV_EACH_SINK(sink, engine) {
        if (sink->ops->accepts && !sink->ops->accepts(sink->self, &plan->overview, error))
            return false;
    }
    return true;
}

static bool prime(const gv_plan *old, gv_plan *plan, const gv_shared *reference, gv_stage_set stages,
                  GError **error) {
    return shows_another_scene(old, plan) || gv_plan_prime(plan, stages, gv_shared_object(reference), error);
}

gv_plan *gv_change_build(gv_engine *engine, const gv_plan *old, const gv_plan_order *order, GError **error) {
    g_autoptr(gv_shared) reference = gv_engine_reference(engine);
    g_autoptr(gv_plan) plan = gv_plan_new(engine->backend, engine->inputs, old, order, error);
    return plan && sinks_accept(engine, plan, error) &&
                   prime(old, plan, reference, plan->pipeline->fresh, error)
               ? g_steal_pointer(&plan)
               : nullptr;
}

static cJSON *changed_settings(const gv_settings *before, const gv_settings *after, GString *keys) {
    cJSON *changed = cJSON_CreateObject();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        const char *key = (*row)->key;
        if (!gv_settings_differ(before, after, key))
            continue;
        cJSON_AddItemToObject(changed, key, cJSON_Duplicate(gv_settings_json(after, key), true));
        g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", key);
    }
    return changed;
}

void gv_change_add_outcome(cJSON *object, const gv_plan *plan, int64_t gap_ns) {
    cJSON_AddNumberToObject(object, "generation", (double)plan->overview.generation);
    cJSON_AddItemToObject(object, "rebuilt", gv_cost_describe(plan->rebuilt));
    if (plan->rebuilt & (GV_REBUILDS_SOURCE | GV_REBUILDS_RING))
        cJSON_AddNumberToObject(object, "gap_ms", (double)gap_ns / 1e6);
}

static void announce(gv_engine *engine, const gv_plan *old, const gv_plan *plan, int64_t gap_ns) {
    const gv_image_layout *layout = plan->overview.layout;
    if (layout && !(old->overview.layout && gv_layout_equal(old->overview.layout, layout)))
        gv_engine_event(engine, GV_EVENT_INFO, "layout", nullptr, "frames are now %dx%d, %s", layout->width,
                        layout->height, gv_dtype_word(layout->dtype));
    if (plan->overview.generation == old->overview.generation)
        return;
    g_autoptr(GString) keys = g_string_new(nullptr);
    cJSON *details = cJSON_CreateObject();
    cJSON_AddItemToObject(details, "changed",
                          changed_settings(old->overview.settings, plan->overview.settings, keys));
    gv_change_add_outcome(details, plan, gap_ns);
    gv_engine_event(engine, GV_EVENT_INFO, "settings", details, "generation %" PRId64 ": changed %s",
                    plan->overview.generation,
                    keys->len                 ? keys->str
                    : plan->mask != old->mask ? "the mask"
                                              : "nothing");
}

/* Returns the plan that was in force, for the caller to let go of. */
static gv_plan *swap(gv_engine *engine, gv_plan *plan) {
    GV_LOCKED(&engine->lock);
    gv_plan *old = engine->plan;
    engine->plan = plan;
    engine->latest.generation = plan->overview.generation;
    engine->latest.source = plan->source_name;
    if (old && old->source != plan->source)
        engine->progress.position = 0;
    return old;
}

/* Restarts capture on the new plan, or failing that leaves the old one in force. */
static bool swap_and_restart(gv_engine *engine, gv_plan *plan, int64_t *gap_ns, GError **error) {
    bool restart = engine->runner.outdated || (plan->rebuilt & (GV_REBUILDS_SOURCE | GV_REBUILDS_RING));
    bool was_capturing = engine->runner.capturing;
    bool was_outdated = engine->runner.outdated;
    int64_t stopped = gv_clock_steady();
    if (restart)
        gv_run_stop_capture(engine);
    gv_plan *old = swap(engine, plan);
    engine->runner.outdated = false;
    if (!gv_run_sync_capture(engine, error)) {
        swap(engine, old);
        engine->runner.outdated = was_outdated;
        return false;
    }
    *gap_ns = restart && was_capturing ? gv_clock_steady() - stopped : 0;
    gv_plan_ref(plan);
    gv_plan_unref(old);
    return true;
}

/* The caller holds a reference to `old`, so that freeing it need not hold up the frames. */
bool gv_change_install(gv_engine *engine, const gv_plan *old, gv_plan *plan, cJSON *reply, GError **error) {
    int64_t gap_ns = 0;
    gv_field_thread_drain(engine);
    if (!prime(old, plan, engine->reference, GV_ALL_STAGES, error) ||
        !swap_and_restart(engine, plan, &gap_ns, error))
        return false;
    bool tares_hold = !old || gv_pipeline_inherit(plan->pipeline, old->pipeline);
    if (shows_another_scene(old, plan))
        gv_zero_replace_reference(engine, nullptr);
    if (plan->rebuilt & GV_REBUILDS_SOURCE) {
        engine->runner.may_retake = true;
        gv_engine_set_condition(engine, &engine->waiting, nullptr);
    }
    if (plan->pipeline->fresh & plan->pipeline->turns[GV_TURN_BACKGROUND])
        engine->field_cost_ns = 0;
    gv_engine_set_condition(engine, &engine->fault, nullptr);
    GV_EACH_SINK(sink, engine) {
        if (sink->ops->configure)
            sink->ops->configure(sink->self, &plan->overview);
    }
    if (old)
        announce(engine, old, plan, gap_ns);
    if (!tares_hold)
        gv_zero_tell_tare_cleared(engine);
    gv_learning_follow_plan(engine, old);
    if (reply)
        gv_change_add_outcome(reply, plan, gap_ns);
    return true;
}

bool gv_change_build_and_install(gv_engine *engine, gv_plan_order order, cJSON *reply, GError **error) {
    g_autoptr(gv_plan) old = engine->plan ? gv_plan_ref(engine->plan) : nullptr;
    order.describe |= engine->runner.outdated;
    g_autoptr(gv_plan) plan = gv_change_build(engine, old, &order, error);
    return plan && gv_change_install(engine, old, plan, reply, error);
}

bool gv_change_now(gv_engine *engine, const gv_plan_order *order, GError **error) {
    g_autoptr(GError) problem = nullptr;
    if (gv_change_build_and_install(engine, *order, nullptr, &problem))
        return true;
    gv_engine_note_error(engine, problem);
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}
