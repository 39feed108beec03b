/* The engine: a source, a ring, the stages that the settings ask for, and two threads (threads) that run
 * them.
 *
 *     new -> add_sink* -> open -> (start, stop, change, ...)* -> free
 *
 * After open every call may come from any thread. Those that change the engine take turns, change nothing
 * when they fail, and must not be called from a sink's callbacks. Status, settings and events never wait for
 * them. */
#pragma once

#include "engine/sink.h"
#include "source/source.h"

typedef struct gv_engine gv_engine;

typedef enum { GV_STATE_STOPPED, GV_STATE_RUNNING, GV_STATE_WAITING, GV_STATE_FAULT } gv_state;
typedef enum { GV_EVENT_INFO, GV_EVENT_WARNING, GV_EVENT_ERROR } gv_event_level;

/* The back end must outlive the engine. `inputs` is NULL for the service; for `analyze` it lists the files,
 * ending with NULL, and must outlive the engine too. */
gv_engine *gv_engine_new(gv_backend *backend, gv_settings *settings, const char *const *inputs);
void gv_engine_free(gv_engine *engine);

/* Before open. The engine frees the sink. */
void gv_engine_add_sink(gv_engine *engine, const gv_sink_ops *ops, void *self);

/* The object of the sink with these operations, or NULL. */
void *gv_engine_sink(gv_engine *engine, const gv_sink_ops *ops);

bool gv_engine_open(gv_engine *engine, GError **error);

/* Begins a run of `count` frames, or an endless one for 0. */
bool gv_engine_start(gv_engine *engine, int64_t count, GError **error);

/* Returns once every acquired frame is accounted for and the sinks are flushed. */
void gv_engine_stop(gv_engine *engine);

/* Ends the run soon, without waiting, and gives the reason in `status`. Sinks may call it. */
void gv_engine_halt(gv_engine *engine, const char *reason);

/* Applies a patch to the settings in force. Adds generation, rebuilt and any gap_ms to `reply`, which may be
 * NULL. */
bool gv_engine_patch(gv_engine *engine, const cJSON *patch, cJSON *reply, GError **error);

/* Applies what gv_settings_follow_edits finds edited, and reads the mask's file again unless a client's mask
 * stands in for it. */
bool gv_engine_follow_edits(gv_engine *engine, const cJSON *named_before, const gv_settings *configured,
                            GError **error);

/* The next frame becomes the reference. */
void gv_engine_request_reference(gv_engine *engine);

/* These copy the image. A mask, monochrome and 8-bit, overrides correlation.mask until that setting changes;
 * NULL removes it. */
bool gv_engine_set_reference(gv_engine *engine, const gv_image *image, GError **error);
bool gv_engine_set_mask(gv_engine *engine, const gv_image *mask, GError **error);

/* For files, before the first start: refuses a first frame that cannot serve as the reference. `error` is not
 * NULL. */
bool gv_engine_try_first_frame(gv_engine *engine, GError **error);

/* Zeroes the gauge with this name, or all for NULL. */
bool gv_engine_tare(gv_engine *engine, const char *name, GError **error);

/* Runs a function between two frames, with both threads idle and no change under way: the place to begin a
 * recording. `reference` and its frame's `info` are NULL while there is none. */
typedef bool gv_paused_function(void *data, const gv_overview *overview, const gv_image *reference,
                                const gv_frame_info *info, GError **error);
bool gv_engine_while_paused(gv_engine *engine, gv_paused_function *function, void *data, GError **error);

/* The present source, for its any-thread calls. It is not freed before it is given back. */
gv_source *gv_engine_borrow_source(gv_engine *engine);
void gv_engine_return_source(gv_engine *engine, gv_source *source);

/* A new reference to the settings in force. */
gv_settings *gv_engine_settings(gv_engine *engine);

gv_backend *gv_engine_backend(gv_engine *engine);

gv_state gv_engine_state(gv_engine *engine);

/* Waits until the run has ended or is in a fault. False if the time ran out first. */
bool gv_engine_wait_idle(gv_engine *engine, int64_t timeout_ns);

/* Adds the engine's and the sinks' members to a status object. */
void gv_engine_status(gv_engine *engine, cJSON *status);

/* How long the thread that has been on one frame the longest has been on it, in nanoseconds. */
int64_t gv_engine_stall(gv_engine *engine);

/* Whether the GPU is lost, so that the process must end. */
bool gv_engine_device_lost(gv_engine *engine);

/* Gives a message to every sink that wants it. A NULL `frame` stands for the latest. */
void gv_engine_emit(gv_engine *engine, const gv_message *message);

/* Logs an event and emits it. It takes `details`, an object of further members, or NULL. */
void gv_engine_event(gv_engine *engine, gv_event_level level, const char *type, cJSON *details,
                     const char *format, ...) G_GNUC_PRINTF(5, 6);
