/* A recording's gauges and channels as columns in memory, with a row for each frame that has any. */
#pragma once

#include "lab/load_feed.h"
#include "recording/dimensions.h"
#include "report/timing.h"
#include "schema/lab.h"

typedef struct {
    char *name, *unit;
    float *values; /* NaN where there is none */
} gv_curve;

typedef struct {
    gv_table_id lead; /* the table whose rows these are */
    size_t rows;
    double *time;              /* seconds since the reference; for frames without times, their numbers */
    GArray *gauges, *channels; /* of gv_curve: strain, and values */
    float *stress;             /* MPa */
} gv_curves;

/* `feed` may be NULL. */
gv_curves *gv_curves_read(const gv_timing *timing, const gv_settings *settings,
                          const gv_dimensions *dimensions, gv_load_feed *feed, GError **error);
void gv_curves_free(gv_curves *curves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_curves, gv_curves_free)

static inline const gv_curve *gv_curve_at(const GArray *curves, int index) {
    return &g_array_index(curves, gv_curve, index);
}

/* The gauge along the load, by report.axial; -1 if there are none. */
bool gv_curves_axial(const gv_curves *curves, const gv_settings *settings, int *axial, GError **error);

/* The row of the value furthest from zero, or -1 if there is no value. */
int64_t gv_furthest_row(const float *values, size_t rows);
