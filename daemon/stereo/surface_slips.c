/* A median test over each point's eight neighbours. */
#include "stereo/surface_private.h"

enum { NEIGHBOURS = 8, LEAST_NEIGHBOURS = 3 };

/* A slip is more than this many pixels, plus this many times the neighbours' own median deviation. */
constexpr float LEAST_SLIP = 0.3F;
constexpr float OVER_SCATTER = 4;

/* NaN unless all three of the point's matches were found. */
static float disparity_change(const gv_surface *self, int index, int axis) {
    const gv_matches *first = &self->seen[0], *second = &self->seen[1];
    return axis ? second->v[index] - self->shape[index].v - first->v[index]
                : second->u[index] - self->shape[index].u - first->u[index];
}

static float median_of(float *values, int count) {
    for (int i = 1; i < count; i++) {
        for (int j = i; j > 0 && values[j] < values[j - 1]; j--) {
            float higher = values[j - 1];
            values[j - 1] = values[j];
            values[j] = higher;
        }
    }
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static bool slipped_along(const gv_surface *self, int index, int axis) {
    const gv_grid *grid = &self->params.grid;
    int column = index % grid->columns, row = index / grid->columns, count = 0, far = 0;
    float own = disparity_change(self, index, axis), gaps[NEIGHBOURS];
    for (int j = MAX(row - 1, 0); j <= MIN(row + 1, grid->rows - 1); j++) {
        for (int i = MAX(column - 1, 0); i <= MIN(column + 1, grid->columns - 1); i++) {
            float gap = disparity_change(self, j * grid->columns + i, axis) - own;
            if (isnan(gap) || (i == column && j == row))
                continue;
            gaps[count++] = gap;
            far += fabsf(gap) > LEAST_SLIP;
        }
    }
    if (count < LEAST_NEIGHBOURS || 2 * far < count)
        return false;
    float median = median_of(gaps, count);
    for (int k = 0; k < count; k++)
        gaps[k] = fabsf(gaps[k] - median);
    /* At the edge of a steep field the median lies off to one side, but the neighbours along the edge agree.
     */
    return count - far < 2 && fabsf(median) > LEAST_SLIP + OVER_SCATTER * median_of(gaps, count);
}

bool gv_surface_slipped(const gv_surface *self, int index) {
    return slipped_along(self, index, 0) || slipped_along(self, index, 1);
}
