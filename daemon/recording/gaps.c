#include "recording/gaps.h"

/* The streams' gaps interleave, so the one to continue is among the last few. */
enum { LOOK_BACK = 2 * GV_GAP_STREAM_COUNT * GV_GAP_CAUSE_COUNT };

void gv_gaps_add(GArray *gaps, const gv_gap *gap, int64_t previous_seq) {
    for (guint back = 1; back <= MIN(gaps->len, LOOK_BACK); back++) {
        gv_gap *earlier = &g_array_index(gaps, gv_gap, gaps->len - back);
        if (earlier->stream != gap->stream || earlier->cause != gap->cause)
            continue;
        if (earlier->first.run != gap->first.run || gap->first.seq < earlier->first.seq ||
            previous_seq > earlier->last_seq)
            break;
        earlier->last_seq = MAX(earlier->last_seq, gap->last_seq);
        earlier->count += gap->count;
        return;
    }
    g_array_append_vals(gaps, gap, 1);
}
