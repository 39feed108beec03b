/* One query's nearest neighbours so far. It owns nothing; one thread at a time. */
#pragma once

#include "compute/nearest/distance.h"

enum { GV_RANKING_MAX_ROOM = 3 * GV_NEAREST_MAX_K };

typedef struct {
    gv_neighbour *items;
    int k;
    int room; /* k keeps the items in order at all times; with more, they are sorted only when it is full */
    int count;
    gv_neighbour ceiling; /* only what comes before this matters */
} gv_ranking;

/* Takes a neighbour that comes before the ceiling, which may then drop. */
void gv_ranking_add(gv_ranking *ranking, gv_neighbour neighbour);

/* Leaves at most k items, in order. */
void gv_ranking_settle(gv_ranking *ranking);
