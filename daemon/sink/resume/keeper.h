/* The sink whose thread keeps a test's state on the disk, so that another process can carry the test on. The
 * engine owns it. Any thread, but where it says otherwise. */
#pragma once

#include "sink/resume/saved.h"

typedef struct gv_keeper gv_keeper;

extern const gv_sink_ops gv_keeper_ops;

/* Adds the sink to an engine that is not open yet, after the laboratory's. `from` is what the engine carries
 * on from, or NULL. */
gv_keeper *gv_keeper_attach(gv_engine *engine, const gv_saved *from);

/* Begins to save, once the engine is open. The shelf must outlive the keeper, and is its alone meanwhile. */
bool gv_keeper_start(gv_keeper *keeper, gv_shelf *shelf, GError **error);

/* Takes what the configuration file and the command line now name. */
void gv_keeper_note_configuration(gv_keeper *keeper, cJSON *named);

/* Waits, a second at most, until all that has happened would survive the end of the process. */
void gv_keeper_catch_up(gv_keeper *keeper);

/* Stops the engine for good, and saves for the last time. The state is left on the shelf if the process has
 * `failed`, or a recording is under way. */
void gv_keeper_finish(gv_keeper *keeper, bool failed);
