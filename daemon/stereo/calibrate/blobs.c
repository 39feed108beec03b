#include "stereo/calibrate/blobs.h"

enum { BLOCKS_ACROSS = 20, LEAST_AREA = 20, RAYS = 180, ROUNDS = 3 };

/* Shares of the picture's range, of an ellipse's area, and of a spot's area. */
constexpr double LEAST_CONTRAST = 0.1;
constexpr double AREA_TOLERANCE = 0.05;
constexpr double LEAST_HOLE = 0.02;

typedef struct {
    float low, high;
} range;

static range joined(range a, range b) {
    return (range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

/* Splits each block halfway between the extremes of the blocks around it. */
static uint8_t *threshold(const gv_picture *picture, bool dark) {
    int width = picture->width, side = MAX(MIN(width, picture->height) / BLOCKS_ACROSS, 8);
    int columns = (width + side - 1) / side, rows = (picture->height + side - 1) / side;
    g_autofree range *blocks = g_new0(range, columns * rows);
    range whole = {INFINITY, -INFINITY};
    for (int k = 0; k < columns * rows; k++) {
        range own = {INFINITY, -INFINITY};
        for (int y = k / columns * side; y < MIN((k / columns + 1) * side, picture->height); y++)
            for (int x = k % columns * side; x < MIN((k % columns + 1) * side, width); x++)
                own = joined(own, (range){picture->values[y * width + x], picture->values[y * width + x]});
        blocks[k] = own;
        whole = joined(whole, own);
    }
    uint8_t *mask = g_malloc0_n(width, picture->height);
    for (int k = 0; k < columns * rows; k++) {
        int column = k % columns, row = k / columns;
        range near = blocks[k];
        for (int j = MAX(row - 1, 0); j <= MIN(row + 1, rows - 1); j++)
            for (int i = MAX(column - 1, 0); i <= MIN(column + 1, columns - 1); i++)
                near = joined(near, blocks[j * columns + i]);
        if (near.high - near.low <= LEAST_CONTRAST * (whole.high - whole.low))
            continue;
        for (int y = row * side; y < MIN((row + 1) * side, picture->height); y++)
            for (int x = column * side; x < MIN((column + 1) * side, width); x++)
                mask[y * width + x] = (picture->values[y * width + x] < (near.low + near.high) / 2) == dark;
    }
    return mask;
}

/* A connected region, as the first and last column of each of its rows. */
typedef struct {
    int top, bottom, pixels;
    int *first, *last;
    bool cut;
} region;

/* Clears the region from the mask. Its first pixel lies in its top row. */
static void flood(const gv_picture *picture, uint8_t *mask, int start, int *queue, region *found) {
    int width = picture->width, count = 0;
    *found = (region){start / width, start / width - 1, 0, found->first, found->last, false};
    queue[count++] = start;
    mask[start] = 0;
    for (; found->pixels < count; found->pixels++) {
        int at = queue[found->pixels], x = at % width, y = at / width;
        if (y > found->bottom)
            found->first[y] = found->last[y] = x, found->bottom = y;
        found->first[y] = MIN(found->first[y], x);
        found->last[y] = MAX(found->last[y], x);
        const int neighbours[] = {x > 0 ? at - 1 : -1, x < width - 1 ? at + 1 : -1, at - width,
                                  y < picture->height - 1 ? at + width : -1};
        for (int k = 0; k < 4; k++) {
            found->cut |= neighbours[k] < 0;
            if (neighbours[k] >= 0 && mask[neighbours[k]]) {
                mask[neighbours[k]] = 0;
                queue[count++] = neighbours[k];
            }
        }
    }
}

/* Of the region with its holes filled. */
static bool as_ellipse(const gv_picture *picture, const region *found, bool dark, gv_blob *blob) {
    double n = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (int row = found->top; row <= found->bottom; row++) {
        double length = found->last[row] - found->first[row] + 1,
               middle = (found->first[row] + found->last[row]) / 2.0;
        n += length, x += length * middle, y += length * row;
        xx += length * (middle * middle + length * length / 12);
        xy += length * middle * row;
        yy += length * ((double)row * row + 1.0 / 12);
    }
    x /= n, y /= n;
    *blob = (gv_blob){{x, y}, 4 * (xx / n - x * x), 4 * (xy / n - x * y), 4 * (yy / n - y * y), n, false};
    /* A ring's centre is more like the ground than like its ink. */
    int row = (int)lround(y);
    const float *line = picture->values + row * picture->width;
    double edge = (line[found->first[row]] + line[found->first[row] - 1]) / 2;
    blob->ring = n - found->pixels > LEAST_HOLE * n && (gv_picture_at(picture, x, y) > edge) == dark;
    double determinant = blob->xx * blob->yy - blob->xy * blob->xy, trace = blob->xx + blob->yy;
    return fabs(n / (M_PI * sqrt(determinant)) - 1) < AREA_TOLERANCE && determinant > 0.08 * trace * trace;
}

GArray *gv_find_blobs(const gv_picture *picture, bool dark) {
    int pixels = picture->width * picture->height;
    g_autofree uint8_t *mask = threshold(picture, dark);
    g_autofree int *queue = g_new(int, pixels), *first = g_new0(int, picture->height),
                   *last = g_new0(int, picture->height);
    GArray *blobs = g_array_new(false, false, sizeof(gv_blob));
    region found = {.first = first, .last = last};
    for (int at = 0; at < pixels; at++) {
        if (!mask[at])
            continue;
        flood(picture, mask, at, queue, &found);
        gv_blob blob;
        if (!found.cut && found.pixels >= LEAST_AREA && as_ellipse(picture, &found, dark, &blob))
            g_array_append_val(blobs, blob);
    }
    return blobs;
}

/* How far outside the outline the edge lies on this ray, in radii, from the area under its profile. */
static double edge_on(const gv_picture *picture, gv_pixel centre, gv_pixel ray, double reach, int samples) {
    double inside = 0, outside = 0, sum = 0;
    int ends = samples / 6;
    for (int k = 0; k < samples; k++) {
        double radius = 1 + reach * ((2.0 * k + 1) / samples - 1);
        double value = gv_picture_at(picture, centre.x + radius * ray.x, centre.y + radius * ray.y);
        sum += value / samples;
        inside += k < ends ? value / ends : 0;
        outside += k >= samples - ends ? value / ends : 0;
    }
    return reach * (2 * (sum - outside) / (inside - outside) - 1);
}

bool gv_centre_blob(const gv_picture *picture, gv_blob *blob) {
    /* A factor of S takes the unit circle to the outline. */
    double a = sqrt(blob->xx), b = blob->xy / a, c = sqrt(blob->yy - b * b), radius = sqrt(a * c);
    double reach = CLAMP(3 / radius, 0.25, 0.45), roughness = 0;
    int samples = 6 * CLAMP((int)(reach * radius / 2), 3, 10);
    for (int round = 0; round < ROUNDS; round++) {
        double mean = 0, squares = 0, waves[4] = {};
        for (int k = 0; k < RAYS; k++) {
            double x = cos(2 * M_PI * k / RAYS), y = sin(2 * M_PI * k / RAYS);
            double edge = edge_on(picture, blob->centre, (gv_pixel){a * x, b * x + c * y}, reach, samples);
            const double shapes[4] = {x, y, x * x - y * y, 2 * x * y};
            mean += edge / RAYS, squares += edge * edge / RAYS;
            for (int wave = 0; wave < 4; wave++)
                waves[wave] += 2 * edge * shapes[wave] / RAYS;
        }
        blob->centre.x += a * waves[0];
        blob->centre.y += b * waves[0] + c * waves[1];
        roughness = squares - mean * mean;
        for (int wave = 0; wave < 4; wave++)
            roughness -= waves[wave] * waves[wave] / 2;
        a *= 1 + mean, b *= 1 + mean, c *= 1 + mean;
    }
    return sqrt(fabs(roughness)) < MAX(0.02, 0.3 / radius);
}
