/* The sink whose thread keeps a test's state on the disk, so that another process can carry the test on. The
 * engine owns it. Any thread, but where it says otherwise. */
#pragma once

#include "sink/resume/saved.h"

typedef struct gv_state_saver gv_state_saver;

extern const gv_sink_ops gv_state_saver_ops;

/* Adds the sink to an engine that is not open yet, after the laboratory's. `from` is what the engine carries
 * on from, or NULL. */
gv_state_saver *gv_state_saver_attach(gv_engine *engine, const gv_saved *from);

/* Begins to save, once the engine is open. The state folder must outlive the state saver, and is its alone
 * meanwhile. */
bool gv_state_saver_start(gv_state_saver *state_saver, gv_state_folder *state_folder, GError **error);

/* Takes what the configuration file and the command line now name. */
void gv_state_saver_note_configuration(gv_state_saver *state_saver, cJSON *named);

/* Waits, a second at most, until all that has happened would survive the end of the process. */
void gv_state_saver_catch_up(gv_state_saver *state_saver);

/* Stops the engine for good, and saves for the last time. The state is left in its folder if the
 * process has `failed`, or a recording is under way. */
void gv_state_saver_finish(gv_state_saver *state_saver, bool failed);
