#include "support/dots.h"

#include "support/elements.h"

#include <math.h>

enum { WIDEST_DOT = 128 };

gv_dots gv_dots_moved(gv_dots dots, const gv_image_layout *layout, double degrees, double zoom, double dx,
                      double dy) {
    double c = zoom * cos(degrees * G_PI / 180), s = zoom * sin(degrees * G_PI / 180);
    double x = layout->width / 2.0, y = layout->height / 2.0;
    const double transform[6] = {c, -s, x - c * x + s * y + dx, s, c, y - s * x - c * y + dy};
    memcpy(dots.transform, transform, sizeof transform);
    return dots;
}

void gv_dots_map(const gv_dots *dots, const gv_image_layout *layout, double x, double y, double moved[2]) {
    const double *m = dots->transform;
    x += copysign(dots->split, x - layout->width / 2.0);
    moved[0] = m[0] * x + m[1] * y + m[2];
    moved[1] = m[3] * x + m[4] * y + m[5];
}

static void add_dot(float *ink, const gv_image_layout *layout, const double at[2], double sigma) {
    int left = MAX((int)ceil(at[0] - 3.5 * sigma), 0),
        right = MIN((int)floor(at[0] + 3.5 * sigma), layout->width - 1);
    int top = MAX((int)ceil(at[1] - 3.5 * sigma), 0),
        bottom = MIN((int)floor(at[1] + 3.5 * sigma), layout->height - 1);
    float across[WIDEST_DOT];
    for (int x = left; x <= right && top <= bottom; x++)
        across[x - left] = expf((float)(-0.5 * pow((x - at[0]) / sigma, 2)));
    for (int y = top; y <= bottom && left <= right; y++) {
        float down = expf((float)(-0.5 * pow((y - at[1]) / sigma, 2)));
        for (int x = left; x <= right; x++)
            ink[(size_t)y * layout->width + x] += down * across[x - left];
    }
}

void gv_dots_draw(const gv_dots *dots, const gv_image *image) {
    const gv_image_layout *layout = &image->layout;
    const double *m = dots->transform;
    double side = 2.0 * MAX(layout->width, layout->height),
           sigma = dots->radius * sqrt(m[0] * m[4] - m[1] * m[3]);
    g_assert_cmpfloat(7 * sigma + 1, <, WIDEST_DOT);
    g_autofree float *ink = g_new0(float, (size_t)layout->width * layout->height);
    g_autoptr(GRand) random = g_rand_new_with_seed(dots->seed);
    for (int dot = 0; dot < side * side / (9 * dots->radius * dots->radius); dot++) {
        double x = layout->width / 2.0 + side * (g_rand_int(random) * 0x1p-32 - 0.5);
        double y = layout->height / 2.0 + side * (g_rand_int(random) * 0x1p-32 - 0.5), at[2];
        gv_dots_map(dots, layout, x, y, at);
        add_dot(ink, layout, at, sigma);
    }
    g_rand_set_seed(random, dots->seed + g_double_hash(&m[2]));
    double white = layout->dtype == GV_U8 ? 255 : layout->dtype == GV_U16 ? 65535 : 1;
    for (int y = 0; y < layout->height; y++)
        for (int x = 0; x < layout->width; x++) {
            double noise = dots->noise * sqrt(12) * (g_rand_int(random) * 0x1p-32 - 0.5);
            double grey = 30 + 190 * expf(-1.2f * ink[(size_t)y * layout->width + x]) + noise;
            gv_test_set_element((char *)image->data + layout->stride * y, layout->dtype, x,
                                grey / 255 * white);
        }
}
