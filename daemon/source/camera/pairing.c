#include "source/camera/pairing.h"

#include <glib.h>

constexpr int64_t MILLISECOND = 1000000;
/* A frame waits this long for the other camera to deliver anything. */
constexpr int64_t PATIENCE_NS = 1000 * MILLISECOND;
/* Frames that arrive further apart are never taken for a pair by their arrival. */
constexpr int64_t MOST_SKEW_NS = 50 * MILLISECOND;
/* Below this interval the host's own jitter could pass for a frame, so one coincidence proves nothing. */
constexpr int64_t FAST_INTERVAL_NS = 5 * MILLISECOND;

enum {
    FULL_CREDIT = 4,    /* with which ids and clocks are believed over arrival, which a busy host delays */
    MOST_DOUBTS = 32,   /* after which they no longer are */
    DRIFT_ONE_IN = 5000 /* between two cameras' crystals */
};

static int64_t clock_between(const gv_shot *before, const gv_shot *shot) {
    return (int64_t)((uint64_t)shot->clock_ns - (uint64_t)before->clock_ns);
}

/* For each step of the id; INT64_MAX if unknown. A host that was busy shortens the time between arrivals. */
static int64_t interval_after(const gv_shot *before, const gv_shot *shot) {
    if (before->id == 0 || shot->stream != before->stream || shot->id <= before->id)
        return INT64_MAX;
    int64_t elapsed = MAX(shot->exposed_ns - before->exposed_ns, clock_between(before, shot));
    return MAX(elapsed / (int64_t)(shot->id - before->id), 1);
}

/* The shortest time between frames that either camera has shown of late. */
static int64_t shortest_interval(const gv_pairing *self, const gv_shots waiting[2]) {
    int64_t shortest = self->interval_ns ? self->interval_ns : INT64_MAX;
    for (int view = 0; view < 2; view++) {
        const gv_shot *shots = waiting[view].shots;
        for (int i = 0; i < waiting[view].count; i++)
            shortest = MIN(shortest, interval_after(i ? &shots[i - 1] : &self->latest[view], &shots[i]));
    }
    return shortest;
}

static int64_t skew_of(const gv_shots waiting[2]) {
    return waiting[1].shots[0].exposed_ns - waiting[0].shots[0].exposed_ns;
}

static bool arrived_together(const gv_pairing *self, const gv_shots waiting[2]) {
    return ABS(skew_of(waiting)) <= MIN(MOST_SKEW_NS, shortest_interval(self, waiting) / 3);
}

/* Frames that a busy host has held up arrive in a bunch, which says nothing of when they were taken. */
static bool arrived_bunched(const gv_pairing *self, const gv_shots waiting[2]) {
    bool bunched = false;
    for (int view = 0; view < 2; view++) {
        const gv_shot *before = &self->latest[view], *shot = waiting[view].shots;
        bunched |= shot->exposed_ns - before->exposed_ns < clock_between(before, shot) / 2;
    }
    return bunched;
}

static gv_pairing_step lone(int view) {
    return (gv_pairing_step){.takes = {view == 0, view == 1}};
}

static gv_pairing_step both(gv_pairing *self, const gv_shots waiting[2], uint64_t moments) {
    bool proven = self->credit >= FULL_CREDIT || shortest_interval(self, waiting) >= FAST_INTERVAL_NS;
    self->paired[0] = waiting[0].shots[0];
    self->paired[1] = waiting[1].shots[0];
    return (gv_pairing_step){.takes = {true, true}, .paired = proven, .moments = moments};
}

/* Each must be the other's nearest, so the earlier one's successor is awaited for as long as it could be
 * nearer. */
static gv_pairing_step by_arrival(gv_pairing *self, const gv_shots waiting[2], int64_t now) {
    int64_t skew = ABS(skew_of(waiting));
    int early = skew_of(waiting) >= 0 ? 0 : 1;
    const gv_shot *late = waiting[1 - early].shots;
    if (!arrived_together(self, waiting) ||
        (waiting[early].count > 1 && ABS(waiting[early].shots[1].exposed_ns - late->exposed_ns) < 2 * skew))
        return lone(early);
    int64_t sure_at = late->arrival_ns + 2 * skew + MILLISECOND;
    if (waiting[early].count == 1 && now < sure_at)
        return (gv_pairing_step){.again_at = sure_at};
    self->credit = 1;
    self->doubts = 0;
    return both(self, waiting, 0);
}

/* False if the last pair is no guide to these frames. */
static bool by_id(gv_pairing *self, const gv_shots waiting[2], gv_pairing_step *step) {
    int64_t ids[2], elapsed[2];
    for (int view = 0; view < 2; view++) {
        const gv_shot *shot = waiting[view].shots, *last = &self->paired[view];
        ids[view] = (int64_t)(shot->id - last->id);
        elapsed[view] = clock_between(last, shot);
        if (shot->stream != last->stream || ids[view] <= 0 || elapsed[view] <= 0)
            return false;
    }
    int64_t lag = elapsed[1] - elapsed[0];
    int64_t slack =
        MIN(MIN(elapsed[0] / ids[0], elapsed[1] / ids[1]) / 4, MILLISECOND + elapsed[0] / DRIFT_ONE_IN);
    bool same_moment = ABS(lag) <= slack, together = arrived_together(self, waiting);
    if (same_moment != (ids[0] == ids[1]) || (!same_moment && (lag > 0) != (ids[1] > ids[0])))
        return false;
    bool borne_out = same_moment ? together : (skew_of(waiting) > 0) == (lag > 0);
    if (!arrived_bunched(self, waiting)) {
        self->doubts = borne_out ? 0 : self->doubts + 1;
        self->credit = MIN(self->credit + (same_moment && together), FULL_CREDIT);
    }
    if (self->doubts > (self->credit >= FULL_CREDIT ? MOST_DOUBTS : self->credit - 1))
        return false;
    *step = same_moment ? both(self, waiting, (uint64_t)ids[0]) : lone(lag > 0 ? 0 : 1);
    return true;
}

static gv_pairing_step decide(gv_pairing *self, const gv_shots waiting[2], int64_t now) {
    gv_pairing_step step = {.again_at = INT64_MAX};
    if (waiting[0].count > 0 && waiting[1].count > 0) {
        if (self->credit > 0 && by_id(self, waiting, &step))
            return step;
        self->credit = 0;
        return by_arrival(self, waiting, now);
    }
    int view = waiting[0].count > 0 ? 0 : 1;
    if (waiting[view].count > 0)
        step.again_at = waiting[view].shots[0].arrival_ns + PATIENCE_NS;
    return now < step.again_at ? step : lone(view);
}

gv_pairing_step gv_pairing_decide(gv_pairing *pairing, const gv_shots waiting[2], int64_t now) {
    gv_pairing_step step = decide(pairing, waiting, now);
    int64_t interval = shortest_interval(pairing, waiting);
    /* It is forgotten slowly, since triggers may come in bursts. */
    if ((step.takes[0] || step.takes[1]) && interval < INT64_MAX / 2)
        pairing->interval_ns = interval + interval / 16 + 1;
    for (int view = 0; view < 2; view++)
        if (step.takes[view])
            pairing->latest[view] = waiting[view].shots[0];
    return step;
}
