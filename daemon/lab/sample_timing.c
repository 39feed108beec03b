#include "lab/sample_timing.h"

#include <glib.h>
#include <stdlib.h>

constexpr int64_t MILLISECOND = 1000000;

/* The error in a sample's time that is put up with. */
constexpr int64_t TOLERANCE_NS = 100 * MILLISECOND;
/* A clock that is behind looks like a slow journey, so it gets more room. */
constexpr int64_t LONGEST_JOURNEY_NS = 500 * MILLISECOND;
/* A lag that lasts this long, neither caught up nor run away from, is a clock's. */
constexpr int64_t PROOF_NS = 500 * MILLISECOND;
/* Beside frames with times of their own, a sample so far off is of a test that is being played back. */
constexpr int64_t OTHER_DAY_NS = 60000 * MILLISECOND;
/* A buffer's lines follow each other within this, however they are cut into messages. */
constexpr int64_t BURST_NS = 10 * MILLISECOND;

/* The newest sample's age, or 0 while that is plausible. */
static int64_t excess_lag(const gv_timed_message *message) {
    int64_t age = message->arrival + message->frame_lead - message->last_time;
    if (!message->frames_stamped_here && llabs(age) > OTHER_DAY_NS)
        return 0;
    if (age + MAX(message->delay, 0) < -TOLERANCE_NS)
        return age + MAX(message->delay, 0);
    age += MIN(message->delay, 0);
    return age > MAX(LONGEST_JOURNEY_NS, message->latency + TOLERANCE_NS) ? age : 0;
}

int64_t gv_sender_clock_judge(gv_sender_clock *clock, const gv_timed_message *message) {
    int64_t lag = excess_lag(message);
    if (lag == 0) {
        *clock = (gv_sender_clock){};
        return 0;
    }
    if (clock->doubted_at == 0)
        *clock = (gv_sender_clock){message->arrival, lag, INT64_MAX};
    int64_t elapsed = message->arrival - clock->doubted_at;
    bool steady = message->frames_stamped_here ? clock->first_lag - lag < elapsed / 2
                                               : llabs(clock->first_lag - lag) < elapsed / 2;
    if ((lag < 0 && message->frames_stamped_here) || (elapsed >= PROOF_NS && steady))
        return -lag;
    clock->first_time = MIN(clock->first_time, message->first_time);
    return 0;
}

/* A sample was made at some time since the last arrival. That is near enough, unless a silence came between
 * and it is one of several: then only the last of them has a time. */
gv_placing gv_arrivals_place(gv_arrivals *arrivals, int64_t arrival, int64_t count) {
    int64_t silence = arrival - arrivals->last_arrival;
    if (silence > TOLERANCE_NS)
        *arrivals = (gv_arrivals){.burst_at = arrival, .first_burst = arrivals->last_arrival == 0};
    arrivals->last_arrival = arrival;
    int64_t earlier = arrivals->burst_size;
    if (arrival - arrivals->burst_at > (earlier > 1 ? TOLERANCE_NS : BURST_NS))
        return (gv_placing){.first_time = arrival - (count - 1) * (silence / count),
                            .interval = silence / count};
    arrivals->burst_size += count;
    if (arrivals->burst_size == 1 || (arrivals->first_burst && earlier == 0))
        return (gv_placing){.first_time = arrival};
    return (gv_placing){.first_time = arrival + 1,
                        .void_at = arrivals->burst_at,
                        .bunched = arrivals->first_burst ? 0 : count + (earlier == 1)};
}

int64_t gv_timing_settled_at(const gv_sender_clock *clock, const gv_arrivals *arrivals) {
    return MAX(clock->doubted_at ? clock->doubted_at + 2 * PROOF_NS : 0,
               arrivals->burst_size > 0 ? arrivals->burst_at + BURST_NS : 0);
}
