#include "pipeline/probe_readings.h"

static const char *const *texts_of(const gv_attributes *attributes, const char *name) {
    return gv_attributes_find(attributes, name)->texts;
}

bool gv_probe_readings_of(const gv_array_list *arrays, const gv_attributes *attributes,
                          gv_probe_readings *readings) {
    const gv_array *summary = gv_array_list_find(arrays, "probe_summary");
    const gv_array *profile = gv_array_list_find(arrays, "probe_profile");
    if (!summary || !gv_attributes_find(attributes, "probes.names"))
        return false;
    *readings =
        (gv_probe_readings){.probes = summary->shape[0],
                            .quantities = summary->shape[1],
                            .names = texts_of(attributes, "probes.names"),
                            .kinds = texts_of(attributes, "probes.kinds"),
                            .quantity_names = texts_of(attributes, "probes.quantities"),
                            .units = texts_of(attributes, "probes.units"),
                            .distance_unit = gv_attributes_find(attributes, "probes.distance_unit")->text,
                            .summary = summary->data};
    if (profile) {
        readings->lines = profile->shape[0];
        readings->samples = profile->shape[2];
        readings->profile = profile->data;
        readings->places = gv_array_list_find(arrays, "probe_places")->data;
    }
    return true;
}

void gv_probe_arrays(const gv_array_list *all, gv_array_list *chosen) {
    chosen->count = 0;
    for (int i = 0; i < all->count; i++)
        if (g_str_has_prefix(all->items[i].name, "probe_"))
            gv_array_list_add(chosen, all->items[i]);
}
