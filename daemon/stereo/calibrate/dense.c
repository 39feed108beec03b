#include "stereo/calibrate/dense.h"

static double dot(const double *a, const double *b, int n) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

bool gv_dense_factor(double *matrix, int n) {
    for (int i = 0; i < n; i++) {
        double *row = matrix + (size_t)i * n;
        for (int j = 0; j < i; j++)
            row[j] = (row[j] - dot(row, matrix + (size_t)j * n, j)) / matrix[(size_t)j * n + j];
        double rest = row[i] - dot(row, row, i);
        if (!(rest > 1e-14 * row[i]))
            return false;
        row[i] = sqrt(rest);
    }
    return true;
}

void gv_dense_solve(const double *factor, int n, double *vector) {
    for (int i = 0; i < n; i++)
        vector[i] = (vector[i] - dot(factor + (size_t)i * n, vector, i)) / factor[(size_t)i * n + i];
    for (int i = n - 1; i >= 0; i--) {
        vector[i] /= factor[(size_t)i * n + i];
        for (int j = 0; j < i; j++)
            vector[j] -= factor[(size_t)i * n + j] * vector[i];
    }
}

/* Moves the points' centroid to the origin. */
static gv_mat centring(const gv_pixel *points, int count) {
    gv_mat m = GV_IDENTITY;
    for (int i = 0; i < count; i++) {
        m.x.z -= points[i].x / count;
        m.y.z -= points[i].y / count;
    }
    return m;
}

bool gv_homography(const gv_pixel *from, const gv_pixel *to, int count, gv_mat *homography) {
    enum { N = 8 };
    gv_mat before = centring(from, count), after = centring(to, count);
    double normal[N * N] = {}, h[N] = {};
    for (int i = 0; i < count; i++) {
        double x = from[i].x + before.x.z, y = from[i].y + before.y.z;
        double u = to[i].x + after.x.z, v = to[i].y + after.y.z;
        const double by_u[N] = {x, y, 1, 0, 0, 0, -u * x, -u * y},
                     by_v[N] = {0, 0, 0, x, y, 1, -v * x, -v * y};
        for (int a = 0; a < N; a++) {
            h[a] += by_u[a] * u + by_v[a] * v;
            for (int b = 0; b <= a; b++)
                normal[a * N + b] += by_u[a] * by_u[b] + by_v[a] * by_v[b];
        }
    }
    if (!gv_dense_factor(normal, N))
        return false;
    gv_dense_solve(normal, N, h);
    gv_mat centred = {{h[0], h[1], h[2]}, {h[3], h[4], h[5]}, {h[6], h[7], 1}};
    *homography = gv_product(gv_inverse(after), gv_product(centred, before));
    return true;
}
