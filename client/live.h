/* The terminal display of live values. Main thread. */
#pragma once

#include "subcommand.h"

/* Shows measured values, beside the true ones if the source is simulated, until an interrupt or for `updates`
 * displays. It waits for a daemon that is absent. */
void gv_live_show(const gv_invocation *call, int64_t updates);
