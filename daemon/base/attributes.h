/* Named, typed values that go with a result's arrays. Like arrays they own nothing, so names and texts must
 * outlive the list. A dotted name, such as "grid.step", is a member of a group; a group's members stand
 * together. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { GV_ATTRIBUTES_MAX = 48, GV_ATTRIBUTE_MAX_NUMBERS = 4 };

typedef enum {
    GV_ATTRIBUTE_BOOL,
    GV_ATTRIBUTE_INT,
    GV_ATTRIBUTE_NUMBER,
    GV_ATTRIBUTE_SECONDS, /* a number that keeps its microseconds, however large it is */
    GV_ATTRIBUTE_NUMBERS,
    GV_ATTRIBUTE_TEXT,
    GV_ATTRIBUTE_TEXTS,
} gv_attribute_type;

typedef struct {
    const char *name;
    gv_attribute_type type;
    int count; /* of the numbers */
    union {
        int64_t integer; /* 0 or 1 for a bool */
        double number;
        double numbers[GV_ATTRIBUTE_MAX_NUMBERS];
        const char *text;
        const char *const *texts; /* ends with NULL */
    };
} gv_attribute;

typedef struct {
    int count;
    gv_attribute items[GV_ATTRIBUTES_MAX];
} gv_attributes;

void gv_attributes_add(gv_attributes *list, gv_attribute attribute);
void gv_attributes_add_bool(gv_attributes *list, const char *name, bool value);
void gv_attributes_add_int(gv_attributes *list, const char *name, int64_t value);
void gv_attributes_add_number(gv_attributes *list, const char *name, double value);
void gv_attributes_add_numbers(gv_attributes *list, const char *name, int count, const double *values);
void gv_attributes_add_text(gv_attributes *list, const char *name, const char *text);
void gv_attributes_add_texts(gv_attributes *list, const char *name, const char *const *texts);

/* Adds those of another list that are one number each, and so borrow nothing but their names. */
void gv_attributes_add_scalars(gv_attributes *list, const gv_attributes *from);

/* NULL if there is none. */
const gv_attribute *gv_attributes_find(const gv_attributes *list, const char *name);

/* NaN if there is none, or if it is not one number. */
double gv_attribute_number(const gv_attribute *attribute);
double gv_attributes_number(const gv_attributes *list, const char *name);
