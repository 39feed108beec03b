/* The XML of a VIC-3D project, which places each camera in a world frame. */
#include "stereo/files/readers.h"

enum { INTRINSICS = 8, MOST_NUMBERS = 32 };

static bool read_camera(const char *text, int index, gv_rig_camera *camera, gv_rigid *pose, GError **error) {
    g_autofree char *entry = gv_rig_find(text, "<camera\\s[^>]*?\\bid=\"%d\"[^>]*>(.*?)</camera>", index);
    g_autofree char *own = gv_rig_find(entry, "\\A([^<]*)"),
                    *place = gv_rig_find(entry, "<orientation>([^<]*)");
    double numbers[MOST_NUMBERS], angles[6];
    int count = gv_rig_numbers(own, numbers, MOST_NUMBERS);
    if (count < INTRINSICS || gv_rig_numbers(place, angles, 6) != 6)
        return gv_fail(error, GV_ERROR_INVALID, "camera %d needs eight numbers, and an orientation of six",
                       index);
    for (int i = INTRINSICS; i < count; i++)
        if (numbers[i] != 0)
            return gv_fail(
                error, GV_ERROR_INVALID,
                "camera %d has VIC-3D's lens model of %d terms, and only its three radial ones are supported",
                index, count - 5);
    gv_rig_camera_set_radial(camera, numbers);
    *pose = (gv_rigid){gv_rotation_of_angles(angles), {angles[3], angles[4], angles[5]}};
    return true;
}

bool gv_rig_from_vic3d(const char *text, gv_rig *rig, GError **error) {
    g_autofree char *width = gv_rig_find(text, "<polygonmask[^>]*\\swidth=\"(\\d+)");
    g_autofree char *height = gv_rig_find(text, "<polygonmask[^>]*\\sheight=\"(\\d+)");
    gv_rigid poses[2];
    for (int i = 0; i < 2; i++)
        if (!read_camera(text, i, &rig->cameras[i], &poses[i], error))
            return false;
    if (width && height)
        gv_rig_camera_set_size(&rig->cameras[0], g_ascii_strtod(width, nullptr),
                               g_ascii_strtod(height, nullptr));
    rig->count = 2;
    rig->motion = gv_rigid_between(&poses[0], &poses[1]);
    return true;
}
