/* Changes that callers ask for, each in its turn. */
#include "engine/private.h"
#include "formats/mask.h"

/* Frames that a camera or a stream has already put in the ring would go with it, uncounted. */
static void use_up_ring(gv_engine *engine) {
    const gv_plan *plan = engine->plan;
    if (!engine->runner.capturing || plan->source_type == GV_SOURCE_FILES ||
        plan->source_type == GV_SOURCE_SIMULATOR)
        return;
    int steps = ((const gv_ring *)plan->ring->object)->count + 1;
    /* The first step may only use up the wake-up that paused the thread. */
    for (int step = 0; step < steps && (gv_run_step(engine, 0) || step == 0); step++)
        continue;
}

static bool change_in_turn(gv_engine *engine, const gv_plan_order *order, cJSON *reply, GError **error) {
    g_autoptr(gv_plan) old = gv_engine_plan(engine);
    bool in_fault = gv_engine_state(engine) == GV_STATE_FAULT;
    g_autoptr(gv_plan) plan = in_fault ? nullptr : gv_change_build(engine, old, order, error);
    if (!plan && !in_fault)
        return false;
    gv_engine_pause_in_turn(engine);
    if (plan && (plan->rebuilt & (GV_REBUILDS_SOURCE | GV_REBUILDS_RING)))
        use_up_ring(engine);
    /* The source's layout may have changed meanwhile. */
    bool current = plan && engine->plan == old && !engine->runner.outdated;
    bool changed = current ? gv_change_install(engine, old, plan, reply, error)
                           : gv_change_build_and_install(engine, *order, reply, error);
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
static bool change(gv_engine *engine, gv_plan_order order, cJSON *reply, GError **error) {
    g_autoptr(gv_plan) plan = gv_engine_plan(engine);
    const gv_settings *before = plan->overview.settings, *after = order.settings;
    bool differ =
        order.mask_choice == GV_MASK_GIVEN || (order.mask_choice == GV_MASK_FROM_SETTINGS && plan->mask);
    if (!check_changeable(before, after, &differ, error))
        return false;
    if (!differ) {
        if (reply)
            gv_change_add_outcome(reply, &(gv_plan){.overview = plan->overview}, 0);
        return true;
    }
    g_autoptr(GError) problem = nullptr;
    if (change_in_turn(engine, &order, reply, &problem))
        return true;
    gv_engine_note_error(engine, problem);
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

bool gv_engine_follow_edits(gv_engine *engine, const cJSON *named_before, const gv_settings *configured,
                            GError **error) {
    GV_LOCKED(&engine->turn);
    g_autoptr(gv_plan) plan = gv_engine_plan(engine);
    g_autoptr(cJSON) in_force = gv_settings_to_json(plan->overview.settings);
    g_autoptr(gv_settings) after = gv_settings_follow_edits(in_force, named_before, configured, error);
    gv_plan_order order = {.settings = after,
                           .mask_choice = plan->mask_given ? GV_MASK_AS_BEFORE : GV_MASK_FROM_SETTINGS};
    return after && change(engine, order, nullptr, error);
}

bool gv_engine_patch(gv_engine *engine, const cJSON *patch, cJSON *reply, GError **error) {
    /* Naming the same mask again reads the file again, since it may have been redrawn. */
    bool names_mask = cJSON_IsString(gv_json_at(patch, "correlation.mask")) ||
                      cJSON_GetObjectItemCaseSensitive(patch, "correlation.mask");
    GV_LOCKED(&engine->turn);
    g_autoptr(gv_settings) before = gv_engine_settings(engine);
    g_autoptr(gv_settings) after = gv_settings_patch(before, patch, error);
    gv_plan_order order = {.settings = after,
                           .mask_choice = names_mask ? GV_MASK_FROM_SETTINGS : GV_MASK_AS_BEFORE};
    return after && change(engine, order, reply, error);
}

bool gv_engine_set_mask(gv_engine *engine, const gv_image *mask, GError **error) {
    g_autoptr(gv_shared) part = mask ? gv_mask_from_image(mask, error) : nullptr;
    GV_LOCKED(&engine->turn);
    g_autoptr(gv_settings) settings = gv_engine_settings(engine);
    gv_plan_order order = {
        .settings = settings, .mask_choice = mask ? GV_MASK_GIVEN : GV_MASK_FROM_SETTINGS, .mask = part};
    return (part || !mask) && change(engine, order, nullptr, error);
}
