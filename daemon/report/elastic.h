/* Young's modulus and Poisson's ratio from stress and strain. Any thread. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t rows;
    const float *stress;     /* MPa; NaN where there is none, as for the next two */
    const float *axial;      /* strain */
    const float *transverse; /* or NULL */
} gv_tensile_test;

typedef struct {
    double low, high; /* MPa: the stretch of the first loading that was fitted */
    int points;
    bool straight;                 /* no curvature shows in it */
    double bend;                   /* the relative change of compliance across it: above 0 where it softens */
    double modulus, modulus_error; /* MPa; errors are standard errors of the fit */
    double zero_strain;            /* where the line meets zero stress */
    double poisson, poisson_error; /* NaN without a transverse gauge */
    double scatter;                /* of the axial strain about the line */
} gv_elastic_fit;

/* `range` is [low, high] in MPa, or NULL for the widest straight stretch. False with too few points there. */
bool gv_elastic_fit_of(const gv_tensile_test *test, const double *range, gv_elastic_fit *fit);
