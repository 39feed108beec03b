#include "pipeline/stages/solver_settings.h"

#include "schema/lens.h"

static void *hold(GPtrArray *held, const cJSON *list, size_t item_bytes) {
    void *items = g_malloc0_n((size_t)cJSON_GetArraySize(list), item_bytes);
    g_ptr_array_add(held, items);
    return items;
}

static gv_point read_point(const cJSON *value) {
    double xy[2] = {};
    gv_json_numbers(value, 2, xy);
    return (gv_point){(float)xy[0], (float)xy[1]};
}

static gv_rectangle read_rectangle(const cJSON *value) {
    double numbers[4] = {};
    gv_json_numbers(value, 4, numbers);
    return (gv_rectangle){(int)numbers[0], (int)numbers[1], (int)numbers[2], (int)numbers[3]};
}

static gv_polygon read_polygon(const cJSON *list, GPtrArray *held) {
    gv_point *vertices = hold(held, list, sizeof *vertices);
    int count = 0;
    for (const cJSON *item = list->child; item; item = item->next)
        vertices[count++] = read_point(item);
    return (gv_polygon){vertices, count};
}

static const gv_polygon *read_polygons(const cJSON *list, int *count, GPtrArray *held) {
    gv_polygon *polygons = hold(held, list, sizeof *polygons);
    for (const cJSON *item = list->child; item; item = item->next)
        polygons[(*count)++] = read_polygon(item, held);
    return polygons;
}

gv_region gv_read_region(const gv_stage_spec *spec, GPtrArray *held) {
    const gv_settings *settings = spec->settings;
    gv_region region = {.rectangle = read_rectangle(gv_settings_json(settings, "correlation.region")),
                        .mask = spec->mask};
    region.polygons =
        read_polygons(gv_settings_json(settings, "correlation.polygons"), &region.polygon_count, held);
    region.holes = read_polygons(gv_settings_json(settings, "correlation.holes"), &region.hole_count, held);
    return region;
}

static gv_sector_group read_sector_group(const cJSON *value, GPtrArray *held) {
    double split[2] = {1, 1};
    gv_json_numbers(gv_json_at(value, "split"), 2, split);
    gv_point radii = read_point(gv_json_at(value, "radii"));
    gv_sector_group group = {.shape = gv_json_at(value, "radii") ? GV_SECTORS_ANNULUS : GV_SECTORS_RECTANGLE,
                             .rectangle = read_rectangle(gv_json_at(value, "rectangle")),
                             .centre = read_point(gv_json_at(value, "centre")),
                             .inner_radius = radii.x,
                             .outer_radius = radii.y,
                             .split = {(int)split[0], (int)split[1]}};
    if (gv_json_at(value, "outline")) {
        group.shape = GV_SECTORS_OUTLINE;
        group.outline = read_polygon(gv_json_at(value, "outline"), held);
    }
    return group;
}

static double number_or_auto(const gv_settings *settings, const char *key) {
    return cJSON_IsString(gv_settings_json(settings, key)) ? GV_AUTO : gv_settings_number(settings, key);
}

gv_solver_params gv_read_solver(const gv_settings *settings) {
    gv_solver_params solver = {
        .subset = (int)number_or_auto(settings, "correlation.subset"),
        .model = (gv_model)gv_settings_choice(settings, "correlation.model"),
        .interpolation = (gv_interpolation)gv_settings_choice(settings, "correlation.interpolation"),
        .smoothing = (float)number_or_auto(settings, "correlation.smoothing"),
        .max_iterations = gv_settings_int(settings, "correlation.max_iterations"),
        .tolerance = (float)gv_settings_number(settings, "correlation.tolerance"),
        .min_zncc = (float)gv_settings_number(settings, "correlation.min_zncc"),
        .pyramid_first = gv_settings_int(settings, "correlation.pyramid.first"),
        .pyramid_last = gv_settings_int(settings, "correlation.pyramid.last"),
        .pyramid_stride = gv_settings_int(settings, "correlation.pyramid.stride"),
        .reference = (gv_reference_policy)gv_settings_choice(settings, "correlation.reference"),
        .start = (gv_start)gv_settings_choice(settings, "correlation.start"),
        .given = read_point(gv_settings_json(settings, "correlation.given")),
    };
    gv_lens_from_settings(settings, &solver.lens);
    return solver;
}

gv_field_params gv_read_field_params(const gv_stage_spec *spec, GPtrArray *held) {
    const gv_settings *settings = spec->settings;
    const cJSON *list = gv_settings_json(settings, "correlation.sectors");
    gv_sector_group *sectors = hold(held, list, sizeof *sectors);
    gv_field_params params = {
        .solver = gv_read_solver(settings),
        .step = gv_settings_int(settings, "correlation.step"),
        .description = (gv_description)gv_settings_choice(settings, "correlation.description"),
        .region = gv_read_region(spec, held),
        .sectors = sectors,
        .outputs = gv_settings_choices(settings, "correlation.outputs"),
        .strain = gv_settings_choices(settings, "pipeline") & GV_LISTS_STRAIN,
        .strain_window = gv_settings_int(settings, "strain.window"),
        .strain_measure = (gv_strain_measure)gv_settings_choice(settings, "strain.measure"),
    };
    for (const cJSON *item = list->child; item; item = item->next)
        sectors[params.sector_group_count++] = read_sector_group(item, held);
    return params;
}

const gv_gauge *gv_read_gauges(const gv_settings *settings, int *count, GPtrArray *held) {
    const cJSON *list = gv_settings_json(settings, "gauges");
    gv_gauge *gauges = hold(held, list, sizeof *gauges);
    *count = 0;
    for (const cJSON *item = list->child; item; item = item->next)
        gauges[(*count)++] =
            (gv_gauge){gv_json_string(item, "name", ""), read_point(gv_json_at(item, "from")),
                       read_point(gv_json_at(item, "to"))};
    return gauges;
}
