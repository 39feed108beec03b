/* Keeps copies of the solvers' states for checkpoints, and gives them to stages that are made later. */
#include "compute/dic/extensometer.h"
#include "engine/private.h"
#include "engine/stages.h"

/* A state that holds a working reference is several times an image's size, and a test may last for months. So
 * each copy runs up a debt of time, which limits what the disk is given to 2 MB/s after updates of the
 * working reference, and to a tenth of that otherwise. */
enum { DEBT_NS_PER_BYTE = 500, ROUTINE_DEBTS = 10, BURST_DEBTS = 3 };
constexpr int64_t ROUTINE_NS = 2 * GV_SECOND;
constexpr int64_t BURST_NS = 10 * GV_SECOND;

gv_learning gv_learning_copy(const gv_learning *learning) {
    gv_learning copy = {.settings = learning->settings ? gv_settings_ref(learning->settings) : nullptr,
                        .tares = learning->tares};
    for (int solver = 0; solver < GV_SOLVER_COUNT; solver++)
        copy.states[solver] = learning->states[solver] ? g_bytes_ref(learning->states[solver]) : nullptr;
    return copy;
}

void gv_learning_clear(gv_learning *learning) {
    for (int solver = 0; solver < GV_SOLVER_COUNT; solver++)
        g_bytes_unref(learning->states[solver]);
    g_clear_pointer(&learning->settings, gv_settings_unref);
    *learning = (gv_learning){};
}

static bool is_due(const gv_engine *engine, gv_solver_kind solver) {
    const gv_copying *copying = &engine->copying[solver];
    if (!engine->keeps_checkpoints || !copying->solved)
        return false;
    int64_t owed = copying->paid_at - gv_clock_steady();
    return copying->updated ? owed < MAX(BURST_DEBTS * copying->debt, BURST_NS)
                            : -owed > MAX((ROUTINE_DEBTS - 1) * copying->debt, ROUTINE_NS);
}

bool gv_learning_solved(gv_engine *engine, gv_solver_kind solver, bool reference_updated) {
    engine->copying[solver].solved = true;
    engine->copying[solver].updated |= reference_updated || engine->plan->incremental;
    return is_due(engine, solver);
}

static const gv_part *part_of(const gv_engine *engine, gv_solver_kind solver) {
    return solver == GV_SOLVER_FIELD ? engine->plan->field : engine->plan->gauges;
}

/* NULL if there is nothing to copy, or if that fails. */
static GBytes *copy_state(gv_engine *engine, gv_solver_kind solver) {
    const gv_part *part = part_of(engine, solver);
    GBytes *state = nullptr;
    if (part && part->reference)
        state = solver == GV_SOLVER_FIELD ? gv_correlator_save(part->object, nullptr)
                                          : gv_extensometer_save(part->object, nullptr);
    gv_copying *copying = &engine->copying[solver];
    int64_t debt = state ? (int64_t)g_bytes_get_size(state) * DEBT_NS_PER_BYTE : ROUTINE_NS;
    *copying = (gv_copying){.debt = debt, .paid_at = MAX(copying->paid_at, gv_clock_steady()) + debt};
    return state;
}

static void keep(gv_engine *engine, gv_solver_kind solver, bool tared) {
    g_autoptr(GBytes) state = copy_state(engine, solver);
    const gv_part *part = part_of(engine, solver);
    GV_LOCKED(&engine->lock);
    const gv_reference *reference = gv_part_object(engine->reference);
    /* The field lane may still be at work on frames of the reference before. */
    if (!part || !reference || reference->serial != part->reference || !(state || tared))
        return;
    GBytes *before = engine->learning.states[solver];
    engine->learning.states[solver] = state;
    engine->learning.tares += tared;
    state = before;
    if (!engine->learning.settings)
        engine->learning.settings = gv_settings_ref(engine->plan->outline.settings);
}

void gv_learning_keep(gv_engine *engine, gv_solver_kind solver) {
    keep(engine, solver, false);
}

void gv_learning_keep_tare(gv_engine *engine) {
    if (engine->keeps_checkpoints)
        keep(engine, GV_SOLVER_GAUGES, true);
}

void gv_learning_catch_up(gv_engine *engine, bool surely) {
    if (!engine->keeps_checkpoints || engine->device_lost || engine->driver.learning_waits)
        return;
    for (int solver = 0; solver < GV_SOLVER_COUNT; solver++)
        if ((solver != GV_SOLVER_FIELD || gv_field_lane_is_idle(engine)) &&
            (surely ? engine->copying[solver].solved : is_due(engine, solver)))
            gv_learning_keep(engine, solver);
}

/* Other gauges cannot take the state, so the old ones are made once more to hand their tares over. */
static bool carry_tares(gv_engine *engine, GBytes *state, GError **error) {
    const gv_plan *plan = engine->plan;
    gv_stage_recipe recipe = {plan->backend, engine->learning.settings,
                              gv_frame_shape_of(plan->outline.layout, plan->keep_colour), plan->outline.mask};
    g_autoptr(gv_part) old = gv_stage_gauges(&recipe, error);
    gv_plan stand_in = {
        .backend = plan->backend, .outline = plan->outline, .keep_colour = plan->keep_colour, .gauges = old};
    if (!old || !gv_plan_prime(&stand_in, GV_REBUILDS_GAUGES, engine->reference->object, error) ||
        !gv_extensometer_restore(old->object, state, error))
        return false;
    gv_zero_carry_tares(engine, old, plan->gauges);
    return true;
}

static bool restore_gauges(gv_engine *engine, GError **error) {
    const gv_plan *plan = engine->plan;
    const gv_learning *learning = &engine->learning;
    GBytes *state = learning->states[GV_SOLVER_GAUGES];
    if (!state)
        return learning->tares == 0 || gv_fail(error, GV_ERROR_STATE, "they were not saved");
    if (gv_settings_cost(learning->settings, plan->outline.settings) & GV_REBUILDS_GAUGES)
        return learning->tares == 0 || carry_tares(engine, state, error);
    return gv_extensometer_restore(plan->gauges->object, state, error);
}

static void tell_fresh_start(gv_engine *engine, const char *stage, const GError *why) {
    gv_engine_event(engine, GV_EVENT_WARNING, "resume_afresh", nullptr,
                    "the %s must find the specimen again from the reference: %s", stage, why->message);
}

/* A solver without its state finds the specimen again, or says that it cannot. A lost tare would not show. */
static void restore(gv_engine *engine) {
    const gv_plan *plan = engine->plan;
    GBytes *field = engine->learning.states[GV_SOLVER_FIELD];
    g_autoptr(GError) error = nullptr;
    if (plan->field && field && !gv_correlator_restore(plan->field->object, field, &error))
        tell_fresh_start(engine, "field", error);
    g_clear_error(&error);
    if (!plan->gauges || restore_gauges(engine, &error))
        return;
    if (engine->learning.tares == 0) {
        tell_fresh_start(engine, "gauges", error);
        return;
    }
    g_prefix_error(&error, "the tares are lost: ");
    gv_zero_give_up(engine, error->message);
}

void gv_learning_follow_plan(gv_engine *engine, const gv_plan *old) {
    const gv_plan *plan = engine->plan;
    const gv_reference *reference = gv_part_object(engine->reference);
    if (!engine->keeps_checkpoints || !reference)
        return;
    /* The stages come, or come back, with the source's frames. */
    if (!plan->outline.layout || !gv_reference_suits(reference, plan->outline.layout, plan->keep_colour)) {
        engine->driver.learning_waits = true;
        return;
    }
    bool waited = engine->driver.learning_waits;
    engine->driver.learning_waits = false;
    if (waited)
        restore(engine);
    if (!engine->reference)
        return;
    gv_learning next = gv_learning_copy(&engine->learning);
    g_clear_pointer(&next.settings, gv_settings_unref);
    next.settings = gv_settings_ref(plan->outline.settings);
    if (!waited && old->field != plan->field)
        g_clear_pointer(&next.states[GV_SOLVER_FIELD], g_bytes_unref);
    if (waited || old->gauges != plan->gauges) {
        g_bytes_unref(next.states[GV_SOLVER_GAUGES]);
        next.states[GV_SOLVER_GAUGES] = copy_state(engine, GV_SOLVER_GAUGES);
        next.tares = plan->gauges ? next.tares : 0;
    }
    pthread_mutex_lock(&engine->lock);
    gv_learning before = engine->learning;
    engine->learning = next;
    pthread_mutex_unlock(&engine->lock);
    gv_learning_clear(&before);
}
