/* The account of what a recording lacks: counts for status, gaps for the file, and events. Any thread. */
#pragma once

#include "engine/engine.h"
#include "sink/record/spool.h"

typedef struct gv_losses gv_losses;

/* Without an engine no events are raised. The title must outlive the account. */
gv_losses *gv_losses_new(gv_engine *engine, const char *title);
void gv_losses_free(gv_losses *losses);

/* A row that the disk did not take. May raise an event, so hold no lock that a sink needs. */
void gv_losses_add_row(gv_losses *losses, const gv_row_address *row, gv_gap_cause cause);

/* Frames that never reached the recorder. */
void gv_losses_add_dropped(gv_losses *losses, gv_row_key first, int64_t count);

/* The frames, about `count`, that passed before this one while no daemon ran. The key has the time of the
 * last before them. */
void gv_losses_add_restart(gv_losses *losses, gv_row_key next, int64_t count);

/* Forgets gaps that end before the recording begins. */
void gv_losses_forget_before(gv_losses *losses, gv_row_key start);

/* The gv_gap entries since the last call, which the caller frees. */
GArray *gv_losses_take_gaps(gv_losses *losses);

/* Rows of any table that the disk did not take. */
int64_t gv_losses_total(gv_losses *losses);

/* Adds lost, lost_by, lost_to and dropped. */
void gv_losses_status(gv_losses *losses, cJSON *record);
