/* Finds a crack or an edge in a subset, and which side of it the centre is on. Needs the back end's lane
 * operations. */
#pragma once

#include "compute/dic/kernel/appraise.h"
#include "compute/dic/kernel/seed.h"

/* A narrow lead also needs this much more evidence, within this many samples of the centre: about four pixels
 * that follow the one side and not the other. */
constexpr float GV_LEAST_LEAD = 2.2F;
constexpr float GV_LEAST_FAVOUR = 20.0F;
constexpr float GV_CENTRE_REACH = 3.5F;
/* A fit stops this far short of where its pixels end. */
constexpr float GV_CUT_INSET = 0.7F;
/* Where sides end within this many samples of the centre and neither has it, it lies in a crack, unless they
 * move alike to this many pixels, or a smooth fit has under this many times their residual variance. Raising
 * the last reads between a crack's sides; lowering it takes narrow necks for cracks. */
constexpr float GV_WIDEST_CRACK = 5.0F;
constexpr float GV_LEAST_CRACK = 0.05F;
constexpr float GV_SMOOTH_OVER_SIDES = 1.2F;
/* Parts of worn paint differ too. Sides within this many of their standard deviations only add doubt. */
constexpr float GV_CRACK_OVER_NOISE = 5.0F;
/* Residual variances within this factor are alike: noise varies that of a quadrant by a quarter. */
constexpr float GV_ALIKE_RESIDUAL = 1.5F;
/* Pixels surround the centre under this leverage. Higher reaches out from one side of a crack. */
constexpr float GV_SURROUNDING_LEVERAGE = 3.0F;
/* Quadrants have moved apart if they put the centre this many pixels apart, which is four times their noise.
 */
constexpr float GV_LEAST_PARTING = 0.15F;
/* A quadrant only gives a start. More passes cost time wherever there is a crack. */
constexpr int GV_QUADRANT_PASSES = 6;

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
        gv_cut edge = gv_cut_find(map, fit->cut, round != 0 || !gv_cut_exists(&fit->cut));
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
    float variance; /* of such a displacement */
    bool serves;    /* the plain form leaves nothing to explain */
    bool even; /* the plain form fits no better all around: the misfit is in the paint, not in the motion */
} gv_findings;

/* Spreads a clean quadrant's fit over whatever pixels follow it. That is valid if they surround the centre,
 * as they do around dust or glare. */
GV_GROUP void gv_fit_around_obstacle(const gv_problem *problem, gv_fit *fit, gv_evidence *map) {
    gv_fit_resize(problem, fit, fit->half);
    fit->strict = true;
    fit->scale *= GV_ALIKE_RESIDUAL;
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
    return lead > GV_LEAST_LEAD && favour > (lead > 2 * GV_LEAST_LEAD ? 0 : GV_LEAST_FAVOUR);
}

typedef struct {
    gv_fit best;
    gv_warp warps[4];
    int clean;      /* how many fit as well as noise allows */
    bool one_piece; /* the best shows no misfit, and none that is as good moves apart from it */
} gv_quadrants;

GV_APART void gv_quadrants_fit(const gv_problem *problem, const gv_warp *seed, gv_quadrants *quadrants) {
    float mismatches[4], noise = 2 * gv_likely_noise(problem->track, problem->index, problem->constants);
    gv_fit *best = &quadrants->best;
    quadrants->clean = 0;
    for (int k = 0; k < 4; k++) {
        gv_fit quadrant;
        gv_fit_quadrant(problem, seed, k, &quadrant);
        quadrants->warps[k] = quadrant.warp;
        mismatches[k] =
            quadrant.zncc < problem->constants[GV_CONSTANT_MIN_ZNCC] ? INFINITY : gv_fit_mismatch(&quadrant);
        quadrants->clean += mismatches[k] < GV_ALIKE_RESIDUAL * fminf(noise, quadrant.floor);
        if (k == 0 || quadrant.zncc > best->zncc)
            *best = quadrant;
    }
    quadrants->one_piece = best->residual < GV_STEEP_OVER_FLAT * best->floor;
    for (int k = 0; k < 4; k++) {
        gv_point shift = {quadrants->warps[k].p[GV_U], quadrants->warps[k].p[GV_V]};
        quadrants->one_piece &= mismatches[k] > GV_STEEP_OVER_FLAT * best->residual ||
                                gv_fit_gap(best, shift) < GV_LEAST_PARTING * GV_LEAST_PARTING;
    }
}

/* Looks for a crack or an edge. The fit is valid if it has found the centre's side. */
GV_APART void gv_fit_own_side(const gv_problem *problem, const gv_quadrants *quadrants, gv_fit *fit,
                              gv_findings *findings, gv_evidence *map) {
    const float least_zncc = problem->constants[GV_CONSTANT_MIN_ZNCC], opposite = -0.8F;
    *fit = quadrants->best;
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
    gv_fit beyond = gv_fit_from(problem, quadrants->warps[(near.x > 0) + 2 * (near.y > 0)], GV_AFFINE_TERMS);
    gv_cut far = {-near.x, -near.y, -near.distance - 3 * stride};
    beyond.cut = far;
    if (gv_fit_converge(problem, &beyond, GV_MOST_ROBUST_PASSES))
        far = gv_fit_side(problem, &beyond, map, &misfit);
    bool found = beyond.status == GV_STATUS_OK && beyond.zncc >= least_zncc && gv_cut_exists(&far);
    bool faces = found && far.x * near.x + far.y * near.y < opposite &&
                 near.distance + far.distance > -GV_WIDEST_CRACK * stride;
    float theirs = gv_quotient(far.distance, stride);
    favour -= faces ? gv_evidence_near(map, 0, 0, GV_CENTRE_REACH) : 0;
    /* Only at a true crack do both sides fit alike. In a neck, a side is no guide past its last pixel. */
    bool alike =
        fmaxf(fit->residual, beyond.residual) < GV_STEEP_OVER_FLAT * fminf(fit->residual, beyond.residual);
    float least = alike ? -GV_BLURRED_MARGIN : GV_SIDE_LEAD;
    if (faces ? theirs > least && gv_side_leads(theirs - own, -favour)
              : found && own < 0 && theirs >= GV_SIDE_LEAD) {
        *fit = beyond;
        gv_fit_appraise(problem, fit, map, misfit);
    } else if (matched && (faces ? own > least && gv_side_leads(own - theirs, favour)
                                 : own >= (found ? GV_SIDE_LEAD : GV_SIDE_MARGIN))) {
        gv_fit_appraise(problem, fit, map, gv_evidence_gather(problem, fit, fit->box, map));
    }
    if (gv_fit_valid(fit) || fmaxf(own, found ? theirs : own) < -GV_WIDEST_CRACK)
        return;
    findings->residual = found ? 0.5F * (fit->residual + beyond.residual) : fit->residual;
    findings->variance = gv_fit_noise_variance(problem, fit);
    findings->sides[0] = gv_fit_shift(fit);
    findings->sides[1] = gv_fit_shift(found ? &beyond : fit);
}

/* Refuses a fit that reads between the sides of a crack. */
GV_GROUP void gv_fit_mind_crack(gv_fit *fit, const gv_findings *findings) {
    float gap = fmaxf(gv_fit_gap(fit, findings->sides[0]), gv_fit_gap(fit, findings->sides[1]));
    bool smooth =
        fit->residual < GV_SMOOTH_OVER_SIDES * findings->residual && gv_fit_outliers(fit) < GV_MANY_OUTLIERS;
    if (!(findings->residual > 0 && gv_fit_valid(fit) && gap > GV_LEAST_CRACK * GV_LEAST_CRACK && !smooth))
        return;
    if (gap < GV_CRACK_OVER_NOISE * GV_CRACK_OVER_NOISE * findings->variance &&
        gv_fit_outliers(fit) < GV_MANY_OUTLIERS) {
        gv_fit_add_doubt(fit, fmaxf(0.1F * gap - fit->unmodelled, 0));
    } else {
        fit->variance = INFINITY;
        fit->status = GV_STATUS_OUTLIER;
    }
}
