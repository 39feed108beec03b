/* What labs mean by the names of their images. Any thread. */
#pragma once

#include <glib.h>

/* A new string of valid UTF-8: the file's name without its folder and ending. */
char *gv_stem_of(const char *path);
GPtrArray *gv_stems_of(const GPtrArray *paths);

/* A new string that the stems of a numbered series share: "t_#s" for T_0.25s. */
char *gv_stem_pattern(const char *stem);

typedef enum {
    GV_ROLE_FRAME,
    GV_ROLE_REFERENCE, /* x_ref, undeformed */
    GV_ROLE_START,     /* before, initial: the reference, unless a series says otherwise */
} gv_image_role;

gv_image_role gv_stem_role(const char *stem);

/* Whether it has a word such as roi, mask, cal or plot. */
bool gv_stem_is_aid(const char *stem);
#define GV_AID_REASON "named as a mask, a plot or a calibration, not as a frame"

/* Whether the two files' stems differ in their numbers alone. */
bool gv_same_series(const char *path, const char *other);

/* The ways in which a name tells its camera: cam0, left, or _0 at its end. */
typedef enum { GV_LABEL_WORD, GV_LABEL_ENDING, GV_LABEL_KINDS } gv_label_kind;

/* A new string of the camera's label in lower case, or NULL if the stem has none of that kind. */
char *gv_stem_camera(const char *stem, gv_label_kind kind);

/* A new string of the stem without that label, which the images of one moment share; or NULL. */
char *gv_stem_moment(const char *stem, gv_label_kind kind);

typedef struct {
    gv_label_kind kind;
    const char *examples[2]; /* two of the stems, which show one moment */
} gv_cameras;

/* Whether these stems are those of several cameras' images, taken side by side. */
bool gv_stems_show_cameras(const GPtrArray *stems, gv_cameras *found);
