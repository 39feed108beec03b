/* Which column of a testing machine's export holds what, and in which unit. Any thread. */
#pragma once

#include "formats/text_series.h"
#include "schema/settings.h"

typedef enum {
    GV_LOAD_TIME,
    GV_LOAD_FORCE,
    GV_LOAD_STRESS,
    GV_LOAD_STRAIN,
    GV_LOAD_TRANSVERSE,
} gv_load_role;

typedef struct {
    int column;    /* -1 if the file has none */
    double factor; /* to s, N, MPa or a ratio; NaN if nothing states the unit */
} gv_load_column;

/* By load.columns and load.units, and else by the headings. It is an error if they leave a doubt. */
bool gv_load_column_find(const gv_text_series *series, const gv_settings *settings, gv_load_role role,
                         gv_load_column *found, GError **error);

/* Refuses with the trouble, the file's columns, and how to name one. Always false. */
bool gv_load_column_fail(const gv_text_series *series, gv_load_role role, const char *trouble,
                         GError **error);
