/* The motion of a part of the grid as a whole. */
#include "base/quantile.h"
#include "stereo/surface_private.h"

enum { COMPONENTS = 7, MOST_ACROSS = 24 };

static int first_from(int pixel, int origin, int step, int count) {
    return CLAMP((pixel - origin + step - 1) / step, 0, count);
}

gv_rectangle gv_grid_part(const gv_grid *grid, gv_rectangle pixels) {
    int left = first_from(pixels.x, grid->x0, grid->step, grid->columns);
    int top = first_from(pixels.y, grid->y0, grid->step, grid->rows);
    int right = first_from(pixels.x + pixels.width, grid->x0, grid->step, grid->columns);
    int bottom = first_from(pixels.y + pixels.height, grid->y0, grid->step, grid->rows);
    return right > left && bottom > top ? (gv_rectangle){left, top, right - left, bottom - top}
                                        : (gv_rectangle){};
}

static double component(const gv_surface *self, int index, int which) {
    const gv_matches *second = &self->args.seen[1];
    const double values[COMPONENTS] = {self->args.displacement[0][index],
                                       self->args.displacement[1][index],
                                       self->args.displacement[2][index],
                                       self->args.u[index],
                                       self->args.v[index],
                                       second->u[index] - self->shape[index].u,
                                       second->v[index] - self->shape[index].v};
    return self->args.status[index] == GV_STATUS_OK ? values[which] : NAN;
}

gv_patch_motion gv_surface_patch_motion(const gv_surface *surface, gv_rectangle points) {
    double medians[COMPONENTS];
    g_autoptr(GArray) sample = g_array_new(false, false, sizeof(double));
    for (int which = 0; which < COMPONENTS; which++) {
        g_array_set_size(sample, 0);
        for (int row = points.y; row < points.y + points.height; row += points.height / MOST_ACROSS + 1) {
            for (int column = points.x; column < points.x + points.width;
                 column += points.width / MOST_ACROSS + 1) {
                double value = component(surface, row * surface->params.grid.columns + column, which);
                g_array_append_val(sample, value);
            }
        }
        gv_sort_finite(sample);
        medians[which] = gv_quantile(sample, 0.5);
    }
    return (gv_patch_motion){{medians[0], medians[1], medians[2]},
                             fmax(hypot(medians[3], medians[4]), hypot(medians[5], medians[6]))};
}
