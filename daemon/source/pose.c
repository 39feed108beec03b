#include "source/pose.h"

#include <math.h>

static double stretch_x(const gv_pose *pose, double x) {
    double neck = pose->neck == 0 ? 0 : pose->neck * pose->neck_width * tanh(x / pose->neck_width);
    return x * (1 + pose->exx) + neck;
}

static double unstretch_x(const gv_pose *pose, double stretched) {
    double x = stretched / (1 + pose->exx + pose->neck);
    for (int i = 0; i < 30 && pose->neck != 0; i++) {
        double slope = 1 + pose->exx + pose->neck / pow(cosh(x / pose->neck_width), 2);
        double step = (stretch_x(pose, x) - stretched) / slope;
        x -= step;
        if (fabs(step) < 1e-6)
            break;
    }
    return x;
}

static gv_position turn(gv_position point, double angle) {
    return (gv_position){point.x * cos(angle) - point.y * sin(angle),
                         point.x * sin(angle) + point.y * cos(angle)};
}

gv_position gv_pose_apply(const gv_pose *pose, gv_position unloaded) {
    gv_position stretched = {stretch_x(pose, unloaded.x - pose->centre_x),
                             (unloaded.y - pose->centre_y) * (1 + pose->eyy)};
    gv_position turned = turn(stretched, pose->angle);
    return (gv_position){turned.x + pose->centre_x + pose->shift_x,
                         turned.y + pose->centre_y + pose->shift_y};
}

gv_position gv_pose_invert(const gv_pose *pose, gv_position seen) {
    gv_position turned = {seen.x - pose->centre_x - pose->shift_x, seen.y - pose->centre_y - pose->shift_y};
    gv_position stretched = turn(turned, -pose->angle);
    return (gv_position){unstretch_x(pose, stretched.x) + pose->centre_x,
                         stretched.y / (1 + pose->eyy) + pose->centre_y};
}

static gv_position displacement(const gv_pose *reference, const gv_pose *now, double dx, double dy) {
    gv_position before = {reference->centre_x + dx, reference->centre_y + dy};
    gv_position after = gv_pose_apply(now, gv_pose_invert(reference, before));
    return (gv_position){after.x - before.x, after.y - before.y};
}

void gv_pose_truth(const gv_pose *reference, const gv_pose *now, gv_attributes *attributes) {
    gv_position centre = displacement(reference, now, 0, 0);
    gv_position left = displacement(reference, now, -0.5, 0);
    gv_position right = displacement(reference, now, 0.5, 0);
    gv_position above = displacement(reference, now, 0, -0.5);
    gv_position below = displacement(reference, now, 0, 0.5);
    double dudx = right.x - left.x;
    double dvdx = right.y - left.y;
    double dudy = below.x - above.x;
    double dvdy = below.y - above.y;
    const struct {
        const char *name;
        double value;
    } members[] = {
        {"truth.x", reference->centre_x},
        {"truth.y", reference->centre_y},
        {"truth.u", centre.x},
        {"truth.v", centre.y},
        {"truth.dudx", dudx},
        {"truth.dudy", dudy},
        {"truth.dvdx", dvdx},
        {"truth.dvdy", dvdy},
        {"truth.exx", dudx + (dudx * dudx + dvdx * dvdx) / 2},
        {"truth.eyy", dvdy + (dudy * dudy + dvdy * dvdy) / 2},
        {"truth.exy", (dudy + dvdx + dudx * dudy + dvdx * dvdy) / 2},
    };
    for (size_t i = 0; i < sizeof members / sizeof members[0]; i++)
        gv_attributes_add_number(attributes, members[i].name, round(members[i].value * 1e9) / 1e9);
}
