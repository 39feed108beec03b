/* One recording, from the command that begins it until its file is closed. It takes the engine's messages as
 * a sink does, under the same rules of threads, and needs no engine but to raise events. */
#pragma once

#include "engine/engine.h"
#include "recording/disk.h"
#include "recording/format.h"
#include "sink/record/options.h"

typedef struct gv_session gv_session;

/* Makes the file, which must not exist. The engine may be NULL. */
gv_session *gv_session_new(const char *path, const gv_record_options *options, gv_engine *engine,
                           GError **error);

/* Waits until the file is closed. A file that never began is removed. */
void gv_session_free(gv_session *session);

/* At the start and after each change. The file is laid out once the overview has a layout. A failure ends the
 * recording. `source` holds the source's facts, or is NULL. */
bool gv_session_configure(gv_session *session, const gv_overview *overview, const cJSON *source,
                          GError **error);

/* Refuses a change that would alter a table of the file. */
bool gv_session_accepts(gv_session *session, const gv_overview *next, GError **error);

/* The reference that was taken before the recording began. After gv_session_configure. */
void gv_session_inherit_reference(gv_session *session, const gv_image *image, const gv_frame_info *frame);

bool gv_session_wants(gv_session *session, gv_topic topic, const gv_frame_info *frame);
void gv_session_take(gv_session *session, const gv_message *message);
void gv_session_take_sample(gv_session *session, int channel, int64_t time_ns, double value);

/* Adds an event, as JSON text, to the log. */
void gv_session_note_event(gv_session *session, const char *text, int64_t time_ns);

/* A gap of the recording that this one is exported from. */
void gv_session_inherit_gap(gv_session *session, const gv_gap *gap);

/* The run has stopped, so no result is still on its way. */
void gv_session_run_ended(gv_session *session);

/* False unless it was armed. */
bool gv_session_trigger(gv_session *session, const char *reason);

/* Takes no further frames. The file is closed once the results of those it has are written. */
void gv_session_end(gv_session *session);

/* Wait up to the time-out for the file to be readable, or closed. False, with the reason, if it failed. */
bool gv_session_await_open(gv_session *session, int64_t timeout_ns, GError **error);
bool gv_session_await_close(gv_session *session, int64_t timeout_ns, GError **error);

bool gv_session_is_laid_out(gv_session *session);
bool gv_session_closed(gv_session *session);

/* Whether it is armed or recording, and then whether it is still armed and how many frames it has kept. */
bool gv_session_under_way(gv_session *session, bool *armed, int64_t *kept);

/* Rows that the disk did not take. */
int64_t gv_session_lost(gv_session *session);

/* Adds the members of status.record. */
void gv_session_status(gv_session *session, cJSON *record);
