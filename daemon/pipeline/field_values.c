#include "pipeline/field_values.h"

#include "schema/quantities.h"

#include <math.h>

/* A place this near a row or a column, in steps, lies on it and needs no point beyond. */
constexpr double ON_THE_LINE = 1e-4;

static double snapped(double steps) {
    return fabs(steps - round(steps)) < ON_THE_LINE ? round(steps) : steps;
}

gv_stencil gv_stencil_at(const gv_grid *grid, double x, double y) {
    double across = snapped((x - grid->x0) / grid->step), down = snapped((y - grid->y0) / grid->step);
    gv_stencil stencil = {};
    if (!(across >= 0 && across <= grid->columns - 1 && down >= 0 && down <= grid->rows - 1))
        return stencil;
    for (int corner = 0; corner < 4; corner++) {
        int column = (int)across + corner % 2, row = (int)down + corner / 2;
        double weight = (1 - fabs(across - column)) * (1 - fabs(down - row));
        if (weight > 0) {
            stencil.points[stencil.count] = row * grid->columns + column;
            stencil.weights[stencil.count++] = (float)weight;
        }
    }
    return stencil;
}

float gv_stencil_read(const gv_stencil *stencil, const float *values) {
    double sum = 0;
    for (int i = 0; i < stencil->count; i++)
        sum += (double)stencil->weights[i] * values[stencil->points[i]];
    return stencil->count ? (float)sum : NAN;
}

const float *gv_floats_named(const gv_array_list *arrays, const char *name) {
    const gv_array *array = gv_array_list_find(arrays, name);
    return array && array->dtype == GV_F32 ? array->data : nullptr;
}

void gv_probed_arrays(const gv_array_list *arrays, gv_array_list *probed) {
    probed->count = 0;
    for (const gv_quantity *row = gv_quantities; row->name; row++) {
        if (!(row->uses & GV_IN_PROBES))
            continue;
        const gv_array *array = row->in_mm ? gv_array_list_find(arrays, row->in_mm) : nullptr;
        array = array ? array : gv_array_list_find(arrays, row->name);
        if (array && array->dtype == GV_F32)
            gv_array_list_add(probed, *array);
    }
}

const gv_array *gv_image_motion(const gv_array_list *arrays, int axis) {
    const gv_array *kept = gv_array_list_find(arrays, axis ? "image_v" : "image_u");
    return kept ? kept : gv_array_list_find(arrays, axis ? "v" : "u");
}
