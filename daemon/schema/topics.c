#include "schema/topics.h"

#define TOPIC_NAME(ID, name, topic, ...) [GV_TOPIC_##ID] = (topic),

const char *const gv_topic_names[GV_PUBLISHED_TOPICS] = {
    [GV_TOPIC_STATUS] = "status",     [GV_TOPIC_EVENT] = "event",   [GV_TOPIC_FRAME] = "frame",
    [GV_TOPIC_CHANNELS] = "channels", [GV_TOPIC_PROBES] = "probes", GV_MAKERS(TOPIC_NAME)};
