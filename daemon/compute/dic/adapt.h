/* Fits a suspect subset to the specimen: it is cut along a crack or an edge, curved, shrunk or grown, and
 * takes the form whose displacement is the most certain. An item is a patch. Needs the back end's lane
 * operations. */
#pragma once

#include "compute/dic/evidence.h"
#include "compute/dic/seed.h"

/* The error at the centre, over the root mean square of the motion that a fit misses. A bend along one axis
 * gives 1.5, and scattered misfit 0.4. Higher overstates the error on worn paint; lower hides that of a neck.
 */
constexpr float GV_ERROR_OVER_MISFIT = 0.55F;
/* Misfit within cells shows only as a residual that is higher on steep pixels than on flat ones. Blur and
 * aliasing raise it by up to this factor; of what is beyond, this part counts as missed motion. */
constexpr float GV_STEEP_OVER_FLAT = 3.0F;
constexpr float GV_STEEP_MISFIT_PART = 0.5F;
/* Gaps between flakes, glare and shadow spoil flat pixels too, and push whole regions one way. This part of
 * such a residual counts as missed motion, and half of it where that is this many times the noise. More
 * overstates the error on paint that has merely worn. */
constexpr float GV_FOREIGN_PART = 0.15F;
constexpr float GV_FOREIGN_OVER_NOISE = 3.0F;
constexpr float GV_FOREIGN_PART_IF_EVEN = 0.3F; /* of what is above the flat pixels' residual */
/* So many px² of either are put down to interpolation. */
constexpr float GV_INTERPOLATION_MISFIT = 1e-4F;
/* The plain solver's match stands unless its uncertainty would rise by this factor, and to this many pixels.
 */
constexpr float GV_PLAIN_STANDS_WITHIN = 1.5F;
constexpr float GV_PLAIN_STANDS_UNDER = 0.02F;
/* Or unless its residual is this many times the weighted one. Lower keeps more subsets on the slow solver. */
constexpr float GV_CLEARED_WITHIN = 1.25F;
/* A fit needs no better form once its misfit adds less than this part to its variance, or than this many
 * pixels. */
constexpr float GV_BEARABLE_MISFIT = 0.8F;
constexpr float GV_NEGLIGIBLE_MISFIT = 0.002F;
/* A form must bring the variance down to this part of the best so far. Nearer 1, noise chooses. */
constexpr float GV_WORTH_A_CHANGE = 0.8F;
/* These are in samples. A fit's pixels end a little short of a crack, by the blur. The centre is on a side
 * whose pixels reach past it by the first, or by the second if nothing can be matched beyond; or fall short
 * by less than the third, and lead the other side's by the fourth. Smaller margins measure nearer to a crack,
 * and at times take the wrong side. */
constexpr float GV_SURE_MARGIN = 2.5F;
constexpr float GV_SIDE_MARGIN = 0.0F;
constexpr float GV_BLURRED_MARGIN = 1.8F;
constexpr float GV_SIDE_LEAD = 1.5F;
/* A narrow lead also needs this much more evidence, within this many samples of the centre: about four pixels that
 * follow the one side and not the other. */
constexpr float GV_LEAST_FAVOUR = 20.0F;
constexpr float GV_CENTRE_REACH = 3.5F;
/* A fit stops this far short of where its pixels end. */
constexpr float GV_CUT_INSET = 0.7F;
/* Where sides end within this many samples of the centre and neither has it, it lies in a crack, unless they
 * move alike to this many pixels, or a smooth fit has under this many times their residual variance. Raising
 * the last reads between a crack's sides; lowering it takes narrow necks for cracks. */
constexpr float GV_WIDEST_CRACK = 5.0F;
constexpr float GV_LEAST_CRACK = 0.05F;
constexpr float GV_SMOOTH_AS_SIDES = 1.5F;
/* A curved or smaller form can follow glare, flakes or a step part of the way. It is believed only if it
 * leaves under this part of what the plain form could not explain; and that part of their difference counts
 * as doubt. */
constexpr float GV_MOST_UNEXPLAINED_PART = 0.35F;
/* Misfit is even if no subset around is clean, or has under this part of it. Only a bend across the whole
 * subset is then believed, and only if it leaves under the second part. Raising the first follows flakes;
 * lowering it smooths necks. */
constexpr float GV_EVEN_PART = 0.05F;
constexpr float GV_EVEN_PART_IF_STILL = 0.25F; /* for one whose cells show no motion */
constexpr float GV_MOST_UNEXPLAINED_IF_EVEN = 0.15F;
/* A subset around that does not match, with this many times the misfit, has lost its way, and says nothing.
 */
constexpr float GV_LOST_PROBE = 4.0F;
/* Pixels surround the centre under this leverage. Higher reaches out from one side of a crack. */
constexpr float GV_SURROUNDING_LEVERAGE = 3.0F;
/* Quadrants have moved apart if they put the centre this many pixels apart, which is four times their noise.
 */
constexpr float GV_LEAST_PARTING = 0.15F;
/* The error, in pixels, that such an unexplained misfit may add. Lower loses more around glare. */
constexpr float GV_MOST_LOCAL_MISFIT = 0.02F;
/* The weight that Gaussian noise keeps, and the part that a fit may lose beyond that and be clean; and be
 * whole. */
constexpr float GV_CLEAN_WEIGHT = 0.91F;
constexpr float GV_FEW_OUTLIERS = 0.025F;
constexpr float GV_MANY_OUTLIERS = 0.12F;
/* A subset less certain than this, in pixels, tries a larger size, as worn or crazed paint needs. */
constexpr float GV_GROW_ABOVE = 0.035F;
/* On such paint a subset may have settled on one flake. From this uncertainty on it is checked against the
 * next size, and this part of the square of their difference counts as doubt. */
constexpr float GV_CHECK_ABOVE = 0.015F;
constexpr float GV_GROWTH_DOUBT = 0.3F;
/* It stops if that raises its residual variance by more than this factor, as a neck or a crack does. */
constexpr float GV_EVEN_RESIDUAL = 1.4F;
/* A match less certain than this, in pixels, is not reported; or than the second, where the misfit is even and the
 * errors are therefore scatter. Higher reports the flanks of glare; lower loses the deepest part of a neck. */
constexpr float GV_MOST_ADAPTED_UNCERTAINTY = 0.2F;
constexpr float GV_MOST_EVEN_UNCERTAINTY = 0.35F;
/* A form that was chosen is kept while its variance has not risen by this factor, for at most so many frames.
 */
constexpr float GV_KEPT_UNTIL = 1.6F;
enum { GV_KEPT_FRAMES = 7, GV_SMALLEST_HALF = 7, GV_QUADRANT_PASSES = 6, GV_PROBE_PASSES = 4 };

GV_GROUP bool gv_fit_valid(const gv_fit *fit) {
    return fit->variance < INFINITY;
}

GV_GROUP float gv_fit_outliers(const gv_fit *fit) {
    return fmaxf(1 - gv_quotient(fit->weight, GV_CLEAN_WEIGHT * fit->pixels), 0);
}

/* The residual variance, with some for the pixels that were dropped. */
GV_GROUP float gv_fit_mismatch(const gv_fit *fit) {
    return fit->residual * (1 + GV_MOST_SPENT * gv_fit_outliers(fit));
}

GV_GROUP bool gv_fit_adequate(const gv_fit *fit) {
    return gv_fit_valid(fit) && fit->unmodelled < GV_BEARABLE_MISFIT * (fit->variance - fit->unmodelled) +
                                                      GV_NEGLIGIBLE_MISFIT * GV_NEGLIGIBLE_MISFIT;
}

/* Weights can hide a misfit, so a fit that has dropped pixels counts for less. */
GV_GROUP float gv_fit_cost(const gv_fit *fit) {
    return gv_fit_valid(fit) ? fit->variance * (1 + 4 * gv_fit_outliers(fit)) : INFINITY;
}

GV_GROUP void gv_fit_keep_better(gv_fit *best, const gv_fit *fit) {
    if (gv_fit_cost(fit) < GV_WORTH_A_CHANGE * gv_fit_cost(best))
        *best = *fit;
}

GV_APART bool gv_fit_converge(const gv_problem *problem, gv_fit *fit, int most_passes) {
    return gv_fit_run(problem, fit, gv_min(most_passes, problem->track->max_iterations + 1), true);
}

/* How many times less certain the centre is than the mean shift: 1 if even texture surrounds it, 4 at the
 * edge of a half subset. */
GV_GROUP float gv_fit_leverage(const gv_problem *problem, const gv_fit *fit) {
    return 0.5F * fit->spread * fit->slope_square * fit->weight * (float)problem->track->channels;
}

/* The motion, as a mean square, that may hide in a residual far above the camera's noise. */
GV_GROUP float gv_fit_foreign_misfit(const gv_problem *problem, const gv_fit *fit) {
    float noise = 2 * gv_likely_noise(problem->track, problem->index, problem->constants);
    /* Wear that is even, and alike on flat and steep pixels, pushes no way in particular. */
    float excess = fmaxf(fit->residual - fmaxf(noise, fit->even ? fit->floor : 0), 0);
    float misfit = (fit->even ? GV_FOREIGN_PART_IF_EVEN : GV_FOREIGN_PART) * gv_quotient(excess, 0.5F * fit->slope_square) *
                   gv_quotient(excess, excess + GV_FOREIGN_OVER_NOISE * noise);
    /* A larger subset holds more such regions, each pushed its own way. */
    float usual = (float)(2 * problem->track->half_subset + 1);
    return fmaxf(misfit - GV_INTERPOLATION_MISFIT, 0) * fminf(gv_quotient(usual, gv_root(fit->pixels)), 1);
}

GV_GROUP void gv_fit_give_variance(const gv_problem *problem, gv_fit *fit, float misfit) {
    const gv_track *track = problem->track;
    const float *constants = problem->constants;
    float spread = gv_quotient(fit->spread, gv_constants_spread(track, constants, track->terms));
    float noise = spread * fit->residual * constants[GV_CONSTANT_VARIANCE];
    misfit = fmaxf(misfit, GV_STEEP_MISFIT_PART * gv_quotient(fit->residual - GV_STEEP_OVER_FLAT * fit->floor, 0.5F * fit->slope_square) - GV_INTERPOLATION_MISFIT);
    /* A curved or one-sided fit passes more of the misfit on to the centre, as it does of noise. */
    fit->unmodelled = GV_ERROR_OVER_MISFIT * GV_ERROR_OVER_MISFIT * misfit * gv_fit_leverage(problem, fit);
    fit->variance =
        fmaxf(spread * gv_match_variance(track, gv_quotient(1, fit->gain), fit->residual, constants),
              noise + fit->unmodelled +
                  GV_ERROR_OVER_MISFIT * GV_ERROR_OVER_MISFIT * gv_fit_foreign_misfit(problem, fit) *
                      gv_fit_leverage(problem, fit));
    fit->doubt = 0;
    fit->status = GV_STATUS_OK;
}

/* Gives a fit that has converged its variance, if it matches and the centre moves with it. */
GV_APART void gv_fit_appraise(const gv_problem *problem, gv_fit *fit, gv_evidence *map, float misfit) {
    const float *constants = problem->constants;
    bool cut = gv_cut_exists(&fit->cut);
    fit->misfit = misfit;
    float least_zncc = fmaxf(constants[GV_CONSTANT_MIN_ZNCC], cut ? gv_chance_zncc(fit->speckles) : 0);
    fit->status = GV_STATUS_LOW_CORRELATION;
    if (!(fit->zncc >= least_zncc))
        return;
    fit->status = GV_STATUS_OUTLIER;
    if (!fit->even && (cut || gv_fit_outliers(fit) > GV_MANY_OUTLIERS) && !gv_centre_belongs(map, &fit->cut))
        return;
    if (!fit->even && !cut && gv_fit_outliers(fit) > GV_MANY_OUTLIERS) {
        gv_cut edge = gv_cut_find(map, fit->cut);
        if (gv_cut_exists(&edge) && edge.distance < GV_SURE_MARGIN * (float)map->stride)
            return;
    }
    gv_fit_give_variance(problem, fit, misfit);
}

/* The pixels of a subset of another size. One that the region cuts can only shrink. */
GV_GROUP void gv_fit_resize(const gv_problem *problem, gv_fit *fit, int half) {
    const gv_track *track = problem->track;
    const gv_patch *patch = &track->patches[problem->index];
    gv_rectangle bounds = problem->shape.box;
    if (half > track->textures[problem->index].half && !problem->shape.masked) {
        gv_rectangle image = {1 - problem->shape.x, 1 - problem->shape.y, track->values.width - 2,
                              track->values.height - 2};
        bounds = track->bounds;
        bounds.x -= patch->x, bounds.y -= patch->y;
        bounds = gv_rectangle_meet(bounds, image);
    }
    fit->half = half;
    fit->box =
        half == track->textures[problem->index].half ? bounds : gv_rectangle_meet(gv_square(half), bounds);
}

/* Fits another size or order from where a fit stands. */
GV_APART void gv_fit_form(const gv_problem *problem, gv_fit *fit, int half, int terms, gv_evidence *map) {
    gv_fit_resize(problem, fit, half);
    fit->terms = terms;
    if (gv_fit_converge(problem, fit, GV_MOST_ROBUST_PASSES))
        gv_fit_appraise(problem, fit, map, gv_evidence_gather(problem, fit, fit->box, map));
}

GV_GROUP gv_cut gv_cut_moved(gv_cut cut, float outwards) {
    cut.distance += outwards;
    return cut;
}

/* Spreads a fit of part of a subset over all of its side, and returns where that ends: nowhere if it covers
 * the subset. If the fit's status is then ok, the map and `misfit` are its own. */
GV_APART gv_cut gv_fit_side(const gv_problem *problem, gv_fit *fit, gv_evidence *map, float *misfit) {
    enum { MOST_ROUNDS = 3 };
    const float settled = 1, parallel = 0.99F;
    gv_fit_resize(problem, fit, fit->half);
    for (int round = 0;; round++) {
        *misfit = gv_evidence_gather(problem, fit, fit->box, map);
        gv_cut edge = gv_cut_find(map, fit->cut);
        float stride = (float)map->stride;
        gv_cut inset = gv_cut_moved(edge, -GV_CUT_INSET * stride);
        bool same = inset.x * fit->cut.x + inset.y * fit->cut.y > parallel &&
                    fabsf(inset.distance - fit->cut.distance) < settled * stride;
        if (!gv_cut_exists(&edge) || same || round == MOST_ROUNDS ||
            (round > 0 && edge.distance < -GV_WIDEST_CRACK * stride))
            return edge;
        fit->cut = inset;
        if (!gv_fit_converge(problem, fit, GV_MOST_ROBUST_PASSES))
            return edge;
    }
}

/* Where a start for one quadrant can be had: from the nearest point that lies well inside it. */
GV_GROUP bool gv_quadrant_start(const gv_problem *problem, int dx, int dy, gv_warp *start) {
    const gv_track *track = problem->track;
    const gv_grid *grid = &track->grid;
    if (grid->columns == 0)
        return false;
    int away = gv_div_up(track->half_subset, grid->step), index = problem->index;
    for (int k = 0; k < 4; k++) {
        int across = dx * (k == 1 ? 0 : k == 3 ? (away + 1) / 2 : away);
        int down = dy * (k == 2 ? 0 : k == 3 ? (away + 1) / 2 : away);
        int other = gv_grid_index(grid, index % grid->columns + across, index / grid->columns + down);
        if (other < 0 || !track->subsets[other].seeded || !gv_grid_joined(track, index, across, down))
            continue;
        const float *warps = track->subsets[other].suspect ? track->seeds : track->warps;
        *start = gv_borrowed_warp(track, gv_warp_load(warps, other, track->terms), across, down);
        int via = track->working ? gv_anchor_via(track, index, *start) : index;
        if (track->working && via >= 0)
            *start = gv_anchor_part(track, index, via, *start);
        return via >= 0;
    }
    return false;
}

/* Any straight crack leaves one quadrant whole. It starts from the point's own seed and, where that leads to
 * no good match, from a neighbour's. */
GV_APART void gv_fit_quadrant(const gv_problem *problem, const gv_warp *seed, int quadrant, gv_fit *best) {
    const float good_zncc = 0.97F;
    int dx = quadrant & 1 ? 1 : -1, dy = quadrant & 2 ? 1 : -1, side = 4 * GV_MAX_SUBSET;
    gv_rectangle corner = {dx > 0 ? 1 : -side, dy > 0 ? 1 : -side, side, side};
    gv_warp start = *seed;
    *best = gv_fit_from(problem, start, GV_AFFINE_TERMS);
    best->zncc = -1;
    for (int k = 0; k < 2 && best->zncc < good_zncc && (k == 0 || gv_quadrant_start(problem, dx, dy, &start));
         k++) {
        gv_fit fit = gv_fit_from(problem, start, GV_AFFINE_TERMS);
        fit.box = gv_rectangle_meet(fit.box, corner);
        gv_fit_converge(problem, &fit, GV_QUADRANT_PASSES);
        if ((fit.status == GV_STATUS_OK || fit.status == GV_STATUS_NOT_CONVERGED) && fit.zncc > best->zncc)
            *best = fit;
    }
}

/* What the search for a crack has learnt. */
typedef struct {
    float floor; /* the least residual variance that a fit can be asked for */
    /* If the centre may lie in a crack: the sides' residual variance, else 0; and their displacements. */
    float residual;
    gv_point sides[2];
    gv_fit *around;  /* becomes a clean quadrant's fit, if no other motion was found */
    bool serves; /* the plain form leaves nothing to explain */
    bool clean_part; /* some quadrant fits as well as noise allows */
    bool even; /* the plain form fits no better all around: the misfit is in the paint, not in the motion */
} gv_findings;

GV_GROUP gv_point gv_fit_shift(const gv_fit *fit) {
    gv_point shift = {fit->warp.p[GV_U], fit->warp.p[GV_V]};
    return shift;
}

/* The square of the larger difference along an axis. */
GV_GROUP float gv_fit_gap(const gv_fit *fit, gv_point shift) {
    float u = fit->warp.p[GV_U] - shift.x, v = fit->warp.p[GV_V] - shift.y;
    return fmaxf(u * u, v * v);
}

/* Spreads a clean quadrant's fit over whatever pixels follow it. That is valid if they surround the centre,
 * as they do around dust or glare. */
GV_GROUP void gv_fit_around_obstacle(const gv_problem *problem, gv_fit *fit, gv_evidence *map) {
    gv_fit_resize(problem, fit, fit->half);
    fit->strict = true;
    fit->scale *= GV_SMOOTH_AS_SIDES;
    if (!gv_fit_converge(problem, fit, GV_MOST_ROBUST_PASSES))
        return;
    float misfit = gv_evidence_gather(problem, fit, fit->box, map);
    if (gv_fit_leverage(problem, fit) < GV_SURROUNDING_LEVERAGE &&
        fit->zncc >= problem->constants[GV_CONSTANT_MIN_ZNCC] && gv_ring_is_closed(map))
        gv_fit_give_variance(problem, fit, misfit);
}

/* Whether a side has the centre, given by how far its pixels reach past the other side's, and by how much the
 * centre's own pixels favour it. */
GV_GROUP bool gv_side_leads(float lead, float favour) {
    return lead > GV_SIDE_LEAD && favour > (lead > 2 * GV_SIDE_LEAD ? 0 : GV_LEAST_FAVOUR);
}

/* Looks for a crack or an edge. The fit is valid if it has found the centre's side. */
GV_APART void gv_fit_own_side(const gv_problem *problem, const gv_warp *seed, gv_fit *fit,
                              gv_findings *findings, gv_evidence *map) {
    const float least_zncc = problem->constants[GV_CONSTANT_MIN_ZNCC], opposite = -0.8F;
    gv_warp quadrants[4];
    float mismatches[4];
    for (int k = 0; k < 4; k++) {
        gv_fit quadrant;
        gv_fit_quadrant(problem, seed, k, &quadrant);
        quadrants[k] = quadrant.warp;
        mismatches[k] = quadrant.zncc < least_zncc ? INFINITY : gv_fit_mismatch(&quadrant);
        if (k == 0 || quadrant.zncc > fit->zncc)
            *fit = quadrant;
    }
    if (fit->zncc < least_zncc)
        return;
    /* Two clean quadrants that move apart are two pieces of material, and neither is an obstacle. */
    bool one_piece = findings->clean_part = fit->residual < GV_STEEP_OVER_FLAT * fit->floor;
    for (int k = 0; k < 4; k++) {
        gv_point shift = {quadrants[k].p[GV_U], quadrants[k].p[GV_V]};
        one_piece &= mismatches[k] > GV_STEEP_OVER_FLAT * fit->residual ||
                     gv_fit_gap(fit, shift) < GV_LEAST_PARTING * GV_LEAST_PARTING;
    }
    if (one_piece)
        *findings->around = *fit;
    findings->floor = fminf(findings->floor, fit->floor);
    float misfit;
    gv_cut near = gv_fit_side(problem, fit, map, &misfit);
    if (!gv_cut_exists(&near)) {
        /* The quadrant's motion holds everywhere: the seed was at fault. */
        fit->cut = near;
        gv_fit_form(problem, fit, fit->half, GV_AFFINE_TERMS, map);
        return;
    }
    float stride = (float)map->stride, own = gv_quotient(near.distance, stride);
    bool matched = fit->status == GV_STATUS_OK;
    float favour = gv_evidence_near(map, 0, 0, GV_CENTRE_REACH);
    if (own >= GV_SURE_MARGIN) {
        if (matched)
            gv_fit_appraise(problem, fit, map, misfit);
        return;
    }
    gv_fit beyond = gv_fit_from(problem, quadrants[(near.x > 0) + 2 * (near.y > 0)], GV_AFFINE_TERMS);
    gv_cut far = {-near.x, -near.y, -near.distance - 3 * stride};
    beyond.cut = far;
    if (gv_fit_converge(problem, &beyond, GV_MOST_ROBUST_PASSES))
        far = gv_fit_side(problem, &beyond, map, &misfit);
    bool faces = beyond.status == GV_STATUS_OK && beyond.zncc >= least_zncc &&
                 far.x * near.x + far.y * near.y < opposite;
    float theirs = gv_quotient(far.distance, stride);
    favour -= faces ? gv_evidence_near(map, 0, 0, GV_CENTRE_REACH) : 0;
    /* Only at a true crack do both sides fit alike. In a neck, a side is no guide past its last pixel. */
    bool alike =
        fmaxf(fit->residual, beyond.residual) < GV_STEEP_OVER_FLAT * fminf(fit->residual, beyond.residual);
    float least = alike ? -GV_BLURRED_MARGIN : GV_SIDE_LEAD;
    if (faces && theirs > least && gv_side_leads(theirs - own, -favour)) {
        *fit = beyond;
        gv_fit_appraise(problem, fit, map, misfit);
    } else if (matched && (faces ? own > least && gv_side_leads(own - theirs, favour) : own >= GV_SIDE_MARGIN)) {
        gv_fit_appraise(problem, fit, map, gv_evidence_gather(problem, fit, fit->box, map));
    }
    if (gv_fit_valid(fit) || fmaxf(own, faces ? theirs : own) < -GV_WIDEST_CRACK)
        return;
    findings->residual = faces ? fmaxf(fit->residual, beyond.residual) : fit->residual;
    findings->sides[0] = gv_fit_shift(fit);
    findings->sides[1] = gv_fit_shift(faces ? &beyond : fit);
}

/* Refuses a fit that reads between the sides of a crack. */
GV_GROUP void gv_fit_mind_crack(gv_fit *fit, const gv_findings *findings) {
    float gap = fmaxf(gv_fit_gap(fit, findings->sides[0]), gv_fit_gap(fit, findings->sides[1]));
    bool smooth =
        fit->residual < GV_SMOOTH_AS_SIDES * findings->residual && gv_fit_outliers(fit) < GV_MANY_OUTLIERS;
    if (findings->residual > 0 && gv_fit_valid(fit) && gap > GV_LEAST_CRACK * GV_LEAST_CRACK && !smooth) {
        fit->variance = INFINITY;
        fit->status = GV_STATUS_OUTLIER;
    }
}

GV_GROUP float gv_fit_unexplained(const gv_fit *fit, const gv_findings *findings) {
    return fmaxf(gv_fit_mismatch(fit) - findings->floor, 0);
}

GV_GROUP void gv_fit_add_doubt(gv_fit *fit, float doubt) {
    fit->variance += doubt, fit->unmodelled += doubt, fit->doubt += doubt;
}

/* Shares the doubt between a plain fit and a finer one, by how much of the plain one's misfit the other
 * explains. */
GV_GROUP void gv_fit_compare(gv_fit *plain, gv_fit *finer, const gv_findings *findings) {
    if (!gv_fit_valid(finer) || plain->status == GV_STATUS_LOW_CORRELATION ||
        plain->status == GV_STATUS_NOT_CONVERGED)
        return;
    float left = fminf(
        gv_quotient(gv_fit_unexplained(finer, findings), gv_fit_unexplained(plain, findings) + 1e-12F), 1);
    left = gv_fit_adequate(finer) && finer->residual < GV_SMOOTH_AS_SIDES * findings->floor ? 0 : left;
    float gap = fmaxf(gv_fit_gap(finer, gv_fit_shift(plain)) - 3 * (finer->variance - finer->unmodelled), 0);
    float bias = (1 - left) * (1 - left) * gap;
    if (bias > plain->unmodelled)
        gv_fit_add_doubt(plain, bias - plain->unmodelled);
    gv_fit_add_doubt(finer, left > (findings->even ? GV_MOST_UNEXPLAINED_IF_EVEN : GV_MOST_UNEXPLAINED_PART)
                                ? INFINITY
                                : 0.5F * left * gap);
}

/* Curves, and then shrinks, for as long as the fit misses motion. `best` starts as the plain form. */
GV_APART void gv_fit_finer(const gv_problem *problem, gv_fit *best, const gv_findings *findings,
                           gv_evidence *map) {
    const gv_track *track = problem->track;
    int terms = track->may_curve ? GV_QUADRATIC_TERMS : track->terms;
    /* Simple interpolations err enough to mislead a small subset. */
    bool shrinks = track->may_resize && track->interpolation <= GV_BSPLINE5 && !findings->even && !findings->serves;
    gv_fit plain = *best, start = plain;
    best->variance = INFINITY;
    for (int half = plain.half; half >= GV_SMALLEST_HALF; half = (2 * half + 1) / 3) {
        gv_fit finer = start;
        if (terms != plain.terms || half != plain.half) {
            gv_fit_form(problem, &finer, half, terms, map);
            if (finer.zncc > start.zncc && finer.status != GV_STATUS_OUT_OF_VIEW)
                start = finer;
            gv_fit_mind_crack(&finer, findings);
            gv_fit_compare(&plain, &finer, findings);
            gv_fit_keep_better(best, &finer);
        }
        if (!shrinks || gv_cut_exists(&plain.cut) ||
            (gv_fit_adequate(&finer) && gv_fit_outliers(&finer) < GV_MANY_OUTLIERS))
            break;
    }
    gv_fit_keep_better(&plain, best);
    *best = plain;
}

/* Tries the plain form on the four diagonal neighbours of the subset, as far as the region has them. */
GV_APART bool gv_misfit_is_even(const gv_problem *problem, const gv_fit *plain, gv_evidence *map) {
    enum { MOST_LOST = 1 };
    int half = plain->half, away = 2 * half + 2, probes = 0, tried = 0;
    if (problem->track->textures[problem->index].room < away + half || !(plain->zncc > 0.5F))
        return false;
    float noise = 2 * gv_likely_noise(problem->track, problem->index, problem->constants);
    gv_fit reach = *plain;
    gv_fit_resize(problem, &reach, away + half);
    for (int k = 0; k < 4; k++) {
        gv_fit probe = *plain;
        probe.box = gv_square(half);
        probe.box.x += k & 1 ? away : -away, probe.box.y += k & 2 ? away : -away;
        probe.box = gv_rectangle_meet(probe.box, reach.box);
        probe.terms = GV_AFFINE_TERMS;
        if (2 * probe.box.width * probe.box.height < plain->box.width * plain->box.height)
            continue;
        gv_fit_converge(problem, &probe, GV_PROBE_PASSES);
        float part = gv_quotient(gv_fit_mismatch(&probe), gv_fit_mismatch(plain));
        tried += probe.status != GV_STATUS_OUT_OF_VIEW;
        if ((probe.status != GV_STATUS_OK && probe.status != GV_STATUS_NOT_CONVERGED) ||
            (part > GV_LOST_PROBE && probe.zncc < problem->constants[GV_CONSTANT_MIN_ZNCC]))
            continue;
        if (part < GV_EVEN_PART ||
            (part < GV_WORTH_A_CHANGE && probe.residual < GV_SMOOTH_AS_SIDES * noise) ||
            (part < GV_EVEN_PART_IF_STILL && gv_evidence_gather(problem, &probe, probe.box, map) == 0))
            return false;
        probes++;
    }
    return probes > 0 && probes >= tried - MOST_LOST;
}

GV_GROUP void gv_fit_larger(const gv_problem *problem, gv_fit *best, gv_evidence *map) {
    const gv_texture *texture = &problem->track->textures[problem->index];
    int most = problem->shape.masked ? 0 : gv_min(texture->room, gv_next_half(gv_next_half(texture->half)));
    gv_fit fit = *best;
    while (gv_fit_valid(&fit) &&
           fit.variance > (fit.even && fit.half == texture->half ? GV_CHECK_ABOVE * GV_CHECK_ABOVE
                                                             : GV_GROW_ABOVE * GV_GROW_ABOVE) &&
           fit.half < most && fit.half == best->half && fit.half >= texture->half &&
           !gv_cut_exists(&fit.cut)) {
        gv_fit_form(problem, &fit, gv_min(gv_next_half(fit.half), most), problem->track->terms, map);
        /* Only misfit that is alike everywhere averages out, and no faster than the pixels grow. */
        float gap = gv_fit_valid(&fit) ? gv_fit_gap(best, gv_fit_shift(&fit)) : 0;
        if (fit.even)
            gv_fit_add_doubt(best, fmaxf(GV_GROWTH_DOUBT * gap - best->variance, 0));
        if (gv_fit_mismatch(&fit) > GV_EVEN_RESIDUAL * gv_fit_mismatch(best))
            return;
        gv_fit_add_doubt(
            &fit,
            fmaxf((best->unmodelled - best->doubt) * gv_quotient(best->weight, fit.weight) - fit.unmodelled,
                  0));
        gv_fit_keep_better(best, &fit);
    }
}

/* The form that the subset took on the last frame. */
GV_GROUP gv_fit gv_fit_as_before(const gv_problem *problem, gv_warp seed, gv_evidence *map) {
    const gv_subset *subset = &problem->track->subsets[problem->index];
    gv_fit fit = gv_fit_from(problem, seed, subset->curved ? GV_QUADRATIC_TERMS : problem->track->terms);
    for (int k = GV_UXX; k < GV_MAX_PARAMETERS && problem->track->terms == GV_AFFINE_TERMS; k++)
        fit.warp.p[k] = subset->bend[k - GV_UXX];
    fit.cut = subset->cut;
    fit.even = subset->even;
    if (subset->strict) {
        /* The first pass finds the brightness. */
        gv_fit_converge(problem, &fit, 1);
        fit.scale = subset->scale;
        gv_fit_around_obstacle(problem, &fit, map);
        return fit;
    }
    if (!gv_cut_exists(&fit.cut)) {
        gv_fit_form(problem, &fit, subset->half, fit.terms, map);
        return fit;
    }
    gv_fit_resize(problem, &fit, subset->half);
    if (!gv_fit_converge(problem, &fit, GV_MOST_ROBUST_PASSES))
        return fit;
    /* The centre has been found on this side, and stays there unless the edge moves in on it. */
    float misfit;
    gv_cut edge = gv_fit_side(problem, &fit, map, &misfit);
    float least = fminf(subset->cut.distance, GV_SURE_MARGIN * (float)map->stride);
    if (fit.status == GV_STATUS_OK && gv_cut_exists(&edge) &&
        edge.distance >= least - 0.5F * (float)map->stride &&
        edge.distance > -GV_BLURRED_MARGIN * (float)map->stride)
        gv_fit_appraise(problem, &fit, map, misfit);
    return fit;
}

/* The best form from this seed. */
GV_APART void gv_fit_best(const gv_problem *problem, const gv_warp *seed, gv_fit *best, gv_evidence *map) {
    const gv_track *track = problem->track;
    *best = gv_fit_from(problem, *seed, track->terms);
    gv_fit side = *best;
    gv_fit_form(problem, best, best->half, best->terms, map);
    if (best->status == GV_STATUS_OUT_OF_VIEW)
        return;
    gv_fit around = side;
    gv_findings findings = {best->floor, 0, {}, &around, false, false, false};
    float unexplained = gv_fit_unexplained(best, &findings);
    bool serves = findings.serves = gv_fit_adequate(best) && gv_fit_outliers(best) < GV_MANY_OUTLIERS &&
 GV_ERROR_OVER_MISFIT * gv_root(gv_fit_foreign_misfit(problem, best)) < GV_MOST_LOCAL_MISFIT;
    findings.even =
        (gv_fit_valid(best) || best->status == GV_STATUS_OUTLIER) &&
        (track->subsets[problem->index].amid_even || (!serves && gv_misfit_is_even(problem, best, map)));
    best->even = findings.even;
    /* Paint that fits ill everywhere does so at the centre too. */
    if (findings.even)
        gv_fit_give_variance(problem, best, best->misfit);
    else if (!serves)
        gv_fit_own_side(problem, seed, &side, &findings, map);
    if (gv_fit_valid(&side) && !gv_cut_exists(&side.cut)) {
        gv_fit_keep_better(best, &side);
        side.variance = INFINITY;
    }
    if (gv_fit_valid(&side))
        gv_fit_finer(problem, &side, &findings, map);
    gv_fit_mind_crack(best, &findings);
    bool clean_side = gv_fit_adequate(&side) && side.residual < GV_SMOOTH_AS_SIDES * findings.floor;
    /* A side is a finer form too, and one that explains nothing is only a smaller sample. */
    gv_fit_compare(best, &side, &findings);
    if (!serves ? !clean_side || side.residual * GV_SMOOTH_AS_SIDES > best->residual
                : track->subsets[problem->index].bent) {
        if (!(best->zncc > 0.5F))
            best->warp = *seed, best->scale = INFINITY;
        gv_fit_finer(problem, best, &findings, map);
    }
    gv_fit_keep_better(best, &side);
    if (around.passes > 0 && !gv_fit_adequate(best) && best->terms == track->terms) {
        gv_fit_around_obstacle(problem, &around, map);
        gv_fit_keep_better(best, &around);
    }
    /* Beside clean subsets, a misfit that no form explains comes from something that is not the specimen. */
    if (findings.clean_part && gv_fit_valid(best) &&
        best->unmodelled > GV_MOST_LOCAL_MISFIT * GV_MOST_LOCAL_MISFIT &&
        gv_fit_unexplained(best, &findings) > GV_MOST_UNEXPLAINED_PART * unexplained) {
        best->variance = INFINITY;
        best->status = GV_STATUS_LOW_CORRELATION;
    }
    if (track->may_resize && (serves || findings.even))
        gv_fit_larger(problem, best, map);
}

/* Hands the fit to the rules that every match must pass. True if the patch takes it. */
GV_GROUP bool gv_fit_record(const gv_problem *problem, const gv_fit *fit, gv_attempt *attempt) {
    bool certain = gv_root(fit->variance) < (fit->even ? GV_MOST_EVEN_UNCERTAINTY : GV_MOST_ADAPTED_UNCERTAINTY);
    attempt->status = certain                       ? GV_STATUS_OK
                      : fit->status == GV_STATUS_OK ? GV_STATUS_LOW_CORRELATION
                                                    : fit->status;
    attempt->warp = fit->warp;
    attempt->zncc = fit->zncc;
    attempt->contrast = gv_quotient(1, fit->gain);
    attempt->level = fit->level;
    attempt->iterations = fit->passes;
    gv_precision precision = {fit->residual, fit->variance, fit->weight / GV_CLEAN_WEIGHT};
    precision.pixels = gv_fit_outliers(fit) < GV_FEW_OUTLIERS ? fit->pixels : precision.pixels;
    return gv_attempt_record(problem->track, problem->index, attempt, precision, problem->constants,
                             problem->track->terms, false);
}

GV_GROUP bool gv_fit_is_plain(const gv_problem *problem, const gv_fit *fit) {
    return !fit->strict && !gv_cut_exists(&fit->cut) && fit->terms == problem->track->terms &&
           fit->half == problem->track->textures[problem->index].half &&
           gv_fit_outliers(fit) < GV_FEW_OUTLIERS;
}

GV_GROUP void gv_subset_take_form(gv_subset *subset, const gv_fit *fit) {
    subset->cut = fit->cut;
    subset->strict = fit->strict;
    subset->scale = fit->scale / GV_SMOOTH_AS_SIDES;
    subset->half = (uint8_t)fit->half;
    subset->curved = fit->terms == GV_QUADRATIC_TERMS;
    for (int k = GV_UXX; k < GV_MAX_PARAMETERS; k++)
        subset->bend[k - GV_UXX] = fit->warp.p[k];
}

/* Runs against the working reference, if there is one, and then against the original. */
GV_GROUP void gv_adapt_item(const gv_track *track, int index) {
    gv_subset *subset = &track->subsets[index];
    gv_point_state *state = &track->states[index];
    if (!subset->suspect)
        return;
    bool relayed = !track->working && state->relayed;      /* from the working reference */
    bool matched = state->fit == GV_STATUS_OK && !relayed; /* by the plain solver */
    if ((subset->checked && !relayed) ||
        (track->working && (!state->anchored || (matched && !state->on_anchor))))
        return;
    gv_problem problem = {track, index, gv_shape_of(track, index),
                          gv_constants_of(track, index, track->terms, false), 0};
    gv_attempt attempt = {};
    gv_warp seed = gv_warp_load(relayed ? track->warps : track->seeds, index, track->terms);
    attempt.via = track->working ? gv_anchor_via(track, index, seed) : index;
    if (attempt.via < 0 || problem.constants[GV_CONSTANT_ENERGY] == 0)
        return;
    if (track->working)
        seed = gv_anchor_part(track, index, attempt.via, seed);

    if (relayed)
        problem.give_up = gv_original_least_zncc(state, problem.constants);
    gv_evidence map;
    gv_fit before = gv_fit_from(&problem, seed, track->terms);
    if (subset->adapted || relayed)
        before = gv_fit_as_before(&problem, seed, &map);
    bool kept = relayed || (subset->rest > 0 && (subset->even || !subset->amid_even) &&
                            before.variance < GV_KEPT_UNTIL * subset->variance);

    gv_fit_add_doubt(&before, subset->doubt);
    gv_fit fit = before;
    if (!kept)
        gv_fit_best(&problem, &seed, &fit, &map);
    /* A side, or a neck, that was found is not in doubt for one frame on which the search misses it. */
    if (!gv_fit_valid(&fit) && !subset->amid_even && gv_fit_valid(&before) &&
        (gv_cut_exists(&before.cut)
             ? gv_fit_adequate(&before)
             : before.half < track->half_subset && fit.status == GV_STATUS_LOW_CORRELATION))
        fit = before;

    if (!gv_lane_leads())
        return;
    bool plain =
        gv_fit_is_plain(&problem, &fit) && subset->brightest == 0 && gv_fit_adequate(&fit) &&
        gv_root(fit.variance) <
            fmaxf(GV_PLAIN_STANDS_UNDER,
                  GV_PLAIN_STANDS_WITHIN * gv_root(gv_match_variance(track, gv_quotient(1, fit.gain),
                                                                     fit.residual, problem.constants)));
    subset->attempted = false;
    /* A few dropped pixels can have pulled the plain solver's match. */
    plain &= !matched || state->residual < GV_CLEARED_WITHIN * gv_root(fit.residual);
    if (matched && plain && state->on_anchor == track->working) {
        /* The plain solver's match stands, so that results do not jump between the two. */
        subset->checked = true, subset->adapted = subset->even = false;
        subset->cleared = state->residual, subset->rest = GV_KEPT_FRAMES;
        return;
    }
    if (!relayed)
        state->fit = GV_STATUS_LOW_CORRELATION;
    bool taken = gv_fit_record(&problem, &fit, &attempt);
    state->pending = false;
    state->relayed &= track->policy != GV_REFERENCE_PREVIOUS;
    if (!taken) {
        int tries = track->working || relayed ? 0 : fit.status == GV_STATUS_OUTLIER && matched ? GV_MOST_TRIES : 1;
        subset->tries += tries;
        subset->refusals += matched ? tries : 0;
        return;
    }
    gv_subset_take_form(subset, &fit);
    subset->checked = true, subset->adapted = !plain;
    subset->rescued |= !matched && !relayed && (state->age > 0 || !state->seen);
    subset->cleared = 0;
    if (!kept)
        subset->even = fit.even, subset->variance = fit.variance - fit.doubt, subset->doubt = fit.doubt,
        subset->rest = GV_KEPT_FRAMES;
}
