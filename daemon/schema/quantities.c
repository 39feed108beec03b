#include "schema/quantities.h"

#include "base/array.h"

#define FIELD GV_STAGE_FIELD
#define GAUGES GV_STAGE_GAUGES
#define LENGTH GV_QUANTITY_LENGTH
#define STRAIN GV_QUANTITY_STRAIN
#define OTHER GV_QUANTITY_OTHER

enum { PROBED = GV_IN_MENU | GV_IN_PROBES, PICTURED = PROBED | GV_IN_REPORT };

const gv_quantity gv_quantities[] = {
    {FIELD, "exx", "", STRAIN, "Strain εxx", "εxx", .uses = PICTURED},
    {FIELD, "eyy", "", STRAIN, "Strain εyy", "εyy", .uses = PICTURED},
    {FIELD, "exy", "", STRAIN, "Shear strain εxy", "εxy", .uses = PROBED},
    {FIELD, "e1", "", STRAIN, "Principal strain ε1", "ε1", .uses = PROBED},
    {FIELD, "e2", "", STRAIN, "Principal strain ε2", "ε2", .uses = PROBED},
    {FIELD, "strain_uncertainty", "", STRAIN, .label = "Uncertainty of strain"},
    {FIELD, "u", "px", LENGTH, "Displacement u, along x", "u", PICTURED, .in_mm = "u_mm"},
    {FIELD, "v", "px", LENGTH, "Displacement v, along y", "v", PICTURED, .in_mm = "v_mm"},
    {FIELD, "uncertainty", "px", LENGTH, .label = "Uncertainty of u or v"},
    {FIELD, "zncc", "", GV_QUANTITY_MATCH, "Correlation ZNCC", "ZNCC", .uses = GV_IN_MENU},
    {FIELD, "status", "", OTHER, "Status", .uses = GV_IN_PREVIEW},
    {FIELD, "x_mm", "mm", LENGTH, .label = "Position x, in exported files", .uses = GV_IN_PREVIEW},
    {FIELD, "y_mm", "mm", LENGTH, .label = "Position y, in exported files", .uses = GV_IN_PREVIEW},
    {FIELD, "z_mm", "mm", LENGTH, .label = "Position z, in stereo",
     .uses = GV_ONLY_IN_STEREO | GV_IN_PREVIEW},
    {FIELD, "w_mm", "mm", LENGTH, .label = "Displacement w, away from the cameras, in stereo",
     .uses = GV_ONLY_IN_STEREO | GV_IN_PREVIEW | GV_IN_REPORT | GV_IN_PROBES},
    {FIELD, "epipolar_px", "px", OTHER, .label = "Distance from the epipolar line, in stereo",
     .uses = GV_ONLY_IN_STEREO},
    {FIELD, "uncertainty_mm", "mm", LENGTH, .label = "Uncertainty of u_mm or v_mm, in stereo",
     .uses = GV_ONLY_IN_STEREO},
    {FIELD, "w_uncertainty_mm", "mm", LENGTH, .label = "Uncertainty of w_mm, in stereo",
     .uses = GV_ONLY_IN_STEREO},
    {FIELD, "z_uncertainty_mm", "mm", LENGTH, .label = "Uncertainty of z_mm, in stereo",
     .uses = GV_ONLY_IN_STEREO},
    {FIELD, "ux", "", OTHER, .label = "Warp ∂u/∂x"},
    {FIELD, "uy", "", OTHER, .label = "Warp ∂u/∂y"},
    {FIELD, "vx", "", OTHER, .label = "Warp ∂v/∂x"},
    {FIELD, "vy", "", OTHER, .label = "Warp ∂v/∂y"},
    {FIELD, "uxx", "1/px", OTHER, .label = "Warp ∂²u/∂x²"},
    {FIELD, "uxy", "1/px", OTHER, .label = "Warp ∂²u/∂x∂y"},
    {FIELD, "uyy", "1/px", OTHER, .label = "Warp ∂²u/∂y²"},
    {FIELD, "vxx", "1/px", OTHER, .label = "Warp ∂²v/∂x²"},
    {FIELD, "vxy", "1/px", OTHER, .label = "Warp ∂²v/∂x∂y"},
    {FIELD, "vyy", "1/px", OTHER, .label = "Warp ∂²v/∂y²"},
    {FIELD, "rotation", "rad", OTHER, .label = "Rotation"},
    {FIELD, "residual", "", OTHER, .label = "Residual of the fit"},
    {FIELD, "iterations", "", OTHER, .label = "Iterations"},
    {FIELD, "pixels", "", OTHER, .label = "Pixels used"},
    {FIELD, "subset", "", OTHER, .label = "Side of the subset"},
    {FIELD, "order", "", OTHER, .label = "Order of the warp"},
    {FIELD, "cut", "px", LENGTH, .label = "Distance to the subset's cut"},
    {FIELD, "u_magnitude", "px", LENGTH, "Displacement's magnitude", "|u|", PROBED, "u_magnitude_mm",
     "magnitude"},
    {FIELD, "von_mises", "", STRAIN, "Von Mises strain", "εvM", PROBED, .derivation = "von_mises"},
    {FIELD, "e1_angle", "deg", OTHER, "Direction of ε1, from x to y", "θ1", GV_IN_MENU,
     .derivation = "direction"},
    {FIELD, "exx_rate", "1/s", GV_QUANTITY_RATE, "Rate of εxx", "dεxx/dt", PROBED, .derivation = "rate"},
    {FIELD, "eyy_rate", "1/s", GV_QUANTITY_RATE, "Rate of εyy", "dεyy/dt", PROBED, .derivation = "rate"},
    {FIELD, "exy_rate", "1/s", GV_QUANTITY_RATE, "Rate of εxy", "dεxy/dt", PROBED, .derivation = "rate"},
    {FIELD, "du", "px", LENGTH, "Increment of u", "Δu", PROBED, "du_mm", "increment"},
    {FIELD, "dv", "px", LENGTH, "Increment of v", "Δv", PROBED, "dv_mm", "increment"},
    {FIELD, "dw_mm", "mm", LENGTH, "Increment of w, in stereo", "Δw", GV_ONLY_IN_STEREO | GV_IN_PROBES,
     .derivation = "increment"},
    {FIELD, "dexx", "", STRAIN, "Increment of εxx", "Δεxx", PROBED, .derivation = "increment"},
    {FIELD, "deyy", "", STRAIN, "Increment of εyy", "Δεyy", PROBED, .derivation = "increment"},
    {FIELD, "dexy", "", STRAIN, "Increment of εxy", "Δεxy", PROBED, .derivation = "increment"},
    {FIELD, "image_u", "px", LENGTH, "Motion rightward in the image, with axes of your own",
     .uses = GV_IN_PREVIEW},
    {FIELD, "image_v", "px", LENGTH, "Motion downward in the image, with axes of your own",
     .uses = GV_IN_PREVIEW},
    {FIELD, "axes_x", "px", LENGTH, .label = "Position x in your axes, in exported files with no scale"},
    {FIELD, "axes_y", "px", LENGTH, .label = "Position y in your axes, in exported files with no scale"},
    {FIELD, "probe_summary", "", OTHER, .label = "Each probe's mean, extremes, spread and measured share"},
    {FIELD, "probe_profile", "", OTHER, .label = "The values along each line probe"},
    {FIELD, "probe_places", "", OTHER, .label = "Where the samples of each line probe lie"},
    {FIELD, "sector_u", "px", LENGTH, .label = "Sector's displacement u"},
    {FIELD, "sector_v", "px", LENGTH, .label = "Sector's displacement v"},
    {FIELD, "sector_zncc", "", GV_QUANTITY_MATCH, .label = "Sector's correlation"},
    {FIELD, "sector_status", "", OTHER, .label = "Sector's status"},
    {FIELD, "sector_uncertainty", "px", LENGTH, .label = "Uncertainty of a sector's u or v"},
    {FIELD, "sector_rotation", "rad", OTHER, .label = "Sector's rotation"},
    {FIELD, "sector_pixels", "", OTHER, .label = "Sector's pixels"},
    {FIELD, "sector_warp", "", OTHER, .label = "Sector's warp parameters"},
    {FIELD, "sector_centre", "px", LENGTH, .label = "Sector's centre, before and after"},
    {FIELD, "sector_outline", "px", LENGTH, .label = "Sector's outline, before and after"},

    {GAUGES, "strain", "", STRAIN, .label = "Strain"},
    {GAUGES, "length", "px", LENGTH, "Length", .in_mm = "length_mm"},
    {GAUGES, "status", "", OTHER, .label = "Status"},
    {GAUGES, "opening", "px", LENGTH, "Relative motion along the gauge", .in_mm = "opening_mm"},
    {GAUGES, "sliding", "px", LENGTH, "Relative motion across the gauge", .in_mm = "sliding_mm"},
    {GAUGES, "uncertainty", "", STRAIN, .label = "Uncertainty of strain"},
    {GAUGES, "ends", "px", LENGTH, .label = "Where the ends are"},
    {GAUGES, "ends_mm", "mm", LENGTH, .label = "Where the ends are in camera 0's frame, in stereo",
     .uses = GV_ONLY_IN_STEREO},
    {GAUGES, "cycles", "", OTHER, .label = "Load cycles since the reference"},
    {GAUGES, "peak", "", STRAIN, .label = "Last peak"},
    {GAUGES, "valley", "", STRAIN, .label = "Last valley"},
    {GAUGES, "cycle_gaps", "", OTHER, .label = "Gaps that may hide a cycle"},

    {GV_STAGE_MATCHES, "from", "px", LENGTH, .label = "Keypoint in the reference"},
    {GV_STAGE_MATCHES, "to", "px", LENGTH, .label = "Keypoint in the frame"},
    {GV_STAGE_MATCHES, "distance", "", OTHER, .label = "Distance between the descriptors"},
    {GV_STAGE_MATCHES, "inlier", "", OTHER, .label = "Whether the transform explains the pair"},
    {GV_STAGE_MATCHES, "rotation", "rad", OTHER, .label = "Rough rotation"},
    {GV_STAGE_MATCHES, "scale", "", OTHER, .label = "Rough change of size"},
    {GV_STAGE_MATCHES, "transform", "", OTHER, .label = "Transform from the reference to the frame"},

    {GV_STAGE_SOBEL, "magnitude", "", OTHER, .label = "Gradient magnitude"},
    {GV_STAGE_SOBEL, "gx", "", OTHER, .label = "Gradient along x"},
    {GV_STAGE_SOBEL, "gy", "", OTHER, .label = "Gradient along y"},
    {0},
};

const gv_quantity *gv_quantity_find(gv_stage_id result, const char *name) {
    for (const gv_quantity *row = gv_quantities; row->name; row++)
        if (row->result == result && (g_str_equal(row->name, name) || g_strcmp0(row->in_mm, name) == 0))
            return row;
    return nullptr;
}

const char **gv_quantity_names(gv_stage_id result, unsigned uses) {
    GPtrArray *names = g_ptr_array_new();
    for (const gv_quantity *row = gv_quantities; row->name; row++) {
        if (row->result != result || (uses ? !(row->uses & uses) : row->uses & GV_ONLY_IN_STEREO))
            continue;
        g_ptr_array_add(names, (void *)row->name);
        /* The page draws stereo's surface from u and v in millimetres. */
        if (row->in_mm && (!uses || ((uses & GV_IN_PREVIEW) && !row->derivation)))
            g_ptr_array_add(names, (void *)row->in_mm);
    }
    g_ptr_array_add(names, nullptr);
    return (const char **)g_ptr_array_free(names, false);
}

const char *gv_quantity_kind_name(gv_quantity_kind kind) {
    static const char *const names[] = {[LENGTH] = "length",
                                        [STRAIN] = "strain",
                                        [GV_QUANTITY_MATCH] = "match",
                                        [OTHER] = "other",
                                        [GV_QUANTITY_RATE] = "rate"};
    return names[kind];
}
