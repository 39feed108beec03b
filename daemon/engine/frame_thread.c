/* One frame's way through the frame thread: staging, the urgent turn, the hand-over to the field thread, then
 * images.
 */
#include "base/image_array.h"
#include "engine/private.h"
#include "engine/unpacked.h"
#include "source/replay_hint.h"

#include <string.h>

typedef struct {
    gv_engine *engine;
    gv_plan *plan;
    const gv_capture *capture;
    gv_frame *const *frames; /* of the pool, one for each view */
    gv_job job;
    bool measurable;     /* there is a reference that suits the frame */
    bool blank;          /* there is none since the test could not be resumed, and the results are NaN */
    bool may_skip;       /* the field passes over frames rather than hold them up */
    bool wants_image;    /* decided once, since the work for them may be queued early */
    gv_stage_set wanted; /* of the image turn, those whose arrays somebody reads */
    gv_stage_set begun;  /* by their upload */
} passage;

static gv_memory_kind ring_kind(const gv_plan *plan) {
    return ((const gv_ring *)plan->ring->object)->kind;
}

static gv_frame_pool *pool_of(const gv_plan *plan) {
    return plan->pool->object;
}

static gv_stage_set stages_of(const passage *pass, gv_turn turn) {
    return pass->plan->pipeline->turns[turn];
}

static void decide_images(passage *pass) {
    gv_engine *engine = pass->engine;
    pass->wants_image = gv_snapshot_is_open(engine) || gv_sinks_want(engine, GV_TOPIC_FRAME, &pass->job.info);
    pass->wanted = gv_snapshot_stages(engine);
    GV_EACH_STAGE(maker, stages_of(pass, GV_TURN_IMAGE)) {
        pass->wanted |= gv_sinks_want(engine, gv_topic_of(maker), &pass->job.info) ? 1U << maker : 0;
    }
}

static gv_stage_input image_input(const passage *pass, gv_stage_id maker) {
    gv_stage_input input = pass->job.input;
    input.stays_on_device = !(pass->wanted & (1U << maker));
    input.begun = pass->begun & (1U << maker);
    return input;
}

/* With nothing urgent to hurry for, a stage of the image turn may work while the pixels still arrive. */
static void upload(passage *pass) {
    gv_image first = gv_image_view(&pass->capture->image, 0);
    if (pass->frames[1]) {
        gv_image second = gv_image_view(&pass->capture->image, 1);
        gv_frame_stage(pass->engine->runner.queue, pass->frames[1], &second, ring_kind(pass->plan));
    }
    GV_EACH_STAGE(maker, stages_of(pass, GV_TURN_URGENT) ? 0 : stages_of(pass, GV_TURN_IMAGE)) {
        const gv_stage *stage = pass->plan->pipeline->stages[maker];
        if (!stage->ops->upload)
            continue;
        gv_stage_input input = image_input(pass, maker);
        stage->ops->upload(stage->self, &input, pass->frames[0], &first, ring_kind(pass->plan));
        pass->begun = 1U << maker;
        return;
    }
    gv_frame_stage(pass->engine->runner.queue, pass->frames[0], &first, ring_kind(pass->plan));
}

static bool stage(passage *pass, GError **error) {
    gv_queue *queue = pass->engine->runner.queue;
    bool urgent = stages_of(pass, GV_TURN_URGENT);
    pass->job.input.views = (gv_views){pass->plan->pipeline->views, {pass->frames[0], pass->frames[1]}};
    pass->job.input.queue = queue;
    if (!urgent)
        decide_images(pass);
    if (!urgent && !stages_of(pass, GV_TURN_BACKGROUND) && !stages_of(pass, GV_TURN_IMAGE) &&
        !gv_snapshot_is_open(pass->engine) && !(pass->wants_image && pool_of(pass->plan)->unpacked))
        return true;
    gv_range_push(queue, "stage");
    upload(pass);
    bool staged = gv_queue_wait(queue, error);
    gv_range_pop(queue);
    return staged;
}

/* Says whether this frame becomes the reference. One that a test is under way against is never replaced
 * unasked, since results would jump to zero and look good. */
static bool choose_reference(passage *pass) {
    gv_engine *engine = pass->engine;
    const gv_reference *reference = gv_shared_object(engine->reference);
    const gv_replay_hint *hint = pass->capture->replay;
    const gv_image_layout *layout = &pass->capture->image.layout;
    bool suits = gv_plan_suits(pass->plan, reference);
    bool stranded = engine->no_zero || engine->runner.resuming;
    bool retake = !stranded && (!reference || !pass->plan->pipeline->comparing ||
                                (engine->runner.may_retake && !reference->given));
    bool take =
        atomic_exchange(&engine->reference_wanted, false) || (hint ? hint->is_reference : !suits && retake);
    engine->runner.may_retake = false;
    pass->measurable = take || suits;
    pass->blank = stranded && !pass->measurable;
    engine->runner.resuming &= !suits;
    if (!pass->measurable && reference && !engine->fault) {
        g_autofree char *now = gv_layout_words(layout), *before = gv_layout_words(&reference->image.layout);
        g_autofree char *why = g_strdup_printf(
            "frames are now %s, but the reference is %s: take a new reference, or restore the format", now,
            before);
        gv_engine_set_condition(engine, &engine->fault, why);
    } else if (pass->measurable && engine->fault) {
        gv_engine_set_condition(engine, &engine->fault, nullptr);
    }
    return take;
}

static bool take_reference(passage *pass, GError **error) {
    gv_engine *engine = pass->engine;
    gv_reference reference = {.serial = ++engine->runner.reference_serial,
                              .image = pass->capture->image,
                              .info = pass->job.info,
                              .simulated = pass->capture->simulated,
                              .pose = pass->capture->pose};
    g_autoptr(gv_shared) kept = gv_reference_keep(&reference, error);
    if (!kept || !gv_pipeline_set_reference(pass->plan->pipeline, stages_of(pass, GV_TURN_URGENT),
                                            &pass->job.input.views, reference.serial, error))
        return false;
    gv_zero_begin_test(engine, g_steal_pointer(&kept), &pass->job.info);
    gv_engine_frame_event(engine, &pass->job.info, GV_EVENT_INFO, "reference", "taken as the reference");
    return true;
}

static bool measure_urgent(passage *pass, GError **error) {
    const gv_replay_hint *hint = pass->capture->replay;
    if (hint && (hint->skip_gauges || hint->reference_only))
        return true;
    /* Only after a failure do they lack it. */
    return gv_plan_prime(pass->plan, stages_of(pass, GV_TURN_URGENT), pass->engine->reference->object,
                         error) &&
           gv_measure(pass->engine, GV_TURN_URGENT, &pass->job, error);
}

static bool measure(passage *pass, GError **error) {
    if (pass->job.info.is_reference && !take_reference(pass, error))
        return false;
    const gv_reference *reference = gv_shared_object(pass->engine->reference);
    pass->job.reference = reference->serial;
    if (reference->given && pass->engine->origin_ns == GV_UNTIMED) {
        GV_LOCKED(&pass->engine->lock);
        pass->engine->origin_ns = pass->job.info.taken_ns;
    }
    pass->job.time_s = gv_seconds_between(pass->engine->origin_ns, pass->job.info.taken_ns);
    pass->job.input.reference = pass->job.reference;
    pass->job.input.time_s = pass->job.time_s;
    pass->job.has_truth = reference->simulated && pass->capture->simulated;
    pass->job.reference_pose = reference->pose;
    pass->job.pose = pass->capture->pose;
    return measure_urgent(pass, error);
}

/* Even spacing suits prediction, and those who plot the result, better than taking whatever finds room. */
static bool is_fields_turn(passage *pass) {
    gv_engine *engine = pass->engine;
    int64_t interval = engine->runner.interval_ns;
    int64_t cost = atomic_load_explicit(&engine->field_cost_ns, memory_order_relaxed);
    int every = pass->may_skip && interval > 0 ? (int)MIN(cost / interval + 1, G_MAXINT) : 1;
    if (every != engine->every) {
        GV_LOCKED(&engine->lock);
        engine->every = every;
    }
    int64_t since = pass->job.info.seq - engine->runner.last_field_seq;
    bool first = engine->runner.last_field_seq < 0;
    pass->job.every = pass->may_skip && !first ? (int)MIN(since, G_MAXINT) : 1;
    return !pass->may_skip || pass->job.info.is_reference ||
           (since >= every && gv_field_thread_has_room(engine));
}

/* True if the field thread now has the frame, and will count it. */
static bool hand_over(passage *pass) {
    gv_engine *engine = pass->engine;
    const gv_replay_hint *hint = pass->capture->replay;
    gv_job *job = &pass->job;
    if (!stages_of(pass, GV_TURN_BACKGROUND))
        return false;
    /* `analyze` writes nothing for the reference, so it need not be solved against itself. */
    job->solve =
        hint ? !hint->skip_field && !hint->reference_only : !(job->info.is_reference && engine->inputs);
    if (!(job->solve || job->info.is_reference) || !is_fields_turn(pass)) {
        GV_LOCKED(&engine->lock);
        engine->counters.skipped++;
        return false;
    }
    engine->runner.last_field_seq = job->info.seq;
    gv_field_thread_add(engine, job);
    return true;
}

static bool unpack_view(passage *pass, int view, gv_array_list *arrays, GError **error) {
    gv_image source = gv_image_view(&pass->capture->image, view);
    gv_array image = gv_unpacked_shape(&source.layout);
    char *rows = pool_of(pass->plan)->unpacked;
    rows = rows ? rows + gv_array_bytes(&image) * (size_t)view : nullptr;
    image.name = gv_view_name(view);
    image.data = rows ? rows : source.data;
    gv_array_list_add(arrays, image);
    return !rows || gv_unpacked_fill(pass->engine->runner.queue, &source, pass->frames[view], rows, error);
}

static bool give_image(passage *pass, gv_array_list *arrays, GError **error) {
    gv_engine *engine = pass->engine;
    const gv_image *source = &pass->capture->image;
    for (int view = 0; view < gv_layout_views(&source->layout); view++)
        if (!unpack_view(pass, view, arrays, error))
            return false;
    gv_attributes attributes;
    attributes.count = 0;
    gv_attributes_add_text(&attributes, "colour", gv_unpacked_colour(&source->layout));
    if (source->layout.bits)
        gv_attributes_add_int(&attributes, "bits", source->layout.bits);
    gv_engine_emit(
        engine, &(gv_message){GV_TOPIC_FRAME, &pass->job.info, .arrays = arrays, .attributes = &attributes});
    return true;
}

/* Sets *snapped to the result that the snapshot needs, if that is among them. */
static bool run_image_turn(passage *pass, gv_pipeline *pipeline, const gv_result **snapped, GError **error) {
    GV_EACH_STAGE(maker, pipeline->turns[GV_TURN_IMAGE]) {
        gv_stage_input input = image_input(pass, maker);
        const gv_result *result = gv_pipeline_run(pipeline, maker, &input, error);
        if (!result)
            return false;
        gv_message message = gv_message_of(maker, result, &pass->job.info);
        if (!input.stays_on_device && pipeline == pass->plan->pipeline)
            gv_engine_emit(pass->engine, &message);
        if (gv_snapshot_stages(pass->engine) & (1U << maker))
            *snapped = result;
    }
    return true;
}

static bool give_images(passage *pass, GError **error) {
    gv_engine *engine = pass->engine;
    const gv_plan *plan = pass->plan;
    gv_array_list images;
    images.count = 0;
    const gv_result *snapped = nullptr;
    if (stages_of(pass, GV_TURN_URGENT))
        decide_images(pass);
    if ((pass->wants_image && !give_image(pass, &images, error)) ||
        !run_image_turn(pass, plan->pipeline, &snapped, error))
        return false;
    if (!gv_snapshot_is_open(engine))
        return true;
    /* A snapshot has its stages whatever the pipeline. */
    gv_pipeline_spec spec = {.backend = plan->backend,
                             .settings = plan->overview.settings,
                             .layout = plan->overview.layout,
                             .only = gv_snapshot_stages(engine) & ~stages_of(pass, GV_TURN_IMAGE)};
    g_autoptr(gv_pipeline) own = spec.only ? gv_pipeline_new(&spec, nullptr, error) : nullptr;
    if (spec.only && !(own && run_image_turn(pass, own, &snapped, error)))
        return false;
    gv_snapshot_give(engine, &pass->job.info, pass->capture, &images, snapped);
    return true;
}

/* Finds a frame of the pool for it. False if it has waited too long. */
static bool admit(passage *pass) {
    gv_engine *engine = pass->engine;
    const gv_plan *plan = pass->plan;
    bool patient = plan->info.lossless || engine->runner.patient;
    /* The gauges, a recording and a burst all want every frame more than the field does. */
    pass->may_skip = !patient && !pass->capture->replay &&
                     (stages_of(pass, GV_TURN_URGENT) || gv_snapshot_is_open(engine) ||
                      gv_sinks_want(engine, GV_TOPIC_RAW, &pass->job.info));
    int64_t deadline = patient ? INT64_MAX : pass->capture->arrival_ns + plan->max_wait_ns;
    if (gv_clock_steady() > deadline)
        return false;
    int index =
        gv_field_thread_reserve(engine, GV_PLAN_FRAMES - (pass->may_skip || patient ? 1 : 2), deadline);
    pass->frames = index < 0 ? nullptr : pool_of(plan)->frames[index];
    return index >= 0;
}

void gv_frame_thread_process(gv_engine *engine, const gv_capture *capture, const gv_frame_info *info) {
    passage pass = {
        .engine = engine, .plan = engine->plan, .capture = capture, .job = {.info = *info, .time_s = NAN}};
    pass.job.input = (gv_stage_input){.seq = capture->replay ? capture->replay->seq : info->seq,
                                      .frame_id = info->frame_id};
    if (capture->replay)
        memcpy(pass.job.states, capture->replay->states, sizeof pass.job.states);
    if (!admit(&pass)) {
        gv_run_drop(engine, GV_DROP_LATE, 1);
        return;
    }
    g_autoptr(GError) error = nullptr;
    pass.job.info.is_reference = choose_reference(&pass);
    pass.job.input.is_reference = pass.job.info.is_reference || capture->repeats_reference;
    gv_engine_emit(engine,
                   &(gv_message){.topic = GV_TOPIC_RAW, .frame = &pass.job.info, .image = &capture->image});
    bool measured = stage(&pass, &error) && (!pass.measurable || measure(&pass, &error));
    if (pass.blank)
        gv_measure_blank(engine, GV_TURN_URGENT, &pass.job);
    bool has_results = pass.measurable || pass.blank;
    /* Once it is the reference, the field must get it even if the gauges failed. */
    bool took_reference = pass.job.info.is_reference && pass.job.reference;
    bool handed_over = has_results && (measured || took_reference) && hand_over(&pass);
    if (pass.job.info.is_reference && !took_reference)
        engine->reference_wanted = true;
    if (!measured || !give_images(&pass, &error)) {
        gv_snapshot_fail(engine, error);
        gv_engine_frame_failed(engine, &engine->runner.throttle, error);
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

void gv_frame_thread_peek(gv_engine *engine, const gv_capture *capture, const gv_frame_info *info) {
    g_autoptr(GError) error = nullptr;
    passage pass = {.engine = engine,
                    .plan = engine->plan,
                    .capture = capture,
                    .frames = pool_of(engine->plan)->frames[0],
                    .job = {.info = *info}};
    if (stage(&pass, &error) && give_images(&pass, &error))
        return;
    gv_snapshot_fail(engine, error);
    gv_engine_note_error(engine, error);
}
