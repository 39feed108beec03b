/* A stored test, opened for the report, a movie or the review. Used by one thread at a time. */
#pragma once

#include "figure/overlay.h"
#include "report/curves.h"
#include "report/fields.h"
#include "report/originals.h"

/* It borrows these, which must outlive it. */
typedef struct {
    const gv_recording *recording;
    gv_settings *settings;
    const cJSON *document;         /* the row of the settings table that they come from */
    gv_load_feed *feed;            /* or NULL */
    const gv_originals *originals; /* or NULL */
} gv_stored_test;

typedef struct {
    gv_stored_test stored;
    gv_timing timing;
    gv_dimensions *dimensions;
    gv_curves *curves;
    gv_fields *fields;
} gv_evaluation;

gv_evaluation *gv_evaluation_new(const gv_stored_test *stored, GError **error);
void gv_evaluation_free(gv_evaluation *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_evaluation, gv_evaluation_free)

/* An overlay that owns its backdrop and caption. It holds until the test's next field is read. */
typedef struct {
    gv_overlay overlay;
    gv_row_key key;
} gv_field_picture;

/* Fills in all of the overlay but its values and style. */
bool gv_field_picture_read(gv_field_picture *picture, const gv_evaluation *test, int64_t row, GError **error);
void gv_field_picture_clear(gv_field_picture *picture);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_field_picture, gv_field_picture_clear)

/* Sets the feed's offset as load.align asks. */
bool gv_stored_test_align(const gv_stored_test *stored, GError **error);
