#include "figure/style.h"

#include "base/array_values.h"
#include "base/quantile.h"
#include "figure/ticks.h"
#include "pipeline/field_values.h"
#include "schema/quantities.h"

/* Less of the other sign than this is noise about zero, for which half the colours would be wasted. */
constexpr double BOTH_SIGNS = 0.2;

gv_shown gv_shown_as(const char *name, const char *unit, double mm_per_px) {
    const gv_quantity *row = gv_quantity_find(GV_STAGE_FIELD, name);
    gv_quantity_kind kind = row ? row->kind : GV_QUANTITY_OTHER;
    gv_shown shown = {.factor = 1};
    if (kind == GV_QUANTITY_STRAIN || kind == GV_QUANTITY_RATE) {
        shown.factor = 100;
        unit = kind == GV_QUANTITY_RATE ? "%/s" : "%";
    } else if (kind == GV_QUANTITY_LENGTH && g_str_equal(unit, "px") && !isnan(mm_per_px)) {
        shown.factor = mm_per_px;
        unit = "mm";
    }
    g_snprintf(shown.label, sizeof shown.label, *unit ? "%s (%s)" : "%s%s",
               row && row->symbol ? row->symbol : name, unit);
    return shown;
}

void gv_range_cover(const gv_array *values, double *low, double *high) {
    g_autoptr(GArray) sorted =
        g_array_set_size(g_array_new(false, false, sizeof(double)), gv_array_elements(values));
    gv_array_read(values, 0, sorted->len, (double *)sorted->data);
    gv_sort_finite(sorted);
    *low = fmin(*low, gv_quantile(sorted, 0.01));
    *high = fmax(*high, gv_quantile(sorted, 0.99));
}

gv_colour_scale gv_colour_scale_fitted(const gv_settings *settings, double low, double high) {
    gv_colour_scale scale = {low, high, (gv_colours)gv_settings_choice(settings, "export.colours")};
    if (scale.map == GV_COLOURS_AUTO && fmin(-low, high) > BOTH_SIGNS * fmax(-low, high))
        scale.map = GV_COLOURS_DIVERGING;
    if (scale.map == GV_COLOURS_DIVERGING) {
        scale.high = fmax(fabs(low), fabs(high));
        scale.low = -scale.high;
    }
    gv_range_widen(&scale.low, &scale.high);
    return scale;
}

gv_colour_scale gv_colour_scale_of(const gv_settings *settings, double low, double high) {
    double range[2];
    if (!gv_json_numbers(gv_settings_json(settings, "export.range"), 2, range))
        return gv_colour_scale_fitted(settings, low, high);
    gv_range_widen(&range[0], &range[1]);
    return (gv_colour_scale){range[0], range[1], (gv_colours)gv_settings_choice(settings, "export.colours")};
}

const gv_array *gv_pictured_array(const gv_settings *settings, const gv_array_list *arrays, GError **error) {
    const char *name = gv_settings_string(settings, "export.quantity");
    if (!*name)
        name = gv_array_list_find(arrays, "exx") ? "exx" : "u";
    const char *known[GV_ARRAY_LIST_MAX + 1] = {};
    for (int i = 0, count = 0; i < arrays->count; i++)
        if (gv_array_is_of_points(&arrays->items[i]))
            known[count++] = arrays->items[i].name;
    if (gv_choice_index(known, name) >= 0)
        return gv_array_list_find(arrays, name);
    const gv_quantity *row = gv_quantity_find(GV_STAGE_FIELD, name);
    if (row && row->derivation && gv_array_list_find(arrays, row->name) == nullptr)
        gv_error_set(error, GV_ERROR_INVALID, "export.quantity: %s needs %s in derive.quantities", name,
                     row->derivation);
    else
        gv_fail_unknown(error, "export.quantity", name, known);
    return nullptr;
}
