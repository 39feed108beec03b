/* The topics of messages. Static data. */
#pragma once

#include "schema/stages.h"

#define GV_TOPIC_ID(ID, ...) GV_TOPIC_##ID,

typedef enum {
    GV_TOPIC_STATUS, /* json, once a second, from the control thread */
    GV_TOPIC_EVENT,  /* json: {type, level, message, ...}, from any thread */
    GV_TOPIC_FRAME,  /* arrays: image, unpacked and unpadded */
    GV_MAKERS(GV_TOPIC_ID) GV_TOPIC_CHANNELS,
    GV_TOPIC_PROBES, /* the publisher cuts it from FIELD, so no sink is given it */
    GV_PUBLISHED_TOPICS,
    /* These never leave the process. */
    GV_TOPIC_RAW = GV_PUBLISHED_TOPICS, /* image, as the source gave it, before all else of its frame */
    GV_TOPIC_REFERENCE,                 /* image, whenever one is taken, after that frame's RAW */
    GV_TOPIC_FIELD_STATE,               /* states, saved just before this frame is solved */
    GV_TOPIC_GAUGE_STATE,
    GV_TOPIC_COUNT
} gv_topic;

extern const char *const gv_topic_names[GV_PUBLISHED_TOPICS];

/* Of the result that this stage makes. */
static inline gv_topic gv_topic_of(gv_stage_id maker) {
    return (gv_topic)(GV_TOPIC_FRAME + 1 + maker);
}
