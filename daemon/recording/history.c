#include "recording/history.h"

#include <glib.h>
#include <math.h>

typedef struct {
    int64_t time_ns;
    double value;
} sample;

struct gv_history {
    uint64_t first, end; /* counted from the first sample ever */
    sample samples[GV_HISTORY_CAPACITY];
};

static const sample *at(const gv_history *history, uint64_t index) {
    return &history->samples[index % GV_HISTORY_CAPACITY];
}

gv_history *gv_history_new(void) {
    return g_new0(gv_history, 1);
}

void gv_history_free(gv_history *history) {
    g_free(history);
}

bool gv_history_add(gv_history *history, int64_t time_ns, double value) {
    bool in_order = true;
    while (gv_history_reaches(history, time_ns))
        in_order &= at(history, --history->end)->time_ns == time_ns;
    history->samples[history->end++ % GV_HISTORY_CAPACITY] = (sample){time_ns, value};
    if (history->end - history->first > GV_HISTORY_CAPACITY)
        history->first++;
    return in_order;
}

bool gv_history_reaches(const gv_history *history, int64_t time_ns) {
    return history->end > history->first && at(history, history->end - 1)->time_ns >= time_ns;
}

double gv_history_at(const gv_history *history, int64_t time_ns, int64_t max_gap_ns) {
    if (!gv_history_reaches(history, time_ns))
        return NAN;
    uint64_t low = history->first, high = history->end - 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (at(history, middle)->time_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    const sample *after = at(history, low), *before = at(history, low - 1);
    if (after->time_ns == time_ns)
        return after->value;
    if (low == history->first || after->time_ns - before->time_ns > max_gap_ns)
        return NAN;
    double share = (double)(time_ns - before->time_ns) / (double)(after->time_ns - before->time_ns);
    return before->value + share * (after->value - before->value);
}

bool gv_history_latest(const gv_history *history, int64_t *time_ns, double *value) {
    if (history->end == history->first)
        return false;
    *time_ns = at(history, history->end - 1)->time_ns;
    *value = at(history, history->end - 1)->value;
    return true;
}
