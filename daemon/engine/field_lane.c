/* The field lane: a short queue of staged frames, and the thread that correlates and matches them. */
#include "compute/match/matcher.h"
#include "engine/blank.h"
#include "engine/private.h"

#include <math.h>

int gv_field_lane_reserve(gv_engine *engine, int most_jobs, int64_t deadline_ns) {
    GV_LOCKED(&engine->lock);
    while (engine->job_count > most_jobs)
        if (!gv_cond_wait_until(&engine->job_done, &engine->lock, deadline_ns))
            return -1;
    return (engine->first_job + engine->job_count) % GV_PLAN_FRAMES;
}

bool gv_field_lane_has_room(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return engine->job_count < GV_PLAN_FRAMES - 1;
}

bool gv_field_lane_is_idle(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    return engine->job_count == 0;
}

void gv_field_lane_add(gv_engine *engine, const gv_job *job) {
    pthread_mutex_lock(&engine->lock);
    gv_job *queued = &engine->jobs[(engine->first_job + engine->job_count++) % GV_PLAN_FRAMES];
    *queued = *job;
    queued->info.replay = nullptr;
    pthread_mutex_unlock(&engine->lock);
    pthread_cond_signal(&engine->job_added);
}

void gv_field_lane_drain(gv_engine *engine) {
    gv_field_lane_reserve(engine, 0, INT64_MAX);
}

static void tell_news(gv_engine *engine, const gv_job *job, const gv_field *field) {
    if (field->reference_updated && gv_throttle_passes(engine, &engine->field.throttle))
        gv_engine_frame_event(
            engine, &job->info, GV_EVENT_INFO, "reference_update",
            "the match had decayed, so this is now the working reference; totals are unaffected");
}

/* False if the field is to be withheld. */
static bool apply_failure_policy(gv_engine *engine, const gv_plan *plan, const gv_job *job,
                                 const gv_field *field) {
    if (field->ok >= field->measurable || plan->on_failure == GV_FAILURE_CONTINUE)
        return true;
    bool stop = plan->on_failure == GV_FAILURE_STOP;
    g_autofree char *text = g_strdup_printf("%d of %d points failed, and correlation.on_failure %s",
                                            field->measurable - field->ok, field->measurable,
                                            stop ? "stops the run" : "skips the frame");
    if (stop || gv_throttle_passes(engine, &engine->field.throttle))
        gv_engine_frame_event(engine, &job->info, stop ? GV_EVENT_ERROR : GV_EVENT_WARNING, "points_failed",
                              text);
    if (stop)
        gv_engine_halt(engine, text);
    return stop;
}

static void give_field(gv_engine *engine, const gv_plan *plan, const gv_job *job, const gv_field *field) {
    gv_array_list *arrays = &engine->field.arrays;
    *arrays = field->points;
    for (int i = 0; i < field->sectors.count; i++)
        gv_array_list_add(arrays, field->sectors.items[i]);
    GString *members = g_string_assign(engine->field.members, plan->field->members);
    gv_json_member_int(members, "every", job->every);
    gv_json_member_int(members, "points_ok", field->ok);
    gv_json_member_int(members, "points_measurable", field->measurable);
    gv_json_member_bool(members, "reference_updated", field->reference_updated);
    gv_json_member_bool(members, "recovered", field->recovered);
    gv_sinks_give_result(engine, job, (gv_message){.topic = GV_TOPIC_FIELD, .field = field}, arrays, members);
}

/* Keeps the GPU busy with the next job while this one's result is copied out. */
static void look_ahead(gv_engine *engine, gv_correlator *correlator, const gv_job *job) {
    pthread_mutex_lock(&engine->lock);
    const gv_job *next =
        engine->job_count > 1 ? &engine->jobs[(engine->first_job + 1) % GV_PLAN_FRAMES] : nullptr;
    pthread_mutex_unlock(&engine->lock);
    engine->field.ahead = next && next->solve && next->reference == job->reference && !next->state &&
                          !gv_sinks_want(engine, GV_TOPIC_FIELD_STATE, &next->info);
    if (engine->field.ahead)
        gv_correlator_look_ahead(correlator, next->frame);
}

static void abandon_look_ahead(gv_engine *engine, const gv_plan *plan) {
    if (engine->field.ahead)
        gv_correlator_look_ahead(gv_part_object(plan->field), nullptr);
    engine->field.ahead = false;
}

static bool correlate(gv_engine *engine, const gv_plan *plan, const gv_job *job, GError **error) {
    gv_correlator *correlator = plan->field->object;
    g_autoptr(GError) refusal = nullptr;
    if (job->state && !gv_correlator_restore(correlator, job->state, &refusal))
        gv_engine_event(engine, GV_EVENT_WARNING, "replay", nullptr, "the field starts afresh: %s",
                        refusal->message);
    if (gv_sinks_want(engine, GV_TOPIC_FIELD_STATE, &job->info)) {
        abandon_look_ahead(engine, plan);
        if (!gv_sinks_give_state(engine, GV_TOPIC_FIELD_STATE, &job->info,
                                 gv_correlator_save(correlator, error)))
            return false;
    }
    engine->field.ahead = false;
    if (!gv_correlator_solve(correlator, job->frame, error))
        return false;
    const gv_field *field = gv_correlator_field(correlator);
    bool keeps = gv_learning_solved(engine, GV_SOLVER_FIELD, field->reference_updated);
    if (!keeps)
        look_ahead(engine, correlator, job);
    bool shown = apply_failure_policy(engine, plan, job, field);
    if (shown)
        give_field(engine, plan, job, field);
    if (keeps)
        gv_learning_keep(engine, GV_SOLVER_FIELD);
    tell_news(engine, job, field);
    GV_LOCKED(&engine->lock);
    engine->counters.solved++;
    engine->counters.withheld += !shown;
    engine->counters.points = field->grid.columns * field->grid.rows +
                              (field->sectors.count > 0 ? (int)field->sectors.items[0].shape[0] : 0);
    engine->counters.advice = field->advice;
    engine->counters.ok = field->ok;
    engine->counters.measurable = field->measurable;
    return true;
}

static bool match(gv_engine *engine, const gv_plan *plan, const gv_job *job, GError **error) {
    if (!gv_matcher_match(plan->match->object, job->frame, error))
        return false;
    const gv_matches *matches = gv_matcher_result(plan->match->object);
    GString *members = g_string_truncate(engine->field.members, 0);
    gv_json_member_bool(members, "found", matches->found);
    gv_json_member_int(members, "pairs", matches->count);
    gv_json_member_int(members, "inliers", matches->inliers);
    gv_json_member_int(members, "keypoints", matches->keypoints);
    gv_json_member_int(members, "reference_keypoints", matches->reference_keypoints);
    gv_json_member_number(members, "residual", matches->found ? matches->residual : NAN);
    gv_json_member_int(members, "every", job->every);
    engine->field.arrays = matches->arrays;
    gv_sinks_give_result(engine, job, (gv_message){.topic = GV_TOPIC_MATCHES}, &engine->field.arrays,
                         members);
    return true;
}

/* After a failure they may lack it, and get it again from the kept image. */
static bool give_reference(gv_engine *engine, gv_plan *plan, const gv_job *job, GError **error) {
    if (job->info.is_reference)
        return gv_plan_set_reference(plan, GV_FIELD_LANE_STAGES, job->frame, job->reference, error);
    if ((!plan->field || plan->field->reference == job->reference) &&
        (!plan->match || plan->match->reference == job->reference))
        return true;
    abandon_look_ahead(engine, plan);
    g_autoptr(gv_part) kept = gv_engine_reference(engine);
    const gv_reference *reference = gv_part_object(kept);
    if (!reference || reference->serial != job->reference)
        return gv_fail(error, GV_ERROR_STATE, "its reference has been replaced");
    return gv_plan_prime(plan, GV_FIELD_LANE_STAGES, reference, error);
}

static void give_blank_field(gv_engine *engine, const gv_plan *plan, const gv_job *job) {
    const gv_field *shape = plan->outline.field;
    gv_field field = {.grid = shape->grid,
                      .points = shape->points,
                      .sectors = shape->sectors,
                      .gauge_size = shape->gauge_size};
    gv_blank_arrays(&field.points, engine->field.blanks[0]);
    gv_blank_arrays(&field.sectors, engine->field.blanks[1]);
    give_field(engine, plan, job, &field);
}

static bool work(gv_engine *engine, gv_plan *plan, const gv_job *job, GError **error) {
    if (!job->reference) {
        if (plan->field)
            give_blank_field(engine, plan, job);
        return true;
    }
    if (!give_reference(engine, plan, job, error))
        return false;
    if (!job->solve || engine->halt) {
        abandon_look_ahead(engine, plan);
        return true;
    }
    int64_t began = gv_clock_steady();
    if ((plan->field && !correlate(engine, plan, job, error)) ||
        (plan->match && !match(engine, plan, job, error)))
        return false;
    /* One slow frame, such as a cold start, must not thin the field out for long. */
    int64_t cost = gv_clock_steady() - began;
    int64_t mean = engine->field_cost_ns;
    engine->field_cost_ns = mean && cost > mean / 4 ? mean + (MIN(cost, 2 * mean) - mean) / 8 : cost;
    gv_meter_note(&engine->field_meter, job->info.arrival_ns);
    return true;
}

static gv_job *next_job(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    while (engine->job_count == 0 && !engine->quitting)
        pthread_cond_wait(&engine->job_added, &engine->lock);
    return engine->job_count ? &engine->jobs[engine->first_job] : nullptr;
}

static void retire_job(gv_engine *engine, bool done) {
    pthread_mutex_lock(&engine->lock);
    if (done)
        engine->counters.processed++;
    else
        engine->counters.dropped[GV_DROP_FAILED]++;
    engine->first_job = (engine->first_job + 1) % GV_PLAN_FRAMES;
    engine->job_count--;
    pthread_mutex_unlock(&engine->lock);
    pthread_cond_signal(&engine->job_done);
}

void *gv_field_lane_run(void *data) {
    gv_engine *engine = data;
    pthread_setname_np(pthread_self(), "field lane");
    for (gv_job *job = next_job(engine); job; job = next_job(engine)) {
        g_autoptr(GError) error = nullptr;
        engine->field_beat = gv_clock_steady();
        /* The plan is swapped only while there are no jobs. */
        bool done = work(engine, engine->plan, job, &error);
        if (!done)
            gv_engine_frame_failed(engine, &engine->field.throttle, error);
        g_clear_pointer(&job->state, g_bytes_unref);
        engine->field_beat = 0;
        retire_job(engine, done);
    }
    return nullptr;
}
