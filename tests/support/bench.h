/* What a benchmark program shares with the driver, tests/bench/run.py. Main thread only.
 *
 *     bench_NAME [--backend cuda|cpu] [--quick] [PREFIX...]
 *
 * A program checks each result, times it, and prints one JSON object a line. The driver joins the rows that
 * have one name and back end. */
#pragma once

#include "compute/backend.h"

G_BEGIN_DECLS

typedef struct {
    const char *name; /* "family/case", such as "sobel/2448x2048/host-to-host" */
    const char *unit; /* a time ("us", "ms", "s"), or a rate that ends in "/s" */
    double value;
    const char *peer; /* NULL for our figure, else whose it is */

    /* All that follows is optional. */
    double floor, goal;                 /* in the unit */
    double floor_vs_peer, goal_vs_peer; /* or as times the speed of the best peer */
    double limit;                       /* in the unit, if the program measures it */
    /* Or the driver works it out from the hardware's rate in this run, and the work in one call (for a time)
     * or one counted item (for a rate): bytes for "bus-in", "bus-out" and "bus-both" (each way), bytes read
     * and written for "memory", multiply-adds for "fma" (on the CPU, of one core), waits for "launch". */
    const char *bound;
    double work;
    const char *note;
} gv_bench_row;

void gv_bench_init(int argc, char **argv);

/* In a quick run, keep to the rows that have a floor and a few others. */
bool gv_bench_quick(void);
bool gv_bench_on_gpu(void);

/* Whether the user's prefixes select this row, or any row of this family. Ask before preparing its input. */
bool gv_bench_wanted(const char *name);

/* The back end that the run asks for, which the caller frees. `threads` is for the CPU; 0 means all. */
gv_backend *gv_bench_backend(int threads);

/* The median seconds of a call, after one to warm up, over 0.4 s (0.08 s when quick) and at least three
 * calls. `call` counts from 0, to rotate inputs with. The step must wait for its own work. */
double gv_bench_time(void (*step)(void *context, int call), void *context);

void gv_bench_report(const gv_bench_row *row);
#define GV_BENCH_REPORT(...) gv_bench_report(&(gv_bench_row){__VA_ARGS__})

/* Reports, in place of its figure, that a row's result was wrong. The whole run then fails. */
void gv_bench_wrong(const char *name, const char *format, ...) G_GNUC_PRINTF(2, 3);

G_END_DECLS
