#include "lab/speckle.h"

#include "base/array_values.h"
#include "base/quantile.h"
#include "compute/common.h"

enum { TILE = 48, MOST_TILES = 150, LAGS = TILE / 2 };

typedef struct {
    int width, height;
    double pixels[TILE * TILE];
} tile;

typedef struct {
    GArray *values, *slopes;
    double covariance[LAGS];
} samples;

static bool in_region(int status) {
    return status != GV_STATUS_MASKED && status != GV_STATUS_OUT_OF_VIEW;
}

/* The region's two highest values, and how many of its pixels have each. */
typedef struct {
    double pixels;
    double highest, at_highest, next, at_next;
} summit;

static void climb(summit *top, double value) {
    top->pixels++;
    if (value > top->highest) {
        *top = (summit){top->pixels, value, 1, top->highest, top->at_highest};
    } else if (value == top->highest) {
        top->at_highest++;
    } else if (value >= top->next) {
        top->at_next = value > top->next ? 1 : top->at_next + 1;
        top->next = value;
    }
}

static summit find_summit(const gv_array *luminance, const gv_field *field) {
    const gv_grid *grid = &field->grid;
    const uint8_t *status = gv_array_list_find(&field->points, "status")->data;
    int width = (int)luminance->shape[1];
    g_autofree double *line = g_new(double, width);
    summit top = {.highest = -INFINITY, .next = -INFINITY};
    for (int y = 0; y < (int)luminance->shape[0]; y++) {
        int row = (int)lround((double)(y - grid->y0) / grid->step);
        if (row < 0 || row >= grid->rows)
            continue;
        gv_array_read(luminance, (size_t)y * width, width, line);
        for (int column = 0; column < grid->columns; column++) {
            int left = grid->x0 + column * grid->step - grid->step / 2;
            if (!in_region(status[row * grid->columns + column]))
                continue;
            for (int x = MAX(left, 0); x < MIN(left + grid->step, width); x++)
                climb(&top, line[x]);
        }
    }
    return top;
}

/* A camera may top out below its format: twelve bits in Mono16 end at 65,520 or at 4,095. Values thin out
 * towards the brightest unless something clips them, so a heap at the very top is the ceiling. */
static double find_ceiling(const summit *top, gv_white white) {
    enum { LEAST_HEAP = 10, LEAST_CEILING = 127 };
    bool heap =
        top->at_highest >= LEAST_HEAP && top->at_highest > 2 * top->at_next && top->highest >= LEAST_CEILING;
    bool all_bits = top->highest >= 0.98 * exp2(ceil(log2(top->highest + 1)));
    if (heap && (all_bits || white.noisy) && isfinite(white.format))
        return top->highest;
    return top->highest <= white.camera ? fmin(white.camera, white.format) : white.format;
}

static void cut_tile(const gv_array *luminance, int centre_x, int centre_y, tile *cut) {
    int width = (int)luminance->shape[1], height = (int)luminance->shape[0];
    cut->width = MIN(TILE, width);
    cut->height = MIN(TILE, height);
    int left = gv_clamp(centre_x - TILE / 2, 0, width - cut->width);
    int top = gv_clamp(centre_y - TILE / 2, 0, height - cut->height);
    for (size_t y = 0; y < (size_t)cut->height; y++)
        gv_array_read(luminance, (top + y) * width + left, cut->width, cut->pixels + y * TILE);
}

static void add_covariance(const tile *cut, double mean, double covariance[LAGS]) {
    for (int lag = 0; lag < MIN(LAGS, MIN(cut->width, cut->height)); lag++) {
        double sum = 0;
        for (int y = 0; y + lag < cut->height; y++) {
            for (int x = 0; x + lag < cut->width; x++) {
                const double *at = &cut->pixels[y * TILE + x];
                sum += (*at - mean) * (at[lag] + at[(size_t)lag * TILE] - 2 * mean);
            }
        }
        covariance[lag] += sum / ((cut->height - lag) * (cut->width - lag));
    }
}

static void add_tile(samples *all, const tile *cut) {
    double sum = 0;
    for (int y = 0; y < cut->height; y++) {
        for (int x = 0; x < cut->width; x++) {
            const double *at = &cut->pixels[y * TILE + x];
            sum += *at;
            g_array_append_vals(all->values, at, 1);
            if (x + 1 < cut->width && y + 1 < cut->height) {
                double slope = hypot(at[TILE + 1] - at[0], at[TILE] - at[1]) * M_SQRT1_2;
                g_array_append_val(all->slopes, slope);
            }
        }
    }
    add_covariance(cut, sum / (cut->width * cut->height), all->covariance);
}

/* Tiles spread over the points that were measured; or over the whole region, if none was. */
static void gather(samples *all, const gv_array *luminance, const gv_field *field) {
    const gv_grid *grid = &field->grid;
    const uint8_t *status = gv_array_list_find(&field->points, "status")->data;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(int));
    for (int point = 0; point < grid->rows * grid->columns; point++)
        if (field->ok > 0 ? status[point] == GV_STATUS_OK : in_region(status[point]))
            g_array_append_val(chosen, point);
    size_t count = MIN(chosen->len, MOST_TILES);
    for (size_t i = 0; i < count; i++) {
        int point = g_array_index(chosen, int, i * chosen->len / count);
        tile cut;
        cut_tile(luminance, grid->x0 + point % grid->columns * grid->step,
                 grid->y0 + point / grid->columns * grid->step, &cut);
        add_tile(all, &cut);
    }
}

static double width_at_half_height(const double covariance[LAGS]) {
    double half = covariance[0] / 2;
    for (int lag = 1; half > 0 && lag < LAGS; lag++)
        if (covariance[lag] < half)
            return 2 * (lag - (half - covariance[lag]) / (covariance[lag - 1] - covariance[lag]));
    return NAN;
}

gv_speckle gv_speckle_assess(const gv_array *luminance, gv_white white, const gv_field *field) {
    summit top = find_summit(luminance, field);
    double ceiling = find_ceiling(&top, white);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) slopes = g_array_new(false, false, sizeof(double));
    samples all = {values, slopes, {0}};
    gather(&all, luminance, field);
    gv_sort_finite(values);
    gv_sort_finite(slopes);
    double dark = gv_quantile(values, 0.05), bright = gv_quantile(values, 0.95), darker = 0;
    for (guint i = 0; i < values->len; i++)
        darker += g_array_index(values, double, i) < (dark + bright) / 2;
    return (gv_speckle){.saturated = (top.highest >= ceiling ? top.at_highest : 0) / top.pixels,
                        .contrast = isfinite(ceiling) ? (bright - dark) / ceiling : NAN,
                        .edge_width = (bright - dark) / gv_quantile(slopes, 0.98),
                        .size = width_at_half_height(all.covariance),
                        .coverage = bright > dark ? darker / values->len : NAN};
}
