/* The folder that `analyze` and `export` write into. Main thread. */
#pragma once

#include "schema/settings.h"

/* Refuses a folder that holds an earlier run, unless `force`. */
bool gv_output_check(const char *folder, bool force, GError **error);

typedef struct {
    const char *folder;
    char *const *inputs; /* ends with NULL */
    const gv_settings *settings;
    bool fields, readings, matches; /* what the run gives */
} gv_output_plan;

/* Makes the folder, and removes those of an earlier run's files that this one replaces. Call it after
 * gv_output_check, once the run is known to work. */
bool gv_output_prepare(const gv_output_plan *plan, GError **error);
