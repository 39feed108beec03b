/* Fits a suspect subset to the specimen, in the form that it had before or in a better one, and records the
 * match. An item is a patch. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/claim.h"
#include "compute/dic/kernel/forms.h"

/* The plain solver's match stands unless its uncertainty would rise by this factor, and to this many pixels.
 */
constexpr float GV_PLAIN_STANDS_WITHIN = 1.5F;
constexpr float GV_PLAIN_STANDS_UNDER = 0.02F;
/* It also stands if a form that is certain to this many pixels agrees with it to as many. Higher lets the
 * start of a neck pass. */
constexpr float GV_SAME_MATCH = 0.01F;
/* A plain form does not clear it if its residual is this many times the weighted one. Lower keeps more
 * subsets on the slow solver. */
constexpr float GV_CLEARED_WITHIN = 1.25F;
/* Even misfit that leaves this uncertainty has worn the reference out. Lower chains more links, each with its
 * error. */
constexpr float GV_WORN_UNCERTAINTY = 0.15F;

/* A fit's residual variance over that when the forms were last compared. */
GV_GROUP float gv_residual_since_search(const gv_subset *subset, const gv_fit *fit) {
    return subset->cleared > 0 ? gv_quotient(fit->residual, subset->cleared * subset->cleared) : 1;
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
    if (fit.even && subset->rest > 0 && subset->cleared > 0 && !gv_cut_exists(&fit.cut)) {
        /* Wear has no edges to find, and the motion that it hides keeps step with the residual. */
        gv_fit_resize(problem, &fit, subset->half);
        if (gv_fit_converge(problem, &fit, GV_MOST_ROBUST_PASSES))
            gv_fit_appraise(problem, &fit, map, subset->misfit * gv_residual_since_search(subset, &fit));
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

/* Whether a fit in that form needs no search for another. */
GV_GROUP bool gv_form_still_serves(const gv_problem *problem, const gv_fit *fit) {
    const gv_track *track = problem->track;
    const int index = problem->index;
    const gv_subset *subset = &track->subsets[index];
    if (subset->rest == 0 || !(fit->variance < GV_KEPT_UNTIL * subset->variance))
        return false;
    bool left_behind = subset->half == track->textures[index].half &&
                       gv_outgrown_by_neighbours(track, index, subset->half) &&
                       !gv_too_bent_to_grow(problem, fit);
    if (subset->even && !subset->curved && !left_behind)
        return true;
    return !subset->amid_even &&
           (gv_cut_exists(&fit->cut) || gv_root(fit->residual) < GV_CLEARED_UNTIL * subset->cleared);
}

/* Hands the fit to the rules that every match must pass. True if the patch takes it. */
GV_GROUP bool gv_fit_record(const gv_problem *problem, const gv_fit *fit, bool worn, gv_attempt *attempt) {
    attempt->warp = fit->warp;
    attempt->zncc = fit->zncc;
    attempt->contrast = gv_quotient(1, fit->gain);
    attempt->level = fit->level;
    attempt->iterations = fit->passes;
    float most = worn ? GV_MOST_EVEN_UNCERTAINTY
                 : gv_attempt_dazzled(problem->track, attempt, problem->constants, problem->track->terms)
                     ? GV_MOST_UNEXPLAINED
                     : GV_MOST_ADAPTED_UNCERTAINTY;
    /* What a gauge's end is doubted for being alone is no reason to refuse it. */
    float lone =
        problem->track->grid.columns == 0 ? fminf(fit->doubt, gv_lone_doubt(fit, GV_MOST_LONE_DOUBT)) : 0;
    attempt->status = fit->variance - lone < most * most ? GV_STATUS_OK
                      : fit->status == GV_STATUS_OK      ? GV_STATUS_LOW_CORRELATION
                                                         : fit->status;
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
    subset->scale = fit->scale / GV_ALIKE_RESIDUAL;
    subset->half = (uint8_t)fit->half;
    subset->curved = fit->terms == GV_QUADRATIC_TERMS;
    for (int k = GV_UXX; k < GV_MAX_PARAMETERS; k++)
        subset->bend[k - GV_UXX] = fit->warp.p[k];
}

/* After a search. One that had only fallen due, and changed nothing, puts the next off for longer. */
GV_GROUP void gv_subset_rest(gv_subset *subset, bool unchanged) {
    subset->verdicts =
        (uint8_t)(unchanged && subset->rest == 0 ? gv_min(subset->verdicts + 1, GV_MOST_VERDICTS) : 0);
    subset->rest = (uint8_t)(GV_KEPT_FRAMES << subset->verdicts);
}

typedef struct {
    bool matched, relayed; /* it came with the plain solver's match; with one from the working reference */
    bool kept;             /* its form is the last frame's */
    gv_point plain_shift;
} gv_course;

/* Gives the patch a fit's match and form, unless the plain solver's match stands. One lane calls it. */
GV_GROUP void gv_fit_conclude(const gv_problem *problem, const gv_fit *fit, gv_attempt *attempt,
                              gv_course course) {
    const gv_track *track = problem->track;
    const int index = problem->index;
    const bool matched = course.matched, relayed = course.relayed, kept = course.kept;
    gv_subset *subset = &track->subsets[index];
    gv_point_state *state = &track->states[index];
    bool plain =
        gv_fit_is_plain(problem, fit) && subset->brightest == 0 && gv_fit_adequate(fit) &&
        gv_root(fit->variance) <
            fmaxf(GV_PLAIN_STANDS_UNDER,
                  GV_PLAIN_STANDS_WITHIN * gv_root(gv_match_variance(track, gv_quotient(1, fit->gain),
                                                                     fit->residual, problem->constants)));
    subset->attempted = false;
    /* A few dropped pixels can have pulled the plain solver's match. */
    plain &= !matched || state->residual < GV_CLEARED_WITHIN * gv_root(fit->residual);
    /* Whatever the form, it is not worth its cost if it finds the same. */
    bool same = !gv_cut_exists(&fit->cut) &&
                fmaxf(fit->variance, gv_fit_gap(fit, course.plain_shift)) < GV_SAME_MATCH * GV_SAME_MATCH &&
                subset->brightest == 0;
    if (matched && (plain || same) && !subset->again && state->on_anchor == track->working) {
        /* The plain solver's match stands, so that results do not jump between the two. */
        gv_subset_rest(subset, !subset->adapted && subset->cleared > 0);
        subset->checked = true, subset->adapted = subset->even = false;
        subset->cleared = fmaxf(subset->cleared, state->residual);
        return;
    }
    if (!relayed)
        state->fit = GV_STATUS_LOW_CORRELATION;

    bool worn = fit->even || (!gv_cut_exists(&fit->cut) && gv_strained_to_wear(track, index));
    bool taken = gv_fit_record(problem, fit, worn, attempt);
    state->pending = false;
    state->relayed &= track->policy != GV_REFERENCE_PREVIOUS;
    if (!taken) {
        int tries = track->working || relayed ? 0 : fit->status == GV_STATUS_OUTLIER ? GV_MOST_TRIES : 1;
        subset->tries += tries;
        subset->refusals += matched || fit->status == GV_STATUS_OUTLIER ? gv_max(tries, track->working) : 0;
        return;
    }
    bool same_form = subset->adapted && subset->half == fit->half && subset->even == fit->even &&
                     subset->curved == (fit->terms == GV_QUADRATIC_TERMS) &&
                     gv_cut_exists(&subset->cut) == gv_cut_exists(&fit->cut);
    subset->refusals += !kept;
    gv_subset_take_form(subset, fit);
    /* The weights hide wear from the ZNCC. A newer reference is wanted well before the match is too
     * uncertain. */
    if (worn)
        state->decay = fmaxf(state->decay, state->decay_limit * fit->variance /
                                               (GV_WORN_UNCERTAINTY * GV_WORN_UNCERTAINTY));
    bool lost = !matched && !relayed && !subset->adapted;
    subset->checked = true, subset->adapted = !plain;
    subset->rescued |= lost;
    if (!kept || plain)
        subset->cleared = plain ? 0 : gv_root(fit->residual);
    if (kept)
        return;
    subset->even = fit->even, subset->variance = fit->variance - fit->doubt, subset->doubt = fit->doubt;
    subset->misfit = fit->misfit;
    gv_subset_rest(subset, same_form && !track->working);
}

/* False if it was put off, and has changed nothing. */
GV_APART bool gv_adapt_pass(const gv_track *track, int index, bool briefly) {
    const gv_subset *subset = &track->subsets[index];
    const gv_point_state *state = &track->states[index];
    bool relayed = !track->working && state->relayed;      /* from the working reference */
    bool matched = state->fit == GV_STATUS_OK && !relayed; /* by the plain solver */
    if ((subset->checked && !relayed) || (track->working && matched && !state->on_anchor))
        return true;
    gv_problem problem = gv_problem_of(track, index);
    problem.briefly = briefly;
    gv_attempt attempt = {};
    gv_warp seed = gv_warp_load(relayed ? track->warps : track->seeds, index, track->terms);
    attempt.via = track->working ? gv_anchor_via(track, index, seed) : index;
    if (attempt.via < 0 || problem.constants[GV_CONSTANT_ENERGY] == 0)
        return true;
    if (track->working) {
        seed = gv_anchor_part(track, index, attempt.via, seed);
        problem.chained = track->anchors[attempt.via].sigma;
    }
    if (relayed)
        problem.give_up = gv_original_least_zncc(state, problem.constants);
    gv_evidence map;
    gv_fit before = gv_fit_from(&problem, seed, track->terms);
    if (subset->adapted || relayed)
        before = gv_fit_as_before(&problem, seed, &map);
    bool kept = relayed || gv_form_still_serves(&problem, &before);
    /* What was in doubt grows with the misfit. */
    gv_fit_add_doubt(&before, subset->doubt * fmaxf(gv_residual_since_search(subset, &before), 1));
    gv_fit fit = before;
    if (!kept && !gv_fit_best(&problem, &seed, &fit, &map))
        return false;
    /* Paint does not heal: a size that it has needed is kept, so that each new reference adds less error. */
    if (subset->even && gv_fit_valid(&before) && before.half > fit.half &&
        !gv_too_bent_to_grow(&problem, &fit) && fit.terms == before.terms && !gv_cut_exists(&fit.cut) &&
        gv_fit_mismatch(&before) < GV_EVEN_RESIDUAL * gv_fit_mismatch(&fit))
        fit = before;
    /* A side, or a neck, that was found is not in doubt for one frame on which the search misses it. */
    if (!gv_fit_valid(&fit) && !subset->amid_even && gv_fit_valid(&before) &&
        (gv_cut_exists(&before.cut)
             ? gv_fit_adequate(&before)
             : before.half < track->half_subset && fit.status == GV_STATUS_LOW_CORRELATION))
        fit = before;

    gv_course course = {matched, relayed, kept, {seed.p[GV_U], seed.p[GV_V]}};
    if (gv_lane_leads())
        gv_fit_conclude(&problem, &fit, &attempt, course);
    return true;
}

GV_GROUP void gv_adapt_item(const gv_passes *passes, int index) {
    gv_subset *subset = &passes->original.subsets[index];
    if (!subset->suspect)
        return;
    int pass = subset->put_off > 0 ? subset->put_off : passes->original.states[index].anchored ? 1 : 2;
    while (pass <= 2 &&
           gv_adapt_pass(pass == 1 ? &passes->working : &passes->original, index, passes->briefly))
        pass++, gv_lanes_meet();
    if (gv_lane_leads())
        subset->put_off = (uint8_t)(pass <= 2 ? pass : 0);
}
