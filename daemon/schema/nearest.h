/* The arguments of a neighbour search, from the words and arrays that users give. An error begins with
 * `name`. Any thread. */
#pragma once

#include "compute/nearest/nearest.h"
#include "schema/settings.h"

bool gv_metric_parse(const char *word, const char *name, gv_metric *metric, GError **error);

/* The vectors borrow the array's data. */
bool gv_vectors_of(const gv_array *array, const char *name, const gv_settings *settings, gv_vectors *vectors,
                   GError **error);
