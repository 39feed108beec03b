/* One frame's way through the frame lane: staging, the gauges, the hand-over to the field lane, then images.
 */
#include "compute/dic/extensometer.h"
#include "compute/sobel.h"
#include "engine/blank.h"
#include "engine/plain.h"
#include "engine/private.h"
#include "engine/stages.h"
#include "source/replay_hint.h"

typedef struct {
    gv_engine *engine;
    gv_plan *plan;
    const gv_capture *capture;
    gv_job job;
    bool measurable;  /* there is a reference that suits the frame */
    bool blank;       /* there is none since the test could not be resumed, and the results are NaN */
    bool may_skip;    /* the field passes over frames rather than hold them up */
    bool wants_image; /* decided once, since the work for them may be queued early */
    bool wants_sobel;
    bool sobel_queued;
} passage;

static gv_memory_kind ring_kind(const gv_plan *plan) {
    return ((const gv_ring *)plan->ring->object)->kind;
}

static gv_frame_pool *pool_of(const gv_plan *plan) {
    return plan->pool->object;
}

static bool has_field_work(const gv_plan *plan) {
    return plan->field || plan->match;
}

static void decide_images(passage *pass) {
    gv_engine *engine = pass->engine;
    pass->wants_image = gv_tap_is_open(engine) || gv_sinks_want(engine, GV_TOPIC_FRAME, &pass->job.info);
    pass->wants_sobel = pass->plan->sobel && (gv_tap_needs_sobel(engine) ||
                                              gv_sinks_want(engine, GV_TOPIC_SOBEL, &pass->job.info));
}

/* Without gauges to hurry for, the Sobel filter runs while the pixels still arrive. */
static bool stage(passage *pass, GError **error) {
    gv_queue *queue = pass->engine->driver.queue;
    const gv_plan *plan = pass->plan;
    if (!plan->gauges)
        decide_images(pass);
    if (!plan->sobel && !gv_plan_needs_reference(plan) && !gv_tap_is_open(pass->engine) &&
        !(pass->wants_image && pool_of(plan)->plain))
        return true;
    pass->sobel_queued = plan->sobel && !plan->gauges;
    gv_range_push(queue, "stage");
    if (pass->sobel_queued)
        gv_sobel_stage(queue, plan->sobel->object, pass->job.frame, &pass->capture->image, ring_kind(plan),
                       pass->wants_sobel);
    else
        gv_frame_stage(queue, pass->job.frame, &pass->capture->image, ring_kind(plan));
    bool staged = gv_queue_wait(queue, error);
    gv_range_pop(queue);
    return staged;
}

/* Says whether this frame becomes the reference. One that a test is under way against is never replaced
 * unasked, since results would jump to zero and look good. */
static bool choose_reference(passage *pass) {
    gv_engine *engine = pass->engine;
    const gv_reference *reference = gv_part_object(engine->reference);
    const gv_replay_hint *hint = pass->capture->replay;
    const gv_image_layout *layout = &pass->capture->image.layout;
    bool suits = reference && gv_reference_suits(reference, layout, pass->plan->keep_colour);
    bool stranded = engine->no_zero || engine->driver.resuming;
    bool retake = !stranded && (!reference || !gv_plan_needs_reference(pass->plan) ||
                                (engine->driver.may_retake && !reference->given));
    bool take =
        atomic_exchange(&engine->reference_wanted, false) || (hint ? hint->is_reference : !suits && retake);
    engine->driver.may_retake = false;
    pass->measurable = take || suits;
    pass->blank = stranded && !pass->measurable;
    engine->driver.resuming &= !suits;
    if (!pass->measurable && reference && !engine->fault) {
        g_autofree char *why = g_strdup_printf("frames are now %dx%d of %s, but the reference is %dx%d of "
                                               "%s: take a new reference, or restore the format",
                                               layout->width, layout->height, gv_dtype_word(layout->dtype),
                                               reference->image.layout.width, reference->image.layout.height,
                                               gv_dtype_word(reference->image.layout.dtype));
        gv_engine_set_condition(engine, &engine->fault, why);
    } else if (pass->measurable && engine->fault) {
        gv_engine_set_condition(engine, &engine->fault, nullptr);
    }
    return take;
}

static bool take_reference(passage *pass, GError **error) {
    gv_engine *engine = pass->engine;
    gv_reference reference = {.serial = ++engine->driver.reference_serial,
                              .image = pass->capture->image,
                              .info = pass->job.info,
                              .simulated = pass->capture->simulated,
                              .pose = pass->capture->pose};
    g_autoptr(gv_part) kept = gv_reference_keep(&reference, error);
    if (!kept ||
        !gv_plan_set_reference(pass->plan, GV_REBUILDS_GAUGES, pass->job.frame, reference.serial, error))
        return false;
    gv_change_reference(engine, g_steal_pointer(&kept));
    gv_engine_emit(
        engine,
        &(gv_message){.topic = GV_TOPIC_REFERENCE, .frame = &pass->job.info, .image = &reference.image});
    gv_engine_frame_event(engine, &pass->job.info, GV_EVENT_INFO, "reference", "taken as the reference");
    return true;
}

static void give_gauges(passage *pass) {
    gv_engine *engine = pass->engine;
    const gv_part *part = pass->plan->gauges;
    engine->driver.arrays = *gv_extensometer_readings(part->object);
    if (pass->blank)
        gv_blank_arrays(&engine->driver.arrays, engine->driver.blanks);
    gv_sinks_give_result(engine, &pass->job, (gv_message){.topic = GV_TOPIC_GAUGES}, &engine->driver.arrays,
                         g_string_assign(engine->driver.members, part->members));
    gv_meter_note(&engine->gauge_meter, pass->job.info.arrival_ns);
}

static bool measure_gauges(passage *pass, GError **error) {
    gv_engine *engine = pass->engine;
    const gv_part *part = pass->plan->gauges;
    const gv_replay_hint *hint = pass->capture->replay;
    const gv_frame_info *info = &pass->job.info;
    if (!part || (hint && (hint->skip_gauges || hint->reference_only)))
        return true;
    /* Only after a failure do they lack it. */
    if (!gv_plan_prime(pass->plan, GV_REBUILDS_GAUGES, engine->reference->object, error))
        return false;
    g_autoptr(GError) refusal = nullptr;
    if (hint && hint->gauge_state && !gv_extensometer_restore(part->object, hint->gauge_state, &refusal))
        gv_engine_event(engine, GV_EVENT_WARNING, "replay", nullptr, "the gauges start afresh: %s",
                        refusal->message);
    if (gv_sinks_want(engine, GV_TOPIC_GAUGE_STATE, info) &&
        !gv_sinks_give_state(engine, GV_TOPIC_GAUGE_STATE, info, gv_extensometer_save(part->object, error)))
        return false;
    if (!gv_extensometer_solve(part->object, pass->job.frame, error))
        return false;
    give_gauges(pass);
    bool updated = gv_extensometer_reference_updated(part->object);
    if (gv_learning_solved(engine, GV_SOLVER_GAUGES, updated))
        gv_learning_keep(engine, GV_SOLVER_GAUGES);
    if (updated && gv_throttle_passes(engine, &engine->driver.throttle))
        gv_engine_frame_event(
            engine, info, GV_EVENT_INFO, "reference_update",
            "a gauge's match had decayed, so this is now its working reference; totals are unaffected");
    return true;
}

static bool measure(passage *pass, GError **error) {
    if (pass->job.info.is_reference && !take_reference(pass, error))
        return false;
    const gv_reference *reference = gv_part_object(pass->engine->reference);
    pass->job.reference = reference->serial;
    if (reference->given && pass->engine->origin_ns == GV_UNTIMED) {
        GV_LOCKED(&pass->engine->lock);
        pass->engine->origin_ns = pass->job.info.taken_ns;
    }
    pass->job.time_s = gv_seconds_between(pass->engine->origin_ns, pass->job.info.taken_ns);
    pass->job.has_truth = reference->simulated && pass->capture->simulated;
    pass->job.reference_pose = reference->pose;
    pass->job.pose = pass->capture->pose;
    return measure_gauges(pass, error);
}

/* Even spacing suits prediction, and those who plot the result, better than taking whatever finds room. */
static bool is_fields_turn(passage *pass) {
    gv_engine *engine = pass->engine;
    int64_t interval = engine->driver.interval_ns;
    int64_t cost = atomic_load_explicit(&engine->field_cost_ns, memory_order_relaxed);
    int every = pass->may_skip && interval > 0 ? (int)MIN(cost / interval + 1, G_MAXINT) : 1;
    if (every != engine->every) {
        GV_LOCKED(&engine->lock);
        engine->every = every;
    }
    int64_t since = pass->job.info.seq - engine->driver.last_field_seq;
    bool first = engine->driver.last_field_seq < 0;
    pass->job.every = pass->may_skip && !first ? (int)MIN(since, G_MAXINT) : 1;
    return !pass->may_skip || pass->job.info.is_reference ||
           (since >= every && gv_field_lane_has_room(engine));
}

/* True if the field lane now has the frame, and will count it. */
static bool hand_over(passage *pass) {
    gv_engine *engine = pass->engine;
    const gv_replay_hint *hint = pass->capture->replay;
    gv_job *job = &pass->job;
    if (!has_field_work(pass->plan))
        return false;
    /* `analyze` writes nothing for the reference, so it need not be solved against itself. */
    job->solve =
        hint ? !hint->skip_field && !hint->reference_only : !(job->info.is_reference && engine->inputs);
    if (!(job->solve || job->info.is_reference) || !is_fields_turn(pass)) {
        GV_LOCKED(&engine->lock);
        engine->counters.skipped++;
        return false;
    }
    engine->driver.last_field_seq = job->info.seq;
    job->state = hint && hint->field_state ? g_bytes_ref(hint->field_state) : nullptr;
    gv_field_lane_add(engine, job);
    return true;
}

static bool give_image(passage *pass, gv_array *image, GError **error) {
    gv_engine *engine = pass->engine;
    const gv_image *source = &pass->capture->image;
    void *rows = pool_of(pass->plan)->plain;
    if (rows && !gv_plain_fill(engine->driver.queue, source, pass->job.frame, rows, error))
        return false;
    *image = gv_plain_shape(&source->layout);
    image->data = rows ? rows : source->data;
    engine->driver.arrays.count = 0;
    gv_array_list_add(&engine->driver.arrays, *image);
    GString *members = g_string_truncate(engine->driver.members, 0);
    gv_json_member_string(members, "colour", gv_plain_colour(&source->layout));
    if (source->layout.bits)
        gv_json_member_int(members, "bits", source->layout.bits);
    gv_engine_emit(engine, &(gv_message){.topic = GV_TOPIC_FRAME,
                                         .frame = &pass->job.info,
                                         .arrays = &engine->driver.arrays,
                                         .members = members->str});
    return true;
}

static const gv_sobel_result *finish_sobel(passage *pass, gv_sobel *sobel, bool deliver, GError **error) {
    gv_queue *queue = pass->engine->driver.queue;
    if (!pass->sobel_queued) {
        gv_sobel_run(queue, sobel, pass->job.frame, deliver);
        if (!gv_queue_wait(queue, error))
            return nullptr;
    }
    const gv_sobel_result *result = gv_sobel_finish(sobel);
    GString *members = g_string_truncate(pass->engine->driver.members, 0);
    gv_json_member_number(members, "mean_gradient", result->mean_gradient);
    gv_json_member_number(members, "saturated_fraction", result->saturated_fraction);
    return result;
}

static bool give_images(passage *pass, GError **error) {
    gv_engine *engine = pass->engine;
    const gv_plan *plan = pass->plan;
    gv_array image = {};
    if (plan->gauges)
        decide_images(pass);
    if (pass->wants_image && !give_image(pass, &image, error))
        return false;
    /* A snap has a Sobel image whatever the pipeline. */
    g_autoptr(gv_part) own = nullptr;
    if (!plan->sobel && gv_tap_needs_sobel(engine)) {
        own = gv_stage_sobel(
            &(gv_stage_recipe){plan->backend, plan->outline.settings, pass->job.frame->shape, nullptr},
            error);
        if (!own)
            return false;
    }
    gv_sobel *sobel = gv_part_object(own ? own : plan->sobel);
    const gv_sobel_result *result =
        sobel ? finish_sobel(pass, sobel, own || pass->wants_sobel, error) : nullptr;
    if (sobel && !result)
        return false;
    if (result && pass->wants_sobel)
        gv_engine_emit(engine, &(gv_message){.topic = GV_TOPIC_SOBEL,
                                             .frame = &pass->job.info,
                                             .arrays = &result->arrays,
                                             .members = engine->driver.members->str});
    if (gv_tap_is_open(engine))
        gv_tap_give(engine, &pass->job.info, pass->capture, &image, result);
    return true;
}

/* Finds a frame of the pool for it. False if it has waited too long. */
static bool admit(passage *pass) {
    gv_engine *engine = pass->engine;
    const gv_plan *plan = pass->plan;
    bool patient = plan->info.lossless || engine->driver.patient;
    /* The gauges, a recording and a burst all want every frame more than the field does. */
    pass->may_skip =
        !patient && !pass->capture->replay &&
        (plan->gauges || gv_tap_is_open(engine) || gv_sinks_want(engine, GV_TOPIC_RAW, &pass->job.info));
    int64_t deadline = patient ? INT64_MAX : pass->capture->arrival_ns + plan->max_wait_ns;
    if (gv_clock_steady() > deadline)
        return false;
    int index = gv_field_lane_reserve(engine, GV_PLAN_FRAMES - (pass->may_skip || patient ? 1 : 2), deadline);
    pass->job.frame = index < 0 ? nullptr : pool_of(plan)->frames[index];
    return index >= 0;
}

void gv_frame_lane_process(gv_engine *engine, const gv_capture *capture, const gv_frame_info *info) {
    passage pass = {
        .engine = engine, .plan = engine->plan, .capture = capture, .job = {.info = *info, .time_s = NAN}};
    if (!admit(&pass)) {
        gv_run_drop(engine, GV_DROP_LATE, 1);
        return;
    }
    g_autoptr(GError) error = nullptr;
    pass.job.info.is_reference = choose_reference(&pass);
    gv_engine_emit(engine,
                   &(gv_message){.topic = GV_TOPIC_RAW, .frame = &pass.job.info, .image = &capture->image});
    bool measured = stage(&pass, &error) && (!pass.measurable || measure(&pass, &error));
    if (pass.blank && pass.plan->gauges)
        give_gauges(&pass);
    bool has_results = pass.measurable || pass.blank;
    /* Once it is the reference, the field must get it even if the gauges failed. */
    bool took_reference = pass.job.info.is_reference && pass.job.reference;
    bool handed_over = has_results && (measured || took_reference) && hand_over(&pass);
    if (pass.job.info.is_reference && !took_reference)
        engine->reference_wanted = true;
    if (!measured || !give_images(&pass, &error)) {
        gv_tap_fail(engine, error);
        gv_engine_frame_failed(engine, &engine->driver.throttle, error);
    }
    gv_meter_note(&engine->frame_meter, info->arrival_ns);
    if (handed_over)
        return;
    GV_LOCKED(&engine->lock);
    if (error || !has_results)
        engine->counters.dropped[error ? GV_DROP_FAILED : GV_DROP_UNUSABLE]++;
    else
        engine->counters.processed++;
}

void gv_frame_lane_peek(gv_engine *engine, const gv_capture *capture, const gv_frame_info *info) {
    g_autoptr(GError) error = nullptr;
    passage pass = {.engine = engine,
                    .plan = engine->plan,
                    .capture = capture,
                    .job = {.info = *info, .frame = pool_of(engine->plan)->frames[0]}};
    if (stage(&pass, &error) && give_images(&pass, &error))
        return;
    gv_tap_fail(engine, error);
    gv_engine_note_error(engine, error);
}
