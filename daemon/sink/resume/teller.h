/* The sink that follows the cycle counts and the run's progress. A thread of its own, which never waits for
 * the disk to flush, writes them to the shelf's note: a turn at once, the rest ten times a second. The engine
 * owns it. Any thread. */
#pragma once

#include "sink/resume/saved.h"

typedef struct gv_teller gv_teller;

/* Adds the sink to an engine that is not open yet, after the fatigue counts, and gives them those of `from`
 * unless that is NULL. */
gv_teller *gv_teller_attach(gv_engine *engine, const gv_saved *from);

/* Between these the shelf must exist. For one thread, once the engine is open. */
bool gv_teller_start(gv_teller *teller, gv_shelf *shelf, GError **error);
void gv_teller_stop(gv_teller *teller);

/* The caller releases the cycles. */
gv_tidings gv_teller_tidings(gv_teller *teller);
