/* Finds the machine's time at the reference image, from what both it and a gauge saw. Any thread. */
#pragma once

#include "schema/evaluation.h"

typedef struct {
    double time, value;
} gv_load_sample;

/* At least one, in order of time. */
typedef struct {
    size_t count;
    const gv_load_sample *samples;
} gv_load_history;

typedef struct {
    size_t count;
    const double *time; /* since the reference */
    const float *strain;
} gv_strain_history;

/* Linear between the samples around this time, and that of the nearer end beyond them. */
double gv_load_at(const gv_load_history *load, double time);

/* Each refuses, with GV_ERROR_INVALID, histories that do not show the event clearly. The offset is good to
 * about *doubt seconds. */
bool gv_offset_from_start(const gv_load_history *load, const gv_strain_history *frames, double *offset,
                          double *doubt, GError **error);
bool gv_offset_from_break(const gv_load_history *load, const gv_strain_history *frames, double *offset,
                          double *doubt, GError **error);
