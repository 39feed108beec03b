/* Users' vectors on their way into a search: checked, and brought into a space's form. Any thread. */
#pragma once

#include "compute/nearest/search.h"

/* Refuses sets that cannot be searched together, and otherwise gives their space. */
bool gv_vectors_check(const gv_nearest_params *params, const gv_vectors *query, const gv_vectors *train,
                      gv_space *space, GError **error);

/* Writes the vectors as rows of the space, into zeroed memory. Refuses one that is not finite or whose
 * distances could overflow; `name` is for that message. */
bool gv_vectors_convert(const gv_vectors *vectors, const gv_space *space, const char *name, uint8_t *rows,
                        GError **error);

/* A new point amid the rows. */
double *gv_vectors_centre(const gv_space *space, const uint8_t *rows, size_t count);

/* How far from the centre the rows lie, but for a few outliers, as gv_space_add_sketches wants it. */
double gv_vectors_reach(const gv_space *space, const uint8_t *rows, size_t count, const double *centre);
