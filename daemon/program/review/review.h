/* `gpuvisiond review`, which `gvctl view PATH` runs: one stored test, with the settings that its page tries
 * on it. The inputs are only ever read. New results lie in a scratch folder until the process ends, and what
 * the user asks to keep goes to `out`. Main thread. */
#pragma once

#include "program/review/job.h"
#include "program/stored.h"
#include "report/probe_history.h"

/* Stored results, under the late settings. */
typedef struct {
    gv_stored stored;
    gv_evaluation *test;
    gv_probe_history *probes;
    char *load_problem; /* why load.file gives no force; or NULL */
    char *load_gaps;    /* what the frames miss of it; or NULL */
} gv_review_results;

typedef struct {
    char **inputs;
    char *title, *scratch, *out;
    gv_originals *originals;
    gv_table_id timeline; /* of a recording: the table that has a row for each frame */
    int64_t frames;
    gv_image_layout layout;

    gv_settings *base;                   /* the input's own */
    gv_settings *settings;               /* with the user's on top */
    gv_settings *analysed;               /* those that the results were made with; NULL without any */
    int64_t generation;                  /* grows whenever the page must ask again */
    char *results_path, *results_folder; /* the second is NULL for the input's own results */
    gv_review_results *results;          /* or NULL */

    bool wants_analysis;
    gv_job_process *job;             /* or NULL; these three go with it: */
    const struct gv_product *making; /* NULL for an analysis */
    char *job_folder;
    gv_settings *job_settings;
    char *failure; /* of the last job */
    char **warnings;
    GPtrArray *saved; /* paths */

    gv_image image; /* the last that was shown, which is of: */
    int64_t image_frame;
    bool image_is_own;
} gv_review;

/* session.c: the input, the settings and the results. */
bool gv_review_open(gv_review *self, const gv_arguments *arguments, const char *out, GError **error);
void gv_review_clear(gv_review *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gv_review, gv_review_clear)
bool gv_review_change(gv_review *self, const cJSON *patch, GError **error);
bool gv_review_has_images(const gv_review *self);

/* Whether the results are missing, or of other settings. */
bool gv_review_is_stale(const gv_review *self);

/* Makes this file the results, which were made with these settings. */
bool gv_review_adopt(gv_review *self, const char *path, gv_settings *analysed, GError **error);

typedef enum {
    GV_REVIEW_IGNORES,
    GV_REVIEW_ANALYSES,  /* a change takes a new analysis */
    GV_REVIEW_EVALUATES, /* it applies to stored results */
} gv_review_role;
gv_review_role gv_review_role_of(const gv_row *row);

/* A new list of "KEY=VALUE" for the user's settings that have this role. */
char **gv_review_assignments(const gv_review *self, const gv_settings *settings, gv_review_role role);

/* work.c: analyses, and the files that the user asks for. */
bool gv_review_make(gv_review *self, const cJSON *request, GError **error);
void gv_review_cancel(gv_review *self);
const char *gv_review_job_name(const gv_review *self);

/* Carries on for a moment. False if nothing is left that it could do at once. */
bool gv_review_work(gv_review *self);

/* frames.c. A reply's parts are GBytes, laid out as previews are. */
bool gv_review_frame(gv_review *self, const cJSON *request, GPtrArray *parts, GError **error);

/* The row of one of the results' tables that is in force at a frame, or -1; and the frame of a key. */
bool gv_review_row(const gv_review *self, int64_t frame, gv_table_id table, int64_t *row, GError **error);
bool gv_review_frame_of(const gv_review *self, gv_row_key key, int64_t *frame, GError **error);

/* curves.c: what the charts show. */
bool gv_review_curves(const gv_review *self, cJSON *reply, GError **error);
bool gv_review_probes(const gv_review *self, const char *quantity, cJSON *reply, GError **error);
