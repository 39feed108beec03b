#include "engine/stages.h"

#include "compute/dic/correlator.h"
#include "compute/dic/extensometer.h"
#include "compute/match/matcher.h"
#include "compute/sobel.h"
#include "schema/lens.h"

/* Parameters borrow their lists, which live in `held` until the stage has been made. */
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

static gv_region read_region(const gv_stage_recipe *recipe, GPtrArray *held) {
    const gv_settings *settings = recipe->settings;
    gv_region region = {.rectangle = read_rectangle(gv_settings_json(settings, "correlation.region")),
                        .mask = recipe->mask};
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

static gv_solver_params read_solver(const gv_settings *settings) {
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

static void append_status_names(GString *members) {
    g_string_append(members, ",\"status_names\":");
    for (int status = 0; status < GV_STATUS_COUNT; status++) {
        g_string_append_c(members, status ? ',' : '[');
        gv_json_append_string(members, gv_status_name(status));
    }
    g_string_append_c(members, ']');
}

static char *describe_field(const gv_settings *settings, const gv_field_params *params,
                            const gv_field *field) {
    GString *members = g_string_new(nullptr);
    g_string_append_printf(members, ",\"grid\":{\"x0\":%d,\"y0\":%d,\"step\":%d}", field->grid.x0,
                           field->grid.y0, field->grid.step);
    gv_json_member_int(members, "subset", gv_usual_subset(&params->solver));
    gv_json_member_string(members, "description", gv_settings_string(settings, "correlation.description"));
    if (params->strain) {
        gv_json_member_string(members, "strain_measure", gv_settings_string(settings, "strain.measure"));
        gv_json_member_number(members, "gauge_size", field->gauge_size);
    }
    append_status_names(members);
    return g_string_free(members, false);
}

gv_part *gv_stage_field(const gv_stage_recipe *recipe, GError **error) {
    const gv_settings *settings = recipe->settings;
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    const cJSON *list = gv_settings_json(settings, "correlation.sectors");
    gv_sector_group *sectors = hold(held, list, sizeof *sectors);
    gv_field_params params = {
        .solver = read_solver(settings),
        .step = gv_settings_int(settings, "correlation.step"),
        .description = (gv_description)gv_settings_choice(settings, "correlation.description"),
        .region = read_region(recipe, held),
        .sectors = sectors,
        .outputs = gv_settings_choices(settings, "correlation.outputs"),
        .strain = gv_settings_choices(settings, "pipeline") & GV_STAGE_STRAIN,
        .strain_window = gv_settings_int(settings, "strain.window"),
        .strain_measure = (gv_strain_measure)gv_settings_choice(settings, "strain.measure"),
    };
    for (const cJSON *item = list->child; item; item = item->next)
        sectors[params.sector_group_count++] = read_sector_group(item, held);
    gv_part *part = gv_part_new(gv_correlator_new(recipe->backend, &params, &recipe->shape, error),
                                (GDestroyNotify)gv_correlator_free);
    if (part)
        part->members = describe_field(settings, &params, gv_correlator_field(part->object));
    return part;
}

static char *describe_gauges(const gv_gauge *gauges, int count) {
    GString *members = g_string_new(",\"names\":[");
    for (int i = 0; i < count; i++)
        gv_json_append_string(g_string_append(members, i ? "," : ""), gauges[i].name);
    g_string_append_c(members, ']');
    append_status_names(members);
    return g_string_free(members, false);
}

gv_part *gv_stage_gauges(const gv_stage_recipe *recipe, GError **error) {
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(g_free);
    const cJSON *list = gv_settings_json(recipe->settings, "gauges");
    gv_gauge *gauges = hold(held, list, sizeof *gauges);
    int count = 0;
    for (const cJSON *item = list->child; item; item = item->next)
        gauges[count++] = (gv_gauge){gv_json_string(item, "name", ""), read_point(gv_json_at(item, "from")),
                                     read_point(gv_json_at(item, "to"))};
    gv_solver_params solver = read_solver(recipe->settings);
    gv_region region = read_region(recipe, held);
    gv_part *part = gv_part_new(
        gv_extensometer_new(recipe->backend, &solver, &region, gauges, count, &recipe->shape, error),
        (GDestroyNotify)gv_extensometer_free);
    if (part)
        part->members = describe_gauges(gauges, count);
    return part;
}

gv_part *gv_stage_sobel(const gv_stage_recipe *recipe, GError **error) {
    gv_sobel_params params = {.norm = (gv_sobel_norm)gv_settings_choice(recipe->settings, "sobel.norm"),
                              .gradients = gv_settings_bool(recipe->settings, "sobel.gradients"),
                              .threshold = gv_settings_number(recipe->settings, "sobel.threshold")};
    return gv_part_new(gv_sobel_new(recipe->backend, &params, &recipe->shape, error),
                       (GDestroyNotify)gv_sobel_free);
}

gv_part *gv_stage_match(const gv_stage_recipe *recipe, GError **error) {
    gv_match_params params = {.keypoints = gv_settings_int(recipe->settings, "match.keypoints"),
                              .ratio = gv_settings_number(recipe->settings, "match.ratio"),
                              .tolerance = gv_settings_number(recipe->settings, "match.tolerance"),
                              .model =
                                  (gv_transform_model)gv_settings_choice(recipe->settings, "match.model")};
    return gv_part_new(gv_matcher_new(recipe->backend, &params, &recipe->shape, error),
                       (GDestroyNotify)gv_matcher_free);
}
