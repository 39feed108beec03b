/* A grid of dots, three of which are rings in an L. It may overfill the view. */
#include "stereo/calibrate/blobs.h"
#include "stereo/calibrate/dense.h"
#include "stereo/calibrate/target.h"

enum { LEAST_DOTS = 12, MOST_SEEDS = 20 };

/* How many times larger or smaller than a ring the dots may look. */
constexpr double AREA_RATIO = 4;

/* The shortest step from the seed to another blob that is not along `apart`. It is measured in the seed's own
 * outline, which is foreshortened as the grid is. */
static gv_pixel shortest_step(const GArray *centres, const gv_blob *seed, gv_pixel apart) {
    gv_pixel best = {};
    double least = INFINITY;
    for (guint k = 0; k < centres->len; k++) {
        gv_pixel d = gv_pixel_from(seed->centre, g_array_index(centres, gv_pixel, k));
        double length = seed->yy * d.x * d.x - 2 * seed->xy * d.x * d.y + seed->xx * d.y * d.y;
        if (length > 0 && length < least &&
            fabs(gv_pixel_cross(d, apart)) >= 0.3 * gv_pixel_length(d) * gv_pixel_length(apart))
            best = d, least = length;
    }
    return best;
}

/* Counts from the corner ring, with i and j along the arms. False unless there are three rings in an L. */
static bool number_from_rings(GArray *marks, const GArray *blobs) {
    gv_mark rings[3];
    int count = 0;
    for (guint k = 0; k < marks->len; k++) {
        const gv_mark *mark = &g_array_index(marks, gv_mark, k);
        if (g_array_index(blobs, gv_blob, mark->source).ring && count++ < 3)
            rings[count - 1] = *mark;
    }
    for (int order = 0; count == 3 && order < 6; order++) {
        gv_mark corner = rings[order / 2], a = rings[(order / 2 + 1 + order % 2) % 3],
                b = rings[(order / 2 + 2 - order % 2) % 3];
        if (a.j != corner.j || b.i != corner.i)
            continue;
        bool swap = gv_pixel_cross(gv_pixel_from(corner.at, a.at), gv_pixel_from(corner.at, b.at)) < 0;
        for (guint k = 0; k < marks->len; k++) {
            gv_mark *mark = &g_array_index(marks, gv_mark, k);
            int i = (mark->i - corner.i) * (a.i > corner.i ? 1 : -1),
                j = (mark->j - corner.j) * (b.j > corner.j ? 1 : -1);
            mark->i = swap ? j : i;
            mark->j = swap ? i : j;
        }
        return true;
    }
    return false;
}

/* In perspective a circle's centre is not its ellipse's, but the pole of the target's horizon. */
static bool correct_for_perspective(GArray *marks, const GArray *blobs) {
    g_autofree gv_pixel *seen = g_new(gv_pixel, marks->len), *places = g_new(gv_pixel, marks->len);
    for (guint k = 0; k < marks->len; k++) {
        const gv_mark *mark = &g_array_index(marks, gv_mark, k);
        seen[k] = mark->at;
        places[k] = (gv_pixel){mark->i, mark->j};
    }
    gv_mat to_target;
    if (!gv_homography(seen, places, (int)marks->len, &to_target))
        return false;
    for (guint k = 0; k < marks->len; k++) {
        gv_mark *mark = &g_array_index(marks, gv_mark, k);
        const gv_blob *blob = &g_array_index(blobs, gv_blob, mark->source);
        gv_vec horizon = gv_scaled(to_target.z, 1 / gv_dot(to_target.z, (gv_vec){mark->at.x, mark->at.y, 1}));
        mark->at.x -= blob->xx * horizon.x + blob->xy * horizon.y;
        mark->at.y -= blob->xy * horizon.x + blob->yy * horizon.y;
    }
    return true;
}

static GArray *grow_from(const gv_picture *picture, const GArray *all, const gv_blob *ring) {
    g_autoptr(GArray) blobs = g_array_new(false, false, sizeof(gv_blob));
    g_autoptr(GArray) centres = g_array_new(false, false, sizeof(gv_pixel));
    int seed = 0;
    for (guint k = 0; k < all->len; k++) {
        const gv_blob *blob = &g_array_index(all, gv_blob, k);
        if (blob->area > AREA_RATIO * ring->area || ring->area > AREA_RATIO * blob->area)
            continue;
        seed = blob == ring ? (int)blobs->len : seed;
        g_array_append_vals(blobs, blob, 1);
        g_array_append_vals(centres, &blob->centre, 1);
    }
    gv_pixel step = shortest_step(centres, ring, (gv_pixel){});
    g_autoptr(GArray) marks = gv_grow_lattice(centres, seed, step, shortest_step(centres, ring, step));
    if (!number_from_rings(marks, blobs))
        return nullptr;
    for (guint k = marks->len; k-- > 0;) {
        gv_mark *mark = &g_array_index(marks, gv_mark, k);
        gv_blob *blob = &g_array_index(blobs, gv_blob, mark->source);
        if (gv_centre_blob(picture, blob))
            mark->at = blob->centre;
        else
            g_array_remove_index(marks, k);
    }
    return marks->len >= LEAST_DOTS && correct_for_perspective(marks, blobs) ? g_steal_pointer(&marks)
                                                                             : nullptr;
}

GArray *gv_find_dots(const gv_picture *picture) {
    g_auto(gv_picture) smooth = gv_picture_blurred(picture, 0.7);
    for (int dark = 1; dark >= 0; dark--) {
        g_autoptr(GArray) blobs = gv_find_blobs(&smooth, dark);
        for (guint k = 0, seeds = 0; k < blobs->len && seeds < MOST_SEEDS; k++) {
            const gv_blob *blob = &g_array_index(blobs, gv_blob, k);
            seeds += blob->ring;
            GArray *marks = blob->ring ? grow_from(&smooth, blobs, blob) : nullptr;
            if (marks)
                return marks;
        }
    }
    return nullptr;
}
