#include "compute/dic/filter.h"

#include <string.h>

enum { FREQUENCIES = 256 };

/* Templates are made from the same coefficients as targets, so cutting the filter short only changes the
 * smoothing a little; it moves nothing. */
constexpr double negligible_tap = 2e-3;

/* For each interpolation: the interpolant and its derivative at a pixel. The last three have no smooth
 * derivative of their own and take a central difference. */
static const float stencils[][2][3] = {
    [GV_BSPLINE3] = {{4.0F / 6, 1.0F / 6, 0}, {0, 0.5F, 0}},
    [GV_BSPLINE5] = {{66.0F / 120, 26.0F / 120, 1.0F / 120}, {0, 10.0F / 24, 1.0F / 24}},
    [GV_BICUBIC] = {{1, 0, 0}, {0, 8.0F / 12, -1.0F / 12}},
    [GV_BILINEAR] = {{1, 0, 0}, {0, 8.0F / 12, -1.0F / 12}},
    [GV_NEAREST] = {{1, 0, 0}, {0, 8.0F / 12, -1.0F / 12}},
};

static double frequency(int index) {
    return M_PI * (index + 0.5) / FREQUENCIES;
}

static double even_response(const float *taps, int radius, double omega) {
    double response = taps[0];
    for (int k = 1; k <= radius; k++)
        response += 2 * taps[k] * cos(k * omega);
    return response;
}

static void normalise(float *taps, int radius) {
    double sum = even_response(taps, radius, 0);
    for (int k = 0; k <= GV_MAX_FILTER_RADIUS; k++)
        taps[k] = k <= radius ? (float)(taps[k] / sum) : 0;
}

static gv_noise_gains noise_gains(const gv_filter *filter, float smoothing) {
    double value = 0, slope = 0, rough = 0;
    for (int i = 0; i < FREQUENCIES; i++) {
        double omega = frequency(i), passed = even_response(filter->taps, filter->radius, omega);
        double level = passed * even_response(filter->value, 2, omega);
        value += pow(level, 2) / FREQUENCIES;
        slope += pow(2 * passed * (filter->slope[1] * sin(omega) + filter->slope[2] * sin(2 * omega)), 2) /
                 FREQUENCIES;
        rough += pow(level * (2 - 2 * cos(omega)), 2) / FREQUENCIES;
    }
    return (gv_noise_gains){(float)(value * value), (float)(value * slope), (float)(rough * rough),
                            smoothing};
}

gv_filter gv_filter_design(gv_interpolation interpolation, float smoothing) {
    gv_filter filter = {};
    memcpy(filter.value, stencils[interpolation][0], sizeof filter.value);
    memcpy(filter.slope, stencils[interpolation][1], sizeof filter.slope);
    float gaussian[GV_MAX_FILTER_RADIUS + 1] = {1};
    for (int k = 1; k <= GV_MAX_FILTER_RADIUS && smoothing > 0; k++)
        gaussian[k] = expf(-0.5F * powf((float)k / smoothing, 2));
    for (int i = 0; i < FREQUENCIES; i++) {
        double omega = frequency(i);
        double wanted =
            even_response(gaussian, GV_MAX_FILTER_RADIUS, omega) / even_response(filter.value, 2, omega);
        for (int k = 0; k <= GV_MAX_FILTER_RADIUS; k++)
            filter.taps[k] += (float)(wanted * cos(k * omega));
    }
    normalise(filter.taps, GV_MAX_FILTER_RADIUS);
    for (int k = 1; k <= GV_MAX_FILTER_RADIUS; k++)
        if (fabsf(filter.taps[k]) > negligible_tap)
            filter.radius = k;
    normalise(filter.taps, filter.radius);
    filter.noise = noise_gains(&filter, smoothing);
    return filter;
}
