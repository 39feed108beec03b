/* The results of a frame that has nothing to be measured against. Any thread. */
#pragma once

#include "base/array.h"

/* Points the arrays at NaN, or at a status that is not ok. The values lie in `room` until it is next used. */
void gv_blank_arrays(gv_array_list *arrays, GByteArray *room);
