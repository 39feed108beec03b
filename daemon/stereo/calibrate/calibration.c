#include "stereo/calibrate/calibration.h"

#include "base/quantile.h"

/* A pose or a mark is bad if it misses by this many times the usual, and by more than the second figure, in
 * pixels. */
constexpr double BAD_POSE = 3;
constexpr double LEAST_BAD_POSE = 0.1;
constexpr double BAD_MARK = 6;
constexpr double LEAST_BAD_MARK = 0.1;
/* A further term of distortion must take this share off the cost, and far more than noise would, since
 * neighbouring marks err alike. */
constexpr double LEAST_GAIN = 0.02;
constexpr double GAIN_OVER_NOISE = 50;
/* What is refused: the error in pixels, the focal length's relative deviation, and the poses' spread. */
constexpr double MOST_RMS = 1.5;
constexpr double MOST_FOCAL_DEVIATION = 0.02;
constexpr double LEAST_TILT_DEGREES = 5;
/* In pixels. Marks have biases of about this size that no residual shows, as from distortion across a dot. */
constexpr double LEAST_NOISE = 0.01;
/* In pitches. */
constexpr double FIRST_TOLERANCE = 0.01;
constexpr double LEAST_TOLERANCE = 1e-5;

static void clear_bundle(gv_bundle *bundle) {
    g_free(bundle->poses);
    g_free(bundle->points);
    g_free(bundle->nominal);
    g_array_unref(bundle->observations);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_bundle, clear_bundle)

static void gather(const gv_calibration *calibration, gv_bundle *bundle) {
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GArray *nominal = g_array_new(false, false, sizeof(gv_vec));
    for (int view = 0; view < calibration->shot_count * calibration->rig.count; view++) {
        int pose = view / calibration->rig.count, camera = view % calibration->rig.count;
        const GArray *marks = calibration->shots[pose].marks[camera];
        for (guint k = 0; !calibration->shots[pose].dropped && k < marks->len; k++) {
            const gv_mark *mark = &g_array_index(marks, gv_mark, k);
            g_autofree char *key = g_strdup_printf("%d %d", mark->i, mark->j);
            guint *number = g_hash_table_lookup(numbers, key);
            if (!number) {
                number = g_memdup2(&nominal->len, sizeof *number);
                g_hash_table_insert(numbers, g_steal_pointer(&key), number);
                g_array_append_vals(
                    nominal, &(gv_vec){mark->i * calibration->pitch, mark->j * calibration->pitch, 0}, 1);
            }
            gv_observation observation = {pose, camera, (int)*number, mark->at};
            g_array_append_val(bundle->observations, observation);
        }
    }
    bundle->point_count = (int)nominal->len;
    bundle->nominal = (gv_vec *)g_array_free(nominal, false);
    bundle->points = g_memdup2(bundle->nominal, bundle->point_count * sizeof(gv_vec));
}

static bool check_count(const gv_calibration *calibration, GError **error) {
    int used = 0;
    for (int k = 0; k < calibration->shot_count; k++)
        used += !calibration->shots[k].dropped;
    return used >= GV_LEAST_POSES ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%d of %d poses of the target can be used, and at least %d are needed", used,
                   calibration->shot_count, GV_LEAST_POSES);
}

/* Notes the errors, and the noise that they show once the unknowns have had their share. */
static void measure(gv_calibration *calibration, gv_bundle *bundle) {
    g_autofree double *sums = g_new0(double, 2 * bundle->pose_count),
                      *counts = g_new0(double, 2 * bundle->pose_count);
    double total = 0, count = bundle->observations->len;
    for (guint k = 0; k < bundle->observations->len; k++) {
        const gv_observation *seen = &g_array_index(bundle->observations, gv_observation, k);
        gv_pixel miss = gv_bundle_miss(bundle, seen);
        sums[2 * seen->pose + seen->camera] += gv_pixel_dot(miss, miss);
        counts[2 * seen->pose + seen->camera]++;
        total += gv_pixel_dot(miss, miss);
    }
    for (int view = 0; view < 2 * bundle->pose_count; view++)
        if (counts[view] > 0)
            calibration->shots[view / 2].rms[view % 2] = sqrt(sums[view] / counts[view]);
    double unknowns =
        GV_FIT_RIG + 6 * bundle->pose_count + (bundle->tolerance > 0 ? 3 * bundle->point_count : 0);
    calibration->rms = sqrt(total / count);
    bundle->noise = MAX(sqrt(total / MAX(2 * count - unknowns, count / 2)), LEAST_NOISE);
}

static double adjust(gv_calibration *calibration, gv_bundle *bundle) {
    double cost = gv_bundle_adjust(bundle);
    measure(calibration, bundle);
    return cost;
}

/* Removes the observations of dropped poses, and those that miss by more than this. */
static void prune(const gv_calibration *calibration, gv_bundle *bundle, double most) {
    for (guint k = bundle->observations->len; k-- > 0;) {
        const gv_observation *seen = &g_array_index(bundle->observations, gv_observation, k);
        if (calibration->shots[seen->pose].dropped || gv_pixel_length(gv_bundle_miss(bundle, seen)) > most)
            g_array_remove_index_fast(bundle->observations, k);
    }
}

static bool drop_bad_poses(gv_calibration *calibration, gv_bundle *bundle, GError **error) {
    while (check_count(calibration, error)) {
        adjust(calibration, bundle);
        g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
        gv_shot *worst = nullptr;
        double most = LEAST_BAD_POSE;
        for (gv_shot *shot = calibration->shots; shot < calibration->shots + calibration->shot_count;
             shot++) {
            double rms = MAX(shot->rms[0], shot->rms[1]);
            if (shot->dropped)
                continue;
            g_array_append_val(errors, rms);
            if (rms > most)
                most = rms, worst = shot;
        }
        gv_sort_finite(errors);
        if (!worst || most <= BAD_POSE * gv_quantile(errors, 0.5))
            return true;
        worst->dropped = "it fits far worse than the others";
        prune(calibration, bundle, INFINITY);
    }
    return false;
}

/* Terms that the images do not call for would only bend the corners that the target never reached. */
static void choose_distortion(gv_calibration *calibration, gv_bundle *bundle) {
    static const unsigned further[] = {1U << GV_K2, 1U << GV_P1 | 1U << GV_P2, 1U << GV_K2 | 1U << GV_K3};
    for (size_t k = 0; k < G_N_ELEMENTS(further); k++) {
        double cost = gv_bundle_adjust(bundle);
        gv_bundle trial = *bundle;
        g_autofree gv_rigid *poses = trial.poses =
            g_memdup2(bundle->poses, bundle->pose_count * sizeof *poses);
        g_autofree gv_vec *points = trial.points =
            g_memdup2(bundle->points, bundle->point_count * sizeof *points);
        trial.terms |= further[k];
        if (cost - gv_bundle_adjust(&trial) >
            MAX(LEAST_GAIN * cost, GAIN_OVER_NOISE * bundle->noise * bundle->noise)) {
            bundle->terms = trial.terms;
            adjust(calibration, bundle);
        }
    }
}

/* The marks are tied to the grid as loosely as they turn out to lie from it, which also keeps its scale. */
static void refine_target(gv_calibration *calibration, gv_bundle *bundle) {
    bundle->tolerance = FIRST_TOLERANCE * calibration->pitch;
    for (int round = 0; round < 3; round++) {
        adjust(calibration, bundle);
        double squares = 0;
        for (int k = 0; k < bundle->point_count; k++)
            squares += pow(gv_norm(gv_minus(bundle->points[k], bundle->nominal[k])), 2);
        calibration->target_error = sqrt(squares / bundle->point_count);
        bundle->tolerance = MAX(calibration->target_error, LEAST_TOLERANCE * calibration->pitch);
    }
}

static double greatest_tilt(const gv_calibration *calibration, const gv_bundle *bundle) {
    double least = 1;
    for (int a = 0; a < bundle->pose_count; a++)
        for (int b = 0; b < a; b++)
            if (!calibration->shots[a].dropped && !calibration->shots[b].dropped)
                least = fmin(least, gv_dot(gv_transposed(bundle->poses[a].rotation).z,
                                           gv_transposed(bundle->poses[b].rotation).z));
    return acos(least) * 180 / M_PI;
}

static double deviation_along(double covariance[GV_FIT_RIG][GV_FIT_RIG], int first, gv_vec direction) {
    const double d[3] = {direction.x, direction.y, direction.z};
    double variance = 0;
    for (int k = 0; k < 9; k++)
        variance += d[k / 3] * covariance[first + k / 3][first + k % 3] * d[k % 3];
    return sqrt(variance) / gv_norm(direction);
}

static bool appraise(gv_calibration *calibration, const gv_bundle *bundle, GError **error) {
    const gv_rig *rig = &bundle->rig;
    if (!(calibration->rms <= MOST_RMS))
        return gv_fail(error, GV_ERROR_INVALID,
                       "the best fit misses the marks by %.2f px; the target must be flat and still, and the "
                       "cameras fixed",
                       calibration->rms);
    double covariance[GV_FIT_RIG][GV_FIT_RIG], tilt = greatest_tilt(calibration, bundle);
    if (tilt < LEAST_TILT_DEGREES || !gv_bundle_covariance(bundle, covariance))
        return gv_fail(error, GV_ERROR_INVALID,
                       "these poses, within %.1f degrees of each other, cannot fix the rig; " GV_TILT_ADVICE,
                       tilt);
    for (int k = 0; k < GV_FIT_RIG; k++)
        calibration->deviations[k] = sqrt(covariance[k][k]);
    for (int camera = 0; camera < rig->count; camera++) {
        double share =
            calibration->deviations[camera * GV_FIT_CAMERA + GV_FIT_FX] / rig->cameras[camera].lens.fx;
        if (!(share >= 0 && share <= MOST_FOCAL_DEVIATION))
            return gv_fail(error, GV_ERROR_INVALID,
                           "these poses cannot fix camera %d's focal length, but to %.0f%%; " GV_TILT_ADVICE,
                           camera, 100 * fabs(share));
    }
    if (rig->count == 2 && gv_norm(rig->motion.shift) < 0.01 * calibration->pitch)
        return gv_fail(error, GV_ERROR_INVALID, "both cameras' images were taken from one place");
    calibration->baseline_deviation = deviation_along(covariance, GV_FIT_SHIFT, rig->motion.shift);
    calibration->angle_deviation =
        deviation_along(covariance, GV_FIT_TURN, gv_rotation_axis(rig->motion.rotation)) * 180 / M_PI;
    calibration->rig = *rig;
    return true;
}

bool gv_calibrate(gv_calibration *calibration, GError **error) {
    g_auto(gv_bundle) bundle = {.pose_count = calibration->shot_count,
                                .poses = g_new0(gv_rigid, calibration->shot_count),
                                .observations = g_array_new(false, false, sizeof(gv_observation)),
                                .terms = 1U << GV_K1,
                                .noise = 0.5};
    if (!check_count(calibration, error) || !gv_calibration_start(calibration, &bundle, error))
        return false;
    gather(calibration, &bundle);
    if (!drop_bad_poses(calibration, &bundle, error))
        return false;
    calibration->rms_unrefined = calibration->rms;
    if (calibration->refines)
        refine_target(calibration, &bundle);
    choose_distortion(calibration, &bundle);
    if (!drop_bad_poses(calibration, &bundle, error))
        return false;
    prune(calibration, &bundle, MAX(BAD_MARK * bundle.noise, LEAST_BAD_MARK));
    if (calibration->refines)
        refine_target(calibration, &bundle);
    adjust(calibration, &bundle);
    return appraise(calibration, &bundle, error);
}
