/* Runs one turn of a frame against the reference, and gives the results to the sinks. */
#include "engine/private.h"

static gv_throttle *throttle_of(gv_engine *engine, gv_turn turn) {
    return turn == GV_TURN_BACKGROUND ? &engine->field.throttle : &engine->runner.throttle;
}

static void give_result(gv_engine *engine, gv_stage_id maker, const gv_job *job, gv_result *result) {
    if (!gv_sinks_want(engine, gv_topic_of(maker), &job->info))
        return;
    gv_attributes *attributes = &result->attributes;
    if (gv_stage_ops_of(maker)->turn == GV_TURN_BACKGROUND)
        gv_attributes_add_int(attributes, "every", job->every);
    gv_attributes_add_int(attributes, "reference", job->reference);
    gv_attributes_add(attributes, (gv_attribute){"time_s", GV_ATTRIBUTE_SECONDS, .number = job->time_s});
    if (job->has_truth)
        gv_pose_truth(&job->reference_pose, &job->pose, attributes);
    gv_message message = gv_message_of(maker, result, &job->info);
    gv_engine_emit(engine, &message);
}

void gv_measure_blank(gv_engine *engine, gv_turn turn, const gv_job *job) {
    gv_pipeline *pipeline = engine->plan->pipeline;
    GV_EACH_STAGE(maker, pipeline->turns[turn]) {
        gv_result *result = gv_pipeline_blank(pipeline, maker, &job->input);
        if (result)
            give_result(engine, maker, job, result);
    }
}

static bool wants_states(gv_engine *engine, const gv_stage *maker, const gv_job *job) {
    return maker->ops->save && maker->ops->state_topic &&
           gv_sinks_want(engine, maker->ops->state_topic, &job->info);
}

/* Keeps the GPU busy with the next job while this one's result is copied out. */
static void look_ahead(gv_engine *engine, gv_stage_id maker, const gv_job *job) {
    const gv_stage *stage = engine->plan->pipeline->stages[maker];
    const gv_job *next = gv_field_thread_following(engine);
    if (!next || !next->solve || next->reference != job->reference || next->states[maker] ||
        wants_states(engine, stage, next))
        return;
    engine->field.ahead |= 1U << maker;
    stage->ops->look_ahead(stage->self, &next->input.views);
}

void gv_measure_abandon_look_ahead(gv_engine *engine) {
    GV_EACH_STAGE(maker, engine->field.ahead) {
        const gv_stage *stage = engine->plan->pipeline->stages[maker];
        if (stage)
            stage->ops->look_ahead(stage->self, nullptr);
    }
    engine->field.ahead = 0;
}

static void restore_recorded_states(gv_engine *engine, gv_stage_id maker, const gv_job *job) {
    GV_EACH_STAGE(id, gv_stages_of_result(engine->plan->pipeline, maker)) {
        const gv_stage *stage = engine->plan->pipeline->stages[id];
        g_autoptr(GError) refusal = nullptr;
        if (job->states[id] && !stage->ops->restore(stage->self, job->states[id], &refusal))
            gv_engine_event(engine, GV_EVENT_WARNING, "replay", nullptr, "%s: %s",
                            gv_stage_ops_of(id)->fresh_start, refusal->message);
    }
}

static bool give_states(gv_engine *engine, gv_stage_id maker, const gv_job *job, GError **error) {
    GBytes *states[GV_STAGE_COUNT] = {};
    bool saved = true;
    GV_EACH_STAGE(id, gv_stages_of_result(engine->plan->pipeline, maker)) {
        const gv_stage *stage = engine->plan->pipeline->stages[id];
        if (saved && stage->ops->save) {
            states[id] = stage->ops->save(stage->self, error);
            saved = states[id] != nullptr;
        }
    }
    if (saved)
        gv_engine_emit(engine,
                       &(gv_message){gv_stage_ops_of(maker)->state_topic, &job->info, .states = states});
    for (int id = 0; id < GV_STAGE_COUNT; id++)
        g_bytes_unref(states[id]);
    return saved;
}

/* False if the result is to be withheld. */
static bool apply_failure_policy(gv_engine *engine, gv_turn turn, const gv_job *job,
                                 const gv_result *result) {
    g_autofree char *objection = gv_pipeline_objection(engine->plan->pipeline, result);
    if (!objection)
        return true;
    bool stop = engine->plan->pipeline->on_failure == GV_FAILURE_STOP;
    if (stop || gv_throttle_passes(engine, throttle_of(engine, turn)))
        gv_engine_frame_event(engine, &job->info, stop ? GV_EVENT_ERROR : GV_EVENT_WARNING, "points_failed",
                              objection);
    if (stop)
        gv_engine_halt(engine, objection);
    return stop;
}

static void count_field(gv_engine *engine, const gv_field *field, bool shown) {
    GV_LOCKED(&engine->lock);
    engine->counters.solved++;
    engine->counters.withheld += !shown;
    engine->counters.points = field->grid.columns * field->grid.rows +
                              (field->sectors.count > 0 ? (int)field->sectors.items[0].shape[0] : 0);
    engine->counters.advice = field->advice;
    engine->counters.ok = field->ok;
    engine->counters.measurable = field->measurable;
}

static bool make_result(gv_engine *engine, gv_stage_id maker, const gv_job *job, GError **error) {
    const gv_stage *stage = engine->plan->pipeline->stages[maker];
    gv_turn turn = stage->ops->turn;
    bool looks_ahead = turn == GV_TURN_BACKGROUND && stage->ops->look_ahead;
    restore_recorded_states(engine, maker, job);
    if (wants_states(engine, stage, job)) {
        if (looks_ahead)
            gv_measure_abandon_look_ahead(engine);
        if (!give_states(engine, maker, job, error))
            return false;
    }
    if (looks_ahead)
        engine->field.ahead &= ~(1U << maker);
    gv_result *result = gv_pipeline_run(engine->plan->pipeline, maker, &job->input, error);
    if (!result)
        return false;
    bool keeps = stage->ops->save && gv_learning_solved(engine, maker, result->reference_updated);
    if (looks_ahead && !keeps)
        look_ahead(engine, maker, job);
    if (result->warning.text)
        gv_engine_frame_event(engine, &job->info, result->warning.grave ? GV_EVENT_ERROR : GV_EVENT_WARNING,
                              result->warning.type, result->warning.text);
    bool shown = apply_failure_policy(engine, turn, job, result);
    if (shown)
        give_result(engine, maker, job, result);
    if (turn == GV_TURN_URGENT)
        gv_meter_note(&engine->urgent_meter, job->info.arrival_ns);
    if (keeps)
        gv_learning_keep(engine, maker);
    if (result->reference_updated && gv_throttle_passes(engine, throttle_of(engine, turn)))
        gv_engine_frame_event(engine, &job->info, GV_EVENT_INFO, "reference_update",
                              gv_stage_ops_of(maker)->update_news);
    if (result->field)
        count_field(engine, result->field, shown);
    return true;
}

bool gv_measure(gv_engine *engine, gv_turn turn, const gv_job *job, GError **error) {
    GV_EACH_STAGE(maker, engine->plan->pipeline->turns[turn]) {
        if (!make_result(engine, maker, job, error))
            return false;
    }
    return true;
}
