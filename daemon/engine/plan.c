#include "engine/plan.h"

#include "engine/unpacked.h"
#include "formats/mask.h"
#include "source/replay_settings.h"

enum { HEADER_BYTES = 4096 };

typedef struct {
    gv_plan *plan;
    const gv_plan *old; /* an empty plan before the first */
    const gv_settings *settings;
    unsigned cost;
} building;

static void read_settings(gv_plan *plan, const gv_settings *settings) {
    plan->incremental = gv_settings_choice(settings, "correlation.reference") == GV_REFERENCE_PREVIOUS;
    plan->max_wait_ns = (int64_t)(gv_settings_number(settings, "memory.max_wait") * 1e9);
}

static bool build_source(building *job, const char *const *inputs, bool describe, GError **error) {
    gv_plan *plan = job->plan;
    bool reopen = job->cost & GV_REBUILDS_SOURCE;
    gv_source_params params = gv_source_params_from_settings(plan->overview.settings, inputs);
    plan->source_type = params.type;
    plan->source_name = gv_settings_row("source.type")->choices[params.type];
    plan->source = reopen ? gv_shared_new(gv_source_open(&params, error), (GDestroyNotify)gv_source_free)
                          : gv_shared_ref(job->old->source);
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
    bool provisional = job->old->overview.layout && plan->source_type == job->old->source_type &&
                       !(job->cost & gv_cost_of_stages(GV_ALL_STAGES));
    if (plan->described || provisional)
        plan->overview.layout = &plan->info.layout;
    else
        plan->info = (gv_source_info){.frames = -1};
    return true;
}

static bool build_ring(building *job, GError **error) {
    gv_plan *plan = job->plan;
    if (!(job->cost & GV_REBUILDS_RING) && plan->info.slot_bytes == job->old->info.slot_bytes) {
        plan->ring = gv_shared_ref(job->old->ring);
        return true;
    }
    plan->rebuilt |= GV_REBUILDS_RING;
    plan->ring = gv_shared_new(gv_ring_new(plan->backend, job->settings, plan->info.slot_bytes, error),
                               (GDestroyNotify)gv_ring_free);
    return plan->ring;
}

static gv_shared *load_mask(const char *path, GError **error) {
    if (!gv_replay_mask_named(path))
        return gv_mask_load(path, error);
    g_autoptr(GError) problem = nullptr;
    gv_image image = {};
    gv_replay_read_mask(path, &image, &problem);
    return gv_mask_from_read(&image, problem, error);
}

static bool build_mask(building *job, const gv_plan_order *order, GError **error) {
    gv_plan *plan = job->plan;
    const gv_settings *before = job->old->overview.settings;
    const char *path = gv_settings_string(job->settings, "correlation.mask");
    if (order->mask_choice == GV_MASK_GIVEN) {
        plan->mask = gv_shared_ref(order->mask);
        plan->mask_given = true;
    } else if (order->mask_choice == GV_MASK_AS_BEFORE && before &&
               !gv_settings_differ(before, job->settings, "correlation.mask")) {
        plan->mask = gv_shared_ref(job->old->mask);
        plan->mask_given = job->old->mask_given;
    } else if (*path) {
        plan->mask = load_mask(path, error);
        if (!plan->mask)
            return false;
    }
    if (plan->mask != job->old->mask && gv_mask_equal(plan->mask, job->old->mask)) {
        gv_shared_unref(plan->mask);
        plan->mask = gv_shared_ref(job->old->mask);
    }
    plan->overview.mask = gv_shared_object(plan->mask);
    return true;
}

static void free_pool(void *object) {
    gv_frame_pool *pool = object;
    for (int i = 0; i < GV_PLAN_FRAMES; i++)
        for (int view = 0; view < 2; view++)
            gv_frame_free(pool->frames[i][view]);
    gv_arena_free(pool->arena);
    g_free(pool);
}

static bool needs_unpacked_rows(const gv_plan *plan) {
    return !gv_unpacked_is_direct(plan->overview.layout, ((const gv_ring *)plan->ring->object)->kind);
}

static bool build_pool(building *job, GError **error) {
    gv_plan *plan = job->plan;
    const gv_image_layout *before = job->old->overview.layout;
    bool same_layout = before && gv_layout_equal(before, plan->overview.layout);
    if (same_layout && plan->pipeline->keep_colour == job->old->pipeline->keep_colour &&
        needs_unpacked_rows(plan) == needs_unpacked_rows(job->old)) {
        plan->pool = gv_shared_ref(job->old->pool);
        return true;
    }
    gv_frame_pool *pool = g_new0(gv_frame_pool, 1);
    plan->pool = gv_shared_new(pool, free_pool);
    gv_image_layout each = gv_layout_view(plan->overview.layout);
    for (int i = 0; i < GV_PLAN_FRAMES; i++) {
        for (int view = 0; view < gv_layout_views(plan->overview.layout); view++) {
            pool->frames[i][view] = gv_frame_new(plan->backend, &each, plan->pipeline->keep_colour, error);
            if (!pool->frames[i][view])
                return false;
        }
    }
    pool->arena = gv_arena_new(plan->backend, GV_PURPOSE_FRAMES);
    if (needs_unpacked_rows(plan))
        pool->unpacked =
            gv_arena_alloc(pool->arena, GV_MEMORY_SHARED, gv_unpacked_bytes(plan->overview.layout));
    return gv_arena_check(pool->arena, error);
}

static bool build_pipeline(building *job, bool to_files, GError **error) {
    gv_plan *plan = job->plan;
    gv_pipeline_spec spec = {.backend = plan->backend,
                             .settings = plan->overview.settings,
                             .layout = plan->overview.layout,
                             .mask = plan->overview.mask,
                             .mask_changed = plan->mask != job->old->mask,
                             .positions = to_files};
    plan->pipeline = gv_pipeline_new(&spec, job->old->pipeline, error);
    plan->rebuilt |= plan->pipeline ? gv_cost_of_stages(plan->pipeline->fresh) : 0;
    return plan->pipeline != nullptr;
}

static size_t largest_message(const gv_overview *overview) {
    size_t largest = gv_unpacked_bytes(overview->layout);
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++)
        if (overview->results[maker])
            largest = MAX(largest, gv_array_list_bytes(&overview->results[maker]->arrays));
    return largest + HEADER_BYTES;
}

static void finish_overview(gv_plan *plan) {
    gv_overview *overview = &plan->overview;
    overview->backend = gv_backend_name(plan->backend);
    overview->device = gv_backend_device(plan->backend);
    overview->lossless = plan->info.lossless;
    overview->frames = plan->info.frames;
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++)
        overview->results[maker] = plan->pipeline->described[maker];
    overview->largest_message = overview->layout ? largest_message(overview) : 0;
}

gv_plan *gv_plan_new(gv_backend *backend, const char *const *inputs, const gv_plan *old,
                     const gv_plan_order *order, GError **error) {
    static const gv_plan none;
    g_autoptr(gv_plan) plan = g_new0(gv_plan, 1);
    atomic_init(&plan->references, 1);
    plan->backend = backend;
    plan->overview.settings = gv_settings_ref(order->settings);
    read_settings(plan, order->settings);
    building job = {.plan = plan, .old = old ? old : &none, .settings = order->settings};
    job.cost = old ? gv_settings_cost(old->overview.settings, order->settings) : ~0U;
    plan->overview.generation = order->generations_before + job.old->overview.generation +
                                (!order->describe || order->settings != job.old->overview.settings);
    if (!build_source(&job, inputs, order->describe, error) || !build_mask(&job, order, error) ||
        !build_ring(&job, error) || !build_pipeline(&job, inputs != nullptr, error) ||
        (plan->overview.layout && !build_pool(&job, error)))
        return nullptr;
    finish_overview(plan);
    return g_steal_pointer(&plan);
}

gv_plan *gv_plan_ref(gv_plan *plan) {
    atomic_fetch_add(&plan->references, 1);
    return plan;
}

void gv_plan_unref(gv_plan *plan) {
    if (!plan || atomic_fetch_sub(&plan->references, 1) > 1)
        return;
    gv_shared *parts[] = {plan->source, plan->ring, plan->pool, plan->mask};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        gv_shared_unref(parts[i]);
    gv_pipeline_free(plan->pipeline);
    gv_settings_unref(plan->overview.settings);
    g_free(plan);
}

bool gv_plan_suits(const gv_plan *plan, const gv_reference *reference) {
    return reference && plan->overview.layout && gv_pipeline_suits(plan->pipeline, &reference->image.layout);
}

bool gv_plan_prime(gv_plan *plan, gv_stage_set stages, const gv_reference *reference, GError **error) {
    return !gv_plan_suits(plan, reference) ||
           gv_pipeline_prime(plan->pipeline, stages, &reference->image, reference->serial, error);
}
