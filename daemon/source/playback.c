#include "source/playback.h"

#include "base/clock.h"
#include "base/sync.h"
#include "base/workers.h"
#include "source/driver.h"

#include <math.h>

constexpr int64_t growth_poll_ns = 20000000;

/* One frame on its way into a slot. */
typedef struct {
    int slot;
    int64_t index;
    bool done;
    gv_stamp stamp;
    GError *error;
} fill_job;

typedef struct {
    bool busy;
    int64_t content; /* the place in a periodic sequence of the frame that it holds, or -1 */
    gv_replay_hint *hint;
} slot_state;

typedef struct {
    gv_source source;
    gv_sequence *sequence;
    double interval_ns; /* 0 if unpaced */
    gv_extent extent;
    int64_t position; /* the next frame to hand out or report as dropped */
    char *after;      /* unless NULL, `position` is still to be found: it follows the frame of this name */

    /* From start to stop. */
    bool running;
    int64_t planned; /* the next frame to be given a slot */
    int64_t first_index, first_due;
    int64_t awaited; /* the frame that the consumer went to sleep for */
    slot_state *slots;
    int free_slots;
    fill_job *jobs; /* a circle; handed <= queued, both counting from the start */
    int64_t handed, queued;
    gv_workers *workers;
} playback;

static fill_job *job_at(playback *self, int64_t number) {
    return &self->jobs[number % self->source.slot_count];
}

static int64_t due_time(const playback *self, int64_t index) {
    return self->first_due + (int64_t)((double)(index - self->first_index) * self->interval_ns);
}

/* Prefers a slot that already holds the frame. */
static int take_slot(playback *self, int64_t content) {
    int chosen = -1;
    for (int i = 0; i < self->source.slot_count; i++)
        if (!self->slots[i].busy && (chosen < 0 || (content >= 0 && self->slots[i].content == content)))
            chosen = i;
    self->slots[chosen].busy = true;
    self->free_slots--;
    return chosen;
}

static void plan_jobs(playback *self) {
    if (self->after)
        return;
    for (; self->free_slots > 0 && self->planned < self->extent.frames; self->planned++) {
        int64_t content = self->sequence->period ? self->planned % self->sequence->period : -1;
        int slot = take_slot(self, content);
        bool held = content >= 0 && self->slots[slot].content == content;
        self->slots[slot].content = content;
        fill_job *job = job_at(self, self->queued++);
        *job = (fill_job){.slot = slot, .index = self->planned, .done = held, .stamp.taken_ns = GV_UNTIMED};
        if (held)
            pthread_cond_signal(&self->source.pending);
        else
            gv_workers_add(self->workers, job);
    }
}

static void finish_job(playback *self, fill_job *job) {
    job->done = true;
    /* When the source itself is late the clock waits for it: only a slow pipeline drops frames. */
    self->first_due += MAX(gv_clock_steady() - due_time(self, job->index), 0);
    if (job == job_at(self, self->handed))
        pthread_cond_signal(&self->source.pending);
}

static void fill_slot(void *data, void *context) {
    playback *self = context;
    fill_job *job = data;
    GV_LOCKED(&self->source.lock);
    if (!self->running)
        return;
    void *slot = self->source.slots[job->slot];
    pthread_mutex_unlock(&self->source.lock);
    self->sequence->fill(self->sequence, job->index, slot, &job->stamp, &job->error);
    pthread_mutex_lock(&self->source.lock);
    finish_job(self, job);
}

static void playback_release(gv_source *source, int slot) {
    playback *self = (playback *)source;
    if (!self->running || !self->slots[slot].busy)
        return;
    g_clear_pointer(&self->slots[slot].hint, gv_replay_hint_free);
    self->slots[slot].busy = false;
    self->free_slots++;
    if (!source->info.lossless) {
        /* The frames that fell due while no slot was free are lost, as a camera's would be. */
        double elapsed = (double)(gv_clock_steady() - self->first_due) / self->interval_ns;
        int64_t next_due = MIN(self->first_index + (int64_t)ceil(elapsed), self->extent.frames);
        self->planned = MAX(self->planned, next_due);
    }
    plan_jobs(self);
}

static void playback_start(gv_source *source) {
    playback *self = (playback *)source;
    g_autoptr(GError) error = nullptr;
    self->workers = gv_workers_new("gv-playback", MIN(self->sequence->threads, source->slot_count), fill_slot,
                                   self, &error);
    if (!self->workers)
        g_error("%s", error->message);
    pthread_mutex_lock(&source->lock);
    self->slots = g_new(slot_state, source->slot_count);
    for (int i = 0; i < source->slot_count; i++)
        self->slots[i] = (slot_state){.content = -1};
    self->free_slots = source->slot_count;
    self->jobs = g_new0(fill_job, source->slot_count);
    self->handed = self->queued = 0;
    self->planned = self->first_index = self->position;
    self->first_due = gv_clock_steady();
    self->awaited = -1;
    self->running = true;
    plan_jobs(self);
    pthread_mutex_unlock(&source->lock);
}

static void playback_stop(gv_source *source) {
    playback *self = (playback *)source;
    pthread_mutex_lock(&source->lock);
    self->running = false;
    pthread_mutex_unlock(&source->lock);
    g_clear_pointer(&self->workers, gv_workers_free);
    for (; self->handed < self->queued; self->handed++) {
        g_clear_error(&job_at(self, self->handed)->error);
        gv_replay_hint_free(job_at(self, self->handed)->stamp.replay);
    }
    for (int i = 0; i < source->slot_count; i++)
        gv_replay_hint_free(self->slots[i].hint);
    g_free(self->jobs);
    g_free(self->slots);
}

static void refresh_extent(playback *self) {
    gv_extent *extent = &self->extent;
    *extent = self->sequence->extent(self->sequence);
    bool open_ended = extent->growing || extent->frames == INT64_MAX;
    bool lossless = self->interval_ns == 0 || self->sequence->lossless;
    gv_source_info info = gv_source_info_of(&extent->layout, lossless, open_ended ? -1 : extent->frames);
    if (extent->frames > 0)
        gv_source_announce(&self->source, &info);
    gv_source_await(&self->source, extent->frames > 0 || extent->trouble
                                       ? extent->trouble
                                       : "the watched folder holds no image yet");
}

static void finish_seek(playback *self) {
    int64_t index = self->after ? self->sequence->index_after(self->sequence, self->after) : -1;
    if (index < 0)
        return;
    self->position = self->planned = self->first_index = index;
    g_clear_pointer(&self->after, g_free);
}

static gv_source_event hand_out(playback *self, int64_t now, gv_capture *capture, GError **error) {
    fill_job job = *job_at(self, self->handed++);
    self->position++;
    self->slots[job.slot].hint = job.stamp.replay;
    if (job.error) {
        *capture = (gv_capture){.dropped = 1, .cause = GV_DROP_INVALID};
        g_propagate_error(error, job.error);
        self->slots[job.slot].content = -1;
        playback_release(&self->source, job.slot);
        return GV_SOURCE_DROPPED;
    }
    /* A paced frame has been waiting since it fell due, unless the consumer was asleep until then. */
    bool waited = self->interval_ns > 0 && self->awaited != job.index;
    int64_t arrival = waited ? due_time(self, job.index) : now;
    *capture = (gv_capture){
        .slot = job.slot,
        .image = {self->extent.layout, self->source.slots[job.slot]},
        .frame_id = job.stamp.frame_id ? job.stamp.frame_id : (uint64_t)job.index + 1,
        .time_ns = job.stamp.time_ns ? job.stamp.time_ns : gv_clock_wall_at(arrival),
        .arrival_ns = arrival,
        .camera_ns = job.stamp.camera_ns,
        .position = job.index + 1,
        .from_file = self->source.type == GV_SOURCE_FILES,
        .taken_ns = job.stamp.taken_ns,
        .replay = job.stamp.replay,
    };
    self->sequence->label(self->sequence, job.index, capture);
    return GV_SOURCE_FRAME;
}

static gv_source_event playback_poll(gv_source *source, gv_capture *capture, int64_t *again_at,
                                     GError **error) {
    playback *self = (playback *)source;
    if (self->extent.growing) {
        refresh_extent(self);
        finish_seek(self);
        *again_at = gv_clock_steady() + growth_poll_ns;
    }
    if (!self->running)
        return GV_SOURCE_IDLE;
    plan_jobs(self);

    const fill_job *job = self->handed < self->queued ? job_at(self, self->handed) : nullptr;
    int64_t next = job ? job->index : self->planned;
    if (next > self->position) {
        *capture = (gv_capture){.dropped = (uint64_t)(next - self->position), .cause = GV_DROP_OVERRUN};
        self->position = next;
        return GV_SOURCE_DROPPED;
    }
    if (!job)
        return next >= self->extent.frames && !self->extent.growing ? GV_SOURCE_END : GV_SOURCE_IDLE;
    int64_t now = gv_clock_steady();
    if (job->done && now >= due_time(self, next))
        return hand_out(self, now, capture, error);
    if (job->done)
        *again_at = MIN(*again_at, due_time(self, next));
    self->awaited = next;
    return GV_SOURCE_IDLE;
}

static void playback_rewind(gv_source *source) {
    playback *self = (playback *)source;
    /* A watched folder is a live feed: what it has delivered is past. */
    if (!self->extent.growing)
        self->position = 0;
}

static void playback_seek(gv_source *source, int64_t position, const char *after) {
    playback *self = (playback *)source;
    self->position = CLAMP(position, 0, self->extent.frames);
    g_free(self->after);
    self->after = self->extent.growing ? g_strdup(after) : nullptr;
}

static void playback_status(gv_source *source, cJSON *status) {
    playback *self = (playback *)source;
    cJSON_AddNumberToObject(status, "position", (double)self->position);
    if (self->extent.frames != INT64_MAX)
        cJSON_AddNumberToObject(status, "frames", (double)self->extent.frames);
}

static void playback_free(gv_source *source) {
    playback *self = (playback *)source;
    self->sequence->free(self->sequence);
    g_free(self->after);
}

gv_source *gv_playback_new(gv_sequence *sequence, gv_source_type type, double fps) {
    static const gv_source_ops ops = {.start = playback_start,
                                      .stop = playback_stop,
                                      .free = playback_free,
                                      .poll = playback_poll,
                                      .release = playback_release,
                                      .rewind = playback_rewind,
                                      .seek = playback_seek,
                                      .status = playback_status};
    const double longest_interval_ns = 1e15;
    playback *self = gv_source_alloc(sizeof *self, &ops, type);
    self->sequence = sequence;
    self->interval_ns = fps > 0 ? MIN(1e9 / fps, longest_interval_ns) : 0;
    refresh_extent(self);
    return &self->source;
}
