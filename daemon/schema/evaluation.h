/* What the settings of probes, axes, derived quantities and figures are in code. Any thread. */
#pragma once

#include "schema/lens.h"

enum { GV_MAX_PROBES = 32, GV_MAX_PROBE_CORNERS = 256 };

/* derive.quantities */
typedef enum {
    GV_DERIVE_MAGNITUDE = 1 << 0,
    GV_DERIVE_VON_MISES = 1 << 1,
    GV_DERIVE_DIRECTION = 1 << 2,
    GV_DERIVE_RATE = 1 << 3,
    GV_DERIVE_INCREMENT = 1 << 4,
} gv_derivation;

/* load.align */
typedef enum { GV_ALIGN_OFFSET, GV_ALIGN_START, GV_ALIGN_BREAK } gv_alignment;

/* Whether the setting only bears on what is worked out from stored results, so that it can be given late. */
bool gv_setting_evaluates(const char *key);

/* The user's axes in the plane of one camera's reference image, in pixels of an ideal lens. */
typedef struct {
    gv_lens lens;
    double origin[2];
    double cosine, sine; /* of the x axis, in the image */
    double y_sign;       /* -1 for y up */
} gv_axes;

gv_axes gv_axes_of(const gv_settings *settings);

/* Whether positions or displacements are in other axes than the image's. */
bool gv_axes_in_use(const gv_settings *settings);

/* In place: a vector, and a pixel of the real image, into the axes; and back to a pixel, or to NaN. */
void gv_axes_turn(const gv_axes *axes, double xy[2]);
void gv_axes_place(const gv_axes *axes, double xy[2]);
void gv_axes_locate(const gv_axes *axes, double xy[2]);

/* A new phrase such as "x right, y up; rigid motion removed". */
char *gv_axes_describe(const gv_settings *settings);
