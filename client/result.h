/* Result messages as JSON with their values, and as a line for people. Any thread. */
#pragma once

#include "net/wire.h"

/* A new list of the array's elements in C order, with null for NaN. */
cJSON *gv_result_values(const gv_array *array);

/* A copy of the header, with "topic". Each entry of "arrays" gains min, mean and max, and "values" if
 * `with_values` is set or the topic's arrays are always short. */
cJSON *gv_result_json(const gv_wire_message *message, bool with_values);

/* The caller frees it. */
char *gv_result_line(const gv_wire_message *message);

/* An element of a named array, or NaN if the message has no such element. */
double gv_result_value(const gv_wire_message *message, const char *name, size_t index);
