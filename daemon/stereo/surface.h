/* Shape, displacement and strain of a surface, from where two cameras see the points of a grid. It works on a
 * queue of its own, and is used by one thread at a time. */
#pragma once

#include "compute/dic/correlator.h"
#include "compute/geometry/rig.h"

typedef struct gv_surface gv_surface;

typedef struct {
    gv_rig rig;
    gv_grid grid;
    double max_epipolar;
    bool camera_axes;
    bool strain;
    int strain_window, subset;
    gv_strain_measure measure;
} gv_surface_params;

typedef struct {
    int ok;
    double epipolar;       /* the median distance of the matches from their lines */
    double epipolar_drift; /* the median change of the signed distance since the reference */
} gv_surface_outcome;

/* The medians of some points' motion since the reference; NaN if none is measured. */
typedef struct {
    gv_vec mm;
    double px; /* in the camera that sees more of it */
} gv_patch_motion;

/* The columns and rows of the grid that lie in a rectangle of pixels; of width 0 if there are none. */
gv_rectangle gv_grid_part(const gv_grid *grid, gv_rectangle pixels);

gv_surface *gv_surface_new(gv_backend *backend, const gv_surface_params *params, GError **error);
void gv_surface_free(gv_surface *surface);

/* Each [rows, columns]. Names hold from creation; values until the next call. */
const gv_array_list *gv_surface_arrays(const gv_surface *surface);

/* `second` has the matches of camera 0's reference in camera 1's, with the warp. Refuses with
 * GV_ERROR_INVALID a rig that does not fit them. */
bool gv_surface_set_shape(gv_surface *surface, const gv_field *second, GError **error);

/* From camera 0's frame to that of the results. */
const gv_rigid *gv_surface_frame(const gv_surface *surface);

/* The fields have the matches of camera 0's reference in each camera's present image. */
bool gv_surface_measure(gv_surface *surface, const gv_field *first, const gv_field *second,
                        gv_surface_outcome *outcome, GError **error);

/* Of these columns and rows, in the last measurement. */
gv_patch_motion gv_surface_patch_motion(const gv_surface *surface, gv_rectangle points);
