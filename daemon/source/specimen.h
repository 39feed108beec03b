/* A speckled specimen that can be photographed in any pose. Its pattern is a continuous function, evaluated
 * where each pixel falls on the material, so the motion between two pictures is exact. Once made, any thread.
 */
#pragma once

#include "base/image.h"
#include "source/params.h"
#include "source/pose.h"

typedef struct gv_specimen gv_specimen;

gv_specimen *gv_specimen_new(const gv_simulator_params *params);
void gv_specimen_free(gv_specimen *specimen);

gv_image_layout gv_specimen_layout(const gv_specimen *specimen);

/* The pose in this frame of the load cycle, which starts unloaded and peaks half-way. */
gv_pose gv_specimen_pose(const gv_specimen *specimen, int64_t frame);

/* Writes a picture and never reads it. Each `exposure` number has noise of its own. */
void gv_specimen_render(const gv_specimen *specimen, const gv_pose *pose, uint32_t exposure, void *pixels);
