/* All that the engine needs to carry a test on in another process. Any thread, but where it says otherwise.
 */
#pragma once

#include "engine/engine.h"
#include "engine/reference.h"

/* What the solvers have learnt since the reference: where the specimen is, working references and tares. */
typedef struct {
    GBytes *states[GV_RESULT_COUNT]; /* by maker; each may be NULL */
    gv_settings *settings;           /* that they were made with */
    int64_t tares;                   /* taken since the reference */
} gv_learning;

/* It holds a reference to each of its members, any of which may be NULL. */
typedef struct {
    gv_settings *settings;
    int64_t generation;
    gv_shared *reference;
    int64_t origin_ns; /* the test's own time at which time_s is 0 */
    gv_shared *mask;   /* one that a client gave */
    gv_learning learning;
    char *no_zero; /* why readings are NaN until someone takes a reference */
    bool reference_wanted, running;
} gv_checkpoint;

void gv_checkpoint_clear(gv_checkpoint *checkpoint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_checkpoint, gv_checkpoint_clear)

/* How far the run has come. */
typedef struct {
    int64_t time_ns;     /* of its last frame; 0 before its first */
    int64_t interval_ns; /* between frames that do not wait in files; else 0 */
    int64_t remaining;   /* frames of a counted run; else 0 */
    int64_t position;    /* these two are the last frame's, as its source gave them */
    char name[GV_SOURCE_NAME_MAX];
} gv_progress;

/* Before open. Makes the engine keep what it learns at hand, and carry on from a checkpoint unless that is
 * NULL. */
void gv_engine_keep_checkpoints(gv_engine *engine, const gv_checkpoint *from);

/* Before open. An extender's state is saved at every frame or not at all, and so is no part of a checkpoint.
 * This gives it one to carry on from, after a gap. */
void gv_engine_resume_stage(gv_engine *engine, gv_stage_id extender, GBytes *state);

/* A stage's state as it is now, or NULL. Only from a sink that is taking that stage's result. */
GBytes *gv_engine_save_stage(gv_engine *engine, gv_stage_id stage);

/* These never wait for a frame. What was learnt may be some seconds old, but has every tare. */
gv_checkpoint gv_engine_checkpoint(gv_engine *engine);
gv_progress gv_engine_progress(gv_engine *engine);

/* Whether a reference that was taken under the first settings says nothing under the second. */
bool gv_shows_another_scene(const gv_settings *before, const gv_settings *after);

/* Takes the source to where the run of an earlier process left off, and with `run` goes on from there. */
bool gv_engine_carry_on(gv_engine *engine, const gv_progress *from, bool run, GError **error);

/* Stops, because the process is ending: checkpoints still tell whether it was running. */
void gv_engine_suspend(gv_engine *engine);
