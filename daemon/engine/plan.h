/* A plan is everything that one set of settings needs in order to run: source, ring, frames and pipeline. It
 * is built beside the plan in force, and shares that one's unaffected parts. Its members do not change once
 * it is built; what they point to belongs to the engine's threads while it is in force. It is
 * reference-counted. */
#pragma once

#include "engine/reference.h"
#include "engine/ring.h"
#include "pipeline/pipeline.h"
#include "source/source.h"

/* One being solved, one waiting for that, and one being staged. */
enum { GV_PLAN_FRAMES = 3 };

typedef struct {
    gv_frame *frames[GV_PLAN_FRAMES][2]; /* the second only for pairs */
    void *unpacked; /* host rows for the `frame` topic, where the source's own will not do; else NULL */
    gv_arena *arena;
} gv_frame_pool;

typedef struct {
    atomic_int references;
    gv_backend *backend;
    gv_overview overview; /* which holds the settings */
    gv_source_info info;
    bool described; /* else any layout is the last source's, kept in the hope that it stays */
    bool mask_given;
    unsigned rebuilt; /* gv_cost flags of the parts that are new in this plan */

    gv_shared *source, *ring; /* never NULL */
    gv_shared *pool;          /* NULL without a layout */
    gv_shared *mask;          /* NULL without one */
    gv_pipeline *pipeline;    /* never NULL */

    /* Settings that each frame needs. */
    const char *source_name;
    gv_source_type source_type;

    bool incremental; /* every frame becomes the working reference, though none says so */
    int64_t max_wait_ns;
} gv_plan;

typedef enum { GV_MASK_AS_BEFORE, GV_MASK_FROM_SETTINGS, GV_MASK_GIVEN } gv_mask_choice;

typedef struct {
    gv_settings *settings;
    bool describe; /* ask the source for its layout again; only for whoever drives the source */
    gv_mask_choice mask_choice;
    gv_shared *mask;            /* for GV_MASK_GIVEN */
    int64_t generations_before; /* for the first plan: those of an earlier process */
} gv_plan_order;

/* `old` is NULL for the first plan. It may be in use meanwhile. */
gv_plan *gv_plan_new(gv_backend *backend, const char *const *inputs, const gv_plan *old,
                     const gv_plan_order *order, GError **error);
gv_plan *gv_plan_ref(gv_plan *plan);
void gv_plan_unref(gv_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_plan, gv_plan_unref)

/* Whether there is a reference, and frames can be measured against it. */
bool gv_plan_suits(const gv_plan *plan, const gv_reference *reference);

/* Gives a reference that suits to those of these stages that lack it. No other thread may be using them. */
bool gv_plan_prime(gv_plan *plan, gv_stage_set stages, const gv_reference *reference, GError **error);
