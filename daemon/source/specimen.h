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

/* The load, from 0 to 1, and the pose in this frame of the load cycle, which starts unloaded and peaks
 * half-way. */
double gv_specimen_load(const gv_specimen *specimen, int64_t frame);
gv_pose gv_specimen_pose(const gv_specimen *specimen, int64_t frame);

/* Where on the loaded specimen, laid flat, a camera's pixel falls. */
typedef struct {
    gv_position (*trace)(const void *data, gv_position pixel);
    const void *data;
} gv_sight;

/* Like the next, for a camera that does not see it flat and square on. */
void gv_specimen_render_through(const gv_specimen *specimen, const gv_pose *pose, const gv_sight *sight,
                                uint32_t exposure, void *pixels);

/* Writes a picture and never reads it. Each `exposure` number has noise of its own. */
void gv_specimen_render(const gv_specimen *specimen, const gv_pose *pose, uint32_t exposure, void *pixels);
