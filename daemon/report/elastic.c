#include "report/elastic.h"

#include "report/curves.h"

#include <math.h>

enum { LEAST_POINTS = 6, NARROWINGS = 14 };

/* Below a fifth of a stretch's top, grips settle and the specimen straightens. */
constexpr double FIRST_TOP = 0.7;
constexpr double NARROWING = 0.85;
constexpr double TOE = 0.2;

/* A slope that changes by less than this across a stretch is straight, however little noise there is. */
constexpr double SLOPE_CHANGE = 0.01;
constexpr double SIGNIFICANT = 3;
constexpr double NEARLY_STRAIGHT = 0.05;

typedef struct {
    const gv_tensile_test *test;
    double sign;      /* -1 in compression */
    double low, high; /* of the stress times the sign */
    size_t first, end;
} stretch;

typedef struct {
    int points;
    double slope, slope_error, intercept, scatter;
    double bend, bend_error; /* the change of slope across the stretch, by a parabola */
} line;

/* The first passage up through the stretch: later ones may follow yielding. */
static stretch first_loading(const gv_tensile_test *test, double sign, double low, double high) {
    stretch part = {test, sign, low, high, 0, 0};
    while (part.first < test->rows && !(sign * test->stress[part.first] <= high))
        part.first++;
    /* A recording that begins while the load falls has its first loading after the turn. */
    bool from_above = part.first > 0 && !isnan(test->stress[part.first - 1]);
    for (part.end = part.first; part.end < test->rows && !(sign * test->stress[part.end] > high); part.end++)
        if (from_above && sign * test->stress[part.end] < sign * test->stress[part.first])
            part.first = part.end;
    return part;
}

/* Sums of powers of the stress, scaled to -1..1 over the stretch, alone and times the strain. */
typedef struct {
    double x[5], xy[3], yy;
} power_sums;

static power_sums sum_powers(const stretch *part, const float *strain) {
    power_sums sums = {};
    for (size_t row = part->first; row < part->end; row++) {
        double x =
            (2 * part->sign * part->test->stress[row] - part->low - part->high) / (part->high - part->low);
        double y = strain[row], power = 1;
        if (!(x >= -1) || isnan(y))
            continue;
        for (int degree = 0; degree < 5; degree++) {
            sums.x[degree] += power;
            if (degree < 3)
                sums.xy[degree] += power * y;
            power *= x;
        }
        sums.yy += y * y;
    }
    return sums;
}

/* Strain is fitted to stress, not the reverse, because the noise is in the strain. */
static line fit_line(const stretch *part, const float *strain) {
    power_sums s = sum_powers(part, strain);
    double n = s.x[0], xx = s.x[2] - s.x[1] * s.x[1] / n, xy = s.xy[1] - s.x[1] * s.xy[0] / n;
    double left = fmax(s.yy - s.xy[0] * s.xy[0] / n - xy * xy / xx, 0), scatter = sqrt(left / (n - 2));
    /* q is the square of x, less what the line already explains of it. */
    double xq = s.x[3] - s.x[1] * s.x[2] / n, qq = s.x[4] - s.x[2] * s.x[2] / n - xq * xq / xx;
    double qy = s.xy[2] - s.x[2] * s.xy[0] / n - xq * xy / xx;
    double per_mpa = part->sign * 2 / (part->high - part->low), slope = xy / xx * per_mpa;
    double mean_stress = part->sign * (part->low + part->high) / 2 + s.x[1] / n / per_mpa;
    return (line){.points = xx > 0 ? (int)n : 0,
                  .slope = slope,
                  .slope_error = scatter / sqrt(xx) * fabs(per_mpa),
                  .intercept = s.xy[0] / n - slope * mean_stress,
                  .scatter = scatter,
                  .bend = 4 * qy / qq * per_mpa,
                  .bend_error = 4 * sqrt(fmax(left - qy * qy / qq, 0) / (n - 3) / qq) * fabs(per_mpa)};
}

static bool fit_stretch(const stretch *part, gv_elastic_fit *fit) {
    line axial = fit_line(part, part->test->axial), across = {};
    if (axial.points < LEAST_POINTS || !(fabs(axial.slope) > SIGNIFICANT * axial.slope_error))
        return false;
    if (part->test->transverse)
        across = fit_line(part, part->test->transverse);
    double poisson = across.points >= LEAST_POINTS ? -across.slope / axial.slope : NAN;
    *fit = (gv_elastic_fit){
        .low = part->sign * part->low,
        .high = part->sign * part->high,
        .points = axial.points,
        .straight =
            fabs(axial.bend) <= fmax(SLOPE_CHANGE * fabs(axial.slope), SIGNIFICANT * axial.bend_error),
        .bend = axial.bend / axial.slope,
        .modulus = 1 / axial.slope,
        .modulus_error = axial.slope_error / (axial.slope * axial.slope),
        .zero_strain = axial.intercept,
        .poisson = poisson,
        .poisson_error = hypot(across.slope_error, poisson * axial.slope_error) / fabs(axial.slope),
        .scatter = axial.scatter};
    return true;
}

/* A few points past the yield point bend a line without a parabola explaining them, so a stretch must also
 * agree with its own lower part. */
static bool agrees_with_lower_part(const stretch *part, const gv_elastic_fit *fit) {
    gv_elastic_fit lower;
    stretch below = first_loading(part->test, part->sign, part->low, part->high * NARROWING * NARROWING);
    return !fit_stretch(&below, &lower) ||
           fabs(lower.modulus - fit->modulus) <=
               fmax(SLOPE_CHANGE / 4 * fabs(lower.modulus), SIGNIFICANT * lower.modulus_error);
}

/* A real curve may stiffen in its toe and soften in its knee with nothing quite straight between them. Once a
 * stretch stiffens where the wider one softened, narrower ones only lie deeper in the toe. */
static bool passed_inflection(const gv_elastic_fit *wider, const gv_elastic_fit *fit) {
    return !fit->straight && wider->bend > 0 && fit->bend < 0 &&
           fmin(wider->bend, -fit->bend) < NEARLY_STRAIGHT;
}

bool gv_elastic_fit_of(const gv_tensile_test *test, const double *range, gv_elastic_fit *fit) {
    if (range) {
        bool compression = range[0] + range[1] < 0;
        stretch part = compression ? first_loading(test, -1, -range[1], -range[0])
                                   : first_loading(test, 1, range[0], range[1]);
        return fit_stretch(&part, fit);
    }
    int64_t peak_row = gv_furthest_row(test->stress, test->rows);
    if (peak_row < 0 || test->stress[peak_row] == 0)
        return false;
    double peak = test->stress[peak_row];
    bool found = false;
    gv_elastic_fit wider = {};
    for (int step = 0; step < NARROWINGS; step++) {
        double top = fabs(peak) * FIRST_TOP * pow(NARROWING, step);
        stretch part = first_loading(test, copysign(1, peak), TOE * top, top);
        if (!fit_stretch(&part, fit))
            continue;
        found = true;
        if (passed_inflection(&wider, fit)) {
            *fit = wider.bend < -fit->bend ? wider : *fit;
            break;
        }
        fit->straight = fit->straight && agrees_with_lower_part(&part, fit);
        if (fit->straight)
            break;
        wider = *fit;
    }
    return found;
}
