/* The files that a run's inputs stand for, in the order in which they are analysed. Any thread. */
#pragma once

#include "base/error.h"
#include "source/params.h"

#include <sys/stat.h>

typedef struct {
    GPtrArray *paths;     /* the reference's first; empty only for a watched folder */
    GHashTable *partners; /* of pairs: from each of those to camera 1's; else NULL */
    GPtrArray *lone;      /* of pairs: the images that have no partner, or none yet */
    GPtrArray *listed;    /* all the images of the last folder, those that are no frames too; or NULL */
    char *folder;         /* the first input, or the folder that it lies in */
    int reference_place;  /* how many of the others were taken before the reference */
    bool has_mask;
    struct stat mask;
} gv_inputs;

gv_inputs *gv_inputs_find(const gv_source_params *params, GError **error);
void gv_inputs_free(gv_inputs *inputs);

/* A new list, which borrows its paths, of the images that a watched folder begins with. */
GPtrArray *gv_inputs_to_watch(const gv_inputs *inputs);

/* Labs keep the mask beside the images, where it must not be taken for one of them. */
bool gv_inputs_is_mask(const gv_inputs *inputs, const char *path);
