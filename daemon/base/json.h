/* Strict JSON over cJSON, and a writer for headers that allocates nothing. Any thread. */
#pragma once

#include "base/error.h"

#include <cjson/cJSON.h>
#include <stdint.h>

enum { GV_JSON_MAX_BYTES = 1 << 20, GV_JSON_MAX_DEPTH = 16 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* One JSON value and nothing else. Refuses, naming the line, invalid UTF-8, NUL characters, duplicate keys,
 * numbers that are not finite, trailing bytes, and text past the two limits above. */
cJSON *gv_json_parse(const char *text, size_t length, GError **error);

/* The line on which this member's key stands in the text that `root` was parsed from. */
int gv_json_line(const char *text, size_t length, const cJSON *root, const cJSON *member);

/* The member at a dotted path, or NULL. The typed forms give the fallback for a missing or other value. */
const cJSON *gv_json_at(const cJSON *object, const char *path);
double gv_json_number(const cJSON *object, const char *path, double fallback);
const char *gv_json_string(const cJSON *object, const char *path, const char *fallback);

/* Puts the value, which it takes, at a dotted path, making objects on the way and replacing what was there.
 */
void gv_json_put(cJSON *object, const char *path, cJSON *value);

/* Whether the value is a list of exactly `count` numbers, which it stores unless `numbers` is NULL. */
bool gv_json_numbers(const cJSON *list, int count, double *numbers);

/* Compact text, which the caller frees with g_free. */
char *gv_json_print(const cJSON *value);

/* Appends a quoted string. */
void gv_json_append_string(GString *text, const char *string);

/* Each appends `,"key":value`. Nanoseconds become a string. */
void gv_json_member_int(GString *text, const char *key, int64_t value);
void gv_json_member_bool(GString *text, const char *key, bool value);
void gv_json_member_string(GString *text, const char *key, const char *value);
void gv_json_member_nanoseconds(GString *text, const char *key, int64_t value);
void gv_json_member(GString *text, const char *key, const cJSON *value);
