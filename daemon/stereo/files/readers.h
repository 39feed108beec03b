/* The reader of each kind of calibration file, and what they share. A reader fills a zeroed rig. */
#pragma once

#include "base/json.h"
#include "compute/geometry/rig.h"

typedef bool gv_rig_reader(const char *text, gv_rig *rig, GError **error);
gv_rig_reader gv_rig_from_json, gv_rig_from_opencv, gv_rig_from_vic3d, gv_rig_from_dice_xml,
    gv_rig_from_dice_text, gv_rig_from_named_values;

/* A new string of the pattern's first group at its first match, or NULL. Case is ignored, a dot matches a
 * line end, and ^ and $ match at each line. */
char *gv_rig_find(const char *text, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reads numbers between spaces, commas and brackets. Gives their count; -1 for NULL, for anything else in the
 * text, and for more than `most`. */
int gv_rig_numbers(const char *text, double *numbers, int most);

/* Rz(γ) Ry(β) Rx(α), from α, β and γ in degrees. */
gv_mat gv_rotation_of_angles(const double degrees[3]);
gv_mat gv_matrix_of_rows(const double numbers[9]);

/* From a camera matrix by rows, and a list of OpenCV's coefficients. */
bool gv_rig_camera_set(gv_rig_camera *camera, const double matrix[9], const cJSON *distortion,
                       GError **error);

/* From cx, cy, fx, fy, skew, k1, k2 and k3. */
void gv_rig_camera_set_radial(gv_rig_camera *camera, const double numbers[8]);

/* Leaves the size unknown unless these can be one. */
void gv_rig_camera_set_size(gv_rig_camera *camera, double width, double height);
