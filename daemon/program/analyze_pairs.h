/* `gpuvisiond analyze` with stereo.calibration. Main thread. */
#pragma once

#include "program/program.h"

/* Gives the exit status, unless it sets *error. Call it after gv_output_check. */
int gv_analyze_pairs(gv_backend *backend, gv_settings *settings, char *const *inputs, const char *out,
                     GError **error);
