#include "compute/noise_floor.h"

#include "base/array_values.h"

#include <math.h>

enum { LEAST_POINTS = 6, PLANE_TERMS = 3 };

/* Sums over the measured points, of the grid's column x and row y and of the value w. */
typedef struct {
    double n, x, y, w, xx, xy, yy, xw, yw, ww;
} moments;

static moments sum_moments(const gv_array *array, const gv_grid *grid) {
    moments sum = {0};
    for (int y = 0; array && y < grid->rows; y++) {
        for (int x = 0; x < grid->columns; x++) {
            double w = gv_array_value(array, (size_t)y * grid->columns + x), a = x, b = y;
            if (isfinite(w))
                sum =
                    (moments){sum.n + 1,      sum.x + a,      sum.y + b,      sum.w + w,      sum.xx + a * a,
                              sum.xy + a * b, sum.yy + b * b, sum.xw + a * w, sum.yw + b * w, sum.ww + w * w};
        }
    }
    return sum;
}

static double about_mean(const moments *m) {
    return fmax(m->ww - m->w * m->w / m->n, 0);
}

/* The squares that a plane leaves: x is taken out first, then the part of y that x does not explain. */
static double about_plane(const moments *m) {
    double xx = m->xx - m->x * m->x / m->n, xy = m->xy - m->x * m->y / m->n, yy = m->yy - m->y * m->y / m->n;
    double xw = m->xw - m->x * m->w / m->n, yw = m->yw - m->y * m->w / m->n, left = about_mean(m);
    if (xx > 0.1) {
        left -= xw * xw / xx;
        yy -= xy * xy / xx;
        yw -= xy * xw / xx;
    }
    return fmax(yy > 0.1 ? left - yw * yw / yy : left, 0);
}

void gv_noise_floor_add(gv_noise_floor *floor, const gv_field *field) {
    static const char *const displacements[] = {"u", "v"}, *const strains[] = {"exx", "eyy"};
    double explained = 0;
    for (int axis = 0; axis < 2; axis++) {
        moments shift = sum_moments(gv_array_list_find(&field->points, displacements[axis]), &field->grid);
        if (shift.n >= LEAST_POINTS) {
            floor->displacement_squares += about_plane(&shift);
            floor->displacement_count += shift.n - PLANE_TERMS;
            explained += (shift.ww - about_plane(&shift)) / shift.n;
        }
        moments strain = sum_moments(gv_array_list_find(&field->points, strains[axis]), &field->grid);
        if (strain.n >= LEAST_POINTS) {
            floor->strain_squares += about_mean(&strain);
            floor->strain_count += strain.n - 1;
            floor->mean_strain_squares += pow(strain.w / strain.n, 2);
            floor->fields++;
        }
    }
    floor->motion = fmax(floor->motion, sqrt(explained));
}

double gv_noise_floor_displacement(const gv_noise_floor *floor) {
    return sqrt(floor->displacement_squares / floor->displacement_count);
}

double gv_noise_floor_strain(const gv_noise_floor *floor) {
    return sqrt(floor->strain_squares / floor->strain_count);
}

double gv_noise_floor_strain_bias(const gv_noise_floor *floor) {
    return sqrt(floor->mean_strain_squares / floor->fields);
}
