#include "compute/dic/hints.h"

#include "compute/dic/kernel/grid.h"

#include <complex.h>

enum { MOST_PAIRS = 1024, SHORTEST_BASELINE = 12 };

/* A feature's own rotation and scale are too rough to start from. They only pick, from the pairs nearby, one
 * that moved with it, and the line between the two then gives both precisely. */
constexpr float rough_agreement = 0.35F;

typedef struct {
    gv_point at;
    gv_warp warp;
} local_motion;

static float complex between(const gv_match_point *points, int from, int to) {
    return (points[to].x - points[from].x) + (points[to].y - points[from].y) * I;
}

static float square(float complex z) {
    return crealf(z) * crealf(z) + cimagf(z) * cimagf(z);
}

static bool turn_from_partner(const gv_matches *matches, int pair, gv_warp *warp) {
    float complex rough = matches->scale[pair] * cexpf(matches->rotation[pair] * I), turn = 0;
    float nearest = INFINITY;
    for (int other = 0; other < matches->count; other++) {
        float complex before = between(matches->from, pair, other);
        float length = square(before);
        if (length < SHORTEST_BASELINE * SHORTEST_BASELINE || length >= nearest)
            continue;
        float complex exact = between(matches->to, pair, other) * conjf(before) / length;
        if (square(exact - rough) < rough_agreement * rough_agreement * square(rough))
            nearest = length, turn = exact;
    }
    warp->p[GV_UX] = warp->p[GV_VY] = crealf(turn) - 1;
    warp->p[GV_VX] = cimagf(turn);
    warp->p[GV_UY] = -cimagf(turn);
    return isfinite(nearest);
}

/* The warp that a patch at the pair's place in the template would have. */
static bool motion_of(const gv_matches *matches, int pair, gv_description description, local_motion *motion) {
    gv_match_point from = matches->from[pair], to = matches->to[pair];
    const double *t = matches->transform;
    *motion = (local_motion){
        {from.x, from.y},
        {{to.x - from.x, to.y - from.y, (float)t[0] - 1, (float)t[3], (float)t[1], (float)t[4] - 1}}};
    if (!matches->inlier[pair] && !turn_from_partner(matches, pair, &motion->warp))
        return false;
    if (description == GV_EULERIAN)
        *motion = (local_motion){{to.x, to.y}, gv_warp_reverse(motion->warp, GV_AFFINE_TERMS)};
    return true;
}

static gv_hint hint_at(const local_motion *motion, int patch, int x, int y) {
    gv_hint hint = {.patch = patch};
    gv_warp_store(
        hint.warp, 0, GV_AFFINE_TERMS,
        gv_warp_recentre(motion->warp, (float)x - motion->at.x, (float)y - motion->at.y, GV_AFFINE_TERMS));
    return hint;
}

static int hints_on_grid(const local_motion *motions, int count, const gv_grid *grid, gv_hint *hints) {
    int made = 0;
    for (int i = 0; i < count; i++) {
        int patch = gv_grid_nearest(grid, motions[i].at.x, motions[i].at.y), earlier = 0;
        while (earlier < made && hints[earlier].patch != patch)
            earlier++;
        if (patch >= 0 && earlier == made)
            hints[made++] = hint_at(&motions[i], patch, grid->x0 + patch % grid->columns * grid->step,
                                    grid->y0 + patch / grid->columns * grid->step);
    }
    return made;
}

static gv_hint hint_from_nearest(const local_motion *motions, int count, const gv_patch *patches, int patch) {
    int best = 0, x = patches[patch].x, y = patches[patch].y;
    float nearest = INFINITY;
    for (int i = 0; i < count; i++) {
        float distance = square(motions[i].at.x - (float)x + (motions[i].at.y - (float)y) * I);
        if (distance < nearest)
            best = i, nearest = distance;
    }
    return hint_at(&motions[best], patch, x, y);
}

int gv_hints_from_matches(const gv_matches *matches, const gv_track *track, const gv_patch *patches,
                          gv_hint *hints, int most) {
    g_autofree local_motion *motions = g_new(local_motion, MOST_PAIRS);
    int count = 0;
    for (int pair = 0; pair < matches->count; pair += gv_div_up(matches->count, gv_min(most, MOST_PAIRS)))
        count += motion_of(matches, pair, track->description, &motions[count]);
    if (track->grid.columns > 0)
        return hints_on_grid(motions, count, &track->grid, hints);
    int made = count > 0 ? gv_min(track->count, most) : 0;
    for (int patch = 0; patch < made; patch++)
        hints[patch] = hint_from_nearest(motions, count, patches, patch);
    return made;
}
