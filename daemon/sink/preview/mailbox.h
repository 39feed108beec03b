/* Hands the latest arrays of one topic from a thread to the preview thread. One thread offers, one collects,
 * and neither waits for the other's copying or reading. */
#pragma once

#include "engine/message.h"

/* A copy of a message. */
typedef struct {
    gv_frame_info frame;
    gv_array_list arrays; /* empty until the first is collected */
    gv_grid grid;
    gv_attributes figures; /* those of its attributes that are one number */
    char *bytes;
    size_t capacity;
} gv_still;

typedef struct gv_mailbox gv_mailbox;

gv_mailbox *gv_mailbox_new(void);
void gv_mailbox_free(gv_mailbox *mailbox);

/* Whether the last offer was collected and this period has passed since. Any thread. */
bool gv_mailbox_due(const gv_mailbox *mailbox, int64_t period_ns);

/* Copies those of the message's arrays that are named in the list, which ends with NULL. False if the offer
 * is not due, or memory is short. */
bool gv_mailbox_offer(gv_mailbox *mailbox, const gv_message *message, const char *const *names,
                      int64_t period_ns);

/* Makes a waiting offer the still. False if there was none. */
bool gv_mailbox_collect(gv_mailbox *mailbox);

/* For the collecting thread; it holds until the next gv_mailbox_collect. */
const gv_still *gv_mailbox_still(const gv_mailbox *mailbox);
