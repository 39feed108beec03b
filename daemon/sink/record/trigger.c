#include "sink/record/trigger.h"

#include "base/array_values.h"

#include <math.h>

/* A hand or a spark in front of the specimen for a frame or two is no break. */
enum { LOST_FRAMES_OF_A_BREAK = 3 };

static bool breaks(gv_trigger *trigger, int gauge, float strain, double jump) {
    if (isnan(strain))
        return trigger->seen[gauge] && ++trigger->lost_for[gauge] >= LOST_FRAMES_OF_A_BREAK;
    bool jumped = trigger->seen[gauge] && fabsf(strain - trigger->last[gauge]) >= jump;
    trigger->seen[gauge] = true;
    trigger->last[gauge] = strain;
    trigger->lost_for[gauge] = 0;
    return jumped;
}

bool gv_trigger_fires(gv_trigger *trigger, const gv_record_options *options, const gv_array *strain) {
    double level = options->trigger_level;
    bool fires = false;
    for (int gauge = 0; gauge < (int)gv_array_elements(strain); gauge++) {
        float value = (float)gv_array_value(strain, gauge);
        if (options->trigger_gauge >= 0 && gauge != options->trigger_gauge)
            continue;
        if (options->trigger == GV_TRIGGER_GAUGE)
            fires |= level > 0 ? value >= level : value <= level;
        else if (options->trigger == GV_TRIGGER_BREAK)
            fires |= breaks(trigger, gauge, value, fabs(level));
    }
    return fires;
}
