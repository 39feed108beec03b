/* Users' vectors on their way into a search: checked, and brought into a space's form. Any thread. */
#pragma once

#include "compute/nearest/search.h"

/* Refuses sets that cannot be searched together, and otherwise gives their space. */
bool gv_vectors_check(const gv_nearest_params *params, const gv_vectors *query, const gv_vectors *train,
                      gv_space *space, GError **error);

/* Writes the vectors as rows of the space, into zeroed memory. */
void gv_vectors_convert(const gv_vectors *vectors, const gv_space *space, uint8_t *rows);

/* A new point near the middle of the rows. */
double *gv_vectors_centre(const gv_space *space, const uint8_t *rows, size_t count);

/* Raises `radius` to the distance of the furthest row from the centre, and refuses a row that is not finite
 * or whose distances would overflow. `name` is for the message. */
bool gv_vectors_measure(const gv_space *space, const uint8_t *rows, size_t count, const double *centre,
                        const char *name, double *radius, GError **error);
