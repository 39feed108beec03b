#include "stereo/files/readers.h"

#include "schema/lens.h"

#include <string.h>

char *gv_rig_find(const char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *pattern = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_MULTILINE | G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : nullptr;
}

int gv_rig_numbers(const char *text, double *numbers, int most) {
    for (int count = 0; text; count++) {
        text += strspn(text, " \t\r\n,[]{}");
        if (!*text)
            return count;
        char *end = nullptr;
        double number = g_ascii_strtod(text, &end);
        if (end == text || count == most || !isfinite(number))
            break;
        numbers[count] = number;
        text = end;
    }
    return -1;
}

gv_mat gv_rotation_of_angles(const double degrees[3]) {
    const double radian = M_PI / 180;
    return gv_product(gv_rotation((gv_vec){.z = degrees[2] * radian}),
                      gv_product(gv_rotation((gv_vec){.y = degrees[1] * radian}),
                                 gv_rotation((gv_vec){.x = degrees[0] * radian})));
}

gv_mat gv_matrix_of_rows(const double numbers[9]) {
    const double *n = numbers;
    return (gv_mat){{n[0], n[1], n[2]}, {n[3], n[4], n[5]}, {n[6], n[7], n[8]}};
}

bool gv_rig_camera_set(gv_rig_camera *camera, const double matrix[9], const cJSON *distortion,
                       GError **error) {
    if (matrix[3] != 0 || matrix[6] != 0 || matrix[7] != 0 || matrix[8] != 1)
        return gv_fail(error, GV_ERROR_INVALID,
                       "a camera matrix must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]]");
    gv_rig_camera_set_radial(camera, (double[8]){matrix[2], matrix[5], matrix[0], matrix[4], matrix[1]});
    if (!cJSON_IsArray(distortion))
        return gv_fail(error, GV_ERROR_INVALID, "a camera has no list of distortion coefficients");
    if (gv_lens_coefficients(distortion, camera->lens.coefficients, error))
        return true;
    g_prefix_error(error, "the distortion ");
    return false;
}

void gv_rig_camera_set_radial(gv_rig_camera *camera, const double numbers[8]) {
    const double *n = numbers;
    camera->lens = (gv_lens){true, n[2], n[3], n[0], n[1], {[GV_K1] = n[5], [GV_K2] = n[6], [GV_K3] = n[7]}};
    camera->skew = n[4];
}

void gv_rig_camera_set_size(gv_rig_camera *camera, double width, double height) {
    if (width >= 1 && height >= 1 && width <= GV_IMAGE_MAX_SIDE && height <= GV_IMAGE_MAX_SIDE) {
        camera->width = (int)width;
        camera->height = (int)height;
    }
}
