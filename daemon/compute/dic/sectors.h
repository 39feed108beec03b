/* Sectors: areas of any size and outline, each fitted as a whole. Used by the correlator's thread. */
#pragma once

#include "compute/dic/series.h"

typedef struct gv_sectors gv_sectors;

/* Adds a tracker for the parameters' sectors to a series that has its grid, and lists the results. */
gv_sectors *gv_sectors_new(gv_series *series, const gv_field_params *params, const gv_bitmap *specimen,
                           gv_array_list *results, GError **error);
void gv_sectors_free(gv_sectors *sectors);

/* Works out centres and outlines after a solve. */
void gv_sectors_update(gv_sectors *sectors);
