/* Levenberg-Marquardt, with the points eliminated one by one, so that the dense system holds only the rig and
 * the poses. */
#include "stereo/calibrate/bundle.h"

#include "stereo/calibrate/dense.h"

#include <string.h>

enum { MOST_ROUNDS = 100, POSE = 6, OWN = GV_FIT_CAMERA + 2 * POSE };

/* Huber's bend, in pixels; and how far from the middle a principal point is expected, in image widths. */
constexpr double FAR_MISS = 1;
constexpr double CENTRE_SPREAD = 0.1;

static double *unknown(gv_rig_camera *camera, int index) {
    gv_lens *lens = &camera->lens;
    double *const matrix[] = {&lens->fx, &lens->fy, &lens->cx, &lens->cy};
    return index < GV_FIT_DISTORTION ? matrix[index] : &lens->coefficients[index - GV_FIT_DISTORTION];
}

static bool is_fitted(const gv_bundle *bundle, int index) {
    int term = index % GV_FIT_CAMERA - GV_FIT_DISTORTION;
    if (index >= GV_FIT_CAMERA && index < GV_FIT_RIG && bundle->rig.count == 1)
        return false;
    return index >= GV_FIT_TURN || term < 0 || (bundle->terms >> term & 1);
}

static gv_rigid to_camera(const gv_bundle *bundle, int camera) {
    return camera ? bundle->rig.motion : (gv_rigid){GV_IDENTITY, {}};
}

gv_pixel gv_bundle_miss(const gv_bundle *bundle, const gv_observation *observation) {
    gv_rigid onward = to_camera(bundle, observation->camera);
    gv_vec point =
        gv_move(&onward, gv_move(&bundle->poses[observation->pose], bundle->points[observation->point]));
    gv_pixel predicted = gv_rig_project(&bundle->rig.cameras[observation->camera], point);
    return (gv_pixel){observation->at.x - predicted.x, observation->at.y - predicted.y};
}

static double centre_weight(const gv_bundle *bundle, const gv_rig_camera *camera) {
    return pow(bundle->noise / (CENTRE_SPREAD * camera->width), 2);
}

static gv_pixel to_middle(const gv_rig_camera *camera) {
    return (gv_pixel){(camera->width - 1) / 2.0 - camera->lens.cx,
                      (camera->height - 1) / 2.0 - camera->lens.cy};
}

static double point_weight(const gv_bundle *bundle) {
    return pow(bundle->noise / bundle->tolerance, 2);
}

static double cost_of(const gv_bundle *bundle) {
    double cost = 0;
    for (guint k = 0; k < bundle->observations->len; k++) {
        gv_pixel miss = gv_bundle_miss(bundle, &g_array_index(bundle->observations, gv_observation, k));
        double length = hypot(miss.x, miss.y);
        cost += length < FAR_MISS ? length * length : FAR_MISS * (2 * length - FAR_MISS);
    }
    for (const gv_rig_camera *camera = bundle->rig.cameras; camera < bundle->rig.cameras + bundle->rig.count;
         camera++)
        cost += centre_weight(bundle, camera) * pow(hypot(to_middle(camera).x, to_middle(camera).y), 2);
    for (int k = 0; k < bundle->point_count && bundle->tolerance > 0; k++)
        cost += point_weight(bundle) * pow(gv_norm(gv_minus(bundle->points[k], bundle->nominal[k])), 2);
    return cost;
}

/* The derivatives of a prediction's x and y. */
typedef struct {
    int index[OWN]; /* rising */
    double by[2][OWN];
    gv_vec by_point[2];
} derivatives;

static void put_motion(double *by, gv_vec turned, gv_vec slope) {
    gv_vec turn = gv_cross(turned, slope);
    memcpy(by, (double[POSE]){turn.x, turn.y, turn.z, slope.x, slope.y, slope.z}, POSE * sizeof *by);
}

static derivatives differentiate(const gv_bundle *bundle, const gv_observation *seen) {
    derivatives d = {};
    const gv_rigid *pose = &bundle->poses[seen->pose], onward = to_camera(bundle, seen->camera);
    gv_rig_camera camera = bundle->rig.cameras[seen->camera];
    gv_vec turned = gv_apply(pose->rotation, bundle->points[seen->point]);
    gv_vec point = gv_move(&onward, gv_along(turned, 1, pose->shift));
    gv_pixel at = gv_rig_project(&camera, point);
    for (int k = 0; k < GV_FIT_CAMERA; k++) { /* the projection is linear in each */
        gv_rig_camera changed = camera;
        *unknown(&changed, k) += 1;
        gv_pixel moved = gv_rig_project(&changed, point);
        d.index[k] = seen->camera * GV_FIT_CAMERA + k;
        if (is_fitted(bundle, d.index[k]))
            d.by[0][k] = moved.x - at.x, d.by[1][k] = moved.y - at.y;
    }
    double h = 1e-7 * point.z;
    gv_pixel right = gv_rig_project(&camera, gv_along(point, h, (gv_vec){.x = 1}));
    gv_pixel down = gv_rig_project(&camera, gv_along(point, h, (gv_vec){.y = 1}));
    gv_vec slopes[2] = {{(right.x - at.x) / h, (down.x - at.x) / h, 0},
                        {(right.y - at.y) / h, (down.y - at.y) / h, 0}};
    for (int axis = 0; axis < 2; axis++) {
        slopes[axis].z = -gv_dot(slopes[axis], point) / point.z; /* nothing changes along the ray */
        gv_vec before = gv_apply(gv_transposed(onward.rotation), slopes[axis]);
        if (seen->camera)
            put_motion(d.by[axis] + GV_FIT_CAMERA, gv_minus(point, onward.shift), slopes[axis]);
        put_motion(d.by[axis] + GV_FIT_CAMERA + POSE, turned, before);
        d.by_point[axis] = gv_apply(gv_transposed(pose->rotation), before);
    }
    for (int k = 0; k < POSE; k++) {
        d.index[GV_FIT_CAMERA + k] = GV_FIT_TURN + k;
        d.index[GV_FIT_CAMERA + POSE + k] = GV_FIT_RIG + POSE * seen->pose + k;
    }
    return d;
}

typedef struct {
    int n;
    double *matrix, *step; /* the step begins as the right-hand side */
    gv_vec *links;         /* n for each point */
    gv_mat *blocks;        /* each point's own, and later its inverse */
    gv_vec *pulls;
} equations;

static void clear_equations(equations *system) {
    g_free(system->matrix);
    g_free(system->step);
    g_free(system->links);
    g_free(system->blocks);
    g_free(system->pulls);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(equations, clear_equations)

static void add_observation(equations *system, const gv_bundle *bundle, const gv_observation *seen) {
    derivatives d = differentiate(bundle, seen);
    gv_pixel miss = gv_bundle_miss(bundle, seen);
    double weight = MIN(1, FAR_MISS / hypot(miss.x, miss.y));
    gv_vec *links = system->links + (size_t)seen->point * system->n;
    for (int axis = 0; axis < 2; axis++) {
        double residual = axis ? miss.y : miss.x;
        for (int a = 0; a < OWN; a++) {
            double by = weight * d.by[axis][a], *row = system->matrix + (size_t)d.index[a] * system->n;
            system->step[d.index[a]] += by * residual;
            links[d.index[a]] = gv_along(links[d.index[a]], by, d.by_point[axis]);
            for (int b = 0; b <= a; b++)
                row[d.index[b]] += by * d.by[axis][b];
        }
        system->blocks[seen->point] = gv_add_outer(system->blocks[seen->point], weight, d.by_point[axis]);
        system->pulls[seen->point] =
            gv_along(system->pulls[seen->point], weight * residual, d.by_point[axis]);
    }
}

static void eliminate_point(equations *system, const gv_bundle *bundle, int point) {
    double weight = point_weight(bundle);
    gv_mat *block = &system->blocks[point];
    block->x.x += weight, block->y.y += weight, block->z.z += weight;
    *block = gv_inverse(*block);
    system->pulls[point] =
        gv_along(system->pulls[point], weight, gv_minus(bundle->nominal[point], bundle->points[point]));
    const gv_vec *links = system->links + (size_t)point * system->n;
    for (int a = 0; a < system->n; a++) {
        gv_vec through = gv_apply(*block, links[a]);
        if (gv_dot(through, through) == 0)
            continue;
        system->step[a] -= gv_dot(through, system->pulls[point]);
        for (int b = 0; b <= a; b++)
            system->matrix[(size_t)a * system->n + b] -= gv_dot(through, links[b]);
    }
}

/* Leaves the matrix factored. */
static bool form_equations(equations *system, const gv_bundle *bundle, double damping) {
    size_t n = GV_FIT_RIG + POSE * bundle->pose_count, points = bundle->point_count;
    *system = (equations){(int)n,
                          g_new0(double, n *n),
                          g_new0(double, n),
                          g_new0(gv_vec, n * points),
                          g_new0(gv_mat, points),
                          g_new0(gv_vec, points)};
    for (guint k = 0; k < bundle->observations->len; k++)
        add_observation(system, bundle, &g_array_index(bundle->observations, gv_observation, k));
    for (int k = 0; k < 2 * bundle->rig.count; k++) {
        const gv_rig_camera *camera = &bundle->rig.cameras[k / 2];
        size_t index = k / 2 * GV_FIT_CAMERA + GV_FIT_CX + k % 2;
        system->matrix[index * (n + 1)] += centre_weight(bundle, camera);
        system->step[index] +=
            centre_weight(bundle, camera) * (k % 2 ? to_middle(camera).y : to_middle(camera).x);
    }
    for (int point = 0; point < bundle->point_count && bundle->tolerance > 0; point++)
        eliminate_point(system, bundle, point);
    for (size_t k = 0; k < n; k++) { /* what nothing observes stays as it is */
        double *diagonal = &system->matrix[k * (n + 1)];
        *diagonal = *diagonal == 0 ? 1 : *diagonal * (1 + damping);
    }
    return gv_dense_factor(system->matrix, system->n);
}

static void nudge(gv_rigid *motion, const double step[POSE]) {
    motion->rotation = gv_product(gv_rotation((gv_vec){step[0], step[1], step[2]}), motion->rotation);
    motion->shift = gv_along(motion->shift, 1, (gv_vec){step[3], step[4], step[5]});
}

static bool take_step(gv_bundle *bundle, double damping) {
    g_auto(equations) system = {};
    if (!form_equations(&system, bundle, damping))
        return false;
    gv_dense_solve(system.matrix, system.n, system.step);
    for (int k = 0; k < GV_FIT_TURN; k++)
        *unknown(&bundle->rig.cameras[k / GV_FIT_CAMERA], k % GV_FIT_CAMERA) += system.step[k];
    nudge(&bundle->rig.motion, system.step + GV_FIT_TURN);
    for (int k = 0; k < bundle->pose_count; k++)
        nudge(&bundle->poses[k], system.step + GV_FIT_RIG + POSE * k);
    for (int point = 0; point < bundle->point_count && bundle->tolerance > 0; point++) {
        gv_vec pull = system.pulls[point];
        for (int k = 0; k < system.n; k++)
            pull = gv_along(pull, -system.step[k], system.links[(size_t)point * system.n + k]);
        bundle->points[point] = gv_along(bundle->points[point], 1, gv_apply(system.blocks[point], pull));
    }
    return true;
}

double gv_bundle_adjust(gv_bundle *bundle) {
    size_t pose_bytes = bundle->pose_count * sizeof(gv_rigid),
           point_bytes = bundle->point_count * sizeof(gv_vec);
    double cost = cost_of(bundle), damping = 1e-8;
    for (int round = 0; round < MOST_ROUNDS && damping < 1e4; round++) {
        gv_rig rig = bundle->rig;
        g_autofree void *poses = g_memdup2(bundle->poses, pose_bytes),
                        *points = g_memdup2(bundle->points, point_bytes);
        double next = take_step(bundle, damping) ? cost_of(bundle) : NAN;
        bool settled = fabs(next - cost) < 1e-6 * cost;
        if (next < cost) {
            cost = next;
            damping /= 10;
        } else {
            bundle->rig = rig;
            memcpy(bundle->poses, poses, pose_bytes);
            memcpy(bundle->points, points, point_bytes);
            damping = MAX(damping, 1e-10) * 10;
        }
        if (settled)
            break;
    }
    return cost;
}

bool gv_bundle_covariance(const gv_bundle *bundle, double covariance[GV_FIT_RIG][GV_FIT_RIG]) {
    g_auto(equations) system = {};
    if (!form_equations(&system, bundle, 0))
        return false;
    for (int a = 0; a < GV_FIT_RIG; a++) {
        memset(system.step, 0, system.n * sizeof *system.step);
        system.step[a] = is_fitted(bundle, a) ? bundle->noise * bundle->noise : 0;
        gv_dense_solve(system.matrix, system.n, system.step);
        memcpy(covariance[a], system.step, sizeof covariance[a]);
    }
    return true;
}
