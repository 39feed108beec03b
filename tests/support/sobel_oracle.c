#include "support/sobel_oracle.h"

#include "support/elements.h"

#include <math.h>

static double pixel_at(const gv_image *image, int x, int y) {
    const gv_image_layout *layout = &image->layout;
    const char *row = (const char *)image->data + layout->stride * CLAMP(y, 0, layout->height - 1);
    return gv_test_element(row, layout->dtype, CLAMP(x, 0, layout->width - 1));
}

/* The magnitude, gx and gy. */
static void expect(const gv_image *image, const gv_sobel_params *params, int x, int y, double values[3]) {
    static const int kernel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
    double gx = 0, gy = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            double pixel = pixel_at(image, x + column - 1, y + row - 1);
            gx += kernel[row][column] * pixel;
            gy += kernel[column][row] * pixel;
        }
    double magnitude = params->norm == GV_SOBEL_L1 ? (fabs(gx) + fabs(gy)) / 2 : sqrt(gx * gx + gy * gy);
    if (image->layout.dtype != GV_F32)
        magnitude = fmin(floor(magnitude), image->layout.dtype == GV_U8 ? 255 : 65535);
    values[0] = magnitude < params->threshold ? 0 : magnitude;
    values[1] = gx;
    values[2] = gy;
}

char *gv_sobel_oracle_check(const gv_image *image, const gv_sobel_params *params,
                            const gv_sobel_result *result, bool arrays) {
    const gv_image_layout *layout = &image->layout;
    bool real = layout->dtype == GV_F32;
    double white =
        real ? INFINITY : ldexp(1, layout->bits ? layout->bits : 8 << (layout->dtype == GV_U16)) - 1;
    double slack = real ? 1e-6 : 0, gradient = 0, saturated = 0;
    if (result->arrays.count != (params->gradients ? 3 : 1) || result->arrays.items[0].dtype != layout->dtype)
        return g_strdup("the arrays are not the ones asked for");
    int pixels = layout->width * layout->height;
    for (int i = 0; i < pixels; i++) {
        int x = i % layout->width, y = i / layout->width;
        double values[3];
        expect(image, params, x, y, values);
        gradient += (fabs(values[1]) + fabs(values[2])) / 2;
        saturated += pixel_at(image, x, y) >= white;
        for (int which = 0; arrays && which < result->arrays.count; which++) {
            const gv_array *array = &result->arrays.items[which];
            double value = gv_test_element(array->data, array->dtype, i);
            if (!(fabs(value - values[which]) <= slack * fabs(values[which])))
                return g_strdup_printf("%s of %dx%d %s at (%d, %d) is %g, not %g", array->name, layout->width,
                                       layout->height, gv_dtype_name(layout->dtype), x, y, value,
                                       values[which]);
        }
    }
    if (!(fabs(result->mean_gradient - gradient / pixels) <= slack * gradient / pixels) ||
        result->saturated_fraction != saturated / pixels)
        return g_strdup_printf("the figures are %g and %g, not %g and %g", result->mean_gradient,
                               result->saturated_fraction, gradient / pixels, saturated / pixels);
    return nullptr;
}
