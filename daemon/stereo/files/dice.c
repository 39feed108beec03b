/* DICe's camera system in XML, and its older list of numbers. */
#include "stereo/files/readers.h"

#include <string.h>

static char *parameter(const char *text, const char *name) {
    return gv_rig_find(text, "<Parameter\\s+name=\"%s\"[^>]*?value=\"([^\"]*)\"", name);
}

/* Those that are left out are 0. */
static bool read_numbers(const char *text, const char *names, double *numbers, GError **error) {
    g_auto(GStrv) list = g_strsplit(names, " ", 0);
    for (int i = 0; list[i]; i++) {
        g_autofree char *value = parameter(text, list[i]);
        numbers[i] = 0;
        if (value && gv_rig_numbers(value, &numbers[i], 1) != 1)
            return gv_fail(error, GV_ERROR_INVALID, "%s is not a number", list[i]);
    }
    return true;
}

static bool read_lens(const char *text, gv_rig_camera *camera, GError **error) {
    g_autofree char *model = parameter(text, "LENS_DISTORTION_MODEL"),
                    *size = parameter(text, "IMAGE_HEIGHT_WIDTH");
    bool none = g_strcmp0(model, "NONE") == 0, opencv = g_strcmp0(model, "OPENCV_LENS_DISTORTION") == 0;
    if (!none && !opencv && g_strcmp0(model, "K1R2_K2R4_K3R6") != 0)
        return gv_fail(
            error, GV_ERROR_INVALID,
            "the lens model %s is not supported, only OPENCV_LENS_DISTORTION, K1R2_K2R4_K3R6 and NONE",
            model ? model : "(unnamed)");
    double n[5] = {}, k[14] = {}, sides[2];
    if (!read_numbers(text, "FX FS CX FY CY", n, error) ||
        (!none && !read_numbers(text, "K1 K2 P1 P2 K3 K4 K5 K6 S1 S2 S3 S4 T1 T2", k, error)))
        return false;
    if (gv_rig_numbers(size, sides, 2) == 2)
        gv_rig_camera_set_size(camera, sides[1], sides[0]);
    if (!opencv)
        memcpy(k, (double[14]){[GV_K1] = k[GV_K1], [GV_K2] = k[GV_K2], [GV_K3] = k[GV_K3]}, sizeof k);
    g_autoptr(cJSON) distortion = cJSON_CreateDoubleArray(k, G_N_ELEMENTS(k));
    return gv_rig_camera_set(camera, (double[9]){n[0], n[1], n[2], 0, n[3], n[4], 0, 0, 1}, distortion,
                             error);
}

static bool read_pose(const char *text, gv_rigid *pose, GError **error) {
    double n[6] = {}, rows[9];
    if (!read_numbers(text, "ALPHA BETA GAMMA TX TY TZ", n, error))
        return false;
    *pose = (gv_rigid){gv_rotation_of_angles(n), {n[3], n[4], n[5]}};
    if (!strstr(text, "rotation_3x3_matrix"))
        return true;
    for (int i = 0; i < 3; i++) {
        g_autofree char *name = g_strdup_printf("ROW %d", i), *row = parameter(text, name);
        if (gv_rig_numbers(row, rows + 3 * i, 3) != 3)
            return gv_fail(error, GV_ERROR_INVALID, "%s of a rotation must be three numbers", name);
    }
    pose->rotation = gv_matrix_of_rows(rows);
    return true;
}

bool gv_rig_from_dice_xml(const char *text, gv_rig *rig, GError **error) {
    gv_rigid poses[2];
    for (; rig->count < 2; rig->count++) {
        g_autofree char *entry =
            gv_rig_find(text, "name=\"CAMERA %d\"(.*?)(?:name=\"CAMERA \\d|\\z)", rig->count);
        if (!entry)
            return rig->count > 0 || gv_fail(error, GV_ERROR_INVALID, "it has no CAMERA 0");
        if (!read_lens(entry, &rig->cameras[rig->count], error) ||
            !read_pose(entry, &poses[rig->count], error))
            return false;
    }
    g_autofree char *relative = parameter(text, "extrinsics_relative_camera_to_camera");
    rig->motion = g_strcmp0(relative, "true") == 0 ? poses[1] : gv_rigid_between(&poses[0], &poses[1]);
    return true;
}

/* The height and width at its end are not held against the images: published files have stale ones. */
bool gv_rig_from_dice_text(const char *text, gv_rig *rig, GError **error) {
    enum { CAMERAS = 16, WITH_ANGLES = CAMERAS + 6, WITH_MATRIX = CAMERAS + 12, SIZE = 2 };
    double n[WITH_MATRIX + SIZE];
    int count = gv_rig_numbers(text, n, G_N_ELEMENTS(n));
    bool angles = count == WITH_ANGLES || count == WITH_ANGLES + SIZE;
    if (!angles && count != WITH_MATRIX && count != WITH_MATRIX + SIZE)
        return gv_fail(error, GV_ERROR_INVALID,
                       "it is no rig.json, nor a calibration of OpenCV, VIC-3D, DICe, MatchID or pyvale");
    for (; rig->count < 2; rig->count++)
        gv_rig_camera_set_radial(&rig->cameras[rig->count], n + 8 * rig->count);
    const double *shift = n + (angles ? WITH_ANGLES : WITH_MATRIX) - 3;
    rig->motion = (gv_rigid){angles ? gv_rotation_of_angles(n + CAMERAS) : gv_matrix_of_rows(n + CAMERAS),
                             {shift[0], shift[1], shift[2]}};
    return true;
}
