/* Which pixels move with a fit, and where that ends: a map of the evidence, and the straight cut that best
 * parts the pixels for from those against. Needs the back end's lane operations. */
#pragma once

#include "compute/dic/kernel/robust.h"

/* A pixel's evidence is a credit less its squared residual over the scale. A flat pixel fits many motions, so
 * it earns little over the 1 that it is expected to spend; a steep one earns up to the sum of the two. More
 * credit moves cuts outwards, over small slips; less finds cuts in noise. */
constexpr float GV_FLAT_CREDIT = 1.3F;
constexpr float GV_STEEP_CREDIT = 1.9F;
/* The most that one pixel can spend, so that a speck does not outvote a region. */
constexpr float GV_MOST_SPENT = 7.0F;
/* A cut must shed this much contrary evidence: a dozen pixels that are plainly wrong. */
constexpr float GV_LEAST_SHED = 40.0F;
/* Evidence fades to nothing this many samples from the centre, so that a curved edge is cut where it passes
 * the centre. Shorter follows curves better, and places straight cracks worse. */
constexpr float GV_EVIDENCE_REACH = 26.0F;
/* The cells' shifts show motion once they explain more than noise would, by this many standard deviations.
 * Lower adapts clean subsets to noise; higher misses small slips. */
constexpr float GV_CELL_SIGNIFICANCE = 2.0F;

enum { GV_MAP_SIDE = 32, GV_MAP_STRIPS = GV_MAP_SIDE / GV_LANES };

/* Samples of a box, `stride` apart. Each lane keeps its own columns. */
typedef struct {
    gv_lane rows[GV_MAP_STRIPS][GV_MAP_SIDE];
    gv_rectangle box;
    int stride, strips, width, height;
} gv_evidence;

GV_GROUP gv_lane gv_evidence_columns(const gv_evidence *map, int strip) {
    return (float)map->box.x + (float)map->stride * (gv_lane_ramp() + (float)(strip * GV_LANES));
}

/* For each cell of a band of rows: the sums that give the shift which would best explain its residual. */
typedef struct {
    gv_lane by_x, by_y, xx, xy, yy, weight;
} gv_cells;

typedef struct {
    gv_lane explained, count, total, slopes, weight;
} gv_cell_totals;

GV_GROUP void gv_cells_close(gv_cells *cells, gv_cell_totals *totals, int side) {
    gv_lane x = gv_lane_cell_sum(cells->by_x, side), y = gv_lane_cell_sum(cells->by_y, side);
    gv_lane xx = gv_lane_cell_sum(cells->xx, side), xy = gv_lane_cell_sum(cells->xy, side);
    gv_lane yy = gv_lane_cell_sum(cells->yy, side), weight = gv_lane_cell_sum(cells->weight, side);
    gv_lane damping = 0.01F * (xx + yy) + 1e-12F, zero = gv_lane_all(0);
    xx += damping, yy += damping;
    gv_ilane filled = weight > 0.25F * (float)(side * side);
    float share = 1.0F / (float)gv_min(side, GV_LANES);
    totals->explained += gv_lane_select(
        filled, share * (yy * x * x - 2.0F * xy * x * y + xx * y * y) / (xx * yy - xy * xy), zero);
    totals->count += gv_lane_select(filled, gv_lane_all(share), zero);
    totals->slopes += cells->xx + cells->yy;
    totals->weight += cells->weight;
    gv_cells empty = {};
    *cells = empty;
}

GV_GROUP gv_lane gv_evidence_columns_within(const gv_evidence *map, int strip) {
    return gv_lane_min(gv_evidence_columns(map, strip),
                       gv_lane_all((float)(map->box.x + map->box.width - 1)));
}

GV_GROUP void gv_evidence_add_row(const gv_problem *problem, const gv_fit *fit, const gv_fit_reader *reader,
                                  gv_evidence *map, int strip, int row, gv_lane g, gv_cells *cells,
                                  gv_cell_totals *totals) {
    const gv_sampler *sampler = &reader->sampler;
    gv_lane x = gv_evidence_columns_within(map, strip), zero = gv_lane_all(0);
    int y = map->box.y + row * map->stride;
    gv_ilane held = x == gv_evidence_columns(map, strip);
    if (problem->shape.masked && !fit->outgrown)
        held &= gv_shape_holds(&problem->shape, x, (float)y);
    gv_ilane at = gv_lane_to_int(x) + y * sampler->pitch;
    ptrdiff_t first = (ptrdiff_t)y * sampler->pitch + map->box.x + (ptrdiff_t)strip * GV_LANES;
    gv_row_sample sample = gv_fit_read(
        reader, x, (float)y, held,
        map->stride == 1 ? gv_lane_load(sampler->values + first) : gv_lane_gather(sampler->values, at),
        map->stride == 1 ? gv_lane_load(sampler->gradients + first) : gv_lane_gather(sampler->gradients, at),
        g);
    gv_lane r = sample.residual, steepness = sample.slope_square / (sample.slope_square + fit->slope_square);
    gv_lane evidence = GV_FLAT_CREDIT + GV_STEEP_CREDIT * steepness -
                       gv_lane_min(gv_quotient(1, fit->scale) * r * r, gv_lane_all(GV_MOST_SPENT));
    map->rows[strip][row] += gv_lane_select(sample.held & sample.seen, evidence, zero);
    gv_lane along_x = gv_gradient_along(sample.gradient, 0), along_y = gv_gradient_along(sample.gradient, 1);
    gv_lane weighted_x = sample.weight * along_x, weighted_y = sample.weight * along_y;
    cells->by_x += weighted_x * r, cells->by_y += weighted_y * r;
    cells->xx += weighted_x * along_x, cells->xy += weighted_x * along_y, cells->yy += weighted_y * along_y;
    cells->weight += sample.weight;
    totals->total += sample.weight * r * r;
}

/* Rows from `first` on, in cells of this side. */
GV_GROUP void gv_evidence_add_band(const gv_problem *problem, const gv_fit *fit, const gv_fit_reader *reader,
                                   gv_evidence *map, int first, int rows, int side, gv_cell_totals *totals) {
    const gv_sampler shared = reader->sampler;
    gv_lane target[GV_MAP_STRIPS][GV_MAP_SIDE];
    for (int strip = 0; strip < map->strips; strip++) {
        gv_rectangle block = {map->box.x + strip * GV_LANES * map->stride, map->box.y + first * map->stride,
                              gv_min(GV_LANES, map->width - strip * GV_LANES), rows};
        gv_sample_rows(&shared, block, map->stride, map->stride, target[strip], reader->kind);
    }
    for (int top = 0; top < rows; top += side) {
        gv_cells cells = {};
        for (int strip = 0; strip < map->strips; strip++) {
            for (int row = top; row < gv_min(top + side, rows); row++)
                gv_evidence_add_row(problem, fit, reader, map, strip, first + row, target[strip][row], &cells,
                                    totals);
            if ((strip + 1) * GV_LANES % side == 0 || strip + 1 == map->strips)
                gv_cells_close(&cells, totals, side);
        }
    }
}

/* Maps the evidence for a fit over a box. Returns the mean square, in px², of the motion that the fit misses:
 * what shifts of its cells would explain of the residual, beyond what they explain of any noise. */
GV_APART float gv_evidence_gather(const gv_problem *problem, const gv_fit *fit, gv_rectangle box,
                                  gv_evidence *map) {
    int longest = gv_max(box.width, box.height);
    map->box = box;
    map->stride = gv_div_up(longest, GV_MAP_SIDE);
    map->width = gv_div_up(box.width, map->stride);
    map->strips = gv_div_up(map->width, GV_LANES);
    map->height = gv_div_up(box.height, map->stride);
    for (int strip = 0; strip < map->strips; strip++)
        for (int row = 0; row < map->height; row++)
            map->rows[strip][row] = gv_lane_all(0);
    /* Large cells tell motion from noise better, but a fit that is curved, or has few of them, leaves its
     * misfit within them. */
    int side =
        fit->terms == GV_AFFINE_TERMS && !gv_cut_exists(&fit->cut) && longest > 22 * map->stride ? 8 : 4;
    gv_cell_totals totals = {};
    for (int channel = 0; channel < problem->track->channels; channel++) {
        const gv_fit_reader reader = gv_fit_reader_of(problem, fit, channel);

        /* A lone group samples all its rows at once, in longer runs. */
        int band = gv_team_size() > 1 ? side : GV_MAP_SIDE;
        for (int top = band * gv_team_rank(); top < map->height; top += band * gv_team_size())
            gv_evidence_add_band(problem, fit, &reader, map, top, gv_min(band, map->height - top), side,
                                 &totals);
    }
    for (int strip = 0; strip < map->strips; strip++)
        gv_team_pool(map->rows[strip], map->height, side);
    enum { COUNT, WEIGHT, TOTAL, EXPLAINED, SLOPES, SUMS };
    float sums[SUMS] = {gv_lane_sum(totals.count), gv_lane_sum(totals.weight), gv_lane_sum(totals.total),
                        gv_lane_sum(totals.explained), gv_lane_sum(totals.slopes)};
    gv_team_add(sums, SUMS);
    float area = fmaxf(gv_quotient(gv_noise_area(problem), (float)(map->stride * map->stride)), 1);
    float within = 1 - gv_quotient(0.35F * (gv_root(area) - 1), (float)side); /* of that area, in one cell */
    float freedoms = fmaxf(2 * sums[COUNT] - (float)(2 * fit->terms), 2);
    float by_chance = fminf(gv_quotient(freedoms * area * within * within, sums[WEIGHT]), 0.5F);
    float expected = by_chance * sums[TOTAL], excess = sums[EXPLAINED] - expected;
    float least = GV_CELL_SIGNIFICANCE * expected * gv_root(gv_quotient(2, freedoms));
    if (!(excess > least))
        return 0;
    return gv_quotient(excess - gv_quotient(least * least, excess), 0.5F * (1 - by_chance) * sums[SLOPES]);
}

GV_GROUP gv_lane gv_evidence_faded(const gv_evidence *map, int strip, int row, gv_point about, float reach) {
    gv_lane x = gv_evidence_columns(map, strip) - about.x;
    float y = (float)(map->box.y + row * map->stride) - about.y, pixels = reach * (float)map->stride;
    float fading = gv_quotient(1, pixels * pixels);
    gv_lane weight = gv_lane_max(1.0F - fading * x * x - fading * y * y, gv_lane_all(0));
    return weight * weight * map->rows[strip][row];
}

/* The evidence about a point, fading to nothing at `reach`. All three are in samples. */
GV_APART float gv_evidence_near(const gv_evidence *map, float x, float y, float reach) {
    gv_point about = {x * (float)map->stride, y * (float)map->stride};
    float middle = y - gv_quotient((float)map->box.y, (float)map->stride);
    gv_lane sum = gv_lane_all(0);
    for (int strip = 0; strip < map->strips; strip++)
        for (int row = gv_max((int)(middle - reach), 0); row < gv_min((int)(middle + reach) + 1, map->height);
             row++)
            sum += gv_evidence_faded(map, strip, row, about, reach);
    return gv_lane_sum(sum);
}

typedef struct {
    gv_lane above[GV_MAP_STRIPS][GV_MAP_SIDE + 1]; /* the faded evidence of a column's rows before each */
    gv_cut cut;
    float shed;
} gv_cut_search;

/* The evidence that a cut leaves out. */
GV_GROUP float gv_cut_loses(const gv_evidence *map, const gv_cut_search *search, gv_cut cut) {
    float slope = copysignf(fmaxf(fabsf(cut.y), 1e-5F), cut.y);
    float by_row = gv_quotient(1, slope * (float)map->stride);
    gv_lane sum = gv_lane_all(0);
    for (int strip = 0; strip < map->strips; strip++) {
        gv_lane crossing =
            by_row * (cut.distance - slope * (float)map->box.y - cut.x * gv_evidence_columns(map, strip));
        gv_lane rows =
            gv_lane_min(gv_lane_max(crossing + 1.0F, gv_lane_all(0)), gv_lane_all((float)map->height));
        gv_lane above = gv_lane_pick(search->above[strip], gv_lane_to_int(rows));
        sum += slope > 0 ? search->above[strip][map->height] - above : above;
    }
    return gv_lane_sum(sum);
}

/* Tries a cut, turned from a direction by the angle whose tangent is `turn`. */
GV_GROUP void gv_cut_try(const gv_evidence *map, gv_cut_search *best, gv_cut from, float turn,
                         float distance) {
    float scale = gv_quotient(1, gv_root(1 + turn * turn));
    gv_cut cut = {scale * (from.x - turn * from.y), scale * (from.y + turn * from.x), distance};
    float shed = -gv_cut_loses(map, best, cut);
    if (shed > best->shed)
        best->cut = cut, best->shed = shed;
}

/* The best cut near `guess`, which may be none, or else `anywhere`. None if no cut sheds enough. */
GV_APART gv_cut gv_cut_find(const gv_evidence *map, gv_cut guess, bool anywhere) {
    enum { DIRECTIONS = 8, DISTANCES = 4, ROUNDS = 4 };
    const gv_cut none = {};
    const gv_point centre = {0, 0};
    gv_cut_search best;
    best.cut = none, best.shed = -INFINITY;
    for (int strip = 0; strip < map->strips; strip++) {
        gv_lane sum = best.above[strip][0] = gv_lane_all(0);
        for (int row = 0; row < map->height; row++)
            best.above[strip][row + 1] = sum += gv_evidence_faded(map, strip, row, centre, GV_EVIDENCE_REACH);
    }
    float stride = (float)map->stride, turn = 0.2F, shift = 2 * stride;
    if (gv_cut_exists(&guess))
        gv_cut_try(map, &best, guess, 0, guess.distance);
    if (anywhere) {
        gv_cut direction = {1, 0, 0};
        for (int k = 0; k < DIRECTIONS; k++) {
            for (int i = 0; i < DISTANCES; i++)
                gv_cut_try(map, &best, direction, 0, (float)(6 * i - 5) * stride);
            gv_cut next = {(float)M_SQRT1_2 * (direction.x - direction.y),
                           (float)M_SQRT1_2 * (direction.x + direction.y), 0};
            direction = next;
        }
    }
    for (int round = 0; round < ROUNDS; round++, turn *= 0.5F, shift *= 0.5F) {
        for (int k = 0; k < 4; k++) {
            float sense = k % 2 ? -1.0F : 1.0F;
            gv_cut_try(map, &best, best.cut, k < 2 ? sense * turn : 0,
                       best.cut.distance + (k < 2 ? 0 : sense * shift));
        }
    }
    return best.shed > GV_LEAST_SHED ? best.cut : none;
}

/* Of eight places on a ring around the centre, a bit for each whose pixels do not follow the fit. */
GV_GROUP unsigned gv_ring_gaps(const gv_evidence *map) {
    enum { PROBES = 8 };
    const float ring = 11, reach = 6;
    unsigned gaps = 0;
    GV_ROLLED
    for (int k = 0; k < PROBES; k++) {
        float angle = (float)k * (float)(2 * M_PI / (double)PROBES);
        gaps |= (unsigned)(gv_evidence_near(map, ring * cosf(angle), ring * sinf(angle), reach) < 0) << k;
    }
    return gaps;
}

/* False if the ring has opposite gaps, which a crack or a strip of other material makes, and a spot does not.
 */
GV_GROUP bool gv_ring_is_closed(const gv_evidence *map) {
    unsigned gaps = gv_ring_gaps(map);
    return (gaps & gaps >> 4) == 0;
}

/* Whether the material at the centre moves with the fit: its pixels say so, or a speck hides them and all
 * around it does. Beside a cut, the nearest pixels within it speak for the centre. */
GV_GROUP bool gv_centre_belongs(const gv_evidence *map, const gv_cut *cut) {
    const float reach = 4.5F;
    float inwards = fmaxf(0.5F * reach - gv_quotient(cut->distance, (float)map->stride), 0);
    return gv_evidence_near(map, -inwards * cut->x, -inwards * cut->y, reach) >= 0 ||
           (!gv_cut_exists(cut) && gv_ring_gaps(map) == 0);
}
