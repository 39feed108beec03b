/* A queue of rows in one fixed block of memory, between the threads that measure and the one that writes.
 * Any thread may reserve and publish; one thread peeks and pops. */
#pragma once

#include "base/error.h"
#include "base/image.h"
#include "recording/format.h"

#include <stdalign.h>

typedef struct gv_spool gv_spool;

/* Where a row goes. */
typedef struct {
    gv_table_id table;
    gv_row_key key;
    gv_row_key moment;    /* the frame that the row belongs to, or else the latest when it was made */
    int64_t previous_seq; /* of the last row that was offered to this table */
} gv_row_address;

typedef struct {
    gv_row_address to;
    gv_image_layout layout; /* of the image that the bytes begin with; width 0 if there is none */
    size_t size;
    size_t span; /* these two are the spool's own */
    bool published;
    alignas(64) uint8_t bytes[];
} gv_spool_item;

/* The first `touched` bytes get their pages now, so that the threads that measure do not wait for them. */
gv_spool *gv_spool_new(size_t capacity, size_t touched, GError **error);

/* Only before the spool is used. */
bool gv_spool_grow(gv_spool *spool, size_t capacity, GError **error);

void gv_spool_free(gv_spool *spool);

/* Room for `size` bytes that leaves `spare` bytes free, to be filled and then published. NULL if there is
 * none and `wait` is false, if there can never be any, or once the spool is closed. */
gv_spool_item *gv_spool_reserve(gv_spool *spool, size_t size, size_t spare, bool wait);
void gv_spool_publish(gv_spool *spool, gv_spool_item *item);

/* The oldest item, or NULL if it is not published yet or there is none. */
gv_spool_item *gv_spool_peek(gv_spool *spool);
void gv_spool_pop(gv_spool *spool);

/* Waits until much has been published, or a few milliseconds have passed. */
void gv_spool_doze(gv_spool *spool);

size_t gv_spool_used(gv_spool *spool);

/* Refuses further items. The memory is given back once the rest have been popped. */
void gv_spool_close(gv_spool *spool);
bool gv_spool_closed(gv_spool *spool);
