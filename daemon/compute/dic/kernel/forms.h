/* Chooses among a subset's forms: cut, curved, shrunk or grown. The one whose displacement is the most
 * certain wins. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/sides.h"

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
/* Nor is it even if a subset around is strained otherwise, by this many times the motion that would explain
 * the residual: that is a neck. Flakes give up to 2. */
constexpr float GV_BEND_OVER_MISFIT = 5.0F;
/* A subset around that is still moving, with this many times the misfit, has lost its way, and says nothing.
 */
constexpr float GV_LOST_PROBE = 2.0F;
/* The error, in pixels, that such an unexplained misfit may add. Lower loses more around glare. */
constexpr float GV_MOST_LOCAL_MISFIT = 0.02F;
/* A fit under this ZNCC is nowhere near, and starts no other. */
constexpr float GV_LEAST_START = 0.5F;
/* A subset less certain than this, in pixels, tries a larger size, as worn or crazed paint needs. */
constexpr float GV_GROW_ABOVE = 0.035F;
constexpr float GV_GROW_FARTHER_ABOVE = 0.1F; /* by a third size. Lower costs time and detail. */
/* So does one on such paint under this ZNCC: a new reference is near, and will make its error permanent. */
constexpr float GV_GROW_UNDER_ZNCC = 0.975F;
/* On such paint a subset may have settled on one flake. From this uncertainty on it is checked against the
 * next size, and this part of the square of their difference counts as doubt. */
constexpr float GV_CHECK_ABOVE = 0.015F;
constexpr float GV_GROWTH_DOUBT = 0.3F;
/* Nor does it grow into a bias of this many times its uncertainty. Lower lets chance keep flakes small. */
constexpr float GV_BEARABLE_BIAS = 5.0F;
/* It stops if that raises its residual variance by more than this factor, as a neck or a crack does. */
constexpr float GV_EVEN_RESIDUAL = 1.4F;
/* A form that was chosen is kept while its variance has not risen by this factor, for at most so many frames.
 */
constexpr float GV_KEPT_UNTIL = 1.6F;
constexpr int GV_KEPT_FRAMES = 7;
constexpr int GV_MOST_VERDICTS = 3; /* times that this may double */
/* In pixels: the most that a gauge's end is doubted for departing from the plain form, and how much for
 * dropping all of its pixels. Higher overstates the error beside a crack, and around dust. */
constexpr float GV_MOST_LONE_DOUBT = 0.06F;
constexpr float GV_LONE_DOUBT_OF_OUTLIERS = 0.25F;
/* The subsets around it add at most this many times its variance, since a bend sets them apart too. */
constexpr float GV_MOST_PROBED_DOUBT = 3.0F;
/* A subset shrinks no further than this half side: less holds too few speckles for twelve parameters. */
constexpr int GV_SMALLEST_HALF = 7;
/* A larger half side is fitted only as it is: the search for a crack would take a whole frame's time. */
constexpr int GV_LARGEST_SEARCHED = 31;
/* Only the residual of a subset around matters. */
constexpr int GV_PROBE_PASSES = 5;

GV_GROUP float gv_fit_unexplained(const gv_fit *fit, const gv_findings *findings) {
    return fmaxf(gv_fit_mismatch(fit) - findings->floor, 0);
}

/* Shares the doubt between a plain fit and a finer one, by how much of the plain one's misfit the other
 * explains. */
GV_GROUP void gv_fit_compare(gv_fit *plain, gv_fit *finer, const gv_findings *findings) {
    if (!gv_fit_valid(finer) || plain->status == GV_STATUS_LOW_CORRELATION ||
        plain->status == GV_STATUS_NOT_CONVERGED)
        return;
    /* On worn paint the floor is itself misfit, and any finer form gets under it by chance. */
    float chance = findings->even ? GV_FLOOR_SCATTER * findings->floor : 0;
    float left = fminf(gv_quotient(gv_fit_unexplained(finer, findings) + chance,
                                   gv_fit_unexplained(plain, findings) + chance + 1e-12F),
                       1);
    left = !findings->even && gv_fit_adequate(finer) && finer->residual < GV_ALIKE_RESIDUAL * findings->floor
               ? 0
               : left;
    float gap = fmaxf(gv_fit_gap(finer, gv_fit_shift(plain)) - 3 * finer->variance + finer->unmodelled, 0);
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
    bool shrinks =
        track->may_resize && track->interpolation <= GV_BSPLINE5 && !findings->even && !findings->serves;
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

GV_GROUP bool gv_fit_strains_otherwise(const gv_fit *plain, const gv_fit *probe) {
    gv_warp gap = gv_warp_add(probe->warp, -1, plain->warp);
    gap.p[GV_U] = gap.p[GV_V] = 0;
    gv_point reach = {(float)plain->half, (float)plain->half};
    return gv_step_square(&gap, reach, GV_AFFINE_TERMS) * 0.5F * plain->slope_square >
           GV_BEND_OVER_MISFIT * GV_BEND_OVER_MISFIT * gv_fit_mismatch(plain);
}

/* Tries the plain form on the four diagonal neighbours of the subset, as far as the region has them.
 * `doubt` is the variance that their disagreement with it suggests. */
GV_APART bool gv_misfit_is_even(const gv_problem *problem, const gv_fit *plain, const gv_quadrants *quadrants,
                                gv_evidence *map, float *doubt) {
    enum { MOST_LOST = 1 };
    gv_point miss = {0, 0};
    int half = plain->half, away = 2 * half + 2, probes = 0, tried = 0;
    if (problem->track->textures[problem->index].room < gv_min(away + half, GV_MOST_GROWN / 2) ||
        !(plain->zncc > GV_LEAST_START))
        return false;
    float noise = 2 * gv_likely_noise(problem->track, problem->index, problem->constants);
    gv_fit reach = *plain;
    gv_fit_resize(problem, &reach, away + half);
    for (int k = 0; k < 4; k++) {
        gv_fit probe = *plain;
        probe.warp = quadrants->warps[k];
        probe.box = gv_square(half);
        probe.box.x += k & 1 ? away : -away, probe.box.y += k & 2 ? away : -away;
        probe.box = gv_rectangle_meet(probe.box, reach.box);
        probe.terms = GV_AFFINE_TERMS, probe.outgrown = reach.outgrown;
        if (2 * probe.box.width * probe.box.height < plain->box.width * plain->box.height)
            continue;
        /* Beyond a crack only the quadrant's motion holds, and beyond a flake only the whole subset's. */
        gv_fit second = probe;
        second.warp = plain->warp;
        if (!gv_fit_converge(problem, &probe, GV_PROBE_PASSES) &&
            gv_fit_converge(problem, &second, GV_PROBE_PASSES))
            probe = second;
        float part = gv_quotient(gv_fit_mismatch(&probe), gv_fit_mismatch(plain));
        tried += probe.status != GV_STATUS_OUT_OF_VIEW;
        if (probe.status != GV_STATUS_OK && (probe.status != GV_STATUS_NOT_CONVERGED || part > GV_LOST_PROBE))
            continue;
        if (part < GV_EVEN_PART ||
            (probe.status == GV_STATUS_OK && part < GV_LOST_PROBE &&
             gv_fit_strains_otherwise(plain, &probe)) ||
            (part < GV_WORTH_A_CHANGE && probe.residual < GV_ALIKE_RESIDUAL * noise) ||
            (part < GV_EVEN_PART_IF_STILL && gv_evidence_gather(problem, &probe, probe.box, map) == 0))
            return false;
        /* Midway to the probe, what the two make of the motion differs by their errors alone. */
        gv_warp gap = gv_warp_add(probe.warp, -1, plain->warp);
        gv_point middle = gv_box_middle(&probe.box);
        miss.x += gv_warp_at(&gap, 0, 0.5F * middle.x, 0.5F * middle.y, GV_AFFINE_TERMS);
        miss.y += gv_warp_at(&gap, 1, 0.5F * middle.x, 0.5F * middle.y, GV_AFFINE_TERMS);
        probes++;
    }
    float part = gv_quotient(1, GV_MISS_OVER_CLAIM * (float)gv_max(probes, 1));
    *doubt = part * part * (miss.x * miss.x + miss.y * miss.y);
    return probes > 0 && probes >= tried - MOST_LOST;
}

/* Whether a bend would cost an affine subset of the next size more than the paint costs this fit. */
GV_GROUP bool gv_too_bent_to_grow(const gv_problem *problem, const gv_fit *fit) {
    float next = (float)gv_next_half(fit->half);
    return fit->terms == GV_AFFINE_TERMS &&
           problem->track->subsets[problem->index].bias * next * next >
               GV_BEARABLE_BIAS * (gv_root(fit->variance) + problem->chained) + GV_GROW_ABOVE;
}

GV_GROUP bool gv_fit_wants_pixels(const gv_problem *problem, const gv_fit *fit, float bearable) {
    return gv_root(fit->variance) + problem->chained > bearable ||
           (fit->even && fit->zncc < GV_GROW_UNDER_ZNCC);
}

GV_GROUP bool gv_outgrown_by_neighbours(const gv_track *track, int index, int half) {
    return 2 * track->subsets[index].half_around >= half + gv_next_half(half);
}

GV_GROUP void gv_fit_larger(const gv_problem *problem, gv_fit *best, gv_evidence *map) {
    const gv_texture *texture = &problem->track->textures[problem->index];
    int most = gv_next_half(gv_next_half(texture->half));
    if (best->even && (gv_root(best->variance) + problem->chained > GV_GROW_FARTHER_ABOVE ||
                       best->zncc < GV_GROW_UNDER_ZNCC))
        most = gv_next_half(most);
    most = problem->shape.bits ? 0 : gv_min(texture->room, most);
    gv_fit fit = *best;
    /* One that fits better than those around has only settled on a large flake. */
    if (best->even && best->terms == problem->track->terms &&
        gv_outgrown_by_neighbours(problem->track, problem->index, best->half) &&
        !gv_too_bent_to_grow(problem, best) && best->half < most) {
        gv_fit_form(problem, &fit, gv_min(gv_next_half(fit.half), most), best->terms, map);
        if (gv_fit_valid(&fit))
            *best = fit;
        fit = *best;
    }
    while (gv_fit_valid(&fit) && !gv_too_bent_to_grow(problem, &fit) &&
           gv_fit_wants_pixels(problem, &fit,
                               fit.even && fit.half == texture->half ? GV_CHECK_ABOVE : GV_GROW_ABOVE) &&
           fit.half < most && fit.half == best->half && fit.half >= texture->half &&
           !gv_cut_exists(&fit.cut)) {
        gv_fit_form(problem, &fit, gv_min(gv_next_half(fit.half), most), best->terms, map);
        /* Only misfit that is alike everywhere averages out, and no faster than the pixels grow. */
        float gap = gv_fit_valid(&fit) ? gv_fit_gap(best, gv_fit_shift(&fit)) : 0;
        float plausible =
            fminf(gv_quotient(GV_EVEN_RESIDUAL * gv_fit_mismatch(best), gv_fit_mismatch(&fit)), 1);
        if (fit.even)
            gv_fit_add_doubt(best, fmaxf(GV_GROWTH_DOUBT * plausible * plausible * gap - best->variance, 0));
        if (gv_fit_mismatch(&fit) > GV_EVEN_RESIDUAL * gv_fit_mismatch(best))
            return;
        gv_fit_add_doubt(
            &fit,
            fmaxf((best->unmodelled - best->doubt) * gv_quotient(best->weight, fit.weight) - fit.unmodelled,
                  0));
        /* Where nothing but the paint is amiss, more of it is better even if the noisy estimates do not show
         * that. */
        if (fit.even && gv_fit_valid(&fit) &&
            gv_fit_mismatch(&fit) * GV_WORTH_A_CHANGE < gv_fit_mismatch(best) &&
            fit.variance < GV_KEPT_UNTIL * best->variance &&
            gv_fit_wants_pixels(problem, best, GV_GROW_ABOVE))
            *best = fit;
        gv_fit_keep_better(best, &fit);
    }
}

/* Where the subsets around fit better: a crack, an edge, a neck or an obstacle. `best` starts as the plain
 * form. */
GV_GROUP void gv_fit_local_trouble(const gv_problem *problem, const gv_warp *seed,
                                   const gv_quadrants *quadrants, gv_fit *best, gv_findings *findings,
                                   gv_evidence *map) {
    float unexplained = gv_fit_unexplained(best, findings);
    bool matches = quadrants->best.zncc >= problem->constants[GV_CONSTANT_MIN_ZNCC];
    gv_fit side = quadrants->best;
    if (matches)
        gv_fit_own_side(problem, quadrants, &side, findings, map);
    if (gv_fit_valid(&side) && !gv_cut_exists(&side.cut)) {
        gv_fit_keep_better(best, &side);
        side.variance = INFINITY;
    }
    /* A subset that may not curve would take any gentle bend for a crack. */
    if (!problem->track->may_curve && gv_fit_valid(best) &&
        gv_fit_gap(best, gv_fit_shift(&side)) < GV_LEAST_CRACK * GV_LEAST_CRACK)
        side.variance = INFINITY;
    if (gv_fit_valid(&side))
        gv_fit_finer(problem, &side, findings, map);
    gv_fit_mind_crack(best, findings);
    bool clean_side = gv_fit_adequate(&side) && side.residual < GV_ALIKE_RESIDUAL * findings->floor;
    /* A side is a finer form too, and one that explains nothing is only a smaller sample. */
    gv_fit_compare(best, &side, findings);
    if ((!clean_side || side.residual * GV_ALIKE_RESIDUAL > best->residual) &&
        (matches || best->zncc > GV_LEAST_START)) {
        if (!(best->zncc > GV_LEAST_START))
            best->warp = *seed, best->scale = INFINITY;
        gv_fit_finer(problem, best, findings, map);
    }
    gv_fit_keep_better(best, &side);
    if (!matches)
        return;
    if (quadrants->one_piece && !gv_fit_adequate(best) && best->terms == problem->track->terms) {
        side = quadrants->best;
        gv_fit_around_obstacle(problem, &side, map);
        gv_fit_keep_better(best, &side);
    }
    /* Beside a clean quadrant, a misfit that no form explains comes from something that is not the specimen.
     */
    if (quadrants->best.residual < GV_STEEP_OVER_FLAT * quadrants->best.floor && gv_fit_valid(best) &&
        best->unmodelled > GV_MOST_LOCAL_MISFIT * GV_MOST_LOCAL_MISFIT &&
        gv_fit_unexplained(best, findings) > GV_MOST_UNEXPLAINED_PART * unexplained &&
        gv_fit_mismatch(best) > GV_STEEP_OVER_FLAT * quadrants->best.residual) {
        best->variance = INFINITY;
        best->status = GV_STATUS_LOW_CORRELATION;
    }
}

GV_GROUP float gv_lone_doubt(const gv_fit *fit, float departure) {
    float dropped = GV_LONE_DOUBT_OF_OUTLIERS * gv_fit_outliers(fit);
    return departure * departure + dropped * dropped;
}

/* A gauge's end has no neighbours to show that its form has followed a flake, or glare, part of the way. */
GV_GROUP void gv_fit_doubt_alone(gv_fit *fit, gv_point plain) {
    bool clear_side = gv_cut_exists(&fit->cut) && fit->cut.distance > GV_SURE_MARGIN;
    float departure =
        clear_side ? 0 : fminf(gv_root(gv_fit_gap(fit, plain)) / GV_MISS_OVER_CLAIM, GV_MOST_LONE_DOUBT);
    gv_fit_add_doubt(fit, gv_lone_doubt(fit, departure));
}

/* The best form from this seed. False if that needs a search which is to be put off. */
GV_APART bool gv_fit_best(const gv_problem *problem, const gv_warp *seed, gv_fit *best, gv_evidence *map) {
    const gv_track *track = problem->track;
    const gv_subset *subset = &track->subsets[problem->index];
    *best = gv_fit_from(problem, *seed, track->terms);
    gv_fit_form(problem, best, best->half, best->terms, map);
    if (best->status == GV_STATUS_OUT_OF_VIEW)
        return true;
    bool matches = gv_fit_valid(best) || best->status == GV_STATUS_OUTLIER;
    gv_findings findings = {best->floor, 0, {}, 0, false, matches && subset->amid_even};
    findings.serves =
        gv_fit_adequate(best) && gv_fit_outliers(best) < GV_MANY_OUTLIERS &&
        GV_ERROR_OVER_MISFIT * gv_root(gv_fit_foreign_misfit(problem, best)) < GV_MOST_LOCAL_MISFIT;
    float doubt = 0;
    if (!findings.serves && !findings.even && best->half > GV_LARGEST_SEARCHED)
        return true;
    if (!findings.serves && !findings.even) {
        if (problem->briefly)
            return false;
        gv_quadrants quadrants;
        gv_quadrants_fit(problem, seed, &quadrants);
        findings.even =
            matches && quadrants.clean < 2 && gv_misfit_is_even(problem, best, &quadrants, map, &doubt);
        if (!findings.even) {
            gv_point plain = gv_fit_shift(best);
            gv_fit_local_trouble(problem, seed, &quadrants, best, &findings, map);
            if (track->grid.columns == 0)
                gv_fit_doubt_alone(best, plain);
            return true;
        }
    }
    /* Paint that fits ill everywhere does so at the centre too. */
    best->even = findings.even;
    gv_fit_give_variance(problem, best, best->misfit);
    /* Points of a grid are judged by their neighbours instead. */
    if (track->grid.columns == 0)
        gv_fit_add_doubt(best,
                         fminf(fmaxf(doubt - best->variance, 0), GV_MOST_PROBED_DOUBT * best->variance));
    if (subset->bent || !gv_fit_adequate(best))
        gv_fit_finer(problem, best, &findings, map);
    if (track->may_resize)
        gv_fit_larger(problem, best, map);
    return true;
}
