#include "compute/noise_floor.h"

#include "base/array_values.h"
#include "base/quantile.h"

#include <math.h>

enum { LEAST_POINTS = 6, PLANE_TERMS = 3, ROUNDS = 3 };
constexpr double DEVIATIONS_PER_MEDIAN = 1.4826;
constexpr double STRAY_DEVIATIONS = 4;

/* Over the grid's columns x and rows y. */
typedef struct {
    double level, along_x, along_y;
} plane;

typedef struct {
    plane trend;
    double count, strays;
    double deviation; /* from the median residual, so that points astride the specimen's edge do not set it */
    double trend_squares;
} scatter;

typedef struct {
    double n, x, y, w, xx, xy, yy, xw, yw;
} moments;

static double plane_at(const plane *trend, int x, int y) {
    return trend->level + trend->along_x * x + trend->along_y * y;
}

static moments sum_near(const gv_array *array, const gv_grid *grid, const plane *trend, double limit) {
    moments sum = {};
    for (int y = 0; y < grid->rows; y++) {
        for (int x = 0; x < grid->columns; x++) {
            double w = gv_array_value(array, (size_t)y * grid->columns + x), a = x, b = y;
            if (fabs(w - plane_at(trend, x, y)) <= limit)
                sum = (moments){sum.n + 1,      sum.x + a,      sum.y + b,      sum.w + w,     sum.xx + a * a,
                                sum.xy + a * b, sum.yy + b * b, sum.xw + a * w, sum.yw + b * w};
        }
    }
    return sum;
}

/* The small addition leaves no slope across points that lie in one line. */
static plane fit_plane(const moments *m, bool sloped) {
    double xx = m->xx - m->x * m->x / m->n + 1e-6, yy = m->yy - m->y * m->y / m->n + 1e-6;
    double xy = m->xy - m->x * m->y / m->n, xw = m->xw - m->x * m->w / m->n, yw = m->yw - m->y * m->w / m->n;
    double along_x = sloped ? (xw * yy - yw * xy) / (xx * yy - xy * xy) : 0;
    double along_y = sloped ? (yw * xx - xw * xy) / (xx * yy - xy * xy) : 0;
    return (plane){(m->w - along_x * m->x - along_y * m->y) / m->n, along_x, along_y};
}

static scatter scatter_about(const gv_array *array, const gv_grid *grid, plane trend) {
    scatter found = {.trend = trend};
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(double));
    for (int y = 0; y < grid->rows; y++) {
        for (int x = 0; x < grid->columns; x++) {
            double expected = plane_at(&trend, x, y);
            double size = fabs(gv_array_value(array, (size_t)y * grid->columns + x) - expected);
            g_array_append_val(sizes, size);
            found.trend_squares += isfinite(size) ? expected * expected : 0;
        }
    }
    gv_sort_finite(sizes);
    found.count = sizes->len;
    found.deviation = DEVIATIONS_PER_MEDIAN * gv_quantile(sizes, 0.5);
    for (guint i = 0; i < sizes->len; i++)
        found.strays += g_array_index(sizes, double, i) > STRAY_DEVIATIONS * found.deviation;
    return found;
}

/* Its count is 0 with too few points. */
static scatter measure(const gv_field *field, const char *name, bool sloped) {
    const gv_array *array = gv_array_list_find(&field->points, name);
    scatter found = {.deviation = G_MAXFLOAT};
    for (int round = 0; array && round < ROUNDS; round++) {
        moments near = sum_near(array, &field->grid, &found.trend, STRAY_DEVIATIONS * found.deviation);
        if (near.n < LEAST_POINTS)
            break;
        found = scatter_about(array, &field->grid, fit_plane(&near, sloped));
    }
    return found;
}

static void add_space(gv_noise_floor *floor, const gv_field *field) {
    static const char *const names[] = {"u_mm", "v_mm", "w_mm"};
    for (int axis = 0; axis < 3; axis++) {
        scatter shift = measure(field, names[axis], true);
        if (shift.count > 0) {
            floor->space_squares[axis] += shift.count * shift.deviation * shift.deviation;
            floor->space_count[axis] += shift.count - PLANE_TERMS;
        }
    }
}

void gv_noise_floor_add(gv_noise_floor *floor, const gv_field *field) {
    static const char *const displacements[] = {"u", "v"}, *const strains[] = {"exx", "eyy"};
    double explained = 0;
    for (int axis = 0; axis < 2; axis++) {
        scatter shift = measure(field, displacements[axis], true),
                strain = measure(field, strains[axis], false);
        if (shift.count > 0) {
            floor->displacement_squares += shift.count * shift.deviation * shift.deviation;
            floor->displacement_count += shift.count - PLANE_TERMS;
            floor->strays += shift.strays;
            explained += shift.trend_squares / shift.count;
        }
        if (strain.count > 0) {
            floor->strain_squares += strain.count * strain.deviation * strain.deviation;
            floor->strain_count += strain.count - 1;
            floor->mean_strain_squares += strain.trend.level * strain.trend.level;
            floor->fields++;
        }
    }
    floor->motion = fmax(floor->motion, sqrt(explained));
    if (gv_array_list_find(&field->points, "w_mm"))
        add_space(floor, field);
}

double gv_noise_floor_in_space(const gv_noise_floor *floor, int axis) {
    return sqrt(floor->space_squares[axis] / floor->space_count[axis]);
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

double gv_noise_floor_strays(const gv_noise_floor *floor) {
    return floor->strays / floor->displacement_count;
}
