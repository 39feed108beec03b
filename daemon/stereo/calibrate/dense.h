/* Small dense least squares. Matrices are n by n, by rows, and only their lower triangles are read. */
#pragma once

#include "compute/geometry/rig.h"

/* Cholesky's factor, in place. False unless the matrix is positive definite. */
bool gv_dense_factor(double *matrix, int n);

/* Replaces the right-hand side with the solution. */
void gv_dense_solve(const double *factor, int n, double *vector);

/* The homography that takes each `from` to its `to`. False if the points do not fix one. */
bool gv_homography(const gv_pixel *from, const gv_pixel *to, int count, gv_mat *homography);
