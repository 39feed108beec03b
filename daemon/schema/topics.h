/* The topics of results. Static data. */
#pragma once

typedef enum {
    GV_TOPIC_STATUS, /* json, once a second, from the control thread */
    GV_TOPIC_EVENT,  /* json: {type, level, message, ...}, from any thread */
    GV_TOPIC_FRAME,  /* arrays: image, unpacked and unpadded */
    GV_TOPIC_SOBEL,
    GV_TOPIC_FIELD, /* arrays: the points' and then the sectors'; and field */
    GV_TOPIC_GAUGES,
    GV_TOPIC_MATCHES,
    GV_TOPIC_CHANNELS,
    GV_PUBLISHED_TOPICS,
    /* These never leave the process. */
    GV_TOPIC_RAW = GV_PUBLISHED_TOPICS, /* image, as the source gave it, before all else of its frame */
    GV_TOPIC_REFERENCE,                 /* image, whenever one is taken, after that frame's RAW */
    GV_TOPIC_FIELD_STATE,               /* state, saved just before this frame is solved */
    GV_TOPIC_GAUGE_STATE,
    GV_TOPIC_COUNT
} gv_topic;

extern const char *const gv_topic_names[GV_TOPIC_COUNT];
