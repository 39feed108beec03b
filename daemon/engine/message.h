/* What the engine tells its sinks. A message borrows everything, and holds only during the call it is given
 * to. */
#pragma once

#include "base/test_time.h"
#include "pipeline/stage.h"

typedef struct {
    char run[37];       /* a UUID, new at each start */
    const char *source; /* static text */
    int64_t seq, generation;
    uint64_t frame_id;
    int64_t time_ns, camera_ns;
    int64_t taken_ns;   /* the test's own time, or GV_UNTIMED */
    int64_t arrival_ns; /* gv_clock_steady() when the frame was complete */
    bool is_reference;  /* its results are those of the reference against itself */
    char name[256];     /* files: a stem that no other frame of the run has; else empty */
    const struct gv_replay_hint
        *replay; /* of a recorded frame, in the frame thread's calls only; else NULL */
} gv_frame_info;

typedef struct {
    gv_topic topic;
    const gv_frame_info *frame;  /* never NULL: the latest frame's for status and events */
    const gv_array_list *arrays; /* the rest are NULL where the topic has none */
    const gv_attributes *attributes;
    const gv_image *image;
    const gv_field *field;
    const cJSON *json;
    GBytes *const *states;         /* by stage; NULL for those of other results */
    const gv_array_list *measured; /* as in gv_result */
} gv_message;

/* Replaces the text with the message's header on the wire. */
void gv_message_header(const gv_message *message, GString *text);

/* The settings in force, or proposed, and the shapes of what they produce. Array data is not to be read. */
typedef struct {
    gv_settings *settings; /* a sink may take a reference */
    int64_t generation;
    const char *backend, *device;
    bool lossless;                 /* nothing may be dropped: a sink that is behind waits inside `take` */
    int64_t frames;                /* that a run will deliver; -1 if open-ended */
    const gv_image_layout *layout; /* NULL until the source has shown it; then there are no results */
    const gv_result *results[GV_RESULT_COUNT]; /* by maker; NULL when not in the pipeline */
    const gv_image *mask;                      /* in force, or NULL */
    size_t largest_message;                    /* bytes */
} gv_overview;

/* NULL when it is not in the pipeline. */
static inline const gv_field *gv_overview_field(const gv_overview *overview) {
    return overview->results[GV_STAGE_FIELD] ? overview->results[GV_STAGE_FIELD]->field : nullptr;
}

/* 0 when the gauges are not in the pipeline. */
size_t gv_overview_gauges(const gv_overview *overview);

/* The message of a stage's result. */
static inline gv_message gv_message_of(gv_stage_id maker, const gv_result *result,
                                       const gv_frame_info *frame) {
    return (gv_message){gv_topic_of(maker),     frame,
                        &result->arrays,        &result->attributes,
                        .field = result->field, .measured = result->measured};
}
