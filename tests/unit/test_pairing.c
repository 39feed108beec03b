/* Pairing, against simulated cameras whose frames carry the number of their trigger. */
#include "source/camera/pairing.h"

#include <glib.h>
#include <math.h>

enum { TRIGGERS = 4000 };

typedef struct {
    double interval_s;
    bool irregular;                  /* triggers come in bursts */
    double lose, miss, restart;      /* chances, for each camera and trigger */
    double jitter_s, stall, stall_s; /* of the host: always, and now and then for one camera */
    bool clockless;                  /* the cameras' clocks read 0 */
    double least_share;              /* of the triggers that both cameras delivered */
} conditions;

typedef struct {
    gv_shot shot;
    int trigger;
} frame;

static GArray *photograph(const conditions *with, const double *times, int view, GRand *random) {
    GArray *frames = g_array_new(false, false, sizeof(frame));
    uint64_t stream = 1, id = (uint64_t)g_rand_int_range(random, 1, 60000);
    double epoch = g_rand_double_range(random, -1e4, 0), rate = 1 + (view ? 5e-5 : -5e-5), busy_until = 0;
    for (int trigger = g_rand_int_range(random, 0, 6); trigger < TRIGGERS; trigger++) {
        if (g_rand_double(random) < with->restart) {
            stream++;
            epoch = times[trigger] - 1;
            trigger += g_rand_int_range(random, 0, 20);
            continue;
        }
        /* Until a burst has been seen, nothing tells its next frame from a partner that came late. */
        bool spared = with->irregular && trigger < 9;
        if (!spared && g_rand_double(random) < with->miss)
            continue;
        id++;
        if (trigger > 20 && g_rand_double(random) < with->stall)
            busy_until = times[trigger] + with->stall_s;
        busy_until = fmax(busy_until + 1e-6, times[trigger] + with->jitter_s * g_rand_double(random));
        int64_t seen = (int64_t)(1e9 * busy_until);
        int64_t clock = with->clockless ? 0 : (int64_t)(1e9 * rate * (times[trigger] - epoch));
        frame next = {{stream, id, clock, seen, seen + 100000}, trigger};
        if (spared || g_rand_double(random) >= with->lose)
            g_array_append_val(frames, next);
    }
    return frames;
}

static int count_shared(GArray *const frames[2]) {
    int seen[TRIGGERS] = {}, shared = 0;
    for (int view = 0; view < 2; view++)
        for (guint i = 0; i < frames[view]->len; i++)
            shared += ++seen[g_array_index(frames[view], frame, i).trigger] == 2;
    return shared;
}

/* Gives the number of pairs, all of which must be right. */
static int pair_up(GArray *const frames[2]) {
    gv_pairing pairing = {};
    guint next[2] = {};
    int pairs = 0, last = -1;
    for (int64_t now = 0; next[0] < frames[0]->len || next[1] < frames[1]->len;) {
        gv_shots waiting[2] = {};
        int64_t news_at = INT64_MAX;
        for (int view = 0; view < 2; view++) {
            for (guint i = next[view]; i < frames[view]->len && i < next[view] + 2; i++) {
                const gv_shot *shot = &g_array_index(frames[view], frame, i).shot;
                if (shot->arrival_ns <= now)
                    waiting[view].shots[waiting[view].count++] = *shot;
                else
                    news_at = MIN(news_at, shot->arrival_ns);
            }
        }
        gv_pairing_step step = gv_pairing_decide(&pairing, waiting, now);
        if (step.paired) {
            int trigger = g_array_index(frames[0], frame, next[0]).trigger;
            g_assert_cmpint(trigger, ==, g_array_index(frames[1], frame, next[1]).trigger);
            g_assert_cmpint((int)step.moments, <=, trigger - last);
            last = trigger;
            pairs++;
        }
        next[0] += step.takes[0];
        next[1] += step.takes[1];
        if (!step.takes[0] && !step.takes[1])
            now = MIN(news_at, step.again_at);
    }
    return pairs;
}

static void test_pairs_are_of_one_trigger(const void *data) {
    const conditions *with = data;
    for (guint32 seed = 0; seed < 30; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        double times[TRIGGERS] = {1};
        for (int i = 1; i < TRIGGERS; i++)
            times[i] = times[i - 1] + with->interval_s * (with->irregular && i % 3 == 0 ? 100 : 1);
        g_autoptr(GArray) first = photograph(with, times, 0, random);
        g_autoptr(GArray) second = photograph(with, times, 1, random);
        GArray *frames[] = {first, second};
        g_assert_cmpfloat(pair_up(frames), >=, with->least_share * count_shared(frames));
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *path;
        conditions with;
    } cases[] = {
        {"/pairing/losses", {0.02, .lose = 0.1, .jitter_s = 2e-3, .least_share = 1}},
        {"/pairing/missed-triggers", {0.02, .lose = 0.02, .miss = 0.02, .jitter_s = 2e-3, .least_share = 1}},
        {"/pairing/restarts", {0.02, .lose = 0.02, .restart = 0.005, .jitter_s = 2e-3, .least_share = 1}},
        {"/pairing/bursts", {0.03, true, .lose = 0.02, .miss = 0.02, .jitter_s = 2e-3, .least_share = 1}},
        {"/pairing/no-clocks",
         {0.02, .lose = 0.02, .miss = 0.02, .jitter_s = 2e-3, .clockless = true, .least_share = 1}},
        {"/pairing/fast", {5e-4, .lose = 0.01, .miss = 0.001, .jitter_s = 1.5e-4, .least_share = 0.98}},
        {"/pairing/busy-host",
         {5e-4, .lose = 0.01, .jitter_s = 1e-4, .stall = 0.002, .stall_s = 5e-3, .least_share = 0.99}},
    };
    g_test_init(&argc, &argv, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i].with, test_pairs_are_of_one_trigger);
    return g_test_run();
}
