/* A recording's fields in any order, each with all that the settings derive from it. Used by one thread at a
 * time. */
#pragma once

#include "pipeline/stage.h"
#include "recording/dimensions.h"
#include "report/timing.h"

typedef struct gv_fields gv_fields;

/* It holds until the next is read. */
typedef struct {
    gv_result result;
    gv_field field;
    gv_row_key key;
    double seconds;        /* time_s */
    gv_settings *settings; /* with the scale of its time */
} gv_stored_field;

/* Both must outlive it. */
gv_fields *gv_fields_new(const gv_timing *timing, const gv_dimensions *dimensions);
void gv_fields_free(gv_fields *fields);

/* 0 if they have no points. */
int64_t gv_fields_count(const gv_fields *fields);

const gv_stored_field *gv_fields_read(gv_fields *fields, int64_t row, GError **error);

/* The row of the i-th of `count` fields that are spread evenly from the first to the last. */
static inline int64_t gv_fields_spread(const gv_fields *fields, int64_t i, int64_t count) {
    return count > 1 ? i * (gv_fields_count(fields) - 1) / (count - 1) : 0;
}
