/* Decides from the gauges when an armed recording begins. Used by one thread at a time. */
#pragma once

#include "sink/record/options.h"

/* Starts zeroed, and is zeroed again when a tare or a new reference makes the readings jump. */
typedef struct {
    bool seen[GV_MAX_GAUGES];
    float last[GV_MAX_GAUGES];
    int lost_for[GV_MAX_GAUGES];
} gv_trigger;

/* Takes the next readings, and says whether they fire the trigger. */
bool gv_trigger_fires(gv_trigger *trigger, const gv_record_options *options, const gv_array *strain);
