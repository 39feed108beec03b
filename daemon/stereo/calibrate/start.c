/* The first guess: pinhole cameras with their principal points in the middle, from each view's homography. */
#include "base/quantile.h"
#include "stereo/calibrate/calibration.h"
#include "stereo/calibrate/dense.h"

constexpr double MOST_DISAGREEMENT_DEGREES = 20;

/* From the target, in mm, to pixels from the middle of the image. */
static bool view_homography(const gv_calibration *calibration, const gv_shot *shot, int camera,
                            gv_mat *homography) {
    const GArray *marks = shot->marks[camera];
    const gv_lens *lens = &calibration->rig.cameras[camera].lens;
    g_autofree gv_pixel *from = g_new(gv_pixel, marks->len), *to = g_new(gv_pixel, marks->len);
    for (guint k = 0; k < marks->len; k++) {
        const gv_mark *mark = &g_array_index(marks, gv_mark, k);
        from[k] = (gv_pixel){mark->i * calibration->pitch, mark->j * calibration->pitch};
        to[k] = gv_pixel_from((gv_pixel){lens->cx, lens->cy}, mark->at);
    }
    return gv_homography(from, to, (int)marks->len, homography);
}

/* The target's axes are at right angles and of one length, which gives each view two equations in 1 / f². The
 * median is proof against a bad view. */
static double focal_length(const gv_calibration *calibration, int camera) {
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(double));
    for (const gv_shot *shot = calibration->shots; shot < calibration->shots + calibration->shot_count;
         shot++) {
        gv_mat h;
        if (shot->dropped || !view_homography(calibration, shot, camera, &h))
            continue;
        double a = 2 * (h.x.x * h.x.y + h.y.x * h.y.y),
               b = h.x.x * h.x.x + h.y.x * h.y.x - h.x.y * h.x.y - h.y.y * h.y.y;
        double length =
            sqrt(-(a * a + b * b) / (2 * a * h.z.x * h.z.y + b * (h.z.x * h.z.x - h.z.y * h.z.y)));
        g_array_append_val(lengths, length);
    }
    gv_sort_finite(lengths);
    return gv_quantile(lengths, 0.5);
}

static gv_rigid pose_of(gv_mat homography, double focal) {
    gv_mat columns = gv_transposed(
        (gv_mat){gv_scaled(homography.x, 1 / focal), gv_scaled(homography.y, 1 / focal), homography.z});
    double scale = 2 / (gv_norm(columns.x) + gv_norm(columns.y));
    return (gv_rigid){gv_transposed(gv_axes_about(gv_cross(columns.x, columns.y), columns.x)),
                      gv_scaled(columns.z, scale)};
}

static double degrees_between(const gv_rigid *a, const gv_rigid *b) {
    return gv_rotation_degrees(gv_rigid_between(a, b).rotation);
}

/* Takes the pair's motion that is nearest to all the others. */
static void choose_motion(gv_calibration *calibration, const gv_rigid *motions) {
    gv_shot *shots = calibration->shots;
    double least = INFINITY;
    for (int a = 0; a < calibration->shot_count; a++) {
        double sum = 0;
        for (int b = 0; b < calibration->shot_count; b++)
            sum += shots[b].dropped ? 0 : degrees_between(&motions[a], &motions[b]);
        if (!shots[a].dropped && sum < least)
            least = sum, calibration->rig.motion = motions[a];
    }
    for (int a = 0; a < calibration->shot_count; a++)
        if (!shots[a].dropped &&
            degrees_between(&motions[a], &calibration->rig.motion) > MOST_DISAGREEMENT_DEGREES)
            shots[a].dropped = "its two images do not show one pose";
}

bool gv_calibration_start(gv_calibration *calibration, gv_bundle *bundle, GError **error) {
    gv_rig *rig = &calibration->rig;
    rig->motion = (gv_rigid){GV_IDENTITY, {}};
    for (int camera = 0; camera < rig->count; camera++) {
        gv_rig_camera *own = &rig->cameras[camera];
        own->lens = (gv_lens){true, .cx = (own->width - 1) / 2.0, .cy = (own->height - 1) / 2.0};
        own->lens.fx = own->lens.fy = focal_length(calibration, camera);
        if (!(own->lens.fx > 0))
            return gv_fail(error, GV_ERROR_INVALID,
                           "these poses cannot fix camera %d's focal length; " GV_TILT_ADVICE, camera);
    }
    g_autofree gv_rigid *motions = g_new0(gv_rigid, calibration->shot_count);
    for (int k = 0; k < calibration->shot_count; k++) {
        gv_shot *shot = &calibration->shots[k];
        gv_rigid poses[2] = {};
        for (int camera = 0; camera < rig->count && !shot->dropped; camera++) {
            gv_mat homography;
            if (view_homography(calibration, shot, camera, &homography))
                poses[camera] = pose_of(homography, rig->cameras[camera].lens.fx);
            else
                shot->dropped = "its marks lie on a line";
        }
        bundle->poses[k] = poses[0];
        motions[k] = gv_rigid_between(&poses[0], &poses[1]);
    }
    if (rig->count == 2)
        choose_motion(calibration, motions);
    bundle->rig = *rig;
    return true;
}
