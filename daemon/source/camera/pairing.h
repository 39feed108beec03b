/* Decides which frames of two cameras on one trigger show the same moment.
 *
 * The cameras' ids and clocks begin anywhere, so the first pair is found by when the frames arrived. From
 * then on pairs follow by id, as long as both clocks have advanced alike. Where they have not, as after a
 * trigger that one camera missed, or where a camera has restarted, arrival decides again.
 *
 * A plain value, which starts zeroed. It reads no clock. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t stream, id; /* ids and the clock hold within a stream */
    int64_t clock_ns;    /* the camera's own */
    int64_t exposed_ns;  /* when the frame began to arrive, less its exposure, on the host's clock */
    int64_t arrival_ns;  /* when it was whole, on the clock of `now` */
} gv_shot;

/* A camera's frames that wait, oldest first. */
typedef struct {
    int count;
    gv_shot shots[2];
} gv_shots;

typedef struct {
    gv_shot paired[2];   /* the last pair */
    gv_shot latest[2];   /* the last frames that were decided on */
    int64_t interval_ns; /* the shortest between frames of late; 0 if unknown */
    int credit;          /* pairs that arrival has borne out; 0 while there is no last pair to go by */
    int doubts;          /* decisions by id in a row that it has not */
} gv_pairing;

typedef struct {
    bool takes[2];    /* that camera's oldest frame is used up; with neither, ask again */
    bool paired;      /* else those that are used up have no partner */
    uint64_t moments; /* of a pair: triggers since the last one; 0 if unknown */
    int64_t again_at; /* to ask again at the latest */
} gv_pairing_step;

gv_pairing_step gv_pairing_decide(gv_pairing *pairing, const gv_shots waiting[2], int64_t now);
