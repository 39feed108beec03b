/* What the extenders that work on a field's points share. */
#pragma once

#include "pipeline/field_values.h"
#include "pipeline/stage.h"
#include "schema/evaluation.h"

/* NULL while there is no field, or it has only sectors. */
static inline const gv_grid *gv_extended_grid(const gv_stage_spec *spec) {
    const gv_field *field = spec->extended ? spec->extended->field : nullptr;
    return field && field->grid.rows * field->grid.columns > 0 ? &field->grid : nullptr;
}

/* Adds an array of zeros with a value for each point, which gv_free_arrays frees with the list's others. */
static inline float *gv_add_points(gv_array_list *list, const gv_grid *grid, const char *name,
                                   const char *unit) {
    float *values = g_new0(float, (size_t)grid->rows * grid->columns);
    gv_array_list_add(list, (gv_array){name, unit, GV_F32, 2, {grid->rows, grid->columns}, values});
    return values;
}

static inline void gv_free_arrays(const gv_array_list *list) {
    for (int i = 0; i < list->count; i++)
        g_free((void *)list->items[i].data);
}

/* Adds where each point lies in the user's axes, with `size` units to a pixel. */
static inline void gv_add_positions(gv_array_list *list, const gv_stage_spec *spec,
                                    const char *const names[2], const char *unit, double size) {
    const gv_grid *grid = gv_extended_grid(spec);
    float *x = gv_add_points(list, grid, names[0], unit), *y = gv_add_points(list, grid, names[1], unit);
    gv_axes axes = gv_axes_of(spec->settings);
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++) {
            double xy[2] = {grid->x0 + column * grid->step, grid->y0 + row * grid->step};
            gv_axes_place(&axes, xy);
            *x++ = (float)(xy[0] * size);
            *y++ = (float)(xy[1] * size);
        }
    }
}

/* Refuses the setting with the Eulerian description, whose points stay put while the material moves. */
static inline bool gv_check_material_points(const gv_settings *settings, const char *key, GError **error) {
    return gv_settings_choice(settings, "correlation.description") != GV_EULERIAN ||
           gv_fail(error, GV_ERROR_INVALID,
                   "%s: follows the material, and cannot go with correlation.description=eulerian", key);
}
