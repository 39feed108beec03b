/* A target to print. Any thread. */
#pragma once

#include <glib.h>

enum { GV_LEAST_PRINTED_DOTS = 6 }; /* each way */

/* A new SVG drawing at true size, with this many dots or inner corners. */
char *gv_target_drawing(bool dots, int columns, int rows, double pitch_mm);
