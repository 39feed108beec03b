#include "schema/lens.h"

#include <string.h>

enum { WITH_TILT = 14 };

static const cJSON *unwrap(const cJSON *value) {
    return cJSON_IsArray(value) && value->child && !value->child->next ? value->child : value;
}

bool gv_lens_coefficients(const cJSON *list, double coefficients[GV_LENS_COEFFICIENTS], GError **error) {
    double given[WITH_TILT] = {};
    int count = 0;
    const cJSON *item = unwrap(list)->child;
    for (; item && count < WITH_TILT && cJSON_IsNumber(unwrap(item)); item = item->next)
        given[count++] = unwrap(item)->valuedouble;
    if (item || (count != 4 && count != 5 && count != 8 && count != 12 && count != WITH_TILT))
        return gv_fail(error, GV_ERROR_INVALID,
                       "must be 4, 5, 8 or 12 numbers: k1, k2, p1, p2, k3 and so on");
    if (given[12] != 0 || given[13] != 0)
        return gv_fail(error, GV_ERROR_INVALID,
                       "has a tilted sensor, which is not supported: calibrate without CALIB_TILTED_MODEL");
    memcpy(coefficients, given, GV_LENS_COEFFICIENTS * sizeof *given);
    return true;
}

void gv_lens_from_settings(const gv_settings *settings, gv_lens *lens) {
    const cJSON *matrix = gv_settings_json(settings, "lens.camera_matrix");
    const cJSON *distortion = gv_settings_json(settings, "lens.distortion");
    double top[3], middle[3];
    memset(lens, 0, sizeof *lens);
    if (!cJSON_IsArray(matrix) || !cJSON_IsArray(distortion) || !gv_json_numbers(matrix->child, 3, top) ||
        !gv_json_numbers(matrix->child->next, 3, middle))
        return;
    lens->enabled = gv_lens_coefficients(distortion, lens->coefficients, nullptr);
    lens->fx = top[0];
    lens->cx = top[2];
    lens->fy = middle[1];
    lens->cy = middle[2];
}
