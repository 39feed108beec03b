/* What the engine tells its sinks. A message borrows everything, and holds only during the call it is given
 * to. */
#pragma once

#include "base/test_time.h"
#include "compute/dic/correlator.h"
#include "schema/settings.h"
#include "schema/topics.h"

typedef struct {
    char run[37];       /* a UUID, new at each start */
    const char *source; /* static text */
    int64_t seq, generation;
    uint64_t frame_id;
    int64_t time_ns, camera_ns;
    int64_t taken_ns;                    /* the test's own time, or GV_UNTIMED */
    int64_t arrival_ns;                  /* gv_clock_steady() when the frame was complete */
    bool is_reference;                   /* its results are those of the reference against itself */
    char name[256];                      /* files: a stem that no other frame of the run has; else empty */
    const struct gv_replay_hint *replay; /* of a recorded frame, in the frame lane's calls only; else NULL */
} gv_frame_info;

typedef struct {
    gv_topic topic;
    const gv_frame_info *frame;  /* never NULL: the latest frame's for status and events */
    const gv_array_list *arrays; /* the rest are NULL where the topic has none */
    const char *members;         /* the topic's own header members as JSON text, each after a comma */
    const gv_image *image;
    const gv_field *field;
    const cJSON *json;
    GBytes *state;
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
    const gv_image_layout *layout; /* NULL until the source has shown it; then the next three are NULL too */
    const gv_field *field;         /* these two are NULL when not in the pipeline */
    const gv_array_list *gauges;
    const char *field_members, *gauge_members; /* the header members that hold for every frame, or "" */
    const gv_image *mask;                      /* in force, or NULL */
    size_t largest_message;                    /* bytes */
} gv_outline;
