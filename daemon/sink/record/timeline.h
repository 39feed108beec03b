/* Which frames belong in a recording: armed, triggered, ending. It does no input or output, and its owner
 * locks it. */
#pragma once

#include "recording/format.h"
#include "sink/record/options.h"

typedef enum { GV_PHASE_ARMED, GV_PHASE_RECORDING, GV_PHASE_ENDING } gv_phase;
typedef enum { GV_STREAM_FIELD, GV_STREAM_GAUGES, GV_STREAM_COUNT } gv_solver_stream;

enum { GV_TIMELINE_ORIGINS = 4096 };

typedef struct {
    gv_record_options options;
    gv_phase phase;
    char run_id[37];
    int64_t run;                        /* counts from 1; 0 stands for all that came before the recording */
    gv_row_key latest;                  /* the last frame seen; it stays put once ending */
    gv_row_key start;                   /* the first frame to keep */
    int64_t seen, kept;                 /* frames since the recording was made, and since it was triggered */
    gv_row_key reached[GV_TABLE_COUNT]; /* the last row offered to each table */
    struct {
        bool stale;
        gv_row_key saved;
        int64_t losses, saved_at;
    } states[GV_STREAM_COUNT];
    bool withholds;                          /* a field may be solved and not shown */
    gv_row_key asked;                        /* the last frame that the field thread asked about */
    gv_row_key origins[GV_TIMELINE_ORIGINS]; /* of the replayed frames in flight */
} gv_timeline;

void gv_timeline_init(gv_timeline *timeline, const gv_record_options *options);

gv_row_key gv_timeline_key(gv_timeline *timeline, const gv_frame_info *frame);

/* A run begins with no frame yet, so that drops before its first count too. */
void gv_timeline_run_began(gv_timeline *timeline, const gv_frame_info *frame);

/* The run ended after this many frames. Returns how many of its last were dropped, after `latest`. */
int64_t gv_timeline_run_ended(const gv_timeline *timeline, int64_t frames);

/* Takes the next frame. Returns how many were dropped just before it, and says whether its image is kept. */
int64_t gv_timeline_frame(gv_timeline *timeline, gv_row_key key, bool *keep_image);

/* Whether a frame's results belong in the file, or may yet. */
bool gv_timeline_admits(const gv_timeline *timeline, gv_row_key key);

/* Asked before every solve. `losses` counts the rows lost so far: after a loss, a replay needs the state to
 * be exact again. */
bool gv_timeline_wants_state(gv_timeline *timeline, gv_solver_stream stream, gv_row_key key, int64_t losses);
void gv_timeline_state_saved(gv_timeline *timeline, gv_solver_stream stream, gv_row_key key, int64_t losses);

/* Something that a replay cannot know has changed the solvers: a tare, or new settings. */
void gv_timeline_states_stale(gv_timeline *timeline);

void gv_timeline_trigger(gv_timeline *timeline);

/* Makes the latest frame the last. An armed recording keeps the frames that were waiting. */
void gv_timeline_end(gv_timeline *timeline);

/* The frames between two saves of the solvers' state while a recording is armed. */
int gv_checkpoint_interval(const gv_record_options *options);
