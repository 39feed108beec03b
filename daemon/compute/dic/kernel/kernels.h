/* The correlation kernels and what they work on. Pointers are to the back end's memory.
 *
 * A patch is a set of pixels that is matched as one: a subset of the grid, a gauge's end or a sector. Its
 * template (values and gradients) is matched against a target (interpolation coefficients). */
#pragma once

#include "base/status.h"
#include "compute/dic/correlator.h"
#include "compute/dic/kernel/subset.h"

enum {
    GV_PLANE_BORDER = 4,  /* mirrored pixels around the image, for the taps of pixels at its edge */
    GV_PLANE_MARGIN = 32, /* addressable pixels beyond each side, for the unused lanes of a vector */
    GV_MAX_FILTER_RADIUS = 16,
    GV_MAX_WINDOWS = 8,
    GV_MAX_CHANNELS = 3,
    GV_NEVER = 255, /* the age of a point that is no longer worth trying from its own history */
    GV_DEFECT_RUN = 8,
    GV_MENDED_RUNS = 16,
    GV_TALLY_SPAN = 128,
    GV_TALLY_FLAGS = 8,
    GV_CELL_SIDE = 32,
    GV_BLOCK_WIDTH = 256,
    GV_BAND_SUMS = 7,
};

typedef struct {
    float *data; /* pixel (0, 0) of the first channel */
    int width, height, pitch;
    size_t channel_stride;
} gv_plane;

typedef struct {
    const void *source;
    size_t source_pitch;
    gv_dtype dtype;
    gv_plane plane; /* one channel */
    int radius;
    float taps[GV_MAX_FILTER_RADIUS + 1]; /* symmetric, from the centre out */
    float gain;
    int window_count;
    gv_rectangle windows[GV_MAX_WINDOWS]; /* the parts to fill; they may reach into the border */
} gv_prefilter_args;

typedef struct {
    const void *source;
    void *mended; /* laid out like the source */
    size_t pitch;
    int width, height;
    gv_dtype dtype;
    float white;
    uint8_t *defects; /* a byte for each run of a row, and a bit for each of its pixels */
    gv_rectangle window;
} gv_defect_args;

typedef struct {
    gv_plane coefficients, values;
    float *gradients;         /* laid out like the values; two 16-bit floats in each */
    float value[3], slope[3]; /* the interpolant and its derivative at a pixel, from the centre tap out */
} gv_template_args;

typedef struct {
    gv_plane from, to;
} gv_halve_args;

typedef struct {
    int x, y;         /* the centre */
    gv_rectangle box; /* around the pixels, relative to the centre; width 0 if the patch is masked out */
    int mask;         /* the first word of one bit for each pixel of the box, row by row; negative for all */
} gv_patch;

/* Where a patch lies in the working reference. */
typedef struct {
    gv_patch patch;
    float sigma; /* the uncertainty gathered on the way there; negative without an anchor */
} gv_anchor;

typedef struct {
    float zncc, sigma, residual;
    float misfit;      /* the mean square displacement, in px², that would by itself explain the mismatch */
    float decay_limit; /* the mismatch, as a part of what is allowed, past which its reference is worn out */
    float decay;       /* the present mismatch, likewise */
    int pixels;
    uint16_t round; /* of growth, in which it was matched */
    uint8_t iterations;
    uint8_t fit;    /* the solver's verdict, a gv_status */
    uint8_t status; /* the verdict after comparison with the neighbours */
    uint8_t age;    /* frames since it was last ok */
    bool usable;    /* in the region, with texture */
    bool seen;      /* it has been ok since the reference */
    bool pending;   /* it has a seed that has not been tried */
    bool anchored;  /* it is matched against the working reference first */
    bool on_anchor; /* this frame's match came from the working reference */
    bool relayed;   /* the pass over the working reference matched it from the present seed */
} gv_point_state;

/* A measured point in the coordinates that users get; u is NaN if it is not ok. */
typedef struct {
    float x, y, u, v;
} gv_sample;

/* How white noise of variance 1 comes through the prefilter: as variance of each of these. */
typedef struct {
    float value, gradient, roughness;
    float smoothing;
} gv_noise_gains;

typedef enum {
    GV_SEED_PREDICTED, /* every patch, from its own or a neighbour's recent motion; starts a frame */
    GV_SEED_GIVEN,     /* every patch, from the given displacement; starts a frame */
    GV_SEED_NONE,      /* only starts a frame */
} gv_seeding;

/* A frame's luminance before it is filtered. */
typedef struct {
    const void *pixels;
    size_t pitch;
    gv_dtype dtype;
    float gain; /* to the planes' units */
} gv_raw_image;

typedef struct gv_attempt gv_attempt;

/* A square of the reference that is sampled at one warp, about its middle. */
typedef struct {
    float warp[2 * GV_AFFINE_TERMS];
    float gain, offset; /* from the template's values to the samples; no gain without a warp */
} gv_cell;

/* What overlapping subsets share; see overlap.h. */
typedef struct {
    gv_cell *cells; /* NULL if they do not */
    float *samples; /* with the template's pitch */
    float *bands;   /* [row of points][block][sum][column] */
    int cells_across, blocks_across;
    int block_stride; /* in pixels */
} gv_overlap;

typedef enum : uint8_t { GV_TEAM_WORK, GV_SLOW_WORK, GV_QUICK_WORK, GV_NO_WORK } gv_work;

/* Counts into a GPU's lists of the patches that a kernel has work for. All zero between kernels. */
typedef struct {
    int listed[GV_NO_WORK], taken[GV_NO_WORK], ended;
} gv_worklist;

/* A set of patches, and the pass that is being run over them. */
typedef struct {
    int count, terms, channels;
    gv_model model;
    gv_interpolation interpolation;
    gv_description description;
    gv_reference_policy policy;
    int max_iterations, half_subset;
    float tolerance, min_zncc;
    float white; /* the source's, in the planes' units */
    bool smooth; /* the template's gradients are true to the target's, so steps shrink at a known rate */
    gv_noise_gains noise;
    gv_raw_image raw; /* of the reference, while `sizing` */
    gv_lens lens;
    bool may_resize, may_curve; /* the subset, and the model, are `auto` */
    bool follows_marks;

    gv_grid grid;         /* no columns for scattered patches */
    const gv_patch *laid; /* at the usual size */
    gv_patch *patches;    /* at the size that the reference asks for */
    gv_rectangle bounds;  /* of the pixels that they may grow over */
    gv_texture *textures;
    int node_side; /* points across the cell of the grid that a node stands for */
    float *rivals; /* of each such cell */
    const int *masks;
    const uint8_t *links;     /* NULL, or a bit for each adjacent point that the region joins this one to */
    const uint8_t *clearance; /* points around this one within which every link is whole */

    gv_point_state *states;
    gv_subset *subsets;
    /* Warps. All are totals since the original reference but the bases, which lead from it to the anchors. */
    float *seeds, *warps, *history, *velocities, *bases;
    gv_anchor *anchors;
    gv_sample *samples;
    float *claims;    /* the uncertainty that users get */
    uint8_t *tallies; /* shared with the host: for each GV_TALLY_SPAN items, how many raised each flag */

    /* Patches too large for one group of lanes are summed in tiles. */
    int tiles;
    float *partials;
    gv_attempt *attempts; /* between kernels: of tiled patches, and on a GPU of slow plain subsets */

    gv_overlap overlap;
    gv_worklist *worklist;
    int *listed;

    bool sizing;  /* the pass studies a new reference */
    bool working; /* the pass is over the working reference */
    gv_plane values, target;
    const float *gradients;
    float *constants;
    bool windowed; /* only the prefilter's windows of the target are filled, one for each patch */
    gv_rectangle windows[GV_MAX_WINDOWS];
    int round;
    int waiting;  /* about this many patches have a seed, at most */
    bool judged;  /* nothing has been matched since the last judgement */
    bool leading; /* the items are the leaders alone */
    bool grown;   /* matches have been spread since the frame's first judgement */
    bool early;   /* the frame has had no judgement yet */
    bool cold;    /* nothing has been ok since the reference */
    gv_seeding seeding;
    gv_point given;
} gv_track;

/* A patch is matched against the working reference, if it is anchored, and then against the original. */
typedef struct {
    gv_track original, working;
    bool briefly; /* a search for cracks is put off, for a GPU to give to a team */
} gv_passes;

/* Flags that the tallying kernels raise. */
enum {
    GV_TALLY_USABLE,
    GV_TALLY_OK,
    GV_TALLY_LOST,    /* was ok on the last frame */
    GV_TALLY_GAINED,  /* was not */
    GV_TALLY_MISSING, /* should be ok and is not, away from any match, and not known to be out of view */
    GV_TALLY_DECAYED,
    GV_TALLY_ANCHORED,
    GV_TALLY_PENDING,
};

/* Those of a survey of the reference. */
enum { GV_SURVEY_UNSETTLED, GV_SURVEY_TEXTURED, GV_SURVEY_CRISP, GV_SURVEY_PERIODIC };

typedef enum { GV_RESTART_LAST, GV_RESTART_GIVEN, GV_RESTART_SEARCH } gv_restart;

typedef struct {
    gv_track track;
    const int *nodes; /* the patches that are tried; the rest grow from them */
    gv_restart restart;
    int first_level, last_level, stride;
    gv_plane templates[GV_MAX_PYRAMID_LEVEL + 1], targets[GV_MAX_PYRAMID_LEVEL + 1];
} gv_search_args;

typedef struct {
    int patch;
    float warp[2 * GV_AFFINE_TERMS];
} gv_hint;

typedef struct {
    gv_track track;
    const gv_hint *hints; /* at most one for each patch */
} gv_hint_args;

typedef struct {
    gv_track track;
    gv_grid grid; /* of the field that guides these patches */
    const gv_point_state *states;
    const float *warps;
} gv_guide_args;

/* Null arrays are left out. */
typedef struct {
    gv_track track;
    int strain_window;
    gv_strain_measure measure;
    float grey_level; /* of the source, in the planes' units */
    float *u, *v, *zncc, *uncertainty, *exx, *eyy, *exy, *e1, *e2, *strain_uncertainty, *rotation, *residual,
        *cut;
    float *warp[GV_MAX_PARAMETERS]; /* as derivatives */
    int32_t *pixels;
    uint8_t *status, *iterations, *subset, *order;
} gv_report_args;

/* X(name, arguments): the kernel calls gv_<name>_item(arguments, index) for each index below its count. */

/* An item is one thread's work. */
#define GV_DIC_POINT_KERNELS(X)                                                                              \
    X(find_defects, gv_defect_args)                                                                          \
    X(mend_defects, gv_defect_args)                                                                          \
    X(reset, gv_track)                                                                                       \
    X(unsize, gv_track)                                                                                      \
    X(assess, gv_track)                                                                                      \
    X(share_rivals, gv_track)                                                                                \
    X(screen, gv_track)                                                                                      \
    X(sift, gv_track)                                                                                        \
    X(predict, gv_track)                                                                                     \
    X(follow, gv_track)                                                                                      \
    X(blend_cell, gv_track)                                                                                  \
    X(solve_shared, gv_track)                                                                                \
    X(hint, gv_hint_args)                                                                                    \
    X(guide, gv_guide_args)                                                                                  \
    X(anchor, gv_track)                                                                                      \
    X(commit, gv_track)                                                                                      \
    X(report, gv_report_args)

/* The same, and the item returns flags that are counted into the track's tallies. */
#define GV_DIC_TALLY_KERNELS(X)                                                                              \
    X(survey, gv_track)                                                                                      \
    X(spread, gv_track)                                                                                      \
    X(judge, gv_track)                                                                                       \
    X(unfinished, gv_track)

/* An item is the work of one vector of lanes. The number is how many a CPU thread takes at a time. */
#define GV_DIC_LANE_KERNELS(X)                                                                               \
    X(template_row, gv_template_args, 16)                                                                    \
    X(halve_row, gv_halve_args, 16)                                                                          \
    X(search, gv_search_args, 8)                                                                             \
    X(prepare_affine, gv_track, 64)                                                                          \
    X(prepare_any, gv_track, 16)                                                                             \
    X(prepare_tile, gv_track, 16)                                                                            \
    X(sample_cell, gv_track, 32)                                                                             \
    X(sum_band, gv_track, 64)                                                                                \
    X(solve_plain, gv_track, 32)                                                                             \
    X(solve_affine, gv_passes, 16)                                                                           \
    X(solve_quadratic, gv_passes, 16)                                                                        \
    X(begin_tiled, gv_track, 256)                                                                            \
    X(sum_tile, gv_track, 16)                                                                                \
    X(step_tiled, gv_track, 64)

/* The same, for the robust solver, which each back end compiles apart. */
#define GV_DIC_ROBUST_KERNELS(X) X(peaks, gv_search_args, 4) X(adapt, gv_passes, 8)

#define GV_DIC_KERNEL_MEMBER(name, arguments, ...) void (*name)(gv_queue *, const arguments *, int count);

typedef struct gv_dic_kernels {
    void (*prefilter)(gv_queue *, const gv_prefilter_args *);
    GV_DIC_POINT_KERNELS(GV_DIC_KERNEL_MEMBER)
    GV_DIC_TALLY_KERNELS(GV_DIC_KERNEL_MEMBER)
    GV_DIC_LANE_KERNELS(GV_DIC_KERNEL_MEMBER)
    GV_DIC_ROBUST_KERNELS(GV_DIC_KERNEL_MEMBER)
} gv_dic_kernels;

/* The pixel that stands at `position` when an image of this length is mirrored about its end pixels. */
GV_INLINE int gv_mirror(int position, int length) {
    position = position < 0 ? -position : position;
    return gv_max(position < length ? position : 2 * (length - 1) - position, 0);
}

GV_INLINE float *gv_plane_at(const gv_plane *plane, int channel, int x, int y) {
    return plane->data + channel * plane->channel_stride + (ptrdiff_t)y * plane->pitch + x;
}

GV_INLINE gv_rectangle gv_rectangle_meet(gv_rectangle a, gv_rectangle b) {
    int x = gv_max(a.x, b.x), y = gv_max(a.y, b.y);
    gv_rectangle both = {x, y, gv_max(gv_min(a.x + a.width, b.x + b.width) - x, 0),
                         gv_max(gv_min(a.y + a.height, b.y + b.height) - y, 0)};
    return both;
}

GV_INLINE bool gv_patch_is_whole(const gv_patch *patch, int half) {
    return patch->mask < 0 && patch->box.width == 2 * half + 1 && patch->box.height == patch->box.width;
}
