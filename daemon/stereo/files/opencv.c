/* What OpenCV's FileStorage writes, as YAML, XML or JSON. Programs name the matrices as they like. */
#include "stereo/files/readers.h"

enum { MOST_NUMBERS = 16 };

static const char *const matrix_names[] = {"M1|K1|camera_?matrix_?(?:1|l|left)?",
                                           "M2|K2|camera_?matrix_?(?:2|r|right)"};
static const char *const distortion_names[] = {"D1|dist(?:ortion)?_?coeff(?:icient)?s?_?(?:1|l|left)?",
                                               "D2|dist(?:ortion)?_?coeff(?:icient)?s?_?(?:2|r|right)"};

/* The count of its numbers, or -1. */
static int read_matrix(const char *text, const char *names, double numbers[MOST_NUMBERS]) {
    g_autofree char *data = gv_rig_find(
        text, "(?:^|[<\"])(?:%s)(?:\"?:|\\s+type_id)[^\\[]*?data(?:>|\"?:\\s*\\[)([^<\\]]*)", names);
    return gv_rig_numbers(data, numbers, MOST_NUMBERS);
}

static double read_scalar(const char *text, const char *name) {
    g_autofree char *value = gv_rig_find(text, "\\b%s\"?[:>]\\s*(\\d+)", name);
    return value ? g_ascii_strtod(value, nullptr) : 0;
}

static bool read_motion(const char *text, gv_rigid *motion, GError **error) {
    double r[MOST_NUMBERS], t[MOST_NUMBERS];
    int count = read_matrix(text, "R", r);
    if ((count != 9 && count != 3) || read_matrix(text, "T", t) != 3)
        return gv_fail(error, GV_ERROR_INVALID,
                       "it has two cameras but not their R and T, so it is no whole rig; append the file "
                       "that has those");
    *motion = (gv_rigid){count == 9 ? gv_matrix_of_rows(r) : gv_rotation((gv_vec){r[0], r[1], r[2]}),
                         {t[0], t[1], t[2]}};
    return true;
}

bool gv_rig_from_opencv(const char *text, gv_rig *rig, GError **error) {
    g_autofree char *model = gv_rig_find(text, "_model\"?[:>]\\s*\"?(fisheye|equidistant|omnidir)");
    if (model || read_scalar(text, "fisheye_model") != 0)
        return gv_fail(error, GV_ERROR_INVALID, "the lens model %s is not supported",
                       model ? model : "fisheye");
    double matrix[MOST_NUMBERS], coefficients[MOST_NUMBERS];
    for (; rig->count < 2 && read_matrix(text, matrix_names[rig->count], matrix) == 9; rig->count++) {
        gv_rig_camera *camera = &rig->cameras[rig->count];
        int count = read_matrix(text, distortion_names[rig->count], coefficients);
        g_autoptr(cJSON) distortion = count > 0 ? cJSON_CreateDoubleArray(coefficients, count) : nullptr;
        if (!gv_rig_camera_set(camera, matrix, distortion, error))
            return false;
        gv_rig_camera_set_size(camera, read_scalar(text, "image_width"), read_scalar(text, "image_height"));
    }
    if (rig->count == 0)
        return gv_fail(error, GV_ERROR_INVALID, "it has no 3 x 3 matrix named M1, K1 or camera_matrix");
    return rig->count == 1 || read_motion(text, &rig->motion, error);
}
