#include "engine/plan.h"

#include "compute/dic/extensometer.h"
#include "compute/match/matcher.h"
#include "compute/sobel.h"
#include "engine/mask.h"
#include "engine/plain.h"
#include "engine/stages.h"

enum {
    HEADER_BYTES = 4096,
    BYTES_PER_MATCH = 32,
};

typedef struct {
    gv_plan *plan;
    const gv_plan *old; /* an empty plan before the first */
    const gv_settings *settings;
    unsigned cost;
} building;

static void read_settings(gv_plan *plan, const gv_settings *settings) {
    plan->on_failure = (gv_failure_policy)gv_settings_choice(settings, "correlation.on_failure");
    plan->keep_colour = gv_settings_choice(settings, "correlation.colour") == 1;
    plan->incremental = gv_settings_choice(settings, "correlation.reference") == GV_REFERENCE_PREVIOUS;
    plan->max_wait_ns = (int64_t)(gv_settings_number(settings, "memory.max_wait") * 1e9);
}

static unsigned cost_of_change(const gv_settings *before, const gv_settings *after) {
    if (!before)
        return ~0U;
    unsigned toggled = gv_settings_choices(before, "pipeline") ^ gv_settings_choices(after, "pipeline");
    return gv_settings_cost(before, after) | (toggled & GV_STAGE_STRAIN ? GV_REBUILDS_FIELD : 0);
}

static bool build_source(building *job, const char *const *inputs, bool describe, GError **error) {
    gv_plan *plan = job->plan;
    bool reopen = job->cost & GV_REBUILDS_SOURCE;
    gv_source_params params = gv_source_params_from_settings(plan->outline.settings, inputs);
    plan->source_type = params.type;
    plan->source_name = gv_settings_row("source.type")->choices[params.type];
    plan->source = reopen ? gv_part_new(gv_source_open(&params, error), (GDestroyNotify)gv_source_free)
                          : gv_part_ref(job->old->source);
    if (!plan->source)
        return false;
    plan->rebuilt |= reopen ? GV_REBUILDS_SOURCE : 0;
    plan->info = job->old->info;
    gv_source_info info;
    plan->described =
        reopen || describe ? gv_source_describe(plan->source->object, &info) : job->old->described;
    if (plan->described && (reopen || describe))
        plan->info = info;
    /* A camera reopened for a new exposure will most likely show the same layout, so the stages and what they
     * have learnt are kept. New stages, though, may be meant for a layout that is still to come. */
    bool provisional = job->old->outline.layout && plan->source_type == job->old->source_type &&
                       !(job->cost & GV_ALL_STAGES);
    if (plan->described || provisional)
        plan->outline.layout = &plan->info.layout;
    else
        plan->info = (gv_source_info){.frames = -1};
    return true;
}

static bool build_ring(building *job, GError **error) {
    gv_plan *plan = job->plan;
    if (!(job->cost & GV_REBUILDS_RING) && plan->info.slot_bytes == job->old->info.slot_bytes) {
        plan->ring = gv_part_ref(job->old->ring);
        return true;
    }
    plan->rebuilt |= GV_REBUILDS_RING;
    plan->ring = gv_part_new(gv_ring_new(plan->backend, job->settings, plan->info.slot_bytes, error),
                             (GDestroyNotify)gv_ring_free);
    return plan->ring;
}

static bool build_mask(building *job, const gv_plan_order *order, GError **error) {
    gv_plan *plan = job->plan;
    const gv_settings *before = job->old->outline.settings;
    const char *path = gv_settings_string(job->settings, "correlation.mask");
    if (order->mask_choice == GV_MASK_GIVEN) {
        plan->mask = gv_part_ref(order->mask);
        plan->mask_given = true;
    } else if (order->mask_choice == GV_MASK_AS_BEFORE && before &&
               !gv_settings_differ(before, job->settings, "correlation.mask")) {
        plan->mask = gv_part_ref(job->old->mask);
        plan->mask_given = job->old->mask_given;
    } else if (*path) {
        plan->mask = gv_mask_load(path, error);
        if (!plan->mask)
            return false;
    }
    if (plan->mask != job->old->mask && gv_mask_equal(plan->mask, job->old->mask)) {
        gv_part_unref(plan->mask);
        plan->mask = gv_part_ref(job->old->mask);
    }
    if (plan->mask != job->old->mask)
        job->cost |= GV_REBUILDS_FIELD | GV_REBUILDS_GAUGES;
    const gv_image *mask = plan->outline.mask = gv_part_object(plan->mask);
    const gv_image_layout *layout = plan->outline.layout;
    if (mask && layout && (mask->layout.width != layout->width || mask->layout.height != layout->height))
        return gv_fail(error, GV_ERROR_INVALID, "correlation.mask: the mask is %dx%d, but frames are %dx%d",
                       mask->layout.width, mask->layout.height, layout->width, layout->height);
    return true;
}

static void free_pool(void *object) {
    gv_frame_pool *pool = object;
    for (int i = 0; i < GV_PLAN_FRAMES; i++)
        g_clear_pointer(&pool->frames[i], gv_frame_free);
    gv_arena_free(pool->arena);
    g_free(pool);
}

static bool needs_plain_rows(const gv_plan *plan) {
    return !gv_plain_is_direct(plan->outline.layout, ((const gv_ring *)plan->ring->object)->kind);
}

static bool build_pool(building *job, bool same_layout, GError **error) {
    gv_plan *plan = job->plan;
    if (same_layout && plan->keep_colour == job->old->keep_colour &&
        needs_plain_rows(plan) == needs_plain_rows(job->old)) {
        plan->pool = gv_part_ref(job->old->pool);
        return true;
    }
    gv_frame_pool *pool = g_new0(gv_frame_pool, 1);
    plan->pool = gv_part_new(pool, free_pool);
    for (int i = 0; i < GV_PLAN_FRAMES; i++) {
        pool->frames[i] = gv_frame_new(plan->backend, plan->outline.layout, plan->keep_colour, error);
        if (!pool->frames[i])
            return false;
    }
    gv_array plain = gv_plain_shape(plan->outline.layout);
    pool->arena = gv_arena_new(plan->backend, GV_PURPOSE_FRAMES);
    if (needs_plain_rows(plan))
        pool->plain = gv_arena_alloc(pool->arena, GV_MEMORY_SHARED, gv_array_bytes(&plain));
    return gv_arena_check(pool->arena, error);
}

static bool build_stages(building *job, GError **error) {
    gv_plan *plan = job->plan;
    const gv_plan *old = job->old;
    bool same_layout = old->outline.layout && gv_layout_equal(old->outline.layout, plan->outline.layout);
    unsigned wanted = gv_settings_choices(job->settings, "pipeline");
    if (!gv_settings_json(job->settings, "gauges")->child)
        wanted &= ~GV_STAGE_GAUGES;
    const struct {
        unsigned stage, cost;
        gv_stage_maker *make;
        gv_part **part, *before;
    } stages[] = {
        {GV_STAGE_CORRELATION, GV_REBUILDS_FIELD, gv_stage_field, &plan->field, old->field},
        {GV_STAGE_GAUGES, GV_REBUILDS_GAUGES, gv_stage_gauges, &plan->gauges, old->gauges},
        {GV_STAGE_MATCH, GV_REBUILDS_MATCH, gv_stage_match, &plan->match, old->match},
        {GV_STAGE_SOBEL, GV_REBUILDS_SOBEL, gv_stage_sobel, &plan->sobel, old->sobel},
    };
    gv_stage_recipe recipe = {plan->backend, job->settings,
                              gv_frame_shape_of(plan->outline.layout, plan->keep_colour), plan->outline.mask};
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        if (!(wanted & stages[i].stage))
            continue;
        bool keep = same_layout && stages[i].before && !(job->cost & stages[i].cost);
        *stages[i].part = keep ? gv_part_ref(stages[i].before) : stages[i].make(&recipe, error);
        if (!*stages[i].part)
            return false;
        plan->rebuilt |= keep ? 0 : stages[i].cost;
    }
    return build_pool(job, same_layout, error);
}

static size_t list_bytes(const gv_array_list *list) {
    size_t bytes = 0;
    for (int i = 0; i < list->count; i++)
        bytes += gv_array_bytes(&list->items[i]);
    return bytes;
}

static size_t largest_message(const gv_plan *plan) {
    const gv_settings *settings = plan->outline.settings;
    gv_array image = gv_plain_shape(plan->outline.layout);
    size_t largest = gv_array_bytes(&image);
    if (plan->sobel) {
        gv_frame_shape shape = gv_frame_shape_of(plan->outline.layout, false);
        size_t sample = gv_dtype_size(shape.dtype);
        size_t gradients = gv_settings_bool(settings, "sobel.gradients") ? 2 * MIN(2 * sample, 4) : 0;
        largest = MAX(largest, (sample + gradients) * (size_t)shape.width * (size_t)shape.height);
    }
    /* Sinks may add arrays to a field, such as the same in millimetres. */
    const gv_field *field = plan->outline.field;
    if (field)
        largest = MAX(largest, (list_bytes(&field->points) + list_bytes(&field->sectors)) * 3 / 2);
    if (plan->match)
        largest = MAX(largest, BYTES_PER_MATCH * (size_t)gv_settings_int(settings, "match.keypoints"));
    return largest + HEADER_BYTES;
}

static void finish_outline(gv_plan *plan) {
    gv_outline *outline = &plan->outline;
    outline->backend = gv_backend_name(plan->backend);
    outline->device = gv_backend_device(plan->backend);
    outline->lossless = plan->info.lossless;
    outline->frames = plan->info.frames;
    outline->field = plan->field ? gv_correlator_field(plan->field->object) : nullptr;
    outline->gauges = plan->gauges ? gv_extensometer_readings(plan->gauges->object) : nullptr;
    outline->field_members = plan->field ? plan->field->members : "";
    outline->gauge_members = plan->gauges ? plan->gauges->members : "";
    outline->largest_message = outline->layout ? largest_message(plan) : 0;
}

gv_plan *gv_plan_new(gv_backend *backend, const char *const *inputs, const gv_plan *old,
                     const gv_plan_order *order, GError **error) {
    static const gv_plan none;
    g_autoptr(gv_plan) plan = g_new0(gv_plan, 1);
    atomic_init(&plan->references, 1);
    plan->backend = backend;
    plan->outline.settings = gv_settings_ref(order->settings);
    read_settings(plan, order->settings);
    building job = {.plan = plan, .old = old ? old : &none, .settings = order->settings};
    job.cost = cost_of_change(job.old->outline.settings, order->settings);
    plan->outline.generation = order->generations_before + job.old->outline.generation +
                               (!order->describe || order->settings != job.old->outline.settings);
    if (!build_source(&job, inputs, order->describe, error) || !build_mask(&job, order, error) ||
        !build_ring(&job, error) || (plan->outline.layout && !build_stages(&job, error)))
        return nullptr;
    finish_outline(plan);
    return g_steal_pointer(&plan);
}

gv_plan *gv_plan_ref(gv_plan *plan) {
    atomic_fetch_add(&plan->references, 1);
    return plan;
}

void gv_plan_unref(gv_plan *plan) {
    if (!plan || atomic_fetch_sub(&plan->references, 1) > 1)
        return;
    gv_part *parts[] = {plan->source, plan->ring,  plan->pool,   plan->mask,
                        plan->sobel,  plan->field, plan->gauges, plan->match};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        gv_part_unref(parts[i]);
    gv_settings_unref(plan->outline.settings);
    g_free(plan);
}

bool gv_plan_needs_reference(const gv_plan *plan) {
    return plan->field || plan->gauges || plan->match;
}

static bool holds(gv_part *part, bool taken, int64_t serial) {
    part->reference = taken ? serial : 0;
    return taken;
}

bool gv_plan_set_reference(gv_plan *plan, unsigned stages, const gv_frame *frame, int64_t serial,
                           GError **error) {
    return (!plan->gauges || !(stages & GV_REBUILDS_GAUGES) ||
            holds(plan->gauges, gv_extensometer_set_reference(plan->gauges->object, frame, error), serial)) &&
           (!plan->field || !(stages & GV_REBUILDS_FIELD) ||
            holds(plan->field, gv_correlator_set_reference(plan->field->object, frame, error), serial)) &&
           (!plan->match || !(stages & GV_REBUILDS_MATCH) ||
            holds(plan->match, gv_matcher_set_reference(plan->match->object, frame, error), serial));
}

static unsigned lacks(const gv_part *part, unsigned stage, int64_t serial) {
    return stage && part && part->reference != serial ? stage : 0;
}

bool gv_plan_prime(gv_plan *plan, unsigned stages, const gv_reference *reference, GError **error) {
    if (!reference || !plan->outline.layout ||
        !gv_reference_suits(reference, plan->outline.layout, plan->keep_colour))
        return true;
    stages = lacks(plan->gauges, stages & GV_REBUILDS_GAUGES, reference->serial) |
             lacks(plan->field, stages & GV_REBUILDS_FIELD, reference->serial) |
             lacks(plan->match, stages & GV_REBUILDS_MATCH, reference->serial);
    if (!stages)
        return true;
    gv_queue *queue = gv_queue_new(plan->backend, false, error);
    if (!queue)
        return false;
    gv_frame *frame = gv_frame_new(plan->backend, &reference->image.layout, plan->keep_colour, error);
    bool primed = false;
    if (frame) {
        gv_frame_stage(queue, frame, &reference->image, GV_MEMORY_HOST);
        primed = gv_queue_wait(queue, error) &&
                 gv_plan_set_reference(plan, stages, frame, reference->serial, error);
        gv_frame_free(frame);
    }
    gv_queue_free(queue);
    return primed;
}
