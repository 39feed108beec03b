/* The mathematics of one keypoint, on both back ends. */
#pragma once

#include "compute/match/features.h"
#include "compute/summing.h"

/* No keypoint lies nearer than this to an octave's edge, where blurring sees the edge repeated. */
enum { GV_KEYPOINT_MARGIN = 5 };

/* Whether the value at `at` is further from zero than its 26 neighbours. Of equals the first counts. */
GV_INLINE bool gv_is_extremum(const gv_octave *octave, int level, size_t at) {
    float centre = octave->differences[level][at], sign = centre > 0 ? 1 : -1;
    GV_UNROLL
    for (int step = 0; step < 3; step++) {
        const float *plane = octave->differences[level + (step == 2 ? -1 : step)] + at;
        bool beaten = false;
        GV_UNROLL
        for (int i = 0; i < 9; i++) {
            float lead = sign * (centre - plane[(i / 3 - 1) * octave->size.pitch + i % 3 - 1]);
            bool earlier = step == 2 || (step == 0 && i < 4);
            beaten |= earlier ? !(lead > 0) : !(lead >= 0);
        }
        if (beaten)
            return false;
    }
    return true;
}

/* Fits a quadratic about an extremum. False for a ridge, which cannot be placed along its length. */
GV_INLINE bool gv_keypoint_refine(const gv_octave *octave, int level, int x, int y, gv_keypoint *keypoint) {
    const float most_elongated = 12; /* trace^2 / determinant, for curvatures of 10 to 1 */
    int row = octave->size.pitch;
    size_t at = (size_t)y * row + x;
    const float *below = octave->differences[level - 1] + at, *here = octave->differences[level] + at,
                *above = octave->differences[level + 1] + at;
    float unit = 1 / here[0];
    float gx = unit * (here[1] - here[-1]) / 2, gy = unit * (here[row] - here[-row]) / 2;
    float gs = unit * (above[0] - below[0]) / 2, ss = unit * (above[0] + below[0]) - 2;
    float xx = unit * (here[1] + here[-1]) - 2, yy = unit * (here[row] + here[-row]) - 2;
    float xy = unit * (here[row + 1] - here[row - 1] - here[1 - row] + here[-1 - row]) / 4;
    float xs = unit * (above[1] - above[-1] - below[1] + below[-1]) / 4;
    float ys = unit * (above[row] - above[-row] - below[row] + below[-row]) / 4;
    float flat = xx * yy - xy * xy;
    if (!((xx + yy) * (xx + yy) < most_elongated * flat))
        return false;
    /* The place is eliminated first: it is linear in the step in scale, which may then be held in bounds. */
    float x0 = (xy * gy - yy * gx) / flat, x1 = (xy * ys - yy * xs) / flat;
    float y0 = (xy * gx - xx * gy) / flat, y1 = (xy * xs - xx * ys) / flat;
    float ds = fminf(fmaxf(-(gs + xs * x0 + ys * y0) / fminf(ss + xs * x1 + ys * y1, -1e-6f), -1), 1);
    float dx = x0 + x1 * ds, dy = y0 + y1 * ds;
    keypoint->x = (float)x + dx;
    keypoint->y = (float)y + dy;
    keypoint->sigma = GV_BASE_SIGMA * exp2f(((float)level + ds) / (float)GV_SCALES);
    keypoint->strength = fabsf(here[0]);
    keypoint->level = level;
    return fabsf(dx) < 2 && fabsf(dy) < 2;
}

/* Adds the keypoint at this pixel, if there is one. */
GV_INLINE void gv_keypoint_detect(const gv_detect_job *job, int level, int x, int y) {
    const float rounding = 1e-5f; /* a flat image has extrema too, made of this much of its brightness */
    const gv_octave *octave = &job->octave;
    size_t at = (size_t)y * octave->size.pitch + x;
    gv_keypoint keypoint;
    if (!gv_is_extremum(octave, level, at) || !gv_keypoint_refine(octave, level, x, y, &keypoint) ||
        !(keypoint.strength > rounding * fabsf(octave->first[at])))
        return;
    keypoint.octave = job->octave_index;
#ifdef __CUDA_ARCH__
    int slot = atomicAdd(job->count, 1);
#else
    int slot = __atomic_fetch_add(job->count, 1, __ATOMIC_RELAXED);
#endif
    if (slot < job->capacity)
        job->found[slot] = keypoint;
}

/* Bilinear, as a share of the keypoint's strength. Zero, the mean of a difference, stands in for what is
 * outside the image or not a number. */
GV_INLINE float gv_keypoint_sample(const float *plane, gv_plane_size size, gv_keypoint keypoint, float dx,
                                   float dy) {
    float x = keypoint.x + keypoint.sigma * dx, y = keypoint.y + keypoint.sigma * dy;
    int left = gv_clamp((int)x, 0, size.width - 2), top = gv_clamp((int)y, 0, size.height - 2);
    int at = top * size.pitch + left;
    float across = x - (float)left, down = y - (float)top;
    float upper = plane[at] + across * (plane[at + 1] - plane[at]);
    float lower = plane[at + size.pitch] + across * (plane[at + size.pitch + 1] - plane[at + size.pitch]);
    float value = (upper + down * (lower - upper)) / keypoint.strength;
    bool usable = (fabsf(across - 0.5f) <= 0.5f) & (fabsf(down - 0.5f) <= 0.5f) & (fabsf(value) < 1e6f);
    return usable ? value : 0;
}

/* A keypoint is described by one thread of the CPU, or by a warp whose members take turns at its samples. */
#ifdef __CUDA_ARCH__
#define GV_TEAM 32
#define gv_team_sum gv_warp_sum
#else
#define GV_TEAM 1
#define gv_team_sum
#endif

/* The heading points to the brighter side of a ring about the blob. The descriptor is the neighbourhood
 * itself, band-passed, turned to that heading and normalised, so that distance between descriptors is
 * correlation: speckle has no edges or corners for gradient histograms to tell apart. */
GV_INLINE void gv_keypoint_describe(const gv_describe_job *job, int index, int member) {
    gv_keypoint keypoint = job->keypoints[index];
    gv_plane_size size = job->octaves[keypoint.octave].size;
    const float *plane = job->octaves[keypoint.octave].differences[keypoint.level];
    float east = 0, south = 0;
    GV_SUMMING(east, south)
    for (int i = member; i < GV_HEADING_SAMPLES; i += GV_TEAM) {
        float value = gv_keypoint_sample(plane, size, keypoint, job->around[i].x, job->around[i].y);
        east += value * job->around[i].x;
        south += value * job->around[i].y;
    }
    float heading = atan2f(gv_team_sum(south), gv_team_sum(east)), cosine = cosf(heading),
          sine = sinf(heading);
    float values[GV_DESCRIPTOR_BYTES / GV_TEAM], energy = 1e-20f;
    GV_SUMMING(energy)
    for (int i = 0; i < GV_DESCRIPTOR_BYTES / GV_TEAM; i++) {
        gv_offset at = job->pattern[i * GV_TEAM + member];
        values[i] = gv_keypoint_sample(plane, size, keypoint, cosine * at.x - sine * at.y,
                                       sine * at.x + cosine * at.y);
        energy += values[i] * values[i];
    }
    float gain = GV_DESCRIPTOR_LENGTH / sqrtf(gv_team_sum(energy));
    uint8_t *descriptor = job->descriptors + (size_t)index * GV_DESCRIPTOR_BYTES;
    for (int i = 0; i < GV_DESCRIPTOR_BYTES / GV_TEAM; i++)
        descriptor[i * GV_TEAM + member] =
            (uint8_t)gv_clamp((int)(gain * values[i] + (GV_DESCRIPTOR_MIDDLE + 0.5f)), 0, UINT8_MAX);
    if (member == 0)
        job->headings[index] = heading;
}
