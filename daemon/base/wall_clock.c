#include "base/wall_clock.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>

/* A time server's slewing moves both clocks alike, so their difference changes only by steps. */
constexpr int64_t LEAST_STEP_NS = 1000000;
constexpr int64_t RECENT_NS = 60000000000;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool begun;
    int64_t origin;        /* level time less the time since boot */
    int64_t level, system; /* at the last look */
    int64_t shift, earlier_shift;
    int64_t step_after, step_before; /* level times between which the last step fell */
    int holds;
    int64_t held_shift, released_at;
} state;

/* Takes the lock, and brings the state up to date. */
static void look(void) {
    pthread_mutex_lock(&lock);
    int64_t before = 0, system = 0, after = 0;
    do {
        before = gv_clock_read(CLOCK_BOOTTIME);
        system = gv_clock_read(CLOCK_REALTIME);
        after = gv_clock_read(CLOCK_BOOTTIME);
    } while (after - before > LEAST_STEP_NS / 4);
    if (!state.begun)
        state.origin = system - after;
    state.begun = true;
    int64_t level = after + state.origin;
    if (llabs(system - level - state.shift) > LEAST_STEP_NS) {
        state.earlier_shift = state.shift;
        state.shift = system - level;
        state.step_after = state.level;
        state.step_before = level;
    }
    state.level = level;
    state.system = system;
}

static int64_t finish(int64_t result) {
    pthread_mutex_unlock(&lock);
    return result;
}

int64_t gv_wall_now(void) {
    look();
    return finish(state.holds > 0 ? state.level + state.held_shift : state.system);
}

void gv_wall_hold(void) {
    look();
    if (state.holds++ == 0)
        state.held_shift = state.shift;
    finish(0);
}

void gv_wall_release(void) {
    look();
    state.holds--;
    state.released_at = state.level;
    finish(0);
}

int64_t gv_wall_level(void) {
    look();
    return finish(state.level);
}

int64_t gv_wall_shift(void) {
    look();
    return finish(state.shift);
}

static bool is_recent(int64_t time_ns, int64_t shift) {
    return llabs(time_ns - shift - state.level) < RECENT_NS;
}

int64_t gv_wall_shift_of_reading(int64_t time_ns) {
    look();
    int64_t if_after = time_ns - state.shift, if_before = time_ns - state.earlier_shift;
    bool can_be_after = if_after >= state.step_after && if_after <= state.level + LEAST_STEP_NS;
    if (!can_be_after && if_before <= state.step_before && is_recent(time_ns, state.earlier_shift))
        return finish(state.earlier_shift);
    return finish(is_recent(time_ns, state.shift) ? state.shift : 0);
}

int64_t gv_wall_shift_near(int64_t time_ns, int64_t level_ns) {
    look();
    int64_t best = state.shift, seen = time_ns - level_ns;
    if (level_ns - RECENT_NS < state.step_before && llabs(seen - state.earlier_shift) < llabs(seen - best))
        best = state.earlier_shift;
    if ((state.holds > 0 || level_ns - RECENT_NS < state.released_at) &&
        llabs(seen - state.held_shift) < llabs(seen - best))
        best = state.held_shift;
    return finish(llabs(seen - best) < RECENT_NS ? best : 0);
}
