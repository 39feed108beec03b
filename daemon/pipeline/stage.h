/* What a stage is. schema/stages.h has the table of them, and each is a file in pipeline/stages/.
 *
 * A stage's object is used by one thread at a time, except that `describe` may be called at any time. */
#pragma once

#include "base/attributes.h"
#include "compute/dic/correlator.h"
#include "schema/settings.h"
#include "schema/topics.h"

enum { GV_MAX_VIEWS = 4 };

/* One moment, as each camera saw it. The frames have one shape. */
typedef struct {
    int count;
    const gv_frame *frames[GV_MAX_VIEWS];
} gv_views;

/* What the user must be told. A stage gives it once, with the result in which the trouble begins. */
typedef struct {
    const char *type, *text; /* as an event's; NULL for none */
    bool grave;              /* nothing can be measured */
} gv_warning;

/* It borrows all that it points to from its stages, until they next run. */
typedef struct {
    gv_attributes attributes;
    gv_array_list arrays;
    uint64_t derived;       /* bit i: array i follows from the others and the settings, and is not recorded */
    const gv_field *field;  /* NULL unless its arrays are over a grid of points */
    bool reference_updated; /* the frame became the working reference */
    gv_warning warning;
    const gv_array_list *measured; /* NULL, or arrays as they were before the user's axes took their place */
} gv_result;

static_assert(GV_ARRAY_LIST_MAX <= 64, "`derived` has a bit for each array");

/* When in a frame's time a result is made. An engine gives the second to a thread of its own. */
typedef enum {
    GV_TURN_URGENT,     /* on every frame, before all else */
    GV_TURN_BACKGROUND, /* may pass over frames to keep up */
    GV_TURN_IMAGE,      /* on every frame, last, with or without a reference */
    GV_TURN_COUNT
} gv_turn;

typedef enum {
    GV_NOTICE_NEW_TEST,     /* a new reference was taken */
    GV_NOTICE_INTERRUPTION, /* frames were missed, and nobody knows how many */
} gv_notice;

typedef struct {
    gv_backend *backend;
    const gv_settings *settings; /* these outlive the stage's creation only */
    gv_frame_shape shape;
    int views;
    const gv_image *mask;      /* or NULL */
    const gv_result *extended; /* for an extender: the description so far, or NULL while there is no maker */
    bool positions;            /* results go to files, which also say where each point is */
} gv_stage_spec;

typedef struct {
    gv_views views;
    gv_queue *queue; /* for a stage that has none of its own */
    int64_t seq;
    uint64_t frame_id;
    bool stays_on_device; /* nobody reads the arrays in host memory */
    bool begun;           /* by `upload` */
    bool is_reference;    /* the views are the reference's own */
    int64_t reference;    /* a number that changes with the reference */
    double time_s;        /* the test's own time, or NaN */
} gv_stage_input;

/* Where an array lies in the back end's own memory. */
typedef struct {
    const void *data;
    size_t pitch;
} gv_device_rows;

/* All but create, free, describe and run may be left out. */
typedef struct gv_stage_ops {
    /* Of a maker: what stands in for it while the settings hold a rig. It has the same turn and state topic,
     * and shares this one's `has_work` and texts. */
    const struct gv_stage_ops *in_stereo;

    gv_turn turn; /* of a maker; its extenders run right after it */
    bool derived; /* an extender that needs no frame, so it also runs on stored results */

    /* Refuses settings that do not go together, whether or not the stage is in use. */
    bool (*check)(const gv_settings *settings, GError **error);
    /* Whether an extender, or a maker that `pipeline` lists, has anything to do. */
    bool (*has_work)(const gv_settings *settings);

    /* A maker is made anew when a setting with its cost changes, and an extender at every change. */
    void *(*create)(const gv_stage_spec *spec, GError **error);
    void (*free)(void *self);

    /* Adds its arrays at their largest, whose data is not to be read, and the attributes that are known now.
     */
    void (*describe)(const void *self, gv_result *result);
    bool (*set_reference)(void *self, const gv_views *views, GError **error);
    /* Refuses a reference that it has taken, but can measure nothing against. */
    bool (*vet)(const void *self, GError **error);
    /* Adds its arrays and attributes. An extender finds those of the stages before it there. */
    bool (*run)(void *self, const gv_stage_input *input, gv_result *result, GError **error);
    /* Stands for `run` when the reference is lost. The pipeline then blanks the arrays. */
    void (*describe_blank)(const void *self, gv_result *result);

    /* What it has learnt since the reference. */
    GBytes *(*save)(void *self, GError **error);
    bool (*restore)(void *self, GBytes *state, GError **error);
    gv_topic state_topic;    /* of a maker that saves: carries its state and its extenders' */
    const char *fresh_start; /* what is said when a recorded state is refused */
    const char *update_news; /* what is said when the working reference is updated */

    /* Takes over from the stage that it replaces. False if a tare no longer applies. */
    bool (*inherit)(void *self, const void *old);
    /* Makes the last reading of one gauge, or of all for a negative index, the zero. */
    bool (*tare)(void *self, int gauge, GError **error);
    /* Only for stages of the urgent turn. */
    void (*notify)(void *self, gv_notice notice);

    /* Begins on the next frame while the last result is still being read; NULL abandons that. */
    void (*look_ahead)(void *self, const gv_views *views);
    /* Queues gv_frame_stage and its own work in one, so that the two overlap. */
    void (*upload)(void *self, const gv_stage_input *input, gv_frame *frame, const gv_image *image,
                   gv_memory_kind kind);
    /* For a stage that heeds `stays_on_device`. */
    gv_device_rows (*locate)(const void *self, int array);
} gv_stage_ops;

#define GV_DECLARE_STAGE(ID, name, ...) extern const gv_stage_ops gv_##name##_stage;
GV_MAKERS(GV_DECLARE_STAGE)
GV_EXTENDERS(GV_DECLARE_STAGE)
extern const gv_stage_ops gv_stereo_field_stage, gv_stereo_gauges_stage;
