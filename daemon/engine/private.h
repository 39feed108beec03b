/* The inside of the engine.
 *
 * The *runner* is whoever drives the source and the stages: the frame thread, or a caller that has paused it.
 * The field thread has the stages of the background turn for as long as it has jobs. The runner never waits
 * for a caller, so a caller that holds `turn` can always pause it.
 *
 * Calls run one way: each file below uses only those that stand before it. */
#pragma once

#include "base/clock.h"
#include "base/sync.h"
#include "engine/checkpoint.h"
#include "engine/meter.h"
#include "engine/plan.h"
#include "engine/snapshot.h"

#define GV_SECOND ((int64_t)1000000000)

/* These follow the source's own causes. */
enum { GV_DROP_LATE = GV_DROP_COUNT, GV_DROP_UNUSABLE, GV_DROP_FAILED, GV_DROP_CAUSES };

typedef struct {
    uint64_t acquired, processed, dropped[GV_DROP_CAUSES];
    uint64_t solved, skipped, withheld; /* fields: made, passed over to keep up, and held back as failed */
    int ok, measurable, points;         /* in the last field */
    const char *advice;
} gv_counters;

/* Lets a few events a second through. It belongs to one thread. */
typedef struct {
    int64_t since;
    int count;
} gv_throttle;

/* A frame on its way through the threads. */
typedef struct {
    gv_frame_info info;
    gv_stage_input input;
    int64_t reference; /* the serial number of the reference that its results refer to; 0 for none */
    double time_s;     /* since that reference; NaN if unknown */
    bool has_truth;
    gv_pose reference_pose, pose;
    int every;                      /* the field takes every n-th frame */
    bool solve;                     /* false for a reference that has no results of its own */
    GBytes *states[GV_STAGE_COUNT]; /* recorded ones, to restore first; a queued job has its own references */
} gv_job;

/* When a solver's state was last copied for checkpoints. It belongs to whoever has the solver. */
typedef struct {
    bool solved, updated;  /* since then: a frame, and the working reference */
    int64_t debt, paid_at; /* the time that the copy costs, and when all so far are paid for */
} gv_copying;

/* The runner fills it. The caller reads `taken` and `done` under the engine's lock, and the rest once done.
 */
typedef struct {
    const gv_snapshot_request *request;
    gv_array_list *arrays;
    cJSON *reply;
    GError *error;
    int taken;
    bool done;
} gv_snapshot;

struct gv_engine {
    gv_backend *backend;
    const char *const *inputs;
    gv_settings *first_settings;
    gv_shared *first_mask; /* these three are an earlier process's */
    GBytes *first_states[GV_STAGE_COUNT];
    int64_t generations_before;
    bool keeps_checkpoints;
    gv_copying copying[GV_RESULT_COUNT];
    GArray *sinks;               /* of gv_sink */
    pthread_rwlock_t sinks_lock; /* sinks' own threads emit while the list grows and shrinks */
    bool open;
    pthread_t frame_thread, field_thread;
    pthread_mutex_t turn;          /* held by a caller that changes the engine */
    pthread_mutex_t snapshot_turn; /* held by the caller whose snapshot is set */
    atomic_bool reference_wanted, halt, device_lost;
    _Atomic int64_t frame_beat,
        field_beat;                /* when the thread began what it is doing; 0 for an idle field thread */
    _Atomic int64_t field_cost_ns; /* a running mean of the time that a job takes */
    gv_meter frame_meter, urgent_meter, field_meter;

    /* Under `lock`. Only the runner writes the first group, so it reads that without the lock. */
    pthread_mutex_t lock;
    gv_plan *plan;
    gv_shared *reference;
    bool running;
    char *waiting, *fault; /* why, or NULL */
    char *no_zero;         /* why frames are not measured until someone takes a reference, or NULL */
    int64_t origin_ns;     /* the reference's own time, or for a client's image that of the next frame */
    bool suspended;
    gv_frame_info latest;
    gv_progress progress;
    int every;
    gv_snapshot *snapshot;

    char *halt_reason; /* why the last run ended early, or NULL */
    gv_counters counters;
    gv_learning learning;
    bool snapshots_closed;
    GPtrArray *borrowed; /* source parts */
    bool pause_wanted, paused, quitting;
    pthread_cond_t changed; /* any of those three, the state, or the snapshot */
    gv_job jobs[GV_PLAN_FRAMES];
    int first_job, job_count; /* job i has frame i of the pool */
    pthread_cond_t job_added, job_done;

    /* The runner's. */
    struct {
        gv_queue *queue;
        bool capturing;
        bool outdated;       /* the source has a layout for which no plan could be made */
        bool may_retake;     /* a reference that does not suit the next frame may be replaced unasked */
        bool resuming;       /* the reference is an earlier process's, and no frame has suited it yet */
        bool learning_waits; /* for stages that suit the reference */
        bool patient;        /* the ring holds the whole run, so no frame need be dropped or skipped */
        int64_t seq, count, reference_serial;
        int64_t last_arrival, interval_ns, last_field_seq;
        int64_t last_report;
        uint64_t reported[GV_DROP_CAUSES];
        int reported_every;
        gv_throttle throttle;
    } runner;

    /* The field thread's. */
    struct {
        gv_throttle throttle;
        gv_queue *queue;
        gv_stage_set ahead; /* those that have begun on the next job */
    } field;
};

#define GV_EACH_SINK(sink, engine)                                                                           \
    for (const gv_sink *(sink) = (const gv_sink *)(engine)->sinks->data;                                     \
         (sink) && (sink) < (const gv_sink *)(engine)->sinks->data + (engine)->sinks->len; (sink)++)

/* For the runner. */
static inline gv_source *gv_source_of(const gv_engine *engine) {
    return engine->plan->source->object;
}

/* access.c */
gv_plan *gv_engine_plan(gv_engine *engine);        /* a new reference */
gv_shared *gv_engine_reference(gv_engine *engine); /* likewise, or NULL */
void gv_engine_pause(gv_engine *engine); /* takes `turn` too; the _in_turn forms are for its holder */
void gv_engine_resume(gv_engine *engine);
void gv_engine_pause_in_turn(gv_engine *engine);
void gv_engine_resume_in_turn(gv_engine *engine);

/* jobs.c, for the runner; `following` for the field thread */
int gv_field_thread_reserve(gv_engine *engine, int most_jobs, int64_t deadline_ns); /* a free frame, or -1 */
bool gv_field_thread_has_room(gv_engine *engine);
bool gv_field_thread_is_idle(gv_engine *engine);
void gv_field_thread_add(gv_engine *engine, const gv_job *job);
void gv_field_thread_drain(gv_engine *engine);
const gv_job *gv_field_thread_following(gv_engine *engine); /* the job after the present one, or NULL */

/* states.c */
gv_learning gv_learning_copy(const gv_learning *learning);
void gv_learning_clear(gv_learning *learning);

/* events.c */
void gv_sinks_free(gv_engine *engine);
bool gv_sinks_want(gv_engine *engine, gv_topic topic, const gv_frame_info *frame);
void gv_engine_frame_event(gv_engine *engine, const gv_frame_info *frame, gv_event_level level,
                           const char *type, const char *text); /* names the frame */
bool gv_throttle_passes(const gv_engine *engine, gv_throttle *throttle);
void gv_engine_note_error(gv_engine *engine, const GError *error); /* marks a lost GPU */
void gv_engine_frame_failed(gv_engine *engine, gv_throttle *throttle, const GError *error);

/* reference_change.c, for the runner. The first two take the reference, which for the first may be NULL. */
void gv_zero_replace_reference(gv_engine *engine, gv_shared *reference);
void gv_zero_begin_test(gv_engine *engine, gv_shared *reference, const gv_frame_info *frame);
void gv_zero_tell_tare_cleared(gv_engine *engine);
void gv_zero_give_up(gv_engine *engine, const char *why); /* readings are NaN until the next reference */
char *gv_zero_explain(const char *why);                   /* any thread; a new sentence */

/* status.c */
extern const char *const gv_state_names[];
const char *gv_drop_name(int cause);
void gv_engine_set_condition(gv_engine *engine, char **condition, const char *why); /* waiting or fault */

/* snapshot.c, for the runner */
bool gv_snapshot_is_open(const gv_engine *engine);
int gv_snapshot_slot(const gv_engine *engine);
gv_stage_set gv_snapshot_stages(const gv_engine *engine); /* whose result it needs: one, or none */
void gv_snapshot_give(gv_engine *engine, const gv_frame_info *info, const gv_capture *capture,
                      const gv_array_list *images, const gv_result *sobel);
void gv_snapshot_interrupt(gv_engine *engine, const char *why); /* refuses a burst that has begun */
void gv_snapshot_fail(gv_engine *engine, const GError *error);

/* capture.c, for the runner */
bool gv_run_start_capture(gv_engine *engine, GError **error); /* unless the layout is still unknown */
bool gv_run_sync_capture(gv_engine *engine, GError **error);  /* starts or stops the source, as is needed */
void gv_run_stop_capture(gv_engine *engine);
void gv_run_drop(gv_engine *engine, int cause, uint64_t count);

/* learning.c, for the runner; `solved` and `keep` for whoever has that solver */
bool gv_learning_solved(gv_engine *engine, gv_stage_id solver,
                        bool reference_updated); /* whether to keep it now */
void gv_learning_keep(gv_engine *engine, gv_stage_id solver);
void gv_learning_keep_tare(gv_engine *engine, gv_stage_id solver);
void gv_learning_catch_up(gv_engine *engine, bool surely);
void gv_learning_follow_plan(gv_engine *engine, const gv_plan *old);

/* measure.c, for whoever has the turn's stages */
bool gv_measure(gv_engine *engine, gv_turn turn, const gv_job *job, GError **error);
void gv_measure_blank(gv_engine *engine, gv_turn turn, const gv_job *job);
void gv_measure_abandon_look_ahead(gv_engine *engine); /* of the background turn */

/* field_thread.c */
void *gv_field_thread_run(void *data);

/* frame_thread.c, for the runner */
void gv_frame_thread_process(gv_engine *engine, const gv_capture *capture, const gv_frame_info *info);
void gv_frame_thread_peek(gv_engine *engine, const gv_capture *capture, const gv_frame_info *info);

/* change.c: `build` for the holder of the turn, and the rest for the runner. `reply` may be NULL. */
gv_plan *gv_change_build(gv_engine *engine, const gv_plan *old, const gv_plan_order *order, GError **error);
bool gv_change_install(gv_engine *engine, const gv_plan *old, gv_plan *plan, cJSON *reply, GError **error);
bool gv_change_build_and_install(gv_engine *engine, gv_plan_order order, cJSON *reply, GError **error);
bool gv_change_now(gv_engine *engine, const gv_plan_order *order, GError **error); /* notes a lost GPU too */
void gv_change_add_outcome(cJSON *object, const gv_plan *plan, int64_t gap_ns);

/* run.c, for the runner */
bool gv_run_step(gv_engine *engine, int64_t timeout_ns); /* false if the source had nothing */
void gv_run_finish(gv_engine *engine);
