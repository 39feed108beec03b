#include "sink/preview/mailbox.h"

#include "base/clock.h"

#include <stdatomic.h>

enum { EMPTY, FILLING, FULL };
enum { ALIGNMENT = 64 };

struct gv_mailbox {
    gv_still offered, collected;
    atomic_int state;       /* of `offered`, which is the collector's while FULL */
    _Atomic int64_t served; /* the time up to which offers have been taken */
};

gv_mailbox *gv_mailbox_new(void) {
    return g_new0(gv_mailbox, 1);
}

void gv_mailbox_free(gv_mailbox *mailbox) {
    g_free(mailbox->offered.bytes);
    g_free(mailbox->collected.bytes);
    g_free(mailbox);
}

bool gv_mailbox_due(const gv_mailbox *mailbox, int64_t period_ns) {
    return mailbox->state == EMPTY && gv_clock_steady() >= mailbox->served + period_ns;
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

bool gv_mailbox_offer(gv_mailbox *mailbox, const gv_message *message, const char *const *names,
                      int64_t period_ns) {
    int expected = EMPTY;
    if (!gv_mailbox_due(mailbox, period_ns) ||
        !atomic_compare_exchange_strong(&mailbox->state, &expected, FILLING))
        return false;
    /* Lateness is carried over, so that a source a little faster than the period is not halved. */
    mailbox->served = MAX(mailbox->served + period_ns, gv_clock_steady() - period_ns);
    gv_still *still = &mailbox->offered;
    still->frame = *message->frame;
    still->grid = message->field ? message->field->grid : (gv_grid){};
    still->figures.count = 0;
    gv_attributes_add_scalars(&still->figures, message->attributes);
    bool copied = copy_arrays(still, message->arrays, names);
    mailbox->state = copied ? FULL : EMPTY;
    return copied;
}

bool gv_mailbox_collect(gv_mailbox *mailbox) {
    if (mailbox->state != FULL)
        return false;
    gv_still spare = mailbox->collected;
    mailbox->collected = mailbox->offered;
    mailbox->offered = spare;
    mailbox->state = EMPTY;
    return true;
}

const gv_still *gv_mailbox_still(const gv_mailbox *mailbox) {
    return &mailbox->collected;
}
