/* The units that testing machines write in headings and in rows of units. Any thread. */
#pragma once

typedef enum {
    GV_MEASURES_UNKNOWN,
    GV_MEASURES_TIME,
    GV_MEASURES_FORCE,
    GV_MEASURES_STRESS,
    GV_MEASURES_STRAIN,
    GV_MEASURES_OTHER, /* a length, a voltage, a rate */
} gv_measures;

typedef struct {
    gv_measures measures;
    double factor; /* to s, N, MPa or a ratio */
} gv_unit;

/* Of a text that is a unit and nothing else, perhaps in brackets. */
gv_unit gv_unit_named(const char *text);

/* Of a heading such as "Load (kN)", "force_N" or "F/kN". */
gv_unit gv_unit_in_heading(const char *heading);
