/* How a quantity is shown to people: its symbol and unit, and the range and map of its colours. Any thread.
 */
#pragma once

#include "base/array.h"
#include "base/colour_map.h"
#include "schema/settings.h"

typedef struct {
    char label[96]; /* such as "εxx (%)" */
    double factor;  /* from the array's own unit */
} gv_shown;

/* Of a field's array. Strain is in per cent, and lengths are in millimetres unless `mm_per_px` is NaN. */
gv_shown gv_shown_as(const char *name, const char *unit, double mm_per_px);

typedef struct {
    double low, high; /* in the array's own unit */
    gv_colours map;
} gv_colour_scale;

/* Widens the range, which may be NaN, to all but the outermost hundredth of the values at each end. */
void gv_range_cover(const gv_array *values, double *low, double *high);

/* For a range that was fitted, and is made even about zero if the colours diverge. */
gv_colour_scale gv_colour_scale_fitted(const gv_settings *settings, double low, double high);

/* The same, unless export.range gives one. */
gv_colour_scale gv_colour_scale_of(const gv_settings *settings, double low, double high);

/* The array of export.quantity, or the default one. Refuses a name that no array of points has. */
const gv_array *gv_pictured_array(const gv_settings *settings, const gv_array_list *arrays, GError **error);
