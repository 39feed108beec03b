/* The results of a tensile test, as ISO 6892-1 defines them; n and r after ISO 10275 and ISO 10113.
 * Any thread. */
#pragma once

#include "report/elastic.h"

/* On the measured curve. The stress is NaN if the test does not give the point, and the strain if it was not
 * measured there. */
typedef struct {
    double strain, stress;
} gv_curve_point;

typedef struct {
    bool fitted;
    gv_elastic_fit fit;
    gv_curve_point proof, upper_yield, lower_yield, strength, fracture;
    bool peak_passed;      /* the stress fell after `strength` */
    bool fracture_seen;    /* else `fracture` is where the readings end */
    double uniform, total; /* Ag and At as ratios; NaN, like all below, if the test does not give them */
    double n, coefficient; /* true stress = coefficient x true plastic strain ^ n */
    double r, width_zero;  /* and the transverse strain at no stress */
    double from, to;       /* the plastic strains between which n and r are fitted */
    size_t yield_end;      /* the rows before it show the yielding */
    size_t uniform_end;    /* and these the first loading, up to the strength */
} gv_tensile;

constexpr double GV_PROOF_STRAIN = 0.002;

/* `range` is as for gv_elastic_fit_of. A compression test gives the fit alone. */
gv_tensile gv_tensile_of(const gv_tensile_test *test, const double *range);

/* Of one row, from the zero of the elastic line. */
typedef struct {
    double stress, strain;
    double plastic, plastic_width;
} gv_true_values;

gv_true_values gv_true_values_at(const gv_tensile_test *test, const gv_tensile *results, size_t row);
