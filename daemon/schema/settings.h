/* The table of settings, and sets of values for it. A gv_settings is checked, complete, immutable and
 * reference-counted, so any thread may read it. Look-ups hash the key: keep them out of per-frame code. */
#pragma once

#include "schema/row.h"

typedef struct gv_settings gv_settings;

/* The table's parts, each in a file of its own. */
extern const gv_row gv_source_rows[], gv_service_rows[], gv_correlation_rows[], gv_vision_rows[],
    gv_stereo_rows[], gv_lab_rows[], gv_evaluation_rows[];

/* All rows in the order of the manual, ending with NULL. */
const gv_row *const *gv_settings_rows(void);
const gv_row *gv_settings_row(const char *key);

gv_settings *gv_settings_defaults(void);
gv_settings *gv_settings_ref(gv_settings *settings);
void gv_settings_unref(gv_settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_settings, gv_settings_unref)

/* New settings: `base` with a patch, an object whose keys are dotted, nested or both. */
gv_settings *gv_settings_patch(const gv_settings *base, const cJSON *patch, GError **error);

/* The same with a configuration file and then a list of "KEY=VALUE" texts; either may be NULL. Errors in the
 * file name it and the line. */
gv_settings *gv_settings_gather(const gv_settings *base, const char *path, char *const *assignments,
                                GError **error);

/* A new patch, with dotted keys, of the settings that the file and the texts of that call named. It is empty
 * for settings that were made in any other way. */
cJSON *gv_settings_named(const gv_settings *settings);

/* The same as gv_settings_patch, for values that stand in for what was named: the patch's dotted keys join
 * those that `base` named. */
gv_settings *gv_settings_patch_named(const gv_settings *base, const cJSON *patch, GError **error);

/* New settings: `in_force`, as gv_settings_to_json gave them, but for what has been edited in the file or the
 * texts. `configured` is what these give now, and `named_before` what they named when last read. */
gv_settings *gv_settings_follow_edits(const cJSON *in_force, const cJSON *named_before,
                                      const gv_settings *configured, GError **error);

/* Adds "KEY=VALUE" to a patch. VALUE is JSON, or a bare word for a string. */
bool gv_settings_parse_assignment(cJSON *patch, const char *assignment, GError **error);

/* A new nested object of every value: a valid configuration file. */
cJSON *gv_settings_to_json(const gv_settings *settings);

/* A new list of every row's description. */
cJSON *gv_settings_describe(void);

bool gv_settings_differ(const gv_settings *a, const gv_settings *b, const char *key);

/* The gv_cost flags of a change from one to the other. */
unsigned gv_settings_cost(const gv_settings *a, const gv_settings *b);

/* Values live as long as the settings. A key that is not in the table is a programming error. */
const cJSON *gv_settings_json(const gv_settings *settings, const char *key);
bool gv_settings_bool(const gv_settings *settings, const char *key);
/* correlation.subset, or the size that `auto` starts from. */
int gv_settings_subset(const gv_settings *settings);

int gv_settings_int(const gv_settings *settings, const char *key);            /* 0 for null */
double gv_settings_number(const gv_settings *settings, const char *key);      /* NaN for null */
const char *gv_settings_string(const gv_settings *settings, const char *key); /* "" for null */
int gv_settings_choice(const gv_settings *settings, const char *key);         /* the index in `choices` */
unsigned gv_settings_choices(const gv_settings *settings, const char *key);   /* bit i for choices[i] */
