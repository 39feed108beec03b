/* A row describes one setting, or one argument of a command. Rows are static data. Any thread. */
#pragma once

#include "base/json.h"
#include "schema/choices.h"
#include "schema/stages.h"

typedef enum {
    GV_TYPE_BOOL,
    GV_TYPE_INT,
    GV_TYPE_NUMBER,
    GV_TYPE_STRING,
    GV_TYPE_CHOICE,  /* one of `choices` */
    GV_TYPE_CHOICES, /* a list of different ones of `choices` */
    GV_TYPE_STRINGS, /* a list of strings */
    GV_TYPE_LIST,    /* any list, and */
    GV_TYPE_OBJECT,  /* any object, that `check` accepts */
} gv_type;

#define GV_REBUILDS_FLAG(ID, ...) GV_REBUILDS_##ID = 4 << GV_STAGE_##ID,

/* What a change of the setting rebuilds. With none of these it applies from the next frame. */
typedef enum {
    GV_REBUILDS_SOURCE = 1 << 0,
    GV_REBUILDS_RING = 1 << 1,
    GV_MAKERS(GV_REBUILDS_FLAG)
    /* Refused by `set`: use it for every endpoint, key and folder written to. */
    GV_NEEDS_RESTART = 4 << GV_RESULT_COUNT,
} gv_cost;

/* The flags of the makers among these stages. */
static inline unsigned gv_cost_of_stages(gv_stage_set stages) {
    return (stages << 2) & (GV_NEEDS_RESTART - 1);
}

/* A new list with a word for each flag. */
cJSON *gv_cost_describe(unsigned cost);

typedef enum {
    GV_ROW_NULLABLE = 1 << 0, /* null is allowed too, and stands for "not set" */
    GV_ROW_PATH = 1 << 1,     /* a path that the daemon reads: `set` confines it to the configured folders */
    GV_ROW_REQUIRED = 1 << 2, /* of an argument */
    GV_ROW_ANY = 1 << 3,      /* of an argument: a value of any type passes */
    GV_ROW_AUTO = 1 << 4,     /* of a number: "auto" is allowed too */
} gv_row_flag;

/* A table of rows ends with one whose key is NULL. */
typedef struct {
    const char *key;
    gv_type type;
    const char *initial;    /* the default as JSON text, or else one of the next three */
    const int *initial_int; /* for defaults that the code they steer defines */
    const float *initial_float;
    const double *initial_double;
    double min, max;            /* of a number; both 0 for any */
    const char *const *choices; /* ends with NULL; a setting's come from GV_ENUM_CHOICES */
    const char *unit;
    unsigned cost;  /* gv_cost flags */
    unsigned flags; /* gv_row_flag flags */
    /* Runs once type and range have passed. Its message is prefixed with the key. */
    bool (*check)(const cJSON *value, GError **error);
    const char *help; /* whole sentences */
} gv_row;

#define GV_CHOICES(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* Refuses with GV_ERROR_INVALID and a message that begins with the key. */
bool gv_row_check(const gv_row *row, const cJSON *value, GError **error);

/* A new value: the default, or null for a row without one. */
cJSON *gv_row_default(const gv_row *row);

/* A new {key, type, default, min, max, choices, unit, change, help}, less what does not apply. */
cJSON *gv_row_describe(const gv_row *row);

/* The index of a word among choices, or -1. */
int gv_choice_index(const char *const *choices, const char *word);

/* Refuses an unknown word ("setting", "command") and suggests the nearest known one. Always false. */
bool gv_fail_unknown(GError **error, const char *kind, const char *word, const char *const *known);

/* For `check` functions: refuses anything but an object whose members these rows allow. */
bool gv_rows_check_object(const gv_row *rows, const cJSON *object, GError **error);

/* `check` functions for [x, y] and for [x, y, width, height] in whole pixels. */
bool gv_check_point(const cJSON *value, GError **error);
bool gv_check_rectangle(const cJSON *value, GError **error);
