#include "stereo/calibrate/picture.h"

#include "base/array_values.h"

static gv_picture new_picture(int width, int height) {
    return (gv_picture){width, height, g_new0(float, (size_t)width *height)};
}

void gv_picture_clear(gv_picture *picture) {
    g_clear_pointer(&picture->values, g_free);
}

gv_picture gv_picture_of(const gv_image *image) {
    gv_picture picture = new_picture(image->layout.width, image->layout.height);
    size_t channels = image->layout.colour == GV_COLOUR_MONO ? 1 : 3, samples = channels * picture.width;
    gv_array array = {
        .dtype = image->layout.dtype, .rank = 2, .shape = {picture.height, samples}, .data = image->data};
    g_autofree double *row = g_new(double, samples);
    float *to = picture.values;
    for (int y = 0; y < picture.height; y++) {
        gv_array_read(&array, y * samples, samples, row);
        for (const double *at = row; at < row + samples; at += channels) {
            float value = (float)(channels == 1 ? at[0] : (at[0] + 2 * at[1] + at[2]) / 4);
            *to++ = isfinite(value) ? value : 0;
        }
    }
    return picture;
}

gv_picture gv_picture_shrunk(const gv_picture *picture, int side) {
    gv_picture small = new_picture(picture->width / side, picture->height / side);
    for (int y = 0; y < small.height * side; y++)
        for (int x = 0; x < small.width * side; x++)
            small.values[y / side * small.width + x / side] +=
                picture->values[y * picture->width + x] / (float)(side * side);
    return small;
}

/* Down the columns, and gives the result transposed. */
static gv_picture blur_and_turn(const gv_picture *picture, double sigma) {
    gv_picture turned = new_picture(picture->height, picture->width);
    int reach = (int)ceil(3 * sigma);
    for (int y = 0; y < picture->height; y++) {
        g_autofree float *sums = g_new0(float, picture->width);
        float total = 0;
        for (int k = -reach; k <= reach; k++) {
            const float *row = picture->values + CLAMP(y + k, 0, picture->height - 1) * picture->width;
            float weight = (float)exp(-k * k / (2 * sigma * sigma));
            total += weight;
#pragma omp simd
            for (int x = 0; x < picture->width; x++)
                sums[x] += weight * row[x];
        }
        for (int x = 0; x < picture->width; x++)
            turned.values[x * turned.width + y] = sums[x] / total;
    }
    return turned;
}

gv_picture gv_picture_blurred(const gv_picture *picture, double sigma) {
    g_auto(gv_picture) turned = blur_and_turn(picture, sigma);
    return blur_and_turn(&turned, sigma);
}

double gv_picture_at(const gv_picture *picture, double x, double y) {
    if (!(x >= 0 && y >= 0 && x < picture->width - 1 && y < picture->height - 1))
        return NAN;
    int column = (int)x, row = (int)y;
    const float *top = picture->values + row * picture->width + column, *bottom = top + picture->width;
    double a = x - column, b = y - row;
    return (1 - b) * ((1 - a) * top[0] + a * top[1]) + b * ((1 - a) * bottom[0] + a * bottom[1]);
}
