/* A robust fit of a window of a patch, and how its pixels are read and weighted. Needs the back end's lane
 * operations. */
#pragma once

#include "compute/dic/kernel/solve.h"

/* A pixel has no weight once its squared residual is this many times the scale: 4.7 standard deviations,
 * which costs 5% of the precision on clean images. Lower costs more; higher lets the fringes of dust pull. */
constexpr float GV_OUTLIER_SQUARE = 22.0F;

/* One patch against one reference. */
typedef struct {
    const gv_track *track;
    int index;
    gv_shape shape;
    const float *constants;
    float give_up; /* a ZNCC below which a fit is of no use */
    float chained; /* the uncertainty of the way to this reference */
    bool briefly;  /* a search for cracks is put off */
} gv_problem;

GV_GROUP gv_problem gv_problem_of(const gv_track *track, int index) {
    gv_problem problem = {};
    problem.track = track, problem.index = index;
    problem.shape = gv_shape_of(track, index);
    problem.constants = gv_constants_of(track, index, track->terms, false);
    return problem;
}

typedef struct {
    /* What is fitted. */
    gv_rectangle box;
    gv_cut cut;
    int half, terms;
    bool outgrown; /* it takes its whole box, not only the material that a carried patch began with */
    bool unweighted;
    bool strict; /* the scale is known, and does not rise to take in what does not fit */

    gv_warp warp;
    /* gain × target + offset predicts the template, less its value at the centre. */
    float gain, offsets[GV_MAX_CHANNELS];
    float scale;        /* the variance of a residual that belongs; infinite until the brightness is known */
    float slope_square; /* the mean square of the template's gradient */

    bool even; /* its misfit is alike all around */
    int status, passes;
    float zncc, residual; /* weighted; the latter is a variance */
    float floor;          /* the same where the template is flat, which no misplacement adds to */
    float pixels, weight; /* in the window and in view; their weight in all */
    float speckles, spread, level;
    float misfit;               /* the mean square of the motion that its cells show it to miss */
    float variance, unmodelled; /* of the displacement, and the part of that which the model's misfit makes */
    float doubt;                /* the part of that again which only other forms have shown */
} gv_fit;

/* A row of a window, under a vector of lanes. */
typedef struct {
    gv_lane f, gradient, residual;
    gv_lane slope_square;
    gv_lane weight;      /* 0 outside the window */
    gv_ilane held, seen; /* by the patch; in the target */
    gv_ilane kept;       /* held, seen and not cut away */
} gv_row_sample;

enum { GV_SAMPLED_ROWS = 32 };

/* Sampling apart from summing leaves each enough registers. */
GV_APART void gv_sample_rows(const gv_sampler *shared, gv_rectangle block, int across, int down,
                             gv_lane *samples, gv_interpolation kind) {
    const gv_sampler sampler = *shared;
#define GV_SAMPLE_CASE_OF(name)                                                                              \
    if (kind == (name))                                                                                      \
        gv_sample_block(&sampler, block, across, down, samples, name, GV_QUADRATIC_TERMS);
    GV_INTERPOLATIONS(GV_SAMPLE_CASE_OF)
#undef GV_SAMPLE_CASE_OF
}

/* All that a pass over one channel reads, gathered so that it stays in registers. */
typedef struct {
    gv_sampler sampler;
    gv_cut cut;
    gv_interpolation kind;
    float gain, offset, centre, rejection, brightest;
} gv_fit_reader;

GV_GROUP gv_fit_reader gv_fit_reader_of(const gv_problem *problem, const gv_fit *fit, int channel) {
    gv_fit_reader reader;
    reader.kind = problem->track->interpolation;
    reader.sampler = gv_sampler_of(problem->track, problem->index, &problem->shape, &fit->warp,
                                   gv_quotient(1, fit->gain), channel, reader.kind);
    reader.cut = fit->cut;
    reader.gain = fit->gain;
    reader.centre = *reader.sampler.values;
    reader.offset =
        fit->offsets[channel] + fit->gain * gv_interpolation_gain(reader.kind) * reader.sampler.pedestal;
    reader.rejection = fit->unweighted ? 0 : gv_quotient(1, GV_OUTLIER_SQUARE * fit->scale);
    float brightest = problem->track->subsets[problem->index].brightest;
    reader.brightest = brightest > 0 ? brightest : INFINITY;
    return reader;
}

GV_GROUP gv_ilane gv_cut_keeps(const gv_cut *cut, gv_lane x, float y) {
    return cut->x * x <= cut->distance - cut->y * y;
}

GV_GROUP gv_row_sample gv_fit_read(const gv_fit_reader *reader, gv_lane columns, float row, gv_ilane held,
                                   gv_lane f, gv_lane gradient, gv_lane g) {
    gv_lane zero = gv_lane_all(0);
    gv_row_sample sample;
    sample.held = held &= f <= reader->brightest;
    sample.seen = g < INFINITY;
    sample.kept = held & sample.seen & gv_cut_keeps(&reader->cut, columns, row);
    sample.f = gv_lane_select(held, f - reader->centre, zero);
    sample.gradient = gv_lane_select(held, gradient, zero);
    sample.residual = gv_lane_select(held & sample.seen, reader->gain * g + reader->offset - sample.f, zero);
    gv_lane along_x = gv_gradient_along(sample.gradient, 0), along_y = gv_gradient_along(sample.gradient, 1);
    sample.slope_square = along_x * along_x + along_y * along_y;
    gv_lane room = gv_lane_max(1.0F - reader->rejection * sample.residual * sample.residual, zero);
    sample.weight = gv_lane_select(sample.kept, room * room, zero);
    return sample;
}
