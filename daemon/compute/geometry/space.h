/* Vectors, matrices and rigid motions in three dimensions, for the host and for kernels. */
#pragma once

#include "compute/common.h"

typedef struct {
    double x, y, z;
} gv_vec;

typedef struct {
    gv_vec x, y, z; /* its rows */
} gv_mat;

/* Takes X to rotation X + shift. */
typedef struct {
    gv_mat rotation;
    gv_vec shift;
} gv_rigid;

#define GV_IDENTITY ((gv_mat){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})

GV_INLINE gv_vec gv_scaled(gv_vec a, double factor) {
    return (gv_vec){a.x * factor, a.y * factor, a.z * factor};
}

/* a + factor b */
GV_INLINE gv_vec gv_along(gv_vec a, double factor, gv_vec b) {
    return (gv_vec){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

GV_INLINE gv_vec gv_minus(gv_vec a, gv_vec b) {
    return gv_along(a, -1, b);
}

GV_INLINE double gv_dot(gv_vec a, gv_vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

GV_INLINE gv_vec gv_cross(gv_vec a, gv_vec b) {
    return (gv_vec){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

GV_INLINE double gv_norm(gv_vec a) {
    return sqrt(gv_dot(a, a));
}

GV_INLINE gv_vec gv_unit(gv_vec a) {
    return gv_scaled(a, 1 / gv_norm(a));
}

GV_INLINE gv_vec gv_apply(gv_mat m, gv_vec a) {
    return (gv_vec){gv_dot(m.x, a), gv_dot(m.y, a), gv_dot(m.z, a)};
}

GV_INLINE gv_mat gv_transposed(gv_mat m) {
    return (gv_mat){{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

GV_INLINE gv_mat gv_product(gv_mat a, gv_mat b) {
    gv_mat t = gv_transposed(b);
    return (gv_mat){gv_apply(t, a.x), gv_apply(t, a.y), gv_apply(t, a.z)};
}

/* m + factor a aᵀ */
GV_INLINE gv_mat gv_add_outer(gv_mat m, double factor, gv_vec a) {
    return (gv_mat){gv_along(m.x, factor * a.x, a), gv_along(m.y, factor * a.y, a),
                    gv_along(m.z, factor * a.z, a)};
}

/* The inverse times the determinant. */
GV_INLINE gv_mat gv_adjugate(gv_mat m) {
    return gv_transposed((gv_mat){gv_cross(m.y, m.z), gv_cross(m.z, m.x), gv_cross(m.x, m.y)});
}

GV_INLINE gv_mat gv_inverse(gv_mat m) {
    gv_mat a = gv_adjugate(m);
    double factor = 1 / gv_dot(m.x, gv_cross(m.y, m.z));
    return (gv_mat){gv_scaled(a.x, factor), gv_scaled(a.y, factor), gv_scaled(a.z, factor)};
}

/* Right-handed unit axes, as rows: z along the normal, and x along the projection of `towards`. */
GV_INLINE gv_mat gv_axes_about(gv_vec normal, gv_vec towards) {
    gv_vec z = gv_unit(normal), x = gv_unit(gv_along(towards, -gv_dot(towards, z), z));
    return (gv_mat){x, gv_cross(z, x), z};
}

/* About the vector, by its length in radians. */
GV_INLINE gv_mat gv_rotation(gv_vec turn) {
    double angle = gv_norm(turn), c = cos(angle);
    gv_vec axis = angle > 0 ? gv_scaled(turn, 1 / angle) : turn, s = gv_scaled(axis, sin(angle));
    return gv_add_outer((gv_mat){{c, -s.z, s.y}, {s.z, c, -s.x}, {-s.y, s.x, c}}, 1 - c, axis);
}

/* A rotation's axis, times twice the sine of its angle. */
GV_INLINE gv_vec gv_rotation_axis(gv_mat m) {
    return (gv_vec){m.z.y - m.y.z, m.x.z - m.z.x, m.y.x - m.x.y};
}

GV_INLINE double gv_rotation_degrees(gv_mat m) {
    return atan2(gv_norm(gv_rotation_axis(m)), m.x.x + m.y.y + m.z.z - 1) * 180 / M_PI;
}

GV_INLINE gv_vec gv_move(const gv_rigid *motion, gv_vec a) {
    return gv_along(gv_apply(motion->rotation, a), 1, motion->shift);
}

/* From the frame that `first` leads to, to the one that `second` leads to. */
GV_INLINE gv_rigid gv_rigid_between(const gv_rigid *first, const gv_rigid *second) {
    gv_mat rotation = gv_product(second->rotation, gv_transposed(first->rotation));
    return (gv_rigid){rotation, gv_minus(second->shift, gv_apply(rotation, first->shift))};
}
