/* The simulator's specimen as a rig sees it: rolled, without stretching, onto a cylinder whose axis runs
 * along camera 0's x. Its middle lies on camera 0's axis and faces that camera. A plain value; any thread. */
#pragma once

#include "compute/geometry/rig.h"
#include "source/specimen.h"

typedef struct {
    gv_rig rig;
    double distance;  /* of its middle from camera 0, unloaded */
    double mm_per_px; /* there, which is also the size of the flat specimen's pixels */
    double radius, lift;
} gv_curved_specimen;

gv_curved_specimen gv_curved_specimen_of(const gv_rig *rig, const gv_simulator_params *params);

/* Writes the pair of this frame of the load cycle. */
void gv_curved_specimen_render(const gv_curved_specimen *curved, const gv_specimen *specimen, int64_t frame,
                               void *pixels);
