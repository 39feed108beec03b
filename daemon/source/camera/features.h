/* A camera's GenICam features as JSON. Errors name the feature. One thread at a time for each camera. */
#pragma once

#include "base/json.h"

#include <arv.h>

/* A new {name, type, access, value, min, max, step, unit, choices, description}, less what does not apply. */
cJSON *gv_feature_describe(ArvCamera *camera, const char *name, GError **error);

/* A new list of the same, with "category", for all the features that the camera shows and implements. */
cJSON *gv_features_describe(ArvCamera *camera, GError **error);

/* Checks the value against the feature's type and range, writes it and reads it back. With NULL for the value
 * it runs a command. */
bool gv_feature_apply(ArvCamera *camera, const char *name, const cJSON *value, GError **error);

/* The checks of gv_feature_apply that do not depend on other features' values. It writes nothing. */
bool gv_feature_check(ArvCamera *camera, const char *name, const cJSON *value, GError **error);

/* gv_feature_apply for a choice or a switch. */
bool gv_feature_apply_word(ArvCamera *camera, const char *name, const char *word, GError **error);

/* Writes the nearest value that a feature for which gv_feature_is_number holds can take. */
bool gv_feature_write_number(ArvCamera *camera, const char *name, double number, GError **error);

/* Whether the camera implements it, and its other settings leave it available. */
bool gv_feature_is_offered(ArvCamera *camera, const char *name);

/* Whether the camera implements it, as an integer or a real. */
bool gv_feature_is_number(ArvCamera *camera, const char *name);

/* Whether it can be written now, and for a choice whether it has this one. `word` may be NULL. */
bool gv_feature_can_take(ArvCamera *camera, const char *name, const char *word);

/* The value as text, which the caller frees, or NULL if there is none to read. */
char *gv_feature_word(ArvCamera *camera, const char *name);
bool gv_feature_reads(ArvCamera *camera, const char *name, const char *word);

/* NaN if there is none to read. */
double gv_feature_number(ArvCamera *camera, const char *name);

/* False if it has none at present. */
bool gv_feature_range(ArvCamera *camera, const char *name, double *min, double *max);

/* Whether it can be written during acquisition, with no effect on the layout of frames. */
bool gv_feature_is_live(ArvCamera *camera, const char *name);

/* Whether a failure means that the camera is gone, so that further calls would only wait. */
bool gv_camera_error_is_silence(const GError *error);

/* Whether a real value that was read back is the wanted one, rounded by the camera. `step` may be 0. */
bool gv_feature_nearly(double got, double wanted, double step);
