/* The settings of correlation, strain and gauges.  */
#include "compute/dic/params.h"
#include "schema/settings.h"

#include <string.h>

enum {
    SOLVER = GV_REBUILDS_FIELD | GV_REBUILDS_GAUGES,
    MAX_VERTICES = 4096,
    MAX_POLYGONS = 1024,
    MAX_NAME = 64
};

static const gv_solver_params solver = GV_SOLVER_DEFAULTS;

static bool check_odd(const cJSON *value, GError **error) {
    return value->valueint % 2 == 1 ||
           gv_fail(error, GV_ERROR_INVALID, "must be odd, not %d", value->valueint);
}

static bool check_each(const cJSON *list, int most, bool (*check)(const cJSON *, GError **), GError **error) {
    if (cJSON_GetArraySize(list) > most)
        return gv_fail(error, GV_ERROR_LIMIT, "more than the limit of %d entries", most);
    int number = 1;
    for (const cJSON *item = list->child; item; item = item->next, number++) {
        if (!check(item, error)) {
            g_prefix_error(error, "entry %d: ", number);
            return false;
        }
    }
    return true;
}

static bool check_polygon(const cJSON *value, GError **error) {
    if (!cJSON_IsArray(value) || cJSON_GetArraySize(value) < 3)
        return gv_fail(error, GV_ERROR_INVALID, "a polygon must be a list of at least three [x, y]");
    return check_each(value, MAX_VERTICES, gv_check_point, error);
}

static bool check_polygons(const cJSON *list, GError **error) {
    return check_each(list, MAX_POLYGONS, check_polygon, error);
}

static bool check_split(const cJSON *value, GError **error) {
    static const gv_row part = {"each", GV_TYPE_INT, .min = 1, .max = GV_MAX_SECTORS};
    if (!gv_json_numbers(value, 2, nullptr))
        return gv_fail(error, GV_ERROR_INVALID, "must be two whole numbers");
    return gv_row_check(&part, value->child, error) && gv_row_check(&part, value->child->next, error);
}

static bool check_radii(const cJSON *value, GError **error) {
    double radii[2];
    if (!gv_json_numbers(value, 2, radii) || radii[0] < 0 || radii[1] <= radii[0] ||
        radii[1] > GV_IMAGE_MAX_SIDE)
        return gv_fail(error, GV_ERROR_INVALID, "must be [inner, outer] in pixels, with outer the larger");
    return true;
}

static bool check_sector_group(const cJSON *value, GError **error) {
    static const gv_row rectangle[] = {{"rectangle", GV_TYPE_LIST, .check = gv_check_rectangle},
                                       {"split", GV_TYPE_LIST, .check = check_split},
                                       {0}};
    static const gv_row annulus[] = {
        {"centre", GV_TYPE_LIST, .flags = GV_ROW_REQUIRED, .check = gv_check_point},
        {"radii", GV_TYPE_LIST, .flags = GV_ROW_REQUIRED, .check = check_radii},
        {"split", GV_TYPE_LIST, .check = check_split},
        {0}};
    static const gv_row outline[] = {{"outline", GV_TYPE_LIST, .check = check_polygon}, {0}};
    if (gv_json_at(value, "rectangle"))
        return gv_rows_check_object(rectangle, value, error);
    if (gv_json_at(value, "outline"))
        return gv_rows_check_object(outline, value, error);
    if (gv_json_at(value, "centre") || gv_json_at(value, "radii"))
        return gv_rows_check_object(annulus, value, error);
    return gv_fail(error, GV_ERROR_INVALID,
                   "must have a \"rectangle\", an \"outline\", or \"centre\" and \"radii\"");
}

static bool check_sectors(const cJSON *list, GError **error) {
    return check_each(list, GV_MAX_SECTORS, check_sector_group, error);
}

static bool check_gauge(const cJSON *gauge, GError **error) {
    static const gv_row members[] = {
        {"name", GV_TYPE_STRING, .flags = GV_ROW_REQUIRED},
        {"from", GV_TYPE_LIST, .flags = GV_ROW_REQUIRED, .check = gv_check_point},
        {"to", GV_TYPE_LIST, .flags = GV_ROW_REQUIRED, .check = gv_check_point},
        {0}};
    if (!gv_rows_check_object(members, gauge, error))
        return false;
    const char *name = gv_json_string(gauge, "name", "");
    if (!*name || g_utf8_strlen(name, -1) > MAX_NAME)
        return gv_fail(error, GV_ERROR_INVALID, "a name must have 1 to %d characters", MAX_NAME);
    if (cJSON_Compare(gv_json_at(gauge, "from"), gv_json_at(gauge, "to"), true))
        return gv_fail(error, GV_ERROR_INVALID, "\"%s\" has no length", name);
    for (const cJSON *other = gauge->next; other; other = other->next)
        if (strcmp(name, gv_json_string(other, "name", "")) == 0)
            return gv_fail(error, GV_ERROR_INVALID, "the name \"%s\" is used twice", name);
    return true;
}

static bool check_gauges(const cJSON *list, GError **error) {
    return check_each(list, GV_MAX_GAUGES, check_gauge, error);
}

int gv_settings_subset(const gv_settings *settings) {
    const cJSON *value = gv_settings_json(settings, "correlation.subset");
    return cJSON_IsNumber(value) ? value->valueint : GV_USUAL_SUBSET;
}

GV_ENUM_CHOICES(models, gv_model, GV_MODEL_AFFINE, "affine", GV_MODEL_U, "u", GV_MODEL_TRANSLATION,
                "translation", GV_MODEL_RIGID, "rigid", GV_MODEL_QUADRATIC, "quadratic", GV_MODEL_AUTO,
                "auto");
GV_ENUM_CHOICES(interpolations, gv_interpolation, GV_BSPLINE3, "bspline3", GV_BSPLINE5, "bspline5",
                GV_BICUBIC, "bicubic", GV_BILINEAR, "bilinear", GV_NEAREST, "nearest");
GV_ENUM_CHOICES(references, gv_reference_policy, GV_REFERENCE_AUTO, "auto", GV_REFERENCE_FIRST, "first",
                GV_REFERENCE_PREVIOUS, "previous");
GV_ENUM_CHOICES(descriptions, gv_description, GV_LAGRANGIAN, "lagrangian", GV_STRICT_LAGRANGIAN,
                "strict-lagrangian", GV_EULERIAN, "eulerian");
GV_ENUM_CHOICES(starts, gv_start, GV_START_PREDICTED, "predicted", GV_START_ZERO, "zero", GV_START_GIVEN,
                "given");
GV_ENUM_CHOICES(failure_policies, gv_failure_policy, GV_FAILURE_CONTINUE, "continue", GV_FAILURE_SKIP, "skip",
                GV_FAILURE_STOP, "stop");
GV_ENUM_CHOICES(colour_uses, gv_colour_use, GV_CORRELATE_LUMINANCE, "luminance", GV_CORRELATE_CHANNELS,
                "channels");
GV_FLAG_CHOICES(outputs, gv_output, GV_OUTPUT_WARP, "warp", GV_OUTPUT_ROTATION, "rotation",
                GV_OUTPUT_RESIDUAL, "residual", GV_OUTPUT_ITERATIONS, "iterations", GV_OUTPUT_PIXELS,
                "pixels", GV_OUTPUT_SUBSET, "subset");
GV_ENUM_CHOICES(measures, gv_strain_measure, GV_STRAIN_GREEN, "green", GV_STRAIN_ENGINEERING, "engineering",
                GV_STRAIN_HENCKY, "hencky", GV_STRAIN_ALMANSI, "almansi");

const gv_row gv_correlation_rows[] = {
    {"correlation.subset", GV_TYPE_INT, "\"auto\"", .flags = GV_ROW_AUTO, .min = GV_MIN_SUBSET,
     .max = GV_MAX_SUBSET, .unit = "px", .cost = SOLVER, .check = check_odd,
     .help = "The side of a subset; odd. Larger subsets are less noisy and resolve less detail. `auto` is "
             "31, from which "
             "each subset grows to 127 where texture is weak, or shrinks to 15 in a neck."},
    {"correlation.step", GV_TYPE_INT, "10", .min = 1, .max = GV_IMAGE_MAX_SIDE, .unit = "px",
     .cost = GV_REBUILDS_FIELD, .help = "The spacing of the grid. Points lie at whole multiples of it."},
    {"correlation.model", GV_TYPE_CHOICE, "\"auto\"", .choices = models, .cost = SOLVER,
     .help =
         "How a subset may deform. `u` shifts along x only; `rigid` shifts and turns. `auto` is affine, and "
         "quadratic where the field curves; on a gauge's mark it fits only what the mark can fix."},
    {"correlation.interpolation", GV_TYPE_CHOICE, "\"bspline3\"", .choices = interpolations, .cost = SOLVER,
     .help = "How grey values between pixels are found."},
    {"correlation.smoothing", GV_TYPE_NUMBER, "\"auto\"", .flags = GV_ROW_AUTO, .max = 3, .unit = "px",
     .cost = SOLVER,
     .help =
         "The sigma of a Gaussian applied to both images, which cuts bias; 0 turns it off. `auto` is 0.7, "
         "and up to 2 if the reference is noisy."},
    {"correlation.max_iterations", GV_TYPE_INT, .initial_int = &solver.max_iterations, .min = 1, .max = 250,
     .cost = SOLVER, .help = "A point that needs more is `not_converged`."},
    {"correlation.tolerance", GV_TYPE_NUMBER, .initial_float = &solver.tolerance, .min = 1e-5, .max = 1,
     .unit = "px", .cost = SOLVER, .help = "The solver stops when its next step would be shorter than this."},
    {"correlation.min_zncc", GV_TYPE_NUMBER, .initial_float = &solver.min_zncc, .max = 1, .cost = SOLVER,
     .help = "A point that matches less well is `low_correlation`."},
    {"correlation.pyramid.first", GV_TYPE_INT, .initial_int = &solver.pyramid_first, .min = -1,
     .max = GV_MAX_PYRAMID_LEVEL, .cost = SOLVER,
     .help =
         "The coarsest level of a cold start, each level halving the image; -1 chooses from the image size."},
    {"correlation.pyramid.last", GV_TYPE_INT, .initial_int = &solver.pyramid_last,
     .max = GV_MAX_PYRAMID_LEVEL, .cost = SOLVER,
     .help = "The finest level that a cold start searches before the full-size solve."},
    {"correlation.pyramid.stride", GV_TYPE_INT, .initial_int = &solver.pyramid_stride, .min = 1,
     .max = GV_MAX_PYRAMID_LEVEL, .cost = SOLVER, .help = "Levels from one search to the next."},
    {"correlation.reference", GV_TYPE_CHOICE, "\"auto\"", .choices = references, .cost = SOLVER,
     .help =
         "What frames are matched to. `auto` is the first frame, with logged updates once the match decays. "
         "Totals stay relative to the original reference."},
    {"correlation.description", GV_TYPE_CHOICE, "\"lagrangian\"", .choices = descriptions,
     .cost = GV_REBUILDS_FIELD,
     .help = "Whether points follow the material, each pixel of the region is carried along, or the region "
             "stays put."},
    {"correlation.start", GV_TYPE_CHOICE, "\"predicted\"", .choices = starts, .cost = SOLVER,
     .help = "Where the solver starts: from earlier frames, from rest, or from `correlation.given`."},
    {"correlation.given", GV_TYPE_LIST, "[0,0]", .unit = "px", .cost = SOLVER, .check = gv_check_point,
     .help = "The displacement [u, v] that the `given` start begins from."},
    {"correlation.on_failure", GV_TYPE_CHOICE, "\"continue\"", .choices = failure_policies,
     .help = "What a failed point does: nothing more, withhold that frame's field, or stop the run. Points "
             "outside the region or without texture in the reference do not count."},
    {"correlation.colour", GV_TYPE_CHOICE, "\"luminance\"", .choices = colour_uses,
     .cost = SOLVER | GV_REBUILDS_SOBEL | GV_REBUILDS_MATCHES,
     .help = "Whether colour frames are correlated on their luminance or on all three channels."},
    {"correlation.region", GV_TYPE_LIST, .flags = GV_ROW_NULLABLE, .unit = "px", .cost = SOLVER,
     .check = gv_check_rectangle,
     .help = "The specimen lies in this [x, y, width, height] of the reference."},
    {"correlation.polygons", GV_TYPE_LIST, "[]", .unit = "px", .cost = SOLVER, .check = check_polygons,
     .help = "If any are given, the specimen lies in one of these polygons, each a list of [x, y]."},
    {"correlation.holes", GV_TYPE_LIST, "[]", .unit = "px", .cost = SOLVER, .check = check_polygons,
     .help = "Polygons that are cut out of the specimen. No subset bridges one."},
    {"correlation.mask", GV_TYPE_STRING, .flags = GV_ROW_NULLABLE | GV_ROW_PATH, .cost = SOLVER,
     .help = "An image file of the frames' size, whose non-zero pixels are specimen."},
    {"correlation.sectors", GV_TYPE_LIST, "[]", .unit = "px", .cost = GV_REBUILDS_FIELD,
     .check = check_sectors,
     .help = "Areas that are each fitted as a whole: `{\"rectangle\": [x, y, width, height], \"split\": "
             "[columns, "
             "rows]}`, `{\"centre\": [x, y], \"radii\": [inner, outer], \"split\": [rings, wedges]}` or "
             "`{\"outline\": [[x, y], ...]}`."},
    {"correlation.outputs", GV_TYPE_CHOICES, "[]", .choices = outputs, .cost = GV_REBUILDS_FIELD,
     .help = "Further results for each point."},
    {"strain.window", GV_TYPE_INT, "5", .min = 3, .max = GV_MAX_STRAIN_WINDOW, .unit = "points",
     .cost = GV_REBUILDS_FIELD, .check = check_odd,
     .help = "Points across the local fit that gives strain; odd."},
    {"strain.measure", GV_TYPE_CHOICE, "\"green\"", .choices = measures, .cost = GV_REBUILDS_FIELD,
     .help =
         "The strain tensor. None responds to a rigid rotation; `engineering` is the right stretch tensor "
         "less the identity."},
    {"gauges", GV_TYPE_LIST, "[]", .unit = "px", .cost = GV_REBUILDS_GAUGES, .check = check_gauges,
     .help = "Virtual extensometers, each `{\"name\": \"axial\", \"from\": [x, y], \"to\": [x, y]}` in the "
             "reference."},
    {0},
};
