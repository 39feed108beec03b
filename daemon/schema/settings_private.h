/* The inside of gv_settings, for the files that read and build one. */
#pragma once

#include "schema/settings.h"

#include <stdatomic.h>

struct gv_settings {
    atomic_int references;
    cJSON *named;    /* NULL, or what gv_settings_gather was told */
    cJSON *values[]; /* one for each row */
};

/* The row's place in the table, or -1. */
int gv_settings_index(const char *key);

/* A copy that its maker may still alter. */
gv_settings *gv_settings_copy(const gv_settings *base);
