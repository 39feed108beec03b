/* The stage that adds a cycle count, its gaps, and the last peak and valley to each gauge's readings. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Of all gauges together, in a state that the stage saved. Any thread. */
int64_t gv_fatigue_reversals(GBytes *state);
