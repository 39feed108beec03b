/* Changes as transactions: a plan is built beside the one in force, and swapped in between two frames. */
#include "engine/mask.h"
#include "engine/private.h"

#include <inttypes.h>
#include <string.h>

bool gv_shows_another_scene(const gv_settings *before, const gv_settings *after) {
    static const char *const keys[] = {"source.type",    "source.path",       "source.reference",
                                       "source.camera",  "camera.region",     "camera.binning",
                                       "simulator.seed", "simulator.speckle", "simulator.dogbone"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (gv_settings_differ(before, after, keys[i]))
            return true;
    return false;
}

static bool shows_another_scene(const gv_plan *old, const gv_plan *plan) {
    return old && gv_shows_another_scene(old->outline.settings, plan->outline.settings);
}

static bool sinks_accept(gv_engine *engine, const gv_plan *plan, GError **error) {
    GV_EACH_SINK(sink, engine) {
        if (sink->ops->accepts && !sink->ops->accepts(sink->self, &plan->outline, error))
            return false;
    }
    return true;
}

static bool prime(const gv_plan *old, gv_plan *plan, const gv_part *reference, unsigned stages,
                  GError **error) {
    return shows_another_scene(old, plan) || gv_plan_prime(plan, stages, gv_part_object(reference), error);
}

static gv_plan *build(gv_engine *engine, const gv_plan *old, const gv_plan_order *order, GError **error) {
    g_autoptr(gv_part) reference = gv_engine_reference(engine);
    g_autoptr(gv_plan) plan = gv_plan_new(engine->backend, engine->inputs, old, order, error);
    return plan && sinks_accept(engine, plan, error) && prime(old, plan, reference, plan->rebuilt, error)
               ? g_steal_pointer(&plan)
               : nullptr;
}

void gv_change_reference(gv_engine *engine, gv_part *reference) {
    gv_part *old = engine->reference;
    pthread_mutex_lock(&engine->lock);
    engine->reference = reference;
    engine->origin_ns = reference ? ((const gv_reference *)reference->object)->info.taken_ns : GV_UNTIMED;
    gv_learning forgotten = engine->learning;
    engine->learning = (gv_learning){};
    if (reference)
        g_clear_pointer(&engine->no_zero, g_free);
    pthread_mutex_unlock(&engine->lock);
    engine->driver.learning_waits = engine->driver.resuming = false;
    gv_learning_clear(&forgotten);
    gv_part_unref(old);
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

static void add_outcome(cJSON *object, const gv_plan *plan, int64_t gap_ns) {
    cJSON_AddNumberToObject(object, "generation", (double)plan->outline.generation);
    cJSON_AddItemToObject(object, "rebuilt", gv_cost_describe(plan->rebuilt));
    if (plan->rebuilt & (GV_REBUILDS_SOURCE | GV_REBUILDS_RING))
        cJSON_AddNumberToObject(object, "gap_ms", (double)gap_ns / 1e6);
}

static void announce(gv_engine *engine, const gv_plan *old, const gv_plan *plan, int64_t gap_ns) {
    const gv_image_layout *layout = plan->outline.layout;
    if (layout && !(old->outline.layout && gv_layout_equal(old->outline.layout, layout)))
        gv_engine_event(engine, GV_EVENT_INFO, "layout", nullptr, "frames are now %dx%d, %s", layout->width,
                        layout->height, gv_dtype_word(layout->dtype));
    if (plan->outline.generation == old->outline.generation)
        return;
    g_autoptr(GString) keys = g_string_new(nullptr);
    cJSON *details = cJSON_CreateObject();
    cJSON_AddItemToObject(details, "changed",
                          changed_settings(old->outline.settings, plan->outline.settings, keys));
    add_outcome(details, plan, gap_ns);
    gv_engine_event(engine, GV_EVENT_INFO, "settings", details, "generation %" PRId64 ": changed %s",
                    plan->outline.generation,
                    keys->len                 ? keys->str
                    : plan->mask != old->mask ? "the mask"
                                              : "nothing");
}

/* Returns the plan that was in force, for the caller to let go of. */
static gv_plan *swap(gv_engine *engine, gv_plan *plan) {
    GV_LOCKED(&engine->lock);
    gv_plan *old = engine->plan;
    engine->plan = plan;
    engine->latest.generation = plan->outline.generation;
    engine->latest.source = plan->source_name;
    if (old && old->source != plan->source)
        engine->progress.position = 0;
    return old;
}

/* Restarts capture on the new plan, or failing that leaves the old one in force. */
static bool swap_and_restart(gv_engine *engine, gv_plan *plan, int64_t *gap_ns, GError **error) {
    bool restart = engine->driver.outdated || (plan->rebuilt & (GV_REBUILDS_SOURCE | GV_REBUILDS_RING));
    bool was_capturing = engine->driver.capturing;
    bool was_outdated = engine->driver.outdated;
    int64_t stopped = gv_clock_steady();
    if (restart)
        gv_run_stop_capture(engine);
    gv_plan *old = swap(engine, plan);
    engine->driver.outdated = false;
    if (!gv_run_sync_capture(engine, error)) {
        swap(engine, old);
        engine->driver.outdated = was_outdated;
        return false;
    }
    *gap_ns = restart && was_capturing ? gv_clock_steady() - stopped : 0;
    gv_plan_ref(plan);
    gv_plan_unref(old);
    return true;
}

/* The caller holds a reference to `old`, so that freeing it need not hold up the frames. */
static bool install(gv_engine *engine, const gv_plan *old, gv_plan *plan, cJSON *report, GError **error) {
    int64_t gap_ns = 0;
    gv_field_lane_drain(engine);
    if (!prime(old, plan, engine->reference, GV_ALL_STAGES, error) ||
        !swap_and_restart(engine, plan, &gap_ns, error))
        return false;
    if (shows_another_scene(old, plan))
        gv_change_reference(engine, nullptr);
    if (plan->rebuilt & GV_REBUILDS_SOURCE) {
        engine->driver.may_retake = true;
        gv_engine_set_condition(engine, &engine->waiting, nullptr);
    }
    if (plan->rebuilt & GV_REBUILDS_FIELD)
        engine->field_cost_ns = 0;
    gv_engine_set_condition(engine, &engine->fault, nullptr);
    GV_EACH_SINK(sink, engine) {
        if (sink->ops->configure)
            sink->ops->configure(sink->self, &plan->outline);
    }
    if (old) {
        announce(engine, old, plan, gap_ns);
        gv_zero_carry_tares(engine, old->gauges, plan->gauges);
    }
    gv_learning_follow_plan(engine, old);
    if (report)
        add_outcome(report, plan, gap_ns);
    return true;
}

static bool build_and_install(gv_engine *engine, gv_plan_order order, cJSON *report, GError **error) {
    g_autoptr(gv_plan) old = engine->plan ? gv_plan_ref(engine->plan) : nullptr;
    order.describe |= engine->driver.outdated;
    g_autoptr(gv_plan) plan = build(engine, old, &order, error);
    return plan && install(engine, old, plan, report, error);
}

bool gv_change_now(gv_engine *engine, const gv_plan_order *order, GError **error) {
    g_autoptr(GError) problem = nullptr;
    if (build_and_install(engine, *order, nullptr, &problem))
        return true;
    gv_engine_note_error(engine, problem);
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

/* Frames that a camera or a stream has already put in the ring would go with it, uncounted. */
static void use_up_ring(gv_engine *engine) {
    const gv_plan *plan = engine->plan;
    if (!engine->driver.capturing || plan->source_type == GV_SOURCE_FILES ||
        plan->source_type == GV_SOURCE_SIMULATOR)
        return;
    int steps = ((const gv_ring *)plan->ring->object)->count + 1;
    /* The first step may only use up the wake-up that paused the lane. */
    for (int step = 0; step < steps && (gv_run_step(engine, 0) || step == 0); step++)
        continue;
}

static bool change_in_turn(gv_engine *engine, const gv_plan_order *order, cJSON *report, GError **error) {
    g_autoptr(gv_plan) old = gv_engine_plan(engine);
    bool in_fault = gv_engine_state(engine) == GV_STATE_FAULT;
    g_autoptr(gv_plan) plan = in_fault ? nullptr : build(engine, old, order, error);
    if (!plan && !in_fault)
        return false;
    gv_engine_pause_in_turn(engine);
    if (plan && (plan->rebuilt & (GV_REBUILDS_SOURCE | GV_REBUILDS_RING)))
        use_up_ring(engine);
    /* The source's layout may have changed meanwhile. */
    bool current = plan && engine->plan == old && !engine->driver.outdated;
    bool changed = current ? install(engine, old, plan, report, error)
                           : build_and_install(engine, *order, report, error);
    gv_engine_resume_in_turn(engine);
    return changed;
}

static bool check_changeable(const gv_settings *before, const gv_settings *after, bool *differ,
                             GError **error) {
    for (const gv_row *const *row = gv_settings_rows(); *row; row++) {
        if (!gv_settings_differ(before, after, (*row)->key))
            continue;
        if ((*row)->cost & GV_NEEDS_RESTART)
            return gv_fail(error, GV_ERROR_DENIED,
                           "%s: is fixed while the daemon runs; change it in the configuration and restart",
                           (*row)->key);
        *differ = true;
    }
    return true;
}

/* For the holder of the turn. */
static bool change(gv_engine *engine, gv_plan_order order, cJSON *report, GError **error) {
    g_autoptr(gv_plan) plan = gv_engine_plan(engine);
    const gv_settings *before = plan->outline.settings, *after = order.settings;
    bool differ =
        order.mask_choice == GV_MASK_GIVEN || (order.mask_choice == GV_MASK_FROM_SETTINGS && plan->mask);
    if (!check_changeable(before, after, &differ, error))
        return false;
    if (!differ) {
        if (report)
            add_outcome(report, &(gv_plan){.outline = plan->outline}, 0);
        return true;
    }
    g_autoptr(GError) problem = nullptr;
    if (change_in_turn(engine, &order, report, &problem))
        return true;
    gv_engine_note_error(engine, problem);
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

bool gv_engine_follow_edits(gv_engine *engine, const cJSON *named_before, const gv_settings *configured,
                            GError **error) {
    GV_LOCKED(&engine->turn);
    g_autoptr(gv_plan) plan = gv_engine_plan(engine);
    g_autoptr(cJSON) in_force = gv_settings_to_json(plan->outline.settings);
    g_autoptr(gv_settings) after = gv_settings_follow_edits(in_force, named_before, configured, error);
    gv_plan_order order = {.settings = after,
                           .mask_choice = plan->mask_given ? GV_MASK_AS_BEFORE : GV_MASK_FROM_SETTINGS};
    return after && change(engine, order, nullptr, error);
}

bool gv_engine_patch(gv_engine *engine, const cJSON *patch, cJSON *report, GError **error) {
    /* Naming the same mask again reads the file again, since it may have been redrawn. */
    bool names_mask = cJSON_IsString(gv_json_at(patch, "correlation.mask")) ||
                      cJSON_GetObjectItemCaseSensitive(patch, "correlation.mask");
    GV_LOCKED(&engine->turn);
    g_autoptr(gv_settings) before = gv_engine_settings(engine);
    g_autoptr(gv_settings) after = gv_settings_patch(before, patch, error);
    gv_plan_order order = {.settings = after,
                           .mask_choice = names_mask ? GV_MASK_FROM_SETTINGS : GV_MASK_AS_BEFORE};
    return after && change(engine, order, report, error);
}

bool gv_engine_set_mask(gv_engine *engine, const gv_image *mask, GError **error) {
    g_autoptr(gv_part) part = mask ? gv_mask_from_image(mask, error) : nullptr;
    GV_LOCKED(&engine->turn);
    g_autoptr(gv_settings) settings = gv_engine_settings(engine);
    gv_plan_order order = {
        .settings = settings, .mask_choice = mask ? GV_MASK_GIVEN : GV_MASK_FROM_SETTINGS, .mask = part};
    return (part || !mask) && change(engine, order, nullptr, error);
}
