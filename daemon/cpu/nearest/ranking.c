#include "cpu/nearest/ranking.h"

#include <stdlib.h>

enum { CROWDED_BUCKET = 48 };

/* Into the first `count` items, which are in order. */
GV_INLINE void insert(gv_neighbour *items, int count, gv_neighbour neighbour) {
    for (; count > 0 && gv_neighbour_before(neighbour, items[count - 1]); count--)
        items[count] = items[count - 1];
    items[count] = neighbour;
}

static int compare(const void *a, const void *b) {
    return gv_neighbour_before(*(const gv_neighbour *)a, *(const gv_neighbour *)b) ? -1 : 1;
}

static bool is_in_order(const gv_neighbour *items, int count) {
    for (int i = 1; i < count; i++)
        if (gv_neighbour_before(items[i], items[i - 1]))
            return false;
    return true;
}

/* Buckets by distance leave little for comparisons, whose branches cannot be predicted. */
static void sort_nearest(gv_neighbour *items, int count, int wanted) {
    double low = INFINITY, high = 0;
    for (int i = 0; i < count; i++) {
        low = MIN(low, items[i].distance);
        high = MAX(high, items[i].distance);
    }
    int buckets = 2 * count, ends[2 * GV_RANKING_MAX_ROOM + 1], homes[GV_RANKING_MAX_ROOM];
    double span = MAX(high - low, G_MINDOUBLE);
    memset(ends, 0, sizeof *ends * (buckets + 1));
    for (int i = 0; i < count; i++) {
        homes[i] = (int)((items[i].distance - low) / span * (buckets - 1));
        ends[homes[i] + 1]++;
    }
    for (int bucket = 0; bucket < buckets; bucket++)
        ends[bucket + 1] += ends[bucket];
    gv_neighbour spread[GV_RANKING_MAX_ROOM];
    for (int i = 0; i < count; i++)
        spread[ends[homes[i]]++] = items[i];
    int begin = 0;
    for (int bucket = 0; bucket < buckets && begin < wanted; begin = ends[bucket++])
        if (ends[bucket] - begin > CROWDED_BUCKET && !is_in_order(spread + begin, ends[bucket] - begin))
            qsort(spread + begin, ends[bucket] - begin, sizeof *spread, compare);
    for (int i = 0; i < begin; i++)
        insert(items, i, spread[i]); // NOLINT(clang-analyzer-core.CallAndMessage): the buckets cover `spread`
}

void gv_ranking_settle(gv_ranking *ranking) {
    if (ranking->room > ranking->k)
        sort_nearest(ranking->items, ranking->count, ranking->k);
    ranking->count = gv_min(ranking->count, ranking->k);
    if (ranking->count == ranking->k)
        ranking->ceiling = ranking->items[ranking->k - 1];
}

void gv_ranking_add(gv_ranking *ranking, gv_neighbour neighbour) {
    if (ranking->room > ranking->k)
        ranking->items[ranking->count] = neighbour;
    else
        insert(ranking->items, gv_min(ranking->count, ranking->k - 1), neighbour);
    if (++ranking->count >= ranking->room)
        gv_ranking_settle(ranking);
}
