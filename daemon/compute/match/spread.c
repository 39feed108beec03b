#include "compute/match/spread.h"

/* In pixels of the first octave: about ten keypoints, which also bounds the cost of sorting a cell. */
enum { CELL_SIDE = 48 };

/* Blobs weaker than this share of the strong ones are noise on a plain background. */
constexpr float weakest_share = 0.04f;

gv_spread gv_spread_new(gv_arena *arena, gv_plane_size size, int wanted, int most_candidates) {
    int columns = size.width / CELL_SIDE + 1, rows = size.height / CELL_SIDE + 1;
    return (gv_spread){.wanted = wanted,
                       .columns = columns,
                       .rows = rows,
                       .cell_starts = gv_arena_array(arena, GV_MEMORY_HOST, int, columns *rows + 1),
                       .ranks = gv_arena_array(arena, GV_MEMORY_HOST, int, most_candidates + 1),
                       .sorted = gv_arena_array(arena, GV_MEMORY_HOST, gv_keypoint, most_candidates)};
}

/* The strength that a twentieth of the candidates reach, to the power of two below. */
static float strong_strength(const gv_keypoint *candidates, int count) {
    int by_exponent[256] = {}, exponent = 255;
    for (int i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &candidates[i].strength, sizeof bits);
        by_exponent[bits >> 23 & 255]++;
    }
    for (int stronger = 0; exponent > 0 && (stronger += by_exponent[exponent]) <= count / 20;)
        exponent--;
    return ldexpf(1, exponent - 127);
}

static int cell_of(const gv_spread *spread, const gv_keypoint *keypoint) {
    int x = (int)keypoint->x << keypoint->octave, y = (int)keypoint->y << keypoint->octave;
    return y / CELL_SIDE * spread->columns + x / CELL_SIDE;
}

/* Equals take any fixed order, so that the order in which they were found cannot matter. */
static bool stronger(const gv_keypoint *a, const gv_keypoint *b) {
    if (a->strength != b->strength)
        return a->strength > b->strength;
    if (a->octave != b->octave || a->level != b->level)
        return a->octave * GV_DIFFERENCES + a->level < b->octave * GV_DIFFERENCES + b->level;
    if (a->y != b->y)
        return a->y < b->y;
    return a->x != b->x ? a->x < b->x : a->sigma < b->sigma;
}

static void sort_cell(gv_keypoint *keypoints, int count) {
    for (int i = 1; i < count; i++) {
        gv_keypoint moving = keypoints[i];
        int at = i;
        for (; at > 0 && stronger(&moving, &keypoints[at - 1]); at--)
            keypoints[at] = keypoints[at - 1];
        keypoints[at] = moving;
    }
}

static void sort_by_cell(const gv_spread *spread, const gv_keypoint *candidates, int count) {
    int cells = spread->columns * spread->rows, *starts = spread->cell_starts;
    float weakest = weakest_share * strong_strength(candidates, count);
    memset(starts, 0, sizeof *starts * (cells + 1));
    for (int i = 0; i < count; i++)
        starts[cell_of(spread, &candidates[i])] += candidates[i].strength >= weakest;
    for (int cell = 0; cell < cells; cell++)
        starts[cell + 1] += starts[cell];
    for (int i = 0; i < count; i++)
        if (candidates[i].strength >= weakest)
            spread->sorted[--starts[cell_of(spread, &candidates[i])]] = candidates[i];
    for (int cell = 0; cell < cells; cell++)
        sort_cell(spread->sorted + starts[cell], starts[cell + 1] - starts[cell]);
}

int gv_spread_choose(const gv_spread *spread, const gv_keypoint *candidates, int count, gv_keypoint *chosen) {
    int cells = spread->columns * spread->rows;
    const int *starts = spread->cell_starts;
    sort_by_cell(spread, candidates, count);
    memset(spread->ranks, 0, sizeof *spread->ranks * (count + 1));
    for (int cell = 0; cell < cells; cell++)
        for (int rank = 0; rank < starts[cell + 1] - starts[cell]; rank++)
            spread->ranks[rank]++;

    /* Every cell gives `quota`, and `spare` of those that have one more, evenly spaced, give that too. */
    int quota = 0, spare = spread->wanted, taken = 0;
    for (; spread->ranks[quota] > 0 && spread->ranks[quota] <= spare; quota++)
        spare -= spread->ranks[quota];
    for (int cell = 0, owed = 0; cell < cells; cell++) {
        int has = starts[cell + 1] - starts[cell], gives = gv_min(has, quota);
        if (has > quota && (owed += spare) >= spread->ranks[quota]) {
            owed -= spread->ranks[quota];
            gives++;
        }
        memcpy(chosen + taken, spread->sorted + starts[cell], sizeof *chosen * gives);
        taken += gives;
    }
    return taken;
}
