#include "schema/topics.h"

const char *const gv_topic_names[GV_TOPIC_COUNT] = {
    "status",  "event",    "frame", "sobel",     "field",       "gauges",
    "matches", "channels", "raw",   "reference", "field_state", "gauge_state",
};
