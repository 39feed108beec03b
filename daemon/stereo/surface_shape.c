/* What is decided once, from the reference shape: whether the rig fits the images, and the specimen's axes.
 */
#include "stereo/surface_private.h"

#include "base/quantile.h"

#include <float.h>

enum { LEAST_POINTS = 3, SQUARINGS = 40, MEDIAN_SAMPLE = 4000 };

/* False matches are rare, so more than this share off their lines is the rig's fault. */
constexpr double MOST_OFF = 0.25;
/* A symmetric rig nearly fits its images the wrong way round, but fits them this much better the right way.
 */
constexpr double SWAP_GAIN = 3;
constexpr double LEAST_SWAP_PX = 0.02;

/* The median distance of an even sample of the matches from their lines, as they are or with the cameras
 * swapped. */
static double median_error(const gv_surface *self, int matched, bool swapped) {
    g_autoptr(GArray) sample = g_array_new(false, false, sizeof(double));
    for (int index = 0, seen = 0; index < self->count; index++) {
        if (self->args.seen[1].status[index] != GV_STATUS_OK || seen++ % (matched / MEDIAN_SAMPLE + 1) != 0)
            continue;
        const gv_pixel pixels[] = {gv_grid_pixel(&self->params.grid, index, 0, 0),
                                   gv_surface_match(self, index)};
        gv_sighting sighting = gv_rig_triangulate(&self->params.rig, pixels[swapped], pixels[!swapped]);
        double error = swapped && !sighting.in_front ? FLT_MAX : fabs(sighting.epipolar);
        g_array_append_val(sample, error);
    }
    gv_sort_finite(sample);
    return gv_quantile(sample, 0.5);
}

bool gv_surface_check_fit(const gv_surface *self, GError **error) {
    int matched = 0, ok = 0, moved = 0;
    for (int index = 0; index < self->count; index++) {
        matched += self->args.seen[1].status[index] == GV_STATUS_OK;
        ok += self->shape[index].status == GV_STATUS_OK;
        moved += fabsf(self->shape[index].u) + fabsf(self->shape[index].v) > 0.01F;
    }
    if (matched < LEAST_POINTS)
        return gv_fail(error, GV_ERROR_UNAVAILABLE,
                       "the two cameras' reference images do not match each other");
    if (moved == 0)
        return gv_fail(error, GV_ERROR_INVALID, "both cameras' images are the same picture");
    double median = median_error(self, matched, false), swapped = median_error(self, matched, true);
    bool fits = matched - ok <= MOST_OFF * matched;
    if (swapped < self->params.max_epipolar &&
        ((median > LEAST_SWAP_PX && median > SWAP_GAIN * swapped) || (!fits && ok == 0)))
        return gv_fail(
            error, GV_ERROR_INVALID,
            "the cameras seem swapped: the median epipolar error is %.2f px, and %.2f px the other way round",
            median, swapped);
    return fits ||
           gv_fail(
               error, GV_ERROR_INVALID,
               "%d of %d matches lie behind a camera or over stereo.max_epipolar, %g px, from their epipolar "
               "lines, and the median is %.2f px; calibrate again",
               matched - ok, matched, self->params.max_epipolar, median);
}

/* The direction of least scatter is the greatest of the adjugate, whose powers single it out. */
static gv_vec thinnest_direction(gv_mat scatter) {
    gv_mat m = gv_adjugate(scatter);
    for (int round = 0; round < SQUARINGS; round++) {
        double scale = 1 / (m.x.x + m.y.y + m.z.z);
        m = (gv_mat){gv_scaled(m.x, scale), gv_scaled(m.y, scale), gv_scaled(m.z, scale)};
        m = gv_product(m, m);
    }
    return m.z;
}

gv_rigid gv_surface_best_frame(const gv_surface *self) {
    gv_vec centre = {};
    gv_mat scatter = {};
    double count = 0;
    for (const gv_shape_point *point = self->shape; point < self->shape + self->count; point++) {
        if (point->status != GV_STATUS_OK)
            continue;
        gv_vec offset = gv_minus(point->place, centre);
        count++;
        centre = gv_along(centre, 1 / count, offset);
        scatter = gv_add_outer(scatter, (count - 1) / count, offset);
    }
    gv_vec normal = thinnest_direction(scatter);
    gv_mat axes = gv_norm(normal) > 0 ? gv_axes_about(normal, (gv_vec){1, 0, 0}) : GV_IDENTITY;
    return (gv_rigid){axes, gv_scaled(gv_apply(axes, centre), -1)};
}
