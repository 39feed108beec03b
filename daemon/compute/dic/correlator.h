/* Full-field correlation: a grid of subsets, and any sectors, followed from a reference through later frames.
 *
 * A correlator is used by one thread at a time and works on a queue of its own. Its calls return when the
 * work is done, after which it no longer reads the frame. Frames with colour planes are correlated on all
 * of them. The same calls with the same frames give the same bits on the same back end. */
#pragma once

#include "base/status.h"
#include "compute/dic/params.h"
#include "compute/frame.h"

typedef struct gv_correlator gv_correlator;

typedef struct {
    int x0, y0, step, columns, rows;
} gv_grid;

typedef struct {
    gv_grid grid;
    /* Each [rows, columns]: u, v, zncc, status, uncertainty; with strain exx, eyy, exy, e1, e2,
     * strain_uncertainty; then any outputs on request. */
    gv_array_list points;
    /* Empty without sectors. Each [sectors, ...]: sector_u, sector_v, sector_zncc, sector_status,
     * sector_uncertainty, sector_rotation, sector_pixels, sector_warp [n, 12], sector_centre [n, 2, 2] and
     * sector_outline [n, 2, vertices, 2], whose second axis is before and after. */
    gv_array_list sectors;
    int measurable;         /* points and sectors that are in the region and textured in the reference */
    int ok;                 /* those of them that were measured */
    const char *advice;     /* static; NULL unless much of the textured image went unmeasured */
    float gauge_size;       /* of the virtual strain gauge, in pixels */
    bool reference_updated; /* this frame became the working reference; totals are unaffected */
    bool recovered;         /* the ordinary start failed for much of the field, and a search ran */
} gv_field;

/* Refuses, with GV_ERROR_INVALID or GV_ERROR_LIMIT and the setting's name, what cannot work on such frames.
 */
gv_correlator *gv_correlator_new(gv_backend *backend, const gv_field_params *params,
                                 const gv_frame_shape *shape, GError **error);
void gv_correlator_free(gv_correlator *correlator);

/* Makes this frame the reference and forgets all earlier motion. */
bool gv_correlator_set_reference(gv_correlator *correlator, const gv_frame *frame, GError **error);

bool gv_correlator_solve(gv_correlator *correlator, const gv_frame *frame, GError **error);

/* Lets a GPU get on with the next frame while the caller is still reading the last result, which stays as it
 * is. The next call must solve that frame, unchanged, or look ahead to NULL, which abandons it. */
void gv_correlator_look_ahead(gv_correlator *correlator, const gv_frame *frame);

/* The last solve's result. Names and shapes hold from creation; values hold until the next solve. */
const gv_field *gv_correlator_field(const gv_correlator *correlator);

/* All that a correlator has learnt since its reference. One made with the same parameters and given the same
 * reference continues, after a restore, with the same bits. */
GBytes *gv_correlator_save(gv_correlator *correlator, GError **error);
bool gv_correlator_restore(gv_correlator *correlator, GBytes *state, GError **error);
