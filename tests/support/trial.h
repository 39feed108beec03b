/* A correlator shown images of a known motion, and its results held against the truth. Asserts that every
 * call succeeds. One thread. */
#pragma once

#include "compute/dic/correlator.h"
#include "support/known_motion.h"

typedef struct {
    gv_backend *backend;
    gv_queue *queue;
    gv_field_params params;
    gv_image image;
    gv_frame *frame;
    gv_correlator *correlator;
    const gv_field *field;
    gv_motion motion; /* of the last frame */
    unsigned frames;  /* rendered so far; seeds the noise */
} gv_trial;

typedef struct {
    int ok;
    int in_view;        /* points in the region whose whole subset is in the image */
    int measured;       /* those of them that are ok and within 0.1 px */
    double worst;       /* error of any ok point, in pixels */
    double rms;         /* along one axis, over the ok points in view */
    double uncertainty; /* what those points claim, likewise */
} gv_verdict;

/* The product's defaults, with strain. */
gv_field_params gv_trial_defaults(void);

/* Without parameters there is no correlator, only frames. */
gv_trial gv_trial_new(gv_backend *backend, const gv_field_params *params, gv_image_layout layout);
void gv_trial_clear(gv_trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_trial, gv_trial_clear)

/* Puts the image, as it stands or newly rendered, into the frame. */
const gv_frame *gv_trial_stage(gv_trial *trial);
const gv_frame *gv_trial_render(gv_trial *trial, gv_motion motion, gv_look look);

void gv_trial_reference(gv_trial *trial, gv_look look);
gv_verdict gv_trial_solve(gv_trial *trial, gv_motion motion, gv_look look);

/* The same for the image as it stands. */
void gv_trial_reference_image(gv_trial *trial);
gv_verdict gv_trial_solve_image(gv_trial *trial);

gv_verdict gv_field_verdict(const gv_field *field, const gv_field_params *params,
                            const gv_image_layout *layout, const gv_motion *motion);

/* An array that must be in the list. */
const void *gv_test_array(const gv_array_list *list, const char *name);

#define gv_assert_honest(verdict) g_assert_cmpfloat((verdict).worst, <, 0.5)

/* The claimed uncertainty is within a factor of 1.5 of the error. */
#define gv_assert_calibrated(verdict)                                                                        \
    g_assert_cmpfloat(fabs(log((verdict).rms / (verdict).uncertainty)), <, log(1.5))

/* At least 98% of the points in view are measured, and there are some. */
#define gv_assert_complete(verdict)                                                                          \
    G_STMT_START {                                                                                           \
        gv_verdict judged = (verdict);                                                                       \
        gv_assert_honest(judged);                                                                            \
        g_assert_cmpint(judged.in_view, >=, 10);                                                             \
        g_assert_cmpfloat(judged.measured, >=, 0.98 * judged.in_view);                                       \
    }                                                                                                        \
    G_STMT_END
