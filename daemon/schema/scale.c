#include "schema/scale.h"

#include "compute/dic/lens.h"
#include "schema/lens.h"

#include <math.h>

static bool read_point(const gv_settings *settings, const char *key, double xy[2]) {
    if (!gv_json_numbers(gv_settings_json(settings, key), 2, xy))
        return false;
    gv_lens lens;
    gv_lens_from_settings(settings, &lens);
    gv_lens_undistort(&lens, &xy[0], &xy[1]);
    return true;
}

double gv_scale_of(const gv_settings *settings) {
    double from[2], to[2];
    if (!read_point(settings, "scale.from", from) || !read_point(settings, "scale.to", to))
        return NAN;
    return gv_settings_number(settings, "scale.distance") / hypot(to[0] - from[0], to[1] - from[1]);
}

static bool check_all_or_none(const gv_settings *settings, const char *const *keys, GError **error) {
    const char *given = nullptr, *missing = nullptr;
    for (; *keys; keys++)
        *(cJSON_IsNull(gv_settings_json(settings, *keys)) ? &missing : &given) = *keys;
    return !given || !missing || gv_fail(error, GV_ERROR_INVALID, "%s: needs %s too", given, missing);
}

bool gv_scale_check(const gv_settings *settings, GError **error) {
    return check_all_or_none(settings, GV_CHOICES("scale.from", "scale.to", "scale.distance"), error) &&
           check_all_or_none(settings, GV_CHOICES("lens.camera_matrix", "lens.distortion"), error) &&
           (!isinf(gv_scale_of(settings)) ||
            gv_fail(error, GV_ERROR_INVALID, "scale.to: must not be the same point as scale.from"));
}
