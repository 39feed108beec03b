/* What the two stereo stages share. Each wraps its one-camera stage, which follows camera 0's reference into
 * camera 0's images, and has a second solver that follows it straight into camera 1's. Both matches are thus
 * of the same material. */
#pragma once

#include "compute/geometry/rig.h"
#include "pipeline/stage.h"

/* Refuses the settings that are for one camera. */
bool gv_stereo_check(const gv_settings *settings, GError **error);

/* Refuses a rig that was calibrated for frames of another size. */
bool gv_stereo_read_rig(const gv_stage_spec *spec, gv_rig *rig, GError **error);

/* Makes camera 0's solver settings into camera 1's. */
void gv_stereo_adapt_solver(gv_solver_params *solver);

/* The second solve of camera 1's reference tells the solver that the leap between the cameras was no motion
 * that will go on. */
enum { GV_STEREO_REFERENCE_SOLVES = 2 };

/* Several states as one. It takes them, and gives NULL if any is. */
GBytes *gv_stereo_join_states(GBytes *const *states, int count);

/* Gives `count` new references, or none. */
bool gv_stereo_split_state(GBytes *state, GBytes **states, int count, GError **error);
