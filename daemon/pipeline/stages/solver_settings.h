/* The correlation settings as the solvers' parameters. Any thread. Parameters borrow their lists, which are
 * added to `held`, an array that frees with g_free. */
#pragma once

#include "pipeline/stage.h"

gv_solver_params gv_read_solver(const gv_settings *settings);
gv_region gv_read_region(const gv_stage_spec *spec, GPtrArray *held);
gv_field_params gv_read_field_params(const gv_stage_spec *spec, GPtrArray *held);
const gv_gauge *gv_read_gauges(const gv_settings *settings, int *count, GPtrArray *held);
