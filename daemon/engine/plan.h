/* A plan is everything that one set of settings needs in order to run: source, ring, frames and stages. It is
 * built beside the plan in force, and shares that one's unaffected parts. Its members do not change once it
 * is built; its parts' objects belong to the lanes while it is in force. It is reference-counted. */
#pragma once

#include "engine/reference.h"
#include "engine/ring.h"
#include "source/source.h"

/* One being solved, one waiting for that, and one being staged. */
enum { GV_PLAN_FRAMES = 3 };

enum {
    GV_FIELD_LANE_STAGES = GV_REBUILDS_FIELD | GV_REBUILDS_MATCH,
    GV_ALL_STAGES = GV_FIELD_LANE_STAGES | GV_REBUILDS_GAUGES | GV_REBUILDS_SOBEL,
};

typedef enum { GV_FAILURE_CONTINUE, GV_FAILURE_SKIP, GV_FAILURE_STOP } gv_failure_policy;

typedef struct {
    gv_frame *frames[GV_PLAN_FRAMES];
    void *plain; /* host rows for the `frame` topic, where the source's own will not do; else NULL */
    gv_arena *arena;
} gv_frame_pool;

typedef struct {
    atomic_int references;
    gv_backend *backend;
    gv_outline outline; /* which holds the settings */
    gv_source_info info;
    bool described; /* else any layout is the last source's, kept in the hope that it stays */
    bool mask_given;
    unsigned rebuilt; /* gv_cost flags of the parts that are new in this plan */

    gv_part *source, *ring;                  /* never NULL */
    gv_part *pool;                           /* NULL without a layout */
    gv_part *mask;                           /* NULL without one */
    gv_part *sobel, *field, *gauges, *match; /* NULL without a layout, or when not in the pipeline */

    /* Settings that each frame needs. */
    const char *source_name;
    gv_source_type source_type;
    gv_failure_policy on_failure;
    bool keep_colour;
    bool incremental; /* every frame becomes the working reference, though none says so */
    int64_t max_wait_ns;
} gv_plan;

typedef enum { GV_MASK_AS_BEFORE, GV_MASK_FROM_SETTINGS, GV_MASK_GIVEN } gv_mask_choice;

typedef struct {
    gv_settings *settings;
    bool describe; /* ask the source for its layout again; only for whoever drives the source */
    gv_mask_choice mask_choice;
    gv_part *mask;              /* for GV_MASK_GIVEN */
    int64_t generations_before; /* for the first plan: those of an earlier process */
} gv_plan_order;

/* `old` is NULL for the first plan. It may be in use meanwhile. */
gv_plan *gv_plan_new(gv_backend *backend, const char *const *inputs, const gv_plan *old,
                     const gv_plan_order *order, GError **error);
gv_plan *gv_plan_ref(gv_plan *plan);
void gv_plan_unref(gv_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_plan, gv_plan_unref)

/* Whether it has a stage that compares frames with the reference. */
bool gv_plan_needs_reference(const gv_plan *plan);

/* Gives the reference, if there is one and it suits, to those that lack it of some stages, named by gv_cost
 * flags. No other thread may be using them. */
bool gv_plan_prime(gv_plan *plan, unsigned stages, const gv_reference *reference, GError **error);

/* The same from a staged frame, whether they lack it or not. */
bool gv_plan_set_reference(gv_plan *plan, unsigned stages, const gv_frame *frame, int64_t serial,
                           GError **error);
