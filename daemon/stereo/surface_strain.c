/* Strain in the tangent plane. Shape and displacement are each fitted as a plane over the same grid points,
 * so a rigid motion gives none, however the surface curves. */
#include "compute/dic/kernel/window.h"
#include "stereo/surface_private.h"

/* A neighbour lies across a crack or a step if the two subsets' warps miss each other by this much, in
 * pixels, beyond what their noise and the change of their gradients explain. */
constexpr float LEAST_GAP = 0.3F;

/* Sums over the window, with i and j counting columns and rows from its centre. */
typedef struct {
    double n, i, j, ii, ij, jj;
    gv_vec place[3], moved[3]; /* times 1, i and j */
} window_sums;

static bool continuous(const gv_matches *m, int a, int b, float x, float y) {
    float own_u = m->ux[a] * x + m->uy[a] * y, own_v = m->vx[a] * x + m->vy[a] * y;
    float their_u = m->ux[b] * x + m->uy[b] * y, their_v = m->vx[b] * x + m->vy[b] * y;
    float miss =
        fabsf(m->u[b] - m->u[a] - (own_u + their_u) / 2) + fabsf(m->v[b] - m->v[a] - (own_v + their_v) / 2);
    return miss <= LEAST_GAP + 4 * (m->uncertainty[a] + m->uncertainty[b]) +
                       (fabsf(own_u - their_u) + fabsf(own_v - their_v)) / 2;
}

static bool no_gap_before(const gv_surface *self, int index, int i, int j) {
    for (int steps = MAX(abs(i), abs(j)), k = 1; k < steps; k++)
        if (self->status[index + j * k / steps * self->params.grid.columns + i * k / steps] ==
            GV_STATUS_MASKED)
            return false;
    return true;
}

static void add_weighted(gv_vec sums[3], gv_vec value, int i, int j) {
    sums[0] = gv_along(sums[0], 1, value);
    sums[1] = gv_along(sums[1], i, value);
    sums[2] = gv_along(sums[2], j, value);
}

static window_sums sum_window(const gv_surface *self, int index) {
    const gv_grid *grid = &self->params.grid;
    int column = index % grid->columns, row = index / grid->columns, half = self->params.strain_window / 2;
    window_sums s = {};
    for (int j = -MIN(half, row); j <= MIN(half, grid->rows - 1 - row); j++) {
        for (int i = -MIN(half, column); i <= MIN(half, grid->columns - 1 - column); i++) {
            int at = index + j * grid->columns + i;
            if (self->status[at] != GV_STATUS_OK || !no_gap_before(self, index, i, j) ||
                !continuous(&self->seen[1], index, at, (float)(i * grid->step), (float)(j * grid->step)))
                continue;
            s.n++, s.i += i, s.j += j, s.ii += i * i, s.ij += i * j, s.jj += j * j;
            add_weighted(s.place, self->shape[at].place, i, j);
            add_weighted(s.moved, self->moved[at], i, j);
        }
    }
    return s;
}

static gv_vec combine(const gv_vec vectors[3], gv_vec weights) {
    return gv_along(gv_along(gv_scaled(vectors[0], weights.x), weights.y, vectors[1]), weights.z, vectors[2]);
}

/* The motion in the plane that stretches as these images of its two unit vectors say, and does not turn. */
static gv_warp stretch_of(gv_vec x, gv_vec y) {
    double xx = gv_dot(x, x), yy = gv_dot(y, y), xy = gv_dot(x, y);
    double area = sqrt(xx * yy - xy * xy), trace = sqrt(xx + yy + 2 * area);
    gv_warp warp = {};
    warp.p[GV_UX] = (float)((xx + area) / trace - 1);
    warp.p[GV_VY] = (float)((yy + area) / trace - 1);
    warp.p[GV_UY] = warp.p[GV_VX] = (float)(xy / trace);
    return warp;
}

/* Gives the uncertainty, and leaves `strain` alone if the points span no plane. */
static float fit_strain(const gv_surface *self, int index, gv_strain *strain) {
    const gv_surface_params *params = &self->params;
    window_sums s = sum_window(self, index);
    gv_mat moments = {{s.n, s.i, s.j}, {s.i, s.ii, s.ij}, {s.j, s.ij, s.jj}};
    if (gv_dot(moments.x, gv_cross(moments.y, moments.z)) < 0.5) /* a whole number */
        return NAN;
    gv_mat fit = gv_inverse(moments);
    gv_vec by_i = combine(s.place, fit.y), by_j = combine(s.place, fit.z);
    gv_mat axes = gv_axes_about(gv_cross(by_i, by_j), (gv_vec){1, 0, 0});
    /* The weights that give a slope along each of the tangent axes. */
    double a = gv_dot(by_i, axes.x), b = gv_dot(by_j, axes.x), c = gv_dot(by_i, axes.y),
           d = gv_dot(by_j, axes.y);
    double area = a * d - b * c;
    gv_vec by_x = gv_along(gv_scaled(fit.y, d / area), -c / area, fit.z);
    gv_vec by_y = gv_along(gv_scaled(fit.z, a / area), -b / area, fit.y);
    gv_warp stretch =
        stretch_of(gv_along(axes.x, 1, combine(s.moved, by_x)), gv_along(axes.y, 1, combine(s.moved, by_y)));
    *strain = gv_strain_of(&stretch, params->measure);

    double looseness = MAX(gv_dot(by_x, gv_apply(moments, by_x)), gv_dot(by_y, gv_apply(moments, by_y)));
    double in_plane = self->uncertainty_mm[index], depth = self->w_uncertainty[index];
    double slope = 1 - axes.z.z * axes.z.z;
    float side = (float)params->subset / (float)params->grid.step;
    return (float)sqrt((in_plane * in_plane * (1 - slope) + depth * depth * slope) * looseness *
                       gv_overlap_factor(params->strain_window, side, true) *
                       gv_overlap_factor(params->strain_window, side, false));
}

void gv_surface_strain(gv_surface *self, int index) {
    gv_strain strain = {NAN, NAN, NAN, NAN, NAN};
    self->strain_uncertainty[index] =
        self->status[index] == GV_STATUS_OK ? fit_strain(self, index, &strain) : NAN;
    self->exx[index] = strain.xx;
    self->eyy[index] = strain.yy;
    self->exy[index] = strain.xy;
    self->e1[index] = strain.major;
    self->e2[index] = strain.minor;
}
