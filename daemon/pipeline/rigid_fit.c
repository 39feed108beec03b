/* Horn's method: the rotation's quaternion is the leading eigenvector of a symmetric matrix. */
#include "pipeline/rigid_fit.h"

#include <string.h>

static gv_mat add_product(gv_mat m, gv_vec a, gv_vec b) {
    return (gv_mat){gv_along(m.x, a.x, b), gv_along(m.y, a.y, b), gv_along(m.z, a.z, b)};
}

void gv_rigid_fit_add(gv_rigid_fit *fit, gv_vec from, gv_vec to) {
    if (!isfinite(gv_dot(from, to)))
        return;
    fit->count++;
    fit->from = gv_along(fit->from, 1, from);
    fit->to = gv_along(fit->to, 1, to);
    fit->products = add_product(fit->products, from, to);
}

/* Of a matrix with no negative eigenvalue. Each squaring doubles the lead of the greatest. */
static void leading_vector(double m[4][4], double vector[4]) {
    enum { SQUARINGS = 40 };
    for (int round = 0; round < SQUARINGS; round++) {
        double trace = m[0][0] + m[1][1] + m[2][2] + m[3][3], square[4][4] = {};
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                for (int k = 0; k < 4; k++)
                    square[i][j] += m[i][k] / trace * (m[k][j] / trace);
        memcpy(m, square, sizeof square);
    }
    int best = 0;
    for (int i = 1; i < 4; i++)
        best = m[i][i] > m[best][best] ? i : best;
    memcpy(vector, m[best], sizeof m[best]);
}

gv_rigid gv_rigid_fit_solve(const gv_rigid_fit *fit) {
    if (fit->count < 3)
        return (gv_rigid){GV_IDENTITY, {NAN, NAN, NAN}};
    gv_vec from = gv_scaled(fit->from, 1 / fit->count), to = gv_scaled(fit->to, 1 / fit->count);
    gv_mat s = add_product(fit->products, gv_scaled(from, -fit->count), to);
    gv_vec skew = gv_scaled(gv_rotation_axis(s), -1);
    double lift = 2 * sqrt(gv_dot(s.x, s.x) + gv_dot(s.y, s.y) + gv_dot(s.z, s.z));
    double trace = s.x.x + s.y.y + s.z.z, xy = s.x.y + s.y.x, xz = s.x.z + s.z.x, yz = s.y.z + s.z.y, q[4];
    double horn[4][4] = {{lift + trace, skew.x, skew.y, skew.z},
                         {skew.x, lift + 2 * s.x.x - trace, xy, xz},
                         {skew.y, xy, lift + 2 * s.y.y - trace, yz},
                         {skew.z, xz, yz, lift + 2 * s.z.z - trace}};
    leading_vector(horn, q);
    gv_vec axis = {q[1], q[2], q[3]};
    double sine = gv_norm(axis);
    gv_mat rotation = gv_rotation(gv_scaled(axis, sine > 0 ? 2 * atan2(sine, q[0]) / sine : 0));
    return (gv_rigid){rotation, gv_minus(to, gv_apply(rotation, from))};
}
