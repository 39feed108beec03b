/* A sink consumes the engine's messages. Every member but `name` may be NULL.
 *
 * `wants` and `take` are called at the same time by the frame thread (RAW, REFERENCE, GAUGE_STATE, GAUGES,
 * FRAME, SOBEL, in that order for one frame), the field thread (FIELD_STATE, FIELD, MATCHES, in the order of
 * the frames that it takes) and any thread (events, and whatever is given to gv_engine_emit). With a live
 * source they must not wait for disk or network. They may emit events, holding no lock that their own `take`
 * needs, but may call nothing that changes the engine. */
#pragma once

#include "engine/message.h"

typedef struct {
    const char *name;

    /* Asked before a message is made, so that nothing is copied for nobody. NULL wants everything. */
    bool (*wants)(void *self, gv_topic topic, const gv_frame_info *frame);
    void (*take)(void *self, const gv_message *message);

    /* May refuse a proposed change, while frames still flow. Another sink may refuse it afterwards. */
    bool (*accepts)(void *self, const gv_overview *next, GError **error);

    /* The change is made. Called once at the start too, and always between frames with both threads idle. */
    void (*configure)(void *self, const gv_overview *overview);

    /* The run has stopped and all its frames have been given. An error fails `analyze`. */
    bool (*flush)(void *self, GError **error);

    /* Adds its members to `status`, at once. Any thread. */
    void (*status)(void *self, cJSON *status);

    /* Sinks are freed last to first, once the threads have ended. Events still reach those that remain. */
    void (*free)(void *self);
} gv_sink_ops;

/* A sink with its object, for code that drives one without an engine. */
typedef struct {
    const gv_sink_ops *ops;
    void *self;
} gv_sink;
