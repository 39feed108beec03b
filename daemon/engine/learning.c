/* Keeps copies of the solvers' states for checkpoints, and gives them to stages that are made later. */
#include "engine/private.h"

/* A state that holds a working reference is several times an image's size, and a test may last for months. So
 * each copy runs up a debt of time, which limits what the disk is given to 2 MB/s after updates of the
 * working reference, and to a tenth of that otherwise. */
enum { DEBT_NS_PER_BYTE = 500, ROUTINE_DEBTS = 10, BURST_DEBTS = 3 };
constexpr int64_t ROUTINE_NS = 2 * GV_SECOND;
constexpr int64_t BURST_NS = 10 * GV_SECOND;

static bool is_due(const gv_engine *engine, gv_stage_id solver) {
    const gv_copying *copying = &engine->copying[solver];
    if (!engine->keeps_checkpoints || !copying->solved)
        return false;
    int64_t owed = copying->paid_at - gv_clock_steady();
    return copying->updated ? owed < MAX(BURST_DEBTS * copying->debt, BURST_NS)
                            : -owed > MAX((ROUTINE_DEBTS - 1) * copying->debt, ROUTINE_NS);
}

bool gv_learning_solved(gv_engine *engine, gv_stage_id solver, bool reference_updated) {
    engine->copying[solver].solved = true;
    engine->copying[solver].updated |= reference_updated || engine->plan->incremental;
    return is_due(engine, solver);
}

/* NULL unless it is in the pipeline and has a state to keep. */
static const gv_stage *solver_of(const gv_plan *plan, gv_stage_id maker) {
    const gv_stage *stage = plan->pipeline->stages[maker];
    return stage && stage->ops->save ? stage : nullptr;
}

/* NULL if there is nothing to copy, or if that fails. */
static GBytes *copy_state(gv_engine *engine, gv_stage_id solver) {
    const gv_stage *stage = solver_of(engine->plan, solver);
    GBytes *state = stage && stage->reference ? stage->ops->save(stage->self, nullptr) : nullptr;
    gv_copying *copying = &engine->copying[solver];
    int64_t debt = state ? (int64_t)g_bytes_get_size(state) * DEBT_NS_PER_BYTE : ROUTINE_NS;
    *copying = (gv_copying){.debt = debt, .paid_at = MAX(copying->paid_at, gv_clock_steady()) + debt};
    return state;
}

static void keep(gv_engine *engine, gv_stage_id solver, bool tared) {
    g_autoptr(GBytes) state = copy_state(engine, solver);
    const gv_stage *stage = solver_of(engine->plan, solver);
    GV_LOCKED(&engine->lock);
    const gv_reference *reference = gv_shared_object(engine->reference);
    /* The field thread may still be at work on frames of the reference before. */
    if (!stage || !reference || reference->serial != stage->reference || !(state || tared))
        return;
    GBytes *before = engine->learning.states[solver];
    engine->learning.states[solver] = state;
    engine->learning.tares += tared;
    state = before;
    if (!engine->learning.settings)
        engine->learning.settings = gv_settings_ref(engine->plan->overview.settings);
}

void gv_learning_keep(gv_engine *engine, gv_stage_id solver) {
    keep(engine, solver, false);
}

void gv_learning_keep_tare(gv_engine *engine, gv_stage_id solver) {
    if (engine->keeps_checkpoints)
        keep(engine, solver, true);
}

void gv_learning_catch_up(gv_engine *engine, bool surely) {
    if (!engine->keeps_checkpoints || engine->device_lost || engine->runner.learning_waits)
        return;
    for (gv_stage_id solver = 0; solver < (int)GV_RESULT_COUNT; solver++)
        if ((gv_stage_ops_of(solver)->turn != GV_TURN_BACKGROUND || gv_field_thread_is_idle(engine)) &&
            (surely ? engine->copying[solver].solved : is_due(engine, solver)))
            gv_learning_keep(engine, solver);
}

/* A stage with other settings cannot take the state, so the old one is made once more to hand its tares over.
 */
static bool carry_tares(gv_engine *engine, gv_stage_id solver, GBytes *state, GError **error) {
    const gv_plan *plan = engine->plan;
    const gv_reference *reference = engine->reference->object;
    gv_pipeline_spec spec = {.backend = plan->backend,
                             .settings = engine->learning.settings,
                             .layout = plan->overview.layout,
                             .mask = plan->overview.mask,
                             .only = 1U << solver};
    g_autoptr(gv_pipeline) old = gv_pipeline_new(&spec, nullptr, error);
    if (!old || !gv_pipeline_prime(old, spec.only, &reference->image, reference->serial, error) ||
        !old->stages[solver]->ops->restore(old->stages[solver]->self, state, error))
        return false;
    if (!gv_pipeline_inherit(plan->pipeline, old))
        gv_zero_tell_tare_cleared(engine);
    return true;
}

static bool restore_solver(gv_engine *engine, gv_stage_id solver, GError **error) {
    const gv_stage *stage = solver_of(engine->plan, solver);
    const gv_learning *learning = &engine->learning;
    GBytes *state = learning->states[solver];
    bool untared = !stage->ops->tare || learning->tares == 0;
    if (!state)
        return untared || gv_fail(error, GV_ERROR_STATE, "they were not saved");
    if (stage->ops->tare && (gv_settings_cost(learning->settings, engine->plan->overview.settings) &
                             gv_cost_of_stages(1U << solver)))
        return untared || carry_tares(engine, solver, state, error);
    return stage->ops->restore(stage->self, state, error);
}

/* A solver without its state finds the specimen again, or says that it cannot. A lost tare would not show. */
static void restore(gv_engine *engine) {
    for (gv_stage_id solver = 0; solver < (int)GV_RESULT_COUNT && engine->reference; solver++) {
        const gv_stage *stage = solver_of(engine->plan, solver);
        g_autoptr(GError) error = nullptr;
        if (!stage || restore_solver(engine, solver, &error))
            continue;
        if (stage->ops->tare && engine->learning.tares > 0) {
            g_prefix_error(&error, "the tares are lost: ");
            gv_zero_give_up(engine, error->message);
        } else {
            gv_engine_event(engine, GV_EVENT_WARNING, "resume_afresh", nullptr,
                            "the %s must find the specimen again from the reference: %s",
                            gv_topic_names[gv_topic_of(solver)], error->message);
        }
    }
}

/* A state that may hold a tare is copied at once; any other waits for its next turn. */
static void follow_solver(gv_engine *engine, gv_stage_id solver, bool replaced, bool restored,
                          gv_learning *next) {
    bool tares = gv_stage_ops_of(solver)->tare != nullptr;
    if (restored ? !tares : !replaced)
        return;
    g_bytes_unref(next->states[solver]);
    next->states[solver] = tares ? copy_state(engine, solver) : nullptr;
    if (tares && !solver_of(engine->plan, solver))
        next->tares = 0;
}

void gv_learning_follow_plan(gv_engine *engine, const gv_plan *old) {
    const gv_plan *plan = engine->plan;
    const gv_reference *reference = gv_shared_object(engine->reference);
    if (!engine->keeps_checkpoints || !reference)
        return;
    /* The stages come, or come back, with the source's frames. */
    if (!gv_plan_suits(plan, reference)) {
        engine->runner.learning_waits = true;
        return;
    }
    bool waited = engine->runner.learning_waits;
    engine->runner.learning_waits = false;
    if (waited)
        restore(engine);
    if (!engine->reference)
        return;
    gv_learning next = gv_learning_copy(&engine->learning);
    g_clear_pointer(&next.settings, gv_settings_unref);
    next.settings = gv_settings_ref(plan->overview.settings);
    for (gv_stage_id solver = 0; solver < (int)GV_RESULT_COUNT; solver++)
        follow_solver(engine, solver, !old || solver_of(old, solver) != solver_of(plan, solver), waited,
                      &next);
    pthread_mutex_lock(&engine->lock);
    gv_learning before = engine->learning;
    engine->learning = next;
    pthread_mutex_unlock(&engine->lock);
    gv_learning_clear(&before);
}
