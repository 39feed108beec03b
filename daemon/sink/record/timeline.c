#include "sink/record/timeline.h"

#include "base/clock.h"
#include "source/replay_hint.h"

#include <string.h>

/* Saving a state takes time that a disk in trouble must not cost the measurement often. */
enum { RESAVE_NS = 1000000000 };

int gv_checkpoint_interval(const gv_record_options *options) {
    return MAX(options->pre_trigger / 2, 4);
}

void gv_timeline_init(gv_timeline *timeline, const gv_record_options *options) {
    memset(timeline, 0, sizeof *timeline);
    timeline->options = *options;
    timeline->phase = options->trigger == GV_TRIGGER_NONE ? GV_PHASE_RECORDING : GV_PHASE_ARMED;
    gv_timeline_states_stale(timeline);
}

gv_row_key gv_timeline_key(gv_timeline *timeline, const gv_frame_info *frame) {
    if (strcmp(frame->run, timeline->run_id) != 0) {
        g_strlcpy(timeline->run_id, frame->run, sizeof timeline->run_id);
        timeline->run++;
    }
    gv_row_key key = {timeline->run, frame->seq, frame->time_ns};
    if (!timeline->options.exported)
        return key;
    /* Only a frame's first messages carry its hint. */
    gv_row_key *origin = &timeline->origins[(uint64_t)frame->seq % GV_TIMELINE_ORIGINS];
    if (frame->replay)
        *origin = (gv_row_key){frame->replay->run, frame->replay->seq, frame->time_ns};
    return origin->time_ns == frame->time_ns ? *origin : key;
}

/* While armed, the recording would begin at a checkpoint, so that a replay of it is exact. */
static gv_row_key start_if_triggered(const gv_timeline *timeline) {
    const gv_record_options *options = &timeline->options;
    int64_t seq = MAX(timeline->latest.seq - options->pre_trigger, 0);
    seq = options->pre_trigger ? seq - seq % gv_checkpoint_interval(options) : timeline->latest.seq + 1;
    gv_row_key start = {timeline->latest.run, seq, 0};
    return gv_row_key_compare(start, timeline->start) > 0 ? start : timeline->start;
}

/* Whether the next frame's number is known. */
static bool is_counting(const gv_timeline *timeline) {
    return timeline->latest.run > 0 && !timeline->options.exported && timeline->phase != GV_PHASE_ENDING;
}

void gv_timeline_run_began(gv_timeline *timeline, const gv_frame_info *frame) {
    if (timeline->options.exported || timeline->phase == GV_PHASE_ENDING)
        return;
    timeline->latest = gv_timeline_key(timeline, frame);
    timeline->latest.seq = -1;
}

int64_t gv_timeline_run_ended(const gv_timeline *timeline, int64_t frames) {
    return is_counting(timeline) ? MAX(frames - 1 - timeline->latest.seq, 0) : 0;
}

int64_t gv_timeline_frame(gv_timeline *timeline, gv_row_key key, bool *keep_image) {
    *keep_image = false;
    if (timeline->phase == GV_PHASE_ENDING)
        return 0;
    const gv_record_options *options = &timeline->options;
    int64_t expected = key.run == timeline->latest.run ? timeline->latest.seq + 1 : 0;
    int64_t dropped = is_counting(timeline) ? MAX(key.seq - expected, 0) : 0;
    if (timeline->latest.run == 0 && !options->exported)
        timeline->start = key;
    timeline->latest = key;
    if (timeline->phase == GV_PHASE_ARMED)
        timeline->start = start_if_triggered(timeline);
    *keep_image =
        options->frames && gv_timeline_admits(timeline, key) && timeline->seen % options->every == 0;
    timeline->seen++;
    if (timeline->phase == GV_PHASE_RECORDING && ++timeline->kept == options->count)
        gv_timeline_end(timeline);
    return dropped;
}

bool gv_timeline_admits(const gv_timeline *timeline, gv_row_key key) {
    if (timeline->options.exported)
        return true;
    return gv_row_key_compare(key, timeline->start) >= 0 && gv_row_key_compare(key, timeline->latest) <= 0;
}

/* A solve whose result was withheld has no row, so a replay leaves it out and needs the state after it. An
 * engine that asks ahead of its results costs a needless state here, never a missing one. */
static void notice_withheld_field(gv_timeline *timeline, gv_row_key next) {
    if (gv_row_key_compare(timeline->asked, next) < 0 &&
        gv_row_key_compare(timeline->reached[GV_TABLE_FIELD], timeline->asked) < 0)
        timeline->states[GV_STREAM_FIELD].stale = true;
    timeline->asked = next;
}

bool gv_timeline_wants_state(gv_timeline *timeline, gv_solver_stream stream, gv_row_key key, int64_t losses) {
    if (!timeline->options.frames || !gv_timeline_admits(timeline, key))
        return false;
    if (stream == GV_STREAM_FIELD && timeline->withholds)
        notice_withheld_field(timeline, key);
    gv_row_key saved = timeline->states[stream].saved;
    int interval = gv_checkpoint_interval(&timeline->options);
    bool at_checkpoint = key.run != saved.run || key.seq / interval != saved.seq / interval;
    if (timeline->states[stream].stale || gv_row_key_compare(saved, timeline->start) < 0 ||
        (timeline->phase == GV_PHASE_ARMED && at_checkpoint))
        return true;
    return losses != timeline->states[stream].losses &&
           gv_clock_steady() - timeline->states[stream].saved_at > RESAVE_NS;
}

void gv_timeline_state_saved(gv_timeline *timeline, gv_solver_stream stream, gv_row_key key, int64_t losses) {
    timeline->states[stream].stale = false;
    timeline->states[stream].saved = key;
    timeline->states[stream].losses = losses;
    timeline->states[stream].saved_at = gv_clock_steady();
}

void gv_timeline_states_stale(gv_timeline *timeline) {
    for (int stream = 0; stream < GV_STREAM_COUNT; stream++)
        timeline->states[stream].stale = true;
}

void gv_timeline_trigger(gv_timeline *timeline) {
    if (timeline->phase == GV_PHASE_ARMED)
        timeline->phase = GV_PHASE_RECORDING;
}

void gv_timeline_end(gv_timeline *timeline) {
    timeline->phase = GV_PHASE_ENDING;
}
