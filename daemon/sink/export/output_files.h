/* The files of a folder of results, and which of them are ours to replace. Ours bear a mark in their first
 * bytes, and are listed in a hidden file, which tells them from the copies that a user makes. Any thread. */
#pragma once

#include "base/error.h"

typedef enum {
    GV_OUTPUT_NOTES,      /* analysis.json */
    GV_OUTPUT_POINTS,     /* NAME.csv */
    GV_OUTPUT_SECTORS,    /* sectors/NAME.csv */
    GV_OUTPUT_MATCHES,    /* matches/NAME.csv */
    GV_OUTPUT_TRANSFORMS, /* transforms.csv */
    GV_OUTPUT_SERIES,     /* series/time_series.csv */
    GV_OUTPUT_ARCHIVE,    /* results.h5 */
    GV_OUTPUT_COLLECTION, /* fields.pvd */
    GV_OUTPUT_GRID,       /* vtk/NAME.vts */
    GV_OUTPUT_PICTURE,    /* overlays/NAME.png */
    GV_OUTPUT_PROBES,     /* series/probes.csv */
    GV_OUTPUT_PROFILES,   /* series/profiles.csv */
    GV_OUTPUT_SAMPLES,    /* samples/NAME.csv */
    GV_OUTPUT_MOVIE,      /* movie.mp4 */
    GV_OUTPUT_KINDS
} gv_output_kind;

#define GV_TRANSFORMS_HEADER "seq,a11,a12,shift_x_px,a21,a22,shift_y_px"
#define GV_SERIES_HEADER "frame,seq,time_s,time_ns"
#define GV_PROBES_HEADER "frame,seq,time_s"
#define GV_SAMPLES_HEADER "position,x_px,y_px"
#define GV_MOVIE_MARK "Written by gpuvisiond"  /* its comment, in the last bytes of the file */
#define GV_PICTURE_MARK "Software\0gpuvisiond" /* a PNG's tEXt chunk */

/* The path for a new file, whose subfolder it makes. One of ours that has the name is removed, and anyone
 * else's is an error. `stem` is NULL for a kind with a fixed name. */
char *gv_output_claim(const char *folder, gv_output_kind kind, const char *stem, GError **error);

/* Whether the folder holds any file with our mark. */
bool gv_outputs_exist(const char *folder);

/* Removes an earlier run's files of the wanted kinds, a bit for each. It first refuses if one of them is
 * among the inputs, a list that ends with NULL, or if someone else's file has a fixed name that is needed. */
bool gv_outputs_clear(const char *folder, unsigned wanted, char *const *inputs, GError **error);
