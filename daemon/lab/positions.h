/* The table of export.positions, such as the nodes of a mesh. It never changes once read. Any thread. */
#pragma once

#include "base/error.h"

typedef struct {
    size_t count;
    char **names;  /* the table's own, or else the rows' numbers from 1 */
    double *x, *y; /* in: */
    bool in_mm;    /* millimetres in the user's axes, or else pixels of the reference */
} gv_positions;

/* `scaled` says that millimetres could be meant, so that the table must state its unit. */
gv_positions *gv_positions_read(const char *path, bool scaled, GError **error);
void gv_positions_free(gv_positions *positions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gv_positions, gv_positions_free)
