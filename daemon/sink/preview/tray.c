#include "sink/preview/tray.h"

#include "base/clock.h"

#include <stdatomic.h>

enum { EMPTY, FILLING, FULL };
enum { ALIGNMENT = 64 };

struct gv_tray {
    gv_still offered, collected;
    atomic_int state;       /* of `offered`, which is the collector's while FULL */
    _Atomic int64_t served; /* the time up to which offers have been taken */
};

gv_tray *gv_tray_new(void) {
    gv_tray *tray = g_new0(gv_tray, 1);
    tray->offered.members = g_string_new(nullptr);
    tray->collected.members = g_string_new(nullptr);
    return tray;
}

static void clear_still(gv_still *still) {
    g_string_free(still->members, true);
    g_free(still->bytes);
}

void gv_tray_free(gv_tray *tray) {
    clear_still(&tray->offered);
    clear_still(&tray->collected);
    g_free(tray);
}

bool gv_tray_due(const gv_tray *tray, int64_t period_ns) {
    return tray->state == EMPTY && gv_clock_steady() >= tray->served + period_ns;
}

static size_t padded(size_t bytes) {
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static bool copy_arrays(gv_still *still, const gv_array_list *arrays, const char *const *names) {
    size_t needed = 0;
    still->arrays.count = 0;
    for (; *names; names++) {
        const gv_array *found = gv_array_list_find(arrays, *names);
        if (!found || !gv_array_elements(found))
            continue;
        gv_array array = *found;
        array.name = *names;
        array.unit = "";
        gv_array_list_add(&still->arrays, array);
        needed += padded(gv_array_bytes(found));
    }
    if (needed > still->capacity) {
        g_free(still->bytes);
        still->bytes = g_try_malloc(needed);
        still->capacity = still->bytes ? needed : 0;
    }
    char *into = still->bytes;
    for (int i = 0; into && i < still->arrays.count; i++) {
        gv_array *array = &still->arrays.items[i];
        array->data = memcpy(into, array->data, gv_array_bytes(array));
        into += padded(gv_array_bytes(array));
    }
    return into && needed;
}

bool gv_tray_offer(gv_tray *tray, const gv_message *message, const char *const *names, int64_t period_ns) {
    int expected = EMPTY;
    if (!gv_tray_due(tray, period_ns) || !atomic_compare_exchange_strong(&tray->state, &expected, FILLING))
        return false;
    /* Lateness is carried over, so that a source a little faster than the period is not halved. */
    tray->served = MAX(tray->served + period_ns, gv_clock_steady() - period_ns);
    gv_still *still = &tray->offered;
    still->frame = *message->frame;
    still->grid = message->field ? message->field->grid : (gv_grid){};
    g_string_assign(still->members, message->members ? message->members : "");
    bool copied = copy_arrays(still, message->arrays, names);
    tray->state = copied ? FULL : EMPTY;
    return copied;
}

bool gv_tray_collect(gv_tray *tray) {
    if (tray->state != FULL)
        return false;
    gv_still spare = tray->collected;
    tray->collected = tray->offered;
    tray->offered = spare;
    tray->state = EMPTY;
    return true;
}

const gv_still *gv_tray_still(const gv_tray *tray) {
    return &tray->collected;
}
