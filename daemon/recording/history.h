/* The recent samples of one channel, in order of time. Its owner locks it. */
#pragma once

#include <stdint.h>

/* Samples: over two seconds at 100 kHz. Pages that no sample has reached cost nothing. */
enum { GV_HISTORY_CAPACITY = 1 << 18 };

typedef struct gv_history gv_history;

gv_history *gv_history_new(void);
void gv_history_free(gv_history *history);

/* A sample that is not the newest replaces those after it, so a clock that was set back does no lasting harm.
 * False if that cost any. */
bool gv_history_add(gv_history *history, int64_t time_ns, double value);

/* Whether a sample at or after this time has come. */
bool gv_history_reaches(const gv_history *history, int64_t time_ns);

/* Linear between the samples on both sides. NaN without both, or if they are more than max_gap_ns apart. */
double gv_history_at(const gv_history *history, int64_t time_ns, int64_t max_gap_ns);

/* False before the first sample. */
bool gv_history_latest(const gv_history *history, int64_t *time_ns, double *value);
