/* What the probes add to a field. docs/probes.md describes the arrays. Any thread. */
#pragma once

#include "base/array.h"
#include "base/attributes.h"

/* The last axes of probe_summary and of probe_places. */
typedef enum {
    GV_PROBE_MEAN,
    GV_PROBE_MIN,
    GV_PROBE_MAX,
    GV_PROBE_SD,
    GV_PROBE_MEASURED,
    GV_PROBE_STATISTICS
} gv_probe_statistic;
enum { GV_PLACE_X, GV_PLACE_Y, GV_PLACE_DISTANCE, GV_PLACE_MEMBERS };

/* It borrows from a result. The lists of texts end with NULL. */
typedef struct {
    size_t probes, quantities, lines, samples;
    const char *const *names, *const *kinds;          /* of the probes; a kind is "point", "line" or "area" */
    const char *const *quantity_names, *const *units; /* of the quantities */
    const char *distance_unit;
    const float *summary, *profile, *places;
} gv_probe_readings;

/* False if the result has no probes. */
bool gv_probe_readings_of(const gv_array_list *arrays, const gv_attributes *attributes,
                          gv_probe_readings *readings);

/* Indexed by gv_probe_statistic. */
static inline const float *gv_probe_summary(const gv_probe_readings *readings, size_t probe,
                                            size_t quantity) {
    return readings->summary + (probe * readings->quantities + quantity) * GV_PROBE_STATISTICS;
}

/* The samples along the line of this number, counting only lines. */
static inline const float *gv_probe_profile(const gv_probe_readings *readings, size_t line, size_t quantity) {
    return readings->profile + (line * readings->quantities + quantity) * readings->samples;
}

static inline const float *gv_probe_places(const gv_probe_readings *readings, size_t line, int member) {
    return readings->places + (line * GV_PLACE_MEMBERS + member) * readings->samples;
}

/* The probes' own arrays, of all those of a field. */
void gv_probe_arrays(const gv_array_list *all, gv_array_list *chosen);
