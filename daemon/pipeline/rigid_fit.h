/* The rigid motion that best takes one set of points to another, by least squares. Any thread. */
#pragma once

#include "compute/geometry/space.h"

typedef struct {
    double count;
    gv_vec from, to; /* sums */
    gv_mat products; /* the sum of from toᵀ */
} gv_rigid_fit;

/* Passes over a pair that is not finite. */
void gv_rigid_fit_add(gv_rigid_fit *fit, gv_vec from, gv_vec to);

/* Its shift is NaN with fewer than three pairs. */
gv_rigid gv_rigid_fit_solve(const gv_rigid_fit *fit);
