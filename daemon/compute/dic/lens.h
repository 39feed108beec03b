/* Lens distortion, in OpenCV's model. */
#pragma once

#include "compute/common.h"
#include "compute/dic/params.h"

/* Moves a pixel position to where a pinhole camera with the same matrix would show it; to NaN if the model
 * has no such place. Does nothing without a lens. */
GV_INLINE void gv_lens_undistort(const gv_lens *lens, double *x, double *y) {
    enum { K1, K2, P1, P2, K3, K4, K5, K6, S1, S2, S3, S4, MOST_ROUNDS = 100 };
    if (!lens->enabled)
        return;
    const double *k = lens->coefficients;
    const double seen_x = (*x - lens->cx) / lens->fx, seen_y = (*y - lens->cy) / lens->fy;
    double a = seen_x, b = seen_y;
    *x = *y = NAN;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        double r2 = a * a + b * b;
        double radial =
            (1 + r2 * (k[K1] + r2 * (k[K2] + r2 * k[K3]))) / (1 + r2 * (k[K4] + r2 * (k[K5] + r2 * k[K6])));
        double next_a =
            (seen_x - 2 * k[P1] * a * b - k[P2] * (r2 + 2 * a * a) - r2 * (k[S1] + r2 * k[S2])) / radial;
        double next_b =
            (seen_y - 2 * k[P2] * a * b - k[P1] * (r2 + 2 * b * b) - r2 * (k[S3] + r2 * k[S4])) / radial;
        double change = fabs(next_a - a) * lens->fx + fabs(next_b - b) * lens->fy;
        a = next_a, b = next_b;
        if (change < 1e-6 && radial > 0) {
            *x = a * lens->fx + lens->cx;
            *y = b * lens->fy + lens->cy;
            return;
        }
    }
}
