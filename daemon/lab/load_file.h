/* A testing machine's export, read by the load.* settings. It never changes once read. Any thread. */
#pragma once

#include "schema/settings.h"

typedef struct {
    char *path;
    size_t rows;
    double *time;     /* seconds, never falling; NULL if the file has none. Empty cells are NaN. */
    double *load;     /* force or stress, in: */
    const char *unit; /* "N", "kN" or "MPa" */
    double *strain;   /* these two are ratios, or NULL */
    double *transverse;
    GHashTable *images; /* 1 + the row, by the key of an image's name; empty if it names none */
    double area;        /* mm², from the title block; or NaN */
    char *how;          /* the columns that were taken, in words */
} gv_load_file;

/* With `as_curve` it must have a strain, and else times or the names of images. */
gv_load_file *gv_load_file_read(const char *path, const gv_settings *settings, bool as_curve, GError **error);
void gv_load_file_free(gv_load_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_load_file, gv_load_file_free)
