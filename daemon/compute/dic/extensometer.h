/* Virtual extensometers: the two ends of each gauge, followed as subsets.
 *
 * Used by one thread at a time; works on an urgent queue of its own, so it overtakes a field on the GPU.
 * Its calls behave as the correlator's do. */
#pragma once

#include "base/status.h"
#include "compute/dic/params.h"
#include "compute/frame.h"

typedef struct gv_extensometer gv_extensometer;

/* The region only cuts the ends' subsets at its holes and mask, so that none bridges a crack. */
gv_extensometer *gv_extensometer_new(gv_backend *backend, const gv_solver_params *solver,
                                     const gv_region *region, const gv_gauge *gauges, int count,
                                     const gv_frame_shape *shape, GError **error);
void gv_extensometer_free(gv_extensometer *extensometer);

/* Also clears every tare. */
bool gv_extensometer_set_reference(gv_extensometer *extensometer, const gv_frame *frame, GError **error);

bool gv_extensometer_solve(gv_extensometer *extensometer, const gv_frame *frame, GError **error);

/* Each [gauges]: strain, length, status, opening and sliding (the ends' relative motion along and across the
 * gauge, in pixels), uncertainty (of strain); and ends, [gauges, 2, 2]. A lost gauge is NaN throughout, and
 * so is the sliding of one between two dots, or with a line for an end. Names and shapes hold from creation;
 * values hold until the next solve. */
const gv_array_list *gv_extensometer_readings(const gv_extensometer *extensometer);

/* Makes the last reading of one gauge, or of all with a negative index, its zero. Refused if one is lost. */
bool gv_extensometer_tare(gv_extensometer *extensometer, int index, GError **error);

/* Takes over the tares of the gauges that `old`, which has the same reference, shares with it. False if one
 * no longer applies, because its gauge has moved or the lens or the model has changed. */
bool gv_extensometer_inherit_tares(gv_extensometer *extensometer, const gv_extensometer *old);

/* The match had decayed, and the frame of the last solve became the working reference. */
bool gv_extensometer_reference_updated(const gv_extensometer *extensometer);

GBytes *gv_extensometer_save(gv_extensometer *extensometer, GError **error);
bool gv_extensometer_restore(gv_extensometer *extensometer, GBytes *state, GError **error);
