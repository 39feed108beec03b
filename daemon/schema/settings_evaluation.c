/* The settings of probes, axes, derived quantities and figures. */
#include "base/colour_map.h"
#include "schema/evaluation.h"

#include <string.h>

static bool check_name(const cJSON *value, GError **error) {
    size_t length = strlen(value->valuestring);
    return (length > 0 && length <= 64) || gv_fail(error, GV_ERROR_INVALID, "must be 1 to 64 bytes long");
}

static bool check_points(const cJSON *list, GError **error) {
    for (const cJSON *point = list->child; point; point = point->next)
        if (!gv_check_point(point, error))
            return false;
    return true;
}

static bool check_line(const cJSON *list, GError **error) {
    return cJSON_GetArraySize(list) == 2 && !cJSON_Compare(list->child, list->child->next, true)
               ? check_points(list, error)
               : gv_fail(error, GV_ERROR_INVALID, "must be two different points, [[x, y], [x, y]]");
}

static bool check_area(const cJSON *list, GError **error) {
    int corners = cJSON_GetArraySize(list);
    return corners >= 3 && corners <= GV_MAX_PROBE_CORNERS
               ? check_points(list, error)
               : gv_fail(error, GV_ERROR_INVALID, "must be 3 to %d corners, [[x, y], ...]",
                         GV_MAX_PROBE_CORNERS);
}

static const gv_row probe_rows[] = {
    {"name", GV_TYPE_STRING, .flags = GV_ROW_REQUIRED, .check = check_name},
    {"point", GV_TYPE_LIST, .check = gv_check_point},
    {"line", GV_TYPE_LIST, .check = check_line},
    {"area", GV_TYPE_LIST, .check = check_area},
    {0},
};

static bool check_probes(const cJSON *list, GError **error) {
    if (cJSON_GetArraySize(list) > GV_MAX_PROBES)
        return gv_fail(error, GV_ERROR_LIMIT, "holds more than %d probes", GV_MAX_PROBES);
    for (const cJSON *probe = list->child; probe; probe = probe->next) {
        if (!gv_rows_check_object(probe_rows, probe, error))
            return false;
        const char *name = gv_json_string(probe, "name", "");
        if (cJSON_GetArraySize(probe) != 2)
            return gv_fail(error, GV_ERROR_INVALID, "\"%s\" must have one of point, line and area", name);
        for (const cJSON *earlier = list->child; earlier != probe; earlier = earlier->next)
            if (strcmp(name, gv_json_string(earlier, "name", "")) == 0)
                return gv_fail(error, GV_ERROR_INVALID, "names \"%s\" twice", name);
    }
    return true;
}

static bool check_size(const cJSON *value, GError **error) {
    enum { LEAST = 200, MOST = 8192 };
    double sides[2];
    bool good = gv_json_numbers(value, 2, sides);
    for (int i = 0; good && i < 2; i++)
        good = sides[i] >= LEAST && sides[i] <= MOST && sides[i] == (int)sides[i];
    return good || gv_fail(error, GV_ERROR_INVALID, "must be [width, height] in whole pixels, from %d to %d",
                           LEAST, MOST);
}

GV_FLAG_CHOICES(derivations, gv_derivation, GV_DERIVE_MAGNITUDE, "magnitude", GV_DERIVE_VON_MISES,
                "von_mises", GV_DERIVE_DIRECTION, "direction", GV_DERIVE_RATE, "rate", GV_DERIVE_INCREMENT,
                "increment");
GV_ENUM_CHOICES(colours, gv_colours, GV_COLOURS_AUTO, "auto", GV_COLOURS_VIRIDIS, "viridis",
                GV_COLOURS_DIVERGING, "diverging", GV_COLOURS_INFERNO, "inferno", GV_COLOURS_GREY, "grey");
GV_ENUM_CHOICES(alignments, gv_alignment, GV_ALIGN_OFFSET, "offset", GV_ALIGN_START, "start", GV_ALIGN_BREAK,
                "break");

const gv_row gv_evaluation_rows[] = {
    {"probes", GV_TYPE_LIST, "[]", .unit = "px", .check = check_probes,
     .help = "Places whose values are followed: each a \"name\" with a \"point\": [x, y], a \"line\" of two "
             "points, or an \"area\" of corners, in the reference."},
    {"derive.quantities", GV_TYPE_CHOICES, "[]", .choices = derivations,
     .help = "Adds to each field the displacement's magnitude, von Mises strain, the principal direction, "
             "strain rates, or increments."},
    {"derive.since", GV_TYPE_INT, .min = 0, .max = 2e9, .flags = GV_ROW_NULLABLE,
     .help = "The frame, by its `seq`, from which increments count. null means the field before."},
    {"axes.origin", GV_TYPE_LIST, .unit = "px", .flags = GV_ROW_NULLABLE, .check = gv_check_point,
     .help = "The pixel of the reference from which positions count."},
    {"axes.x_towards", GV_TYPE_LIST, .unit = "px", .flags = GV_ROW_NULLABLE, .check = gv_check_point,
     .help = "A pixel that the x axis runs through from the origin. Displacements and strains turn with it."},
    {"axes.y_up", GV_TYPE_BOOL, "false", .help = "Makes y and v point up, and so turns the sign of exy."},
    {"axes.remove_rigid", GV_TYPE_BOOL, "false",
     .help = "Takes out of each field's displacements the shift and the rotation that fit them best."},
    {"load.align", GV_TYPE_CHOICE, "\"offset\"", .choices = alignments, .cost = GV_NEEDS_RESTART,
     .help = "How the file's clock is set to the frames': by `load.offset`, or by matching the start of "
             "loading or the break in the axial gauge."},
    {"export.positions", GV_TYPE_STRING, "\"\"", .cost = GV_NEEDS_RESTART,
     .help = "A table of positions, such as a mesh's nodes, at which CSV export samples each field."},
    {"export.size", GV_TYPE_LIST, .unit = "px", .flags = GV_ROW_NULLABLE, .check = check_size,
     .help = "[width, height] of pictures and movies. null fits a picture to the frame, and makes a movie "
             "1280 by 720."},
    {"export.colours", GV_TYPE_CHOICE, "\"auto\"", .choices = colours,
     .help = "The colours of pictures and movies. `auto` diverges about zero where a fitted range has both "
             "signs, and is else viridis."},
    {"export.fps", GV_TYPE_NUMBER, "15", .min = 0.1, .max = 240, .help = "The fields a second of a movie."},
    {0},
};
