/* One or two calibrated cameras, in OpenCV's convention and in millimetres. Plain values, for the host and
 * for kernels. */
#pragma once

#include "compute/dic/lens.h"
#include "compute/geometry/space.h"

/* Places in a lens's coefficients. */
enum { GV_K1, GV_K2, GV_P1, GV_P2, GV_K3, GV_K4, GV_K5, GV_K6, GV_S1, GV_S2, GV_S3, GV_S4 };

typedef struct {
    double x, y;
} gv_pixel;

typedef struct {
    gv_lens lens;
    double skew;
    int width, height; /* 0 where unknown */
} gv_rig_camera;

typedef struct {
    int count;
    gv_rig_camera cameras[2];
    gv_rigid motion; /* from camera 0's frame to camera 1's */
} gv_rig;

/* Where a point of the camera's own frame is seen. */
GV_INLINE gv_pixel gv_rig_project(const gv_rig_camera *camera, gv_vec point) {
    const gv_lens *lens = &camera->lens;
    const double *k = lens->coefficients;
    double a = point.x / point.z, b = point.y / point.z, r2 = a * a + b * b;
    double radial = (1 + r2 * (k[GV_K1] + r2 * (k[GV_K2] + r2 * k[GV_K3]))) /
                    (1 + r2 * (k[GV_K4] + r2 * (k[GV_K5] + r2 * k[GV_K6])));
    double x =
        a * radial + 2 * k[GV_P1] * a * b + k[GV_P2] * (r2 + 2 * a * a) + r2 * (k[GV_S1] + r2 * k[GV_S2]);
    double y =
        b * radial + 2 * k[GV_P2] * a * b + k[GV_P1] * (r2 + 2 * b * b) + r2 * (k[GV_S3] + r2 * k[GV_S4]);
    return (gv_pixel){lens->fx * x + camera->skew * y + lens->cx, lens->fy * y + lens->cy};
}

/* The point at z = 1 that is seen there; NaN where the lens model has none. */
GV_INLINE gv_vec gv_rig_ray(const gv_rig_camera *camera, gv_pixel pixel) {
    const gv_lens *lens = &camera->lens;
    double x = pixel.x - camera->skew * (pixel.y - lens->cy) / lens->fy, y = pixel.y;
    gv_lens_undistort(lens, &x, &y);
    return (gv_vec){(x - lens->cx) / lens->fx, (y - lens->cy) / lens->fy, 1};
}

GV_INLINE gv_vec gv_rig_second_centre(const gv_rig *rig) {
    return gv_scaled(gv_apply(gv_transposed(rig->motion.rotation), rig->motion.shift), -1);
}

typedef struct {
    gv_vec point;    /* in camera 0's frame, halfway between the rays */
    double epipolar; /* the signed distance, in camera 1's pixels, from the line of camera 0's ray */
    bool in_front;   /* of both cameras */
} gv_sighting;

GV_INLINE gv_sighting gv_rig_triangulate(const gv_rig *rig, gv_pixel first, gv_pixel second) {
    const gv_rig_camera *other = &rig->cameras[1];
    gv_vec a = gv_rig_ray(&rig->cameras[0], first), seen = gv_rig_ray(other, second);
    gv_vec line = gv_cross(rig->motion.shift, gv_apply(rig->motion.rotation, a));
    double by_x = line.x / other->lens.fx, by_y = (line.y - other->skew * by_x) / other->lens.fy;

    gv_vec b = gv_apply(gv_transposed(rig->motion.rotation), seen), centre = gv_rig_second_centre(rig);
    gv_vec across = gv_cross(a, b);
    gv_vec scaled = gv_scaled(across, 1 / gv_dot(across, across));
    double depth = gv_dot(gv_cross(centre, b), scaled), other_depth = gv_dot(gv_cross(centre, a), scaled);
    return (gv_sighting){gv_scaled(gv_along(gv_along(centre, other_depth, b), depth, a), 0.5),
                         copysign(1.0, by_y) * gv_dot(line, seen) / sqrt(by_x * by_x + by_y * by_y),
                         depth > 0 && other_depth > 0};
}

GV_INLINE bool gv_sighting_is_credible(const gv_sighting *sighting, double max_epipolar) {
    return sighting->in_front && fabs(sighting->epipolar) <= max_epipolar;
}

/* The variance of a triangulated point along each row of `axes`, from that of each camera's match. The point
 * solves (P₀ + P₁) X = P₀ c₀ + P₁ c₁, where P projects across a ray and c lies on it. */
GV_INLINE gv_vec gv_rig_variance(const gv_rig *rig, gv_vec point, double first_px2, double second_px2,
                                 const gv_mat *axes) {
    const gv_vec rays[2] = {point, gv_minus(point, gv_rig_second_centre(rig))};
    const double pixels[2] = {first_px2, second_px2},
                 ranges[2] = {gv_dot(rays[0], rays[0]), gv_dot(rays[1], rays[1])};
    gv_mat normal = {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}};
    for (int i = 0; i < 2; i++)
        normal = gv_add_outer(normal, -1 / ranges[i], rays[i]);
    gv_mat gain = gv_product(*axes, gv_inverse(normal));
    gv_vec variance = {};
    for (int i = 0; i < 2; i++) {
        gv_vec x = gv_cross(gain.x, rays[i]), y = gv_cross(gain.y, rays[i]), z = gv_cross(gain.z, rays[i]);
        const gv_lens *lens = &rig->cameras[i].lens;
        variance = gv_along(variance, pixels[i] / (lens->fx * lens->fy),
                            (gv_vec){gv_dot(x, x), gv_dot(y, y), gv_dot(z, z)});
    }
    return variance;
}
