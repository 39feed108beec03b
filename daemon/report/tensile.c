#include "report/tensile.h"

#include "report/curves.h"

#include <math.h>
#include <stdlib.h>

/* A yield point is a fall of 0.5% that lasts for 0.05% of strain (ISO 6892-1, annex A). It also stands out of
 * the noise, comes early, and is followed by hardening, which tells it from a neck. */
constexpr double LEAST_FALL = 0.005;
constexpr double LEAST_EXTENT = 0.0005;
constexpr double NOISES = 7;
constexpr double LATEST_YIELD = 0.01;
constexpr double HARDENING = 0.03;

constexpr double UNLOADING = 0.1;   /* of the greatest stress so far */
constexpr double SUDDEN_FALL = 0.2; /* of the strength, from one reading to the next */
constexpr double NECKED = 0.01;
constexpr double COARSEST_STEP = 0.1; /* of the stress, across the proof line */

/* Plastic strains. */
constexpr double HARDENING_FROM = 0.02;
constexpr double HARDENING_TO = 0.2;
constexpr double SHORTEST_HARDENING = 0.03;
enum { LEAST_POINTS = 5 };

static const gv_curve_point NOWHERE = {NAN, NAN};

static gv_curve_point point_at(const gv_tensile_test *test, size_t row) {
    return (gv_curve_point){test->axial[row], test->stress[row]};
}

/* NaN for a row that lacks either reading. */
static double plastic_at(const gv_tensile_test *test, const gv_tensile *results, size_t row) {
    return test->axial[row] - results->fit.zero_strain - test->stress[row] / results->fit.modulus;
}

static int by_size(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The standard deviation, from the median of the second differences. */
static double stress_noise(const gv_tensile_test *test) {
    g_autofree float *bends = g_new(float, test->rows + 1);
    size_t count = 0;
    for (size_t row = 2; row < test->rows; row++) {
        bends[count] = fabsf(test->stress[row] - 2 * test->stress[row - 1] + test->stress[row - 2]);
        count += isfinite(bends[count]) != 0;
    }
    qsort(bends, count, sizeof *bends, by_size);
    return count > 0 ? bends[count / 2] / (0.6745 * sqrt(6)) : 0;
}

/* From the top of the elastic fit, so that settling grips are left out. */
static size_t loading_start(const gv_tensile_test *test, const gv_tensile *results) {
    size_t row = 0;
    while (row + 1 < test->rows && !(test->stress[row + 1] > results->fit.high))
        row++;
    return row;
}

/* After the top from which a specimen that has yielded is first let back. */
static size_t loading_end(const gv_tensile_test *test, const gv_tensile *results, size_t start) {
    size_t top = start;
    for (size_t row = start; row < test->rows; row++) {
        if (!(test->stress[top] >= test->stress[row]) && !isnan(test->stress[row]))
            top = row;
        if (test->stress[row] < (1 - UNLOADING) * test->stress[top] && test->axial[row] < test->axial[top] &&
            plastic_at(test, results, top) > GV_PROOF_STRAIN)
            return top + 1;
    }
    return test->rows;
}

static void find_proof(const gv_tensile_test *test, gv_tensile *results, size_t start, size_t end) {
    size_t before = SIZE_MAX;
    for (size_t row = start; row < end; row++) {
        double plastic = plastic_at(test, results, row);
        if (plastic < GV_PROOF_STRAIN)
            before = row;
        if (!(plastic >= GV_PROOF_STRAIN))
            continue;
        if (before == SIZE_MAX)
            return;
        gv_curve_point a = point_at(test, before), b = point_at(test, row);
        double earlier = plastic_at(test, results, before);
        double share = (GV_PROOF_STRAIN - earlier) / (plastic - earlier);
        if (fabs(b.stress - a.stress) <= COARSEST_STEP * a.stress)
            results->proof = (gv_curve_point){a.strain + share * (b.strain - a.strain),
                                              a.stress + share * (b.stress - a.stress)};
        return;
    }
}

/* The row at which hardening has begun, or 0 if there is no yield point. The lower yield strength leaves out
 * the first 0.05% of strain, where the machine springs back. */
static size_t find_yield(const gv_tensile_test *test, gv_tensile *results, size_t start, size_t end) {
    double noise = NOISES * stress_noise(test);
    gv_curve_point top = {NAN, -INFINITY}, bottom = NOWHERE;
    for (size_t row = start; row < end; row++) {
        gv_curve_point now = point_at(test, row);
        if (isnan(now.strain + now.stress))
            continue;
        bool fell = top.stress - bottom.stress >= fmax(LEAST_FALL * top.stress, noise);
        if (fell && now.stress > fmin(top.stress, (1 + HARDENING) * bottom.stress + noise)) {
            results->upper_yield = top;
            results->lower_yield = bottom;
            return row;
        }
        if (now.stress > top.stress) {
            if (plastic_at(test, results, row) > LATEST_YIELD)
                break;
            top = now;
            bottom = NOWHERE;
        } else if (now.strain >= top.strain + LEAST_EXTENT && !(now.stress >= bottom.stress)) {
            bottom = now;
        }
    }
    return 0;
}

/* The last reading before a sudden fall, or else the last of all if the specimen has necked and was not let
 * back. */
static void find_fracture(const gv_tensile_test *test, gv_tensile *results, size_t peak) {
    double strength = test->stress[peak], furthest = test->axial[peak];
    size_t last = peak;
    for (size_t row = peak + 1; row < test->rows && !results->fracture_seen; row++) {
        if (isnan(test->stress[row]))
            continue;
        bool recoils = test->axial[row] < test->axial[peak];
        results->fracture_seen = test->stress[last] - test->stress[row] > SUDDEN_FALL * strength &&
                                 (!recoils || test->stress[row] < SUDDEN_FALL * strength) &&
                                 !(test->axial[last] < test->axial[peak] - LEAST_EXTENT);
        results->peak_passed |= test->stress[row] < (1 - LEAST_FALL) * strength && !recoils &&
                                !(test->axial[row] < furthest - LEAST_EXTENT);
        last = results->fracture_seen ? last : row;
        furthest = fmax(furthest, test->axial[last]);
    }
    bool let_back = test->axial[last] < furthest - LEAST_EXTENT;
    results->peak_passed |= results->fracture_seen;
    if (!let_back && (results->fracture_seen || test->stress[last] < (1 - NECKED) * strength))
        results->fracture = point_at(test, last);
}

/* An extensometer that was taken off springs back. */
static bool strain_was_lost(const gv_tensile_test *test, size_t peak) {
    int64_t furthest = gv_furthest_row(test->axial, peak);
    return furthest >= 0 && test->axial[peak] < (1 - UNLOADING) * test->axial[furthest] - LEAST_EXTENT;
}

static double width_zero(const gv_tensile_test *test, const gv_elastic_fit *fit, size_t start) {
    double sum = 0, count = 0;
    for (size_t row = 0; test->transverse && row <= start; row++) {
        double zero = test->transverse[row] + fit->poisson * test->stress[row] / fit->modulus;
        if (test->stress[row] >= fit->low && !isnan(zero)) {
            sum += zero;
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

gv_true_values gv_true_values_at(const gv_tensile_test *test, const gv_tensile *results, size_t row) {
    const gv_elastic_fit *fit = &results->fit;
    double strain = test->axial[row] - fit->zero_strain, elastic = test->stress[row] / fit->modulus;
    double width = test->transverse ? test->transverse[row] - results->width_zero : NAN;
    return (gv_true_values){test->stress[row] * (1 + strain), log1p(strain), log1p(strain - elastic),
                            log1p(width + fit->poisson * elastic)};
}

/* n is the slope of a line through the logarithms, and r comes from one through the origin. */
static void fit_hardening(const gv_tensile_test *test, gv_tensile *results, size_t start) {
    double count = 0, x = 0, y = 0, xx = 0, xy = 0, widths = 0, ll = 0, lw = 0, from = NAN, to = NAN;
    for (size_t row = start; row < results->uniform_end; row++) {
        double plastic = plastic_at(test, results, row);
        gv_true_values now = gv_true_values_at(test, results, row);
        if (!(plastic >= HARDENING_FROM && plastic <= HARDENING_TO && now.stress > 0))
            continue;
        from = fmin(from, plastic);
        to = fmax(to, plastic);
        count++;
        x += log(now.plastic);
        y += log(now.stress);
        xx += log(now.plastic) * log(now.plastic);
        xy += log(now.plastic) * log(now.stress);
        if (!isnan(now.plastic_width)) {
            widths++;
            ll += now.plastic * now.plastic;
            lw += now.plastic * now.plastic_width;
        }
    }
    if (count < LEAST_POINTS || to - from < SHORTEST_HARDENING)
        return;
    results->from = from;
    results->to = to;
    results->n = (xy - x * y / count) / (xx - x * x / count);
    results->coefficient = exp((y - results->n * x) / count);
    if (widths >= LEAST_POINTS && lw < 0 && lw > -ll)
        results->r = -lw / (ll + lw);
}

gv_tensile gv_tensile_of(const gv_tensile_test *test, const double *range) {
    gv_tensile results = {.proof = NOWHERE,
                          .upper_yield = NOWHERE,
                          .lower_yield = NOWHERE,
                          .strength = NOWHERE,
                          .fracture = NOWHERE,
                          .uniform = NAN,
                          .total = NAN,
                          .n = NAN,
                          .coefficient = NAN,
                          .r = NAN,
                          .width_zero = NAN,
                          .from = NAN,
                          .to = NAN};
    results.fitted = gv_elastic_fit_of(test, range, &results.fit);
    int64_t furthest = gv_furthest_row(test->stress, test->rows);
    if (furthest < 0 || test->stress[furthest] <= 0)
        return results;
    bool elastic = results.fitted && results.fit.modulus > 0 && results.fit.high > 0;
    size_t start = elastic ? loading_start(test, &results) : 0;
    size_t end = elastic ? loading_end(test, &results, start) : 0;
    size_t hardening = find_yield(test, &results, start, end);
    /* An upper yield point is not the tensile strength, even if it is higher. */
    size_t peak = hardening + (size_t)gv_furthest_row(test->stress + hardening, test->rows - hardening);
    results.strength = point_at(test, peak);
    find_fracture(test, &results, peak);
    if (strain_was_lost(test, peak))
        results.strength.strain = results.fracture.strain = NAN;
    if (!elastic)
        return results;
    find_proof(test, &results, start, end);
    results.uniform =
        results.peak_passed && !isnan(results.strength.strain) ? plastic_at(test, &results, peak) : NAN;
    results.total = results.fracture.strain - results.fit.zero_strain;
    results.uniform_end = MIN(end, peak + 1);
    results.yield_end = MAX(start, hardening);
    for (size_t row = results.yield_end; row < end && !(plastic_at(test, &results, row) > LATEST_YIELD);
         row++)
        results.yield_end = MIN(row + 2, end);
    results.width_zero = width_zero(test, &results.fit, start);
    fit_hardening(test, &results, MAX(start, hardening));
    return results;
}
