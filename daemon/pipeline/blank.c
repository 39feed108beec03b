#include "pipeline/blank.h"

#include "base/status.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static size_t padded_bytes(const gv_array *array) {
    return (gv_array_bytes(array) + sizeof(double) - 1) / sizeof(double) * sizeof(double);
}

static void fill(const gv_array *array, void *data) {
    memset(data, g_str_has_suffix(array->name, "status") ? GV_STATUS_NOT_CONVERGED : 0,
           gv_array_bytes(array));
    size_t count = gv_array_elements(array);
    for (size_t i = 0; array->dtype == GV_F32 && i < count; i++)
        ((float *)data)[i] = NAN;
    for (size_t i = 0; array->dtype == GV_F64 && i < count; i++)
        ((double *)data)[i] = NAN;
}

void gv_blank_arrays(gv_array_list *arrays, GByteArray *room) {
    size_t bytes = 1;
    for (int i = 0; i < arrays->count; i++)
        bytes += padded_bytes(&arrays->items[i]);
    uint8_t *next = g_byte_array_set_size(room, (guint)bytes)->data;
    for (gv_array *array = arrays->items; array < arrays->items + arrays->count; array++) {
        fill(array, next);
        array->data = next;
        next += padded_bytes(array);
    }
}
