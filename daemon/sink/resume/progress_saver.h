/* The sink that follows the cycle counts and the run's progress. A thread of its own, which never waits for
 * the disk to flush, writes them to the state folder's note: a turn at once, the rest ten times a second. The
 * engine owns it. Any thread. */
#pragma once

#include "sink/resume/saved.h"

typedef struct gv_progress_saver gv_progress_saver;

/* Adds the sink to an engine that is not open yet, and gives it the cycle counts of `from`
 * unless that is NULL. */
gv_progress_saver *gv_progress_saver_attach(gv_engine *engine, const gv_saved *from);

/* Between these the state folder must exist. For one thread, once the engine is open. */
bool gv_progress_saver_start(gv_progress_saver *progress_saver, gv_state_folder *state_folder,
                             GError **error);
void gv_progress_saver_stop(gv_progress_saver *progress_saver);

/* The caller releases the cycles. */
gv_progress_note gv_progress_saver_progress_note(gv_progress_saver *progress_saver);
