/* Each mark hands its own steps on to its neighbours, so the lattice follows perspective and distortion. */
#include "stereo/calibrate/target.h"

/* Of the shorter step: how far a mark may lie from where it is expected. */
constexpr double REACH = 0.3;

static int nearest_within(const GArray *candidates, gv_pixel place, double reach) {
    int best = -1;
    double least = reach * reach;
    for (guint k = 0; k < candidates->len; k++) {
        gv_pixel miss = gv_pixel_from(place, g_array_index(candidates, gv_pixel, k));
        if (gv_pixel_dot(miss, miss) < least) {
            least = gv_pixel_dot(miss, miss);
            best = (int)k;
        }
    }
    return best;
}

static bool occupied(const GArray *marks, int i, int j) {
    for (guint k = 0; k < marks->len; k++)
        if (g_array_index(marks, gv_mark, k).i == i && g_array_index(marks, gv_mark, k).j == j)
            return true;
    return false;
}

GArray *gv_grow_lattice(const GArray *candidates, int seed, gv_pixel step_i, gv_pixel step_j) {
    GArray *marks = g_array_new(false, false, sizeof(gv_mark));
    g_autofree gv_pixel *steps = g_new0(gv_pixel, 2 * candidates->len);
    g_autofree bool *taken = g_new0(bool, candidates->len);
    g_array_append_vals(marks, &(gv_mark){g_array_index(candidates, gv_pixel, seed), .source = seed}, 1);
    taken[seed] = true;
    steps[2 * seed] = step_i;
    steps[2 * seed + 1] = step_j;
    for (guint next = 0; next < marks->len; next++) {
        const gv_mark from = g_array_index(marks, gv_mark, next);
        const gv_pixel *own = steps + 2 * from.source;
        double reach = REACH * MIN(gv_pixel_length(own[0]), gv_pixel_length(own[1]));
        for (int way = 0; way < 4; way++) {
            int axis = way / 2, sign = way % 2 ? -1 : 1;
            int i = from.i + (axis ? 0 : sign), j = from.j + (axis ? sign : 0);
            gv_pixel expected = {from.at.x + sign * own[axis].x, from.at.y + sign * own[axis].y};
            int found = nearest_within(candidates, expected, reach);
            if (found < 0 || taken[found] || occupied(marks, i, j))
                continue;
            gv_mark mark = {g_array_index(candidates, gv_pixel, found), i, j, found};
            taken[found] = true;
            steps[2 * found + axis] =
                sign > 0 ? gv_pixel_from(from.at, mark.at) : gv_pixel_from(mark.at, from.at);
            steps[2 * found + 1 - axis] = own[1 - axis];
            g_array_append_val(marks, mark);
        }
    }
    return marks;
}
