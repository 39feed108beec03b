/* The stages that one set of settings asks for, run by whoever calls. It has no threads, sockets or files.
 *
 * A pipeline's members do not change once it is made. Each result, with its stages, is used by one thread at
 * a time, and different results by different threads at once. A successor may be made at any time. */
#pragma once

#include "pipeline/stage.h"

typedef struct {
    gv_backend *backend;
    gv_settings *settings;
    const gv_image_layout *layout; /* NULL while it is unknown; there are no makers then */
    int views;                     /* 0 for those of the layout */
    const gv_image *mask;          /* or NULL; read only while the pipeline is made */
    bool mask_changed;             /* since the predecessor */
    bool positions;                /* as in gv_stage_spec */
    gv_stage_set only;             /* these stages, listed or not; 0 for what the settings ask for */
    /* Descriptions of results that were made elsewhere, for gv_pipeline_derive. They may be NULL. */
    const gv_result *stored[GV_RESULT_COUNT];
} gv_pipeline_spec;

/* Successive pipelines share the stages that a change does not affect, with all that they have learnt. */
typedef struct {
    const gv_stage_ops *ops;
    void *self;
    int64_t reference; /* the serial number of the reference that it holds; 0 for none */
    _Atomic int owners;
} gv_stage;

typedef struct {
    gv_backend *backend;
    gv_settings *settings;
    gv_image_layout layout; /* of width 0 while it is unknown */
    int views;
    bool keep_colour;
    gv_failure_policy on_failure;

    gv_stage *stages[GV_STAGE_COUNT];            /* NULL where absent */
    gv_stage_set turns[GV_TURN_COUNT];           /* the makers of each */
    gv_stage_set comparing;                      /* those that take a reference */
    gv_stage_set fresh;                          /* the makers that are not the predecessor's */
    const gv_result *described[GV_RESULT_COUNT]; /* names and shapes; NULL where absent */

    struct gv_result_room *rooms;
} gv_pipeline;

/* The predecessor may be NULL, and may be in use. */
gv_pipeline *gv_pipeline_new(const gv_pipeline_spec *spec, const gv_pipeline *predecessor, GError **error);
void gv_pipeline_free(gv_pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_pipeline, gv_pipeline_free)

/* Refuses what gv_pipeline_new would refuse for any frames. */
bool gv_pipeline_check(const gv_settings *settings, GError **error);

/* Once neither is running: lets new stages take over from those that they replace. False if a tare is lost.
 */
bool gv_pipeline_inherit(gv_pipeline *pipeline, const gv_pipeline *predecessor);

/* Whether frames of this layout are staged as the pipeline's own are. */
bool gv_pipeline_suits(const gv_pipeline *pipeline, const gv_image_layout *layout);

/* Gives the reference to those of these stages that lack it. `serial`, from 1, names it. */
bool gv_pipeline_set_reference(gv_pipeline *pipeline, gv_stage_set stages, const gv_views *views,
                               int64_t serial, GError **error);

/* Refuses the reference that the stages hold, if nothing can be measured against it. */
bool gv_pipeline_vet(const gv_pipeline *pipeline, GError **error);

/* Those of these stages that take a reference, and do not hold this one. */
gv_stage_set gv_pipeline_lacking(const gv_pipeline *pipeline, gv_stage_set stages, int64_t serial);

/* Gives the lacking ones the reference from host images: one for each view, or a pair. */
bool gv_pipeline_prime(gv_pipeline *pipeline, gv_stage_set stages, const gv_image *images, int64_t serial,
                       GError **error);

/* Runs a maker and its extenders. The result holds until they next run; the caller may add attributes. */
gv_result *gv_pipeline_run(gv_pipeline *pipeline, gv_stage_id maker, const gv_stage_input *input,
                           GError **error);

/* The same for a frame that has nothing to be measured against: NaN throughout, or NULL for no result. */
gv_result *gv_pipeline_blank(gv_pipeline *pipeline, gv_stage_id maker, const gv_stage_input *input);

/* Runs every turn in order, and gives each maker's result, or NULL where it is absent. */
bool gv_pipeline_process(gv_pipeline *pipeline, const gv_stage_input *input,
                         const gv_result *results[GV_RESULT_COUNT], GError **error);

/* Adds to a stored result what follows from it. Rates need the results in order; the input has no views. */
void gv_pipeline_derive(gv_pipeline *pipeline, gv_stage_id maker, const gv_stage_input *input,
                        gv_result *result);

/* A new sentence if correlation.on_failure does not let this result pass; else NULL. */
char *gv_pipeline_objection(const gv_pipeline *pipeline, const gv_result *result);

/* For the thread of the urgent turn. */
void gv_pipeline_notify(gv_pipeline *pipeline, gv_notice notice);

/* Zeroes the gauge with this name, or all for NULL, if it reads from this reference. Says which stage has the
 * tare. */
bool gv_pipeline_tare(gv_pipeline *pipeline, const char *name, int64_t serial, gv_stage_id *tared,
                      GError **error);

/* The table's own facts. */
const gv_stage_ops *gv_stage_ops_of(gv_stage_id id);

/* A maker that the pipeline has, and those of its extenders that it has too. */
gv_stage_set gv_stages_of_result(const gv_pipeline *pipeline, gv_stage_id maker);
