/* Whether the times of one channel's samples can be believed, from how they arrive. Times are level times
 * (base/wall_clock.h). Its owner locks it. */
#pragma once

#include <stdint.h>

/* The watch on a sender that gives its own times. */
typedef struct {
    int64_t doubted_at; /* the arrival since which every message has been off; 0 if the last was not */
    int64_t first_lag;
    int64_t first_time; /* of the samples taken since then */
} gv_sender_clock;

typedef struct {
    int64_t arrival;
    int64_t first_time, last_time; /* of the message's samples */
    int64_t delay, latency;        /* as declared */
    int64_t frame_lead;            /* how far the frames' own times are ahead of their arrival */
    bool frames_stamped_here;      /* so that nothing can be later than its arrival */
} gv_timed_message;

/* How far the sender's clock is ahead, or if negative behind; 0 if the message may be taken. When it is not
 * 0, the samples from clock->first_time on were wrong too. */
int64_t gv_sender_clock_judge(gv_sender_clock *clock, const gv_timed_message *message);

/* The watch on samples that have only the time of their arrival. */
typedef struct {
    int64_t last_arrival;
    int64_t burst_at;   /* the first arrival after a silence */
    int64_t burst_size; /* the samples since then */
    bool first_burst;   /* it may be no more than what piled up while the feed was starting */
} gv_arrivals;

typedef struct {
    int64_t first_time, interval; /* for the message's samples */
    int64_t void_at;              /* 0, or a time from which the channel has no value until these samples */
    int64_t bunched;              /* how many samples have just been found to have no usable time */
} gv_placing;

gv_placing gv_arrivals_place(gv_arrivals *arrivals, int64_t arrival, int64_t count);

/* Until when the newest samples may yet be taken back. */
int64_t gv_timing_settled_at(const gv_sender_clock *clock, const gv_arrivals *arrivals);
