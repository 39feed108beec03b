/* Attributes and the list of arrays as the members of a JSON header. Any thread. */
#pragma once

#include "base/array.h"
#include "base/attributes.h"
#include "base/json.h"

/* Appends `,"name":value` for each, with a group as an object. A number that is not finite becomes null. */
void gv_header_append_attributes(GString *header, const gv_attributes *attributes);

/* Appends `,"arrays":[...]`. */
void gv_header_append_arrays(GString *header, const gv_array_list *arrays);

/* The same attributes as members of an object. */
void gv_header_put_attributes(cJSON *object, const gv_attributes *attributes);
