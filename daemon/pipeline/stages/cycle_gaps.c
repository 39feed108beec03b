#include "pipeline/stages/cycle_gaps.h"

#include <glib.h>

void gv_cycle_gaps_miss(gv_cycle_gaps *self, int64_t frames) {
    self->missed = MIN(self->missed + MIN(frames, GV_UNKNOWN_FRAMES), GV_UNKNOWN_FRAMES);
}

static bool may_hide_a_turn(const gv_cycle_gaps *self, int64_t missed) {
    return missed == GV_UNKNOWN_FRAMES ||
           (missed > 0 && self->half_cycle > 0 && 2 * missed >= self->half_cycle);
}

static void note_turn(gv_cycle_gaps *self) {
    if (self->since_turn > 0) {
        self->half_cycle = self->since_turn - 1;
        self->gaps += may_hide_a_turn(self, self->early);
        self->early = 0;
    }
    self->since_turn = 1;
}

void gv_cycle_gaps_read(gv_cycle_gaps *self, bool turned) {
    if (may_hide_a_turn(self, self->missed)) {
        self->gaps++;
        self->since_turn = 0;
    } else if (self->half_cycle == 0) {
        self->early = MAX(self->early, self->missed);
    }
    if (self->since_turn > 0)
        self->since_turn += self->missed + 1;
    self->missed = 0;
    if (turned)
        note_turn(self);
}
