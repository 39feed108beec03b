#include "compute/match/consensus.h"

#include "compute/common.h"
#include "compute/summing.h"

#include <string.h>

enum { MOST_SAMPLES = 4000, FEWEST_SAMPLES = 8, REFITS = 4, FEWEST_INLIERS = 8 };

/* The chance of never drawing a sample of inliers alone. */
constexpr double miss_chance = 1e-4;

/* How far a pair's own rough rotation may be from a transform's, in radians. */
constexpr double rotation_slack = 0.5;

typedef struct {
    double m[6];
} transform;

/* Sums over pairs from (x, y) to (u, v). */
typedef struct {
    double count, x, y, u, v, xx, xy, yy, xu, yu, xv, yv;
} moments;

static void add_pair(moments *sums, const gv_matches *pairs, int i) {
    double x = pairs->from[i].x, y = pairs->from[i].y, u = pairs->to[i].x, v = pairs->to[i].y;
    *sums = (moments){sums->count + 1,  sums->x + x,      sums->y + y,      sums->u + u,
                      sums->v + v,      sums->xx + x * x, sums->xy + x * y, sums->yy + y * y,
                      sums->xu + x * u, sums->yu + y * u, sums->xv + x * v, sums->yv + y * v};
}

/* Least squares. False if the points do not fix a transform, or it mirrors or collapses the image. */
static bool fit(const moments *sums, gv_transform_model model, transform *result) {
    double x = sums->x / sums->count, y = sums->y / sums->count, *m = result->m;
    double xx = sums->xx - x * sums->x, xy = sums->xy - x * sums->y, yy = sums->yy - y * sums->y;
    double xu = sums->xu - x * sums->u, yu = sums->yu - y * sums->u;
    double xv = sums->xv - x * sums->v, yv = sums->yv - y * sums->v;
    double spread = model == GV_TRANSFORM_SIMILARITY ? xx + yy : xx * yy - xy * xy;
    if (model == GV_TRANSFORM_SIMILARITY) {
        m[0] = m[4] = (xu + yv) / spread;
        m[3] = (xv - yu) / spread;
        m[1] = -m[3];
    } else {
        m[0] = (xu * yy - yu * xy) / spread;
        m[1] = (yu * xx - xu * xy) / spread;
        m[3] = (xv * yy - yv * xy) / spread;
        m[4] = (yv * xx - xv * xy) / spread;
    }
    m[2] = sums->u / sums->count - m[0] * x - m[1] * y;
    m[5] = sums->v / sums->count - m[3] * x - m[4] * y;
    return spread > sums->count && m[0] * m[4] - m[1] * m[3] > 1e-3;
}

GV_INLINE double squared_miss(const transform *by, const gv_matches *pairs, int i) {
    double x = pairs->from[i].x, y = pairs->from[i].y;
    double across = by->m[0] * x + by->m[1] * y + by->m[2] - pairs->to[i].x;
    double down = by->m[3] * x + by->m[4] * y + by->m[5] - pairs->to[i].y;
    return across * across + down * down;
}

static double rotation_of(const transform *by) {
    return atan2(by->m[3] - by->m[1], by->m[0] + by->m[4]);
}

static bool turns_alike(double a, double b) {
    return fabs(fabs(a - b) - G_PI) > G_PI - rotation_slack;
}

/* Each inlier scores up to 1, the more the closer it is. */
static double score(const transform *by, const gv_matches *pairs, double tolerance) {
    double limit = tolerance * tolerance, sum = 0;
    GV_SUMMING(sum)
    for (int i = 0; i < pairs->count; i++) {
        double gain = limit - squared_miss(by, pairs, i);
        sum += gain + fabs(gain);
    }
    return sum / (2 * limit);
}

static void refit(transform *by, const gv_matches *pairs, const gv_match_params *params) {
    double inliers = 0;
    for (int round = 0; round < REFITS; round++) {
        moments sums = {};
        for (int i = 0; i < pairs->count; i++)
            if (squared_miss(by, pairs, i) <= params->tolerance * params->tolerance)
                add_pair(&sums, pairs, i);
        transform better;
        if (sums.count == inliers || !fit(&sums, params->model, &better))
            return;
        inliers = sums.count;
        *by = better;
    }
}

/* False for a sample that contradicts its own pairs' rotations, which spares scoring most wrong ones. */
static bool draw(const gv_matches *pairs, gv_transform_model model, int size, uint64_t *random,
                 transform *drawn) {
    moments sums = {};
    int picks[3];
    for (int i = 0; i < size; i++) {
        *random = *random * 6364136223846793005U + 1442695040888963407U;
        picks[i] = (int)((*random >> 32) * pairs->count >> 32);
        add_pair(&sums, pairs, picks[i]);
    }
    bool plausible = fit(&sums, model, drawn);
    for (int i = 0; i < size && plausible; i++)
        plausible = turns_alike(pairs->rotation[picks[i]], rotation_of(drawn));
    return plausible;
}

static bool search(const gv_matches *pairs, const gv_match_params *params, transform *best) {
    int size = params->model == GV_TRANSFORM_SIMILARITY ? 2 : 3;
    uint64_t random = 0;
    double best_score = 0, best_drawn = 0, needed = MOST_SAMPLES;
    for (int sample = 0; sample < CLAMP(needed, FEWEST_SAMPLES, MOST_SAMPLES); sample++) {
        transform drawn;
        double drawn_score =
            draw(pairs, params->model, size, &random, &drawn) ? score(&drawn, pairs, params->tolerance) : 0;
        if (drawn_score <= best_drawn)
            continue;
        best_drawn = drawn_score;
        refit(&drawn, pairs, params);
        double refitted = score(&drawn, pairs, params->tolerance);
        if (refitted > best_score) {
            best_score = refitted;
            *best = drawn;
            needed = -log(miss_chance) / pow(best_score / pairs->count, size);
        }
    }
    return best_score > 0;
}

/* Whether many more inliers also agree on the rotation than chance would give. */
static bool mark_inliers(gv_matches *matches, uint8_t *inlier, const transform *by, double tolerance,
                         double area) {
    double rotation = rotation_of(by), squares = 0;
    int convincing = 0;
    for (int i = 0; i < matches->count; i++) {
        double miss = squared_miss(by, matches, i);
        inlier[i] = miss <= tolerance * tolerance;
        matches->inliers += inlier[i];
        squares += inlier[i] ? miss : 0;
        convincing += inlier[i] && turns_alike(matches->rotation[i], rotation);
    }
    matches->residual = sqrt(squares / matches->inliers);
    double by_chance = matches->count * fmin(G_PI * tolerance * tolerance / area, 1) * rotation_slack / G_PI;
    return convincing >= FEWEST_INLIERS + 3 * by_chance;
}

void gv_consensus_find(gv_matches *matches, uint8_t *inlier, const gv_match_params *params, double area) {
    transform best = {};
    matches->inliers = 0;
    matches->found = matches->count >= FEWEST_INLIERS && search(matches, params, &best) &&
                     mark_inliers(matches, inlier, &best, params->tolerance, area);
    for (int i = 0; i < 6; i++)
        matches->transform[i] = matches->found ? best.m[i] : NAN;
    if (!matches->found) {
        memset(inlier, 0, matches->count);
        matches->inliers = 0;
        matches->residual = NAN;
    }
}
