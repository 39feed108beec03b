#include "source/curved_specimen.h"

/* Cameras whose axes hardly meet are given a specimen at this share of the view's width in disparity. */
constexpr double PARALLEL_DISPARITY = 0.2;
constexpr double LEAST_DEGREES = 2;

typedef struct {
    const gv_curved_specimen *curved;
    const gv_rig_camera *camera;
    gv_mat rotation; /* from the camera's frame to camera 0's */
    gv_vec eye;      /* from the middle of the cylinder's axis */
    gv_position middle;
} viewpoint;

gv_curved_specimen gv_curved_specimen_of(const gv_rig *rig, const gv_simulator_params *params) {
    const gv_lens *first = &rig->cameras[0].lens, *second = &rig->cameras[1].lens;
    gv_sighting crossing =
        gv_rig_triangulate(rig, (gv_pixel){first->cx, first->cy}, (gv_pixel){second->cx, second->cy});
    bool converge = crossing.in_front && rig->motion.rotation.z.z < cos(LEAST_DEGREES * G_PI / 180);
    double distance = converge
                          ? crossing.point.z
                          : gv_norm(rig->motion.shift) * first->fx / (PARALLEL_DISPARITY * params->width);
    double scale = distance / first->fx;
    return (gv_curved_specimen){*rig, distance, scale, scale * params->height / (params->bend * G_PI / 180),
                                scale * params->lift};
}

/* A ray that passes the cylinder by shows the material at its edge. */
static gv_position trace(const void *data, gv_position pixel) {
    const viewpoint *from = data;
    double radius = from->curved->radius, scale = from->curved->mm_per_px;
    gv_vec eye = from->eye,
           ray = gv_apply(from->rotation, gv_rig_ray(from->camera, (gv_pixel){pixel.x, pixel.y}));
    double a = ray.y * ray.y + ray.z * ray.z, b = eye.y * ray.y + eye.z * ray.z;
    double c = eye.y * eye.y + eye.z * eye.z - radius * radius;
    gv_vec hit = gv_along(eye, (-b - sqrt(fmax(b * b - a * c, 0))) / a, ray);
    if (!isfinite(hit.x))
        return from->middle;
    return (gv_position){from->middle.x + hit.x / scale,
                         from->middle.y + radius * atan2(hit.y, -hit.z) / scale};
}

void gv_curved_specimen_render(const gv_curved_specimen *curved, const gv_specimen *specimen, int64_t frame,
                               void *pixels) {
    gv_pose pose = gv_specimen_pose(specimen, frame);
    gv_image pair = {gv_specimen_layout(specimen), pixels};
    gv_vec axis = {0, 0,
                   curved->distance + curved->radius - curved->lift * gv_specimen_load(specimen, frame)};
    for (int view = 0; view < 2; view++) {
        gv_rigid motion = view ? curved->rig.motion : (gv_rigid){GV_IDENTITY, {}};
        gv_mat back = gv_transposed(motion.rotation);
        viewpoint from = {curved,
                          &curved->rig.cameras[view],
                          back,
                          gv_along(gv_scaled(axis, -1), -1, gv_apply(back, motion.shift)),
                          {pose.centre_x, pose.centre_y}};
        gv_specimen_render_through(specimen, &pose, &(gv_sight){trace, &from}, (uint32_t)(2 * frame + view),
                                   gv_image_view(&pair, view).data);
    }
}
