/* A name and a value on each line: MatchID's "Cam0_Fx [pixels];1234", and pyvale's "cam0_fx_px,1234". */
#include "stereo/files/readers.h"

static bool read_values(const char *text, const char *prefix, const char *names, double *numbers,
                        GError **error) {
    g_auto(GStrv) list = g_strsplit(names, " ", 0);
    for (int i = 0; list[i]; i++) {
        const char *name = list[i];
        g_autofree char *pattern =
            *name == 'k' ? g_strdup_printf("k(?:appa ?)?%s", name + 1) : g_strdup(name);
        g_autofree char *value = gv_rig_find(
            text, "^%s%s(?:_px|_mm|_deg| *\\[(?:pixels|mm|deg)\\])? *[;,]([^;\\n]*)", prefix, pattern);
        if (!value || gv_rig_numbers(g_strdelimit(value, ",", '.'), &numbers[i], 1) != 1)
            return gv_fail(error, GV_ERROR_INVALID, "it has no number for %s%s, in pixels, mm or degrees",
                           prefix, name);
    }
    return true;
}

bool gv_rig_from_named_values(const char *text, gv_rig *rig, GError **error) {
    g_autofree char *extra =
        gv_rig_find(text, "^(cam[01]_(?:k(?:appa ?)?[4-9]|p[3-9]|s[1-9]))[^;,\\n]*[;,][ +-]*[0.,]*[1-9]");
    if (extra)
        return gv_fail(error, GV_ERROR_INVALID, "a lens model with %s is not supported", extra);
    double n[10] = {};
    for (; rig->count < 2; rig->count++) {
        gv_rig_camera *camera = &rig->cameras[rig->count];
        if (!read_values(text, rig->count ? "cam1_" : "cam0_", "cx cy fx fy fs k1 k2 k3 p1 p2", n, error))
            return false;
        gv_rig_camera_set_radial(camera, n);
        camera->lens.coefficients[GV_P1] = n[8];
        camera->lens.coefficients[GV_P2] = n[9];
    }
    if (!read_values(text, "", "theta phi psi tx ty tz", n, error))
        return false;
    rig->motion = (gv_rigid){gv_rotation_of_angles(n), {n[3], n[4], n[5]}};
    return true;
}
