/* The table of quantities: one row for each array that a stage can put in a result. The scale, previews, the
 * page's menu, the report, `publish.arrays` and docs/quantities.md follow from it. Static
 * data. */
#pragma once

#include "schema/stages.h"

typedef enum {
    GV_QUANTITY_LENGTH,
    GV_QUANTITY_STRAIN, /* shown in per cent */
    GV_QUANTITY_MATCH,  /* 1 at best */
    GV_QUANTITY_OTHER,
    GV_QUANTITY_RATE, /* of strain: shown in per cent a second */
} gv_quantity_kind;

typedef enum {
    GV_IN_PREVIEW = 1 << 0, /* reaches the page */
    GV_IN_MENU = 1 << 1,    /* reaches the page, which offers to draw it */
    GV_IN_REPORT = 1 << 2,  /* is pictured in the report */
    GV_ONLY_IN_STEREO = 1 << 3,
    GV_IN_PROBES = 1 << 8, /* probes and samples read it */
} gv_quantity_use;

typedef struct {
    gv_stage_id result;
    const char *name, *unit;
    gv_quantity_kind kind;
    const char *label;
    const char *symbol;     /* for those in the menu */
    unsigned uses;          /* gv_quantity_use flags */
    const char *in_mm;      /* NULL, or the name under which a scale adds it in millimetres */
    const char *derivation; /* NULL, or the word of derive.quantities that adds it */
} gv_quantity;

/* Ends with a row whose name is NULL. */
extern const gv_quantity gv_quantities[];

/* The row of this name, or the one that has it as `in_mm`; else NULL. */
const gv_quantity *gv_quantity_find(gv_stage_id result, const char *name);

/* A new list, ending with NULL, of the names of a result's arrays that have any of these uses, or for 0 of
 * all that one camera can give. The caller frees the list alone, with g_free. */
const char **gv_quantity_names(gv_stage_id result, unsigned uses);

/* "length", "strain", "match", "rate" or "other". */
const char *gv_quantity_kind_name(gv_quantity_kind kind);
