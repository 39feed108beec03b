/* Stress against strain and what follows from it, on the page and as JSON. Any thread. */
#pragma once

#include "report/tensile.h"
#include "schema/settings.h"

typedef struct {
    gv_tensile_test test;
    const char *axial, *transverse; /* the strains' names; the second may be NULL */
    const char *origin;             /* a sentence on where the stress comes from */
} gv_tensile_input;

/* Appends to the page, and puts `tensile` into the summary. */
void gv_report_tensile(GString *page, cJSON *summary, const gv_tensile_input *input,
                       const gv_settings *settings);

/* For a test with no such curve: every result is null. */
void gv_report_no_tensile(cJSON *summary);
