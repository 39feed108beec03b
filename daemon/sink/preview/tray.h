/* Hands the latest arrays of one topic from a lane to the preview thread. One thread offers, one collects,
 * and neither waits for the other's copying or reading. */
#pragma once

#include "engine/message.h"

/* A copy of a message. */
typedef struct {
    gv_frame_info frame;
    gv_array_list arrays; /* empty until the first is collected */
    gv_grid grid;
    GString *members;
    char *bytes;
    size_t capacity;
} gv_still;

typedef struct gv_tray gv_tray;

gv_tray *gv_tray_new(void);
void gv_tray_free(gv_tray *tray);

/* Whether the last offer was collected and this period has passed since. Any thread. */
bool gv_tray_due(const gv_tray *tray, int64_t period_ns);

/* Copies those of the message's arrays that are named in the list, which ends with NULL. False if the offer
 * is not due, or memory is short. */
bool gv_tray_offer(gv_tray *tray, const gv_message *message, const char *const *names, int64_t period_ns);

/* Makes a waiting offer the still. False if there was none. */
bool gv_tray_collect(gv_tray *tray);

/* For the collecting thread; it holds until the next gv_tray_collect. */
const gv_still *gv_tray_still(const gv_tray *tray);
