/* What a back end provides for finding and describing keypoints. Jobs own nothing.
 *
 * Keypoints are the blobs of an image: extrema over place and scale of differences of Gaussian blurs. */
#pragma once

#include "compute/frame.h"
#include "compute/pixels.h"

G_BEGIN_DECLS

enum {
    GV_SCALES = 3, /* searched in each octave; there is one more difference at each end */
    GV_DIFFERENCES = GV_SCALES + 2,
    GV_MAX_OCTAVES = 5,
    GV_MAX_BLUR_RADIUS = 10,
    GV_DESCRIPTOR_BYTES = 128,
    GV_HEADING_SAMPLES = 32,
};

/* The blur of an octave's first image, in its own pixels. */
constexpr float GV_BASE_SIGMA = 1.6F;

/* A descriptor is a vector of this length about this middle value. */
constexpr float GV_DESCRIPTOR_LENGTH = 360.0F;
#define GV_DESCRIPTOR_MIDDLE 128

typedef struct {
    int width, height;
    int pitch; /* floats, a multiple of 32 */
} gv_plane_size;

typedef struct {
    gv_plane_size size;
    float *first;
    float *differences[GV_DIFFERENCES];
} gv_octave;

typedef struct {
    float x, y, sigma; /* in its octave's pixels */
    float strength;
    int octave, level;
} gv_keypoint;

/* Output i of an axis is the sum of `taps` inputs from first[i] on, times weights[i * taps] and on. */
typedef struct {
    int taps; /* a multiple of 4; those past the frame's edge weigh nothing */
    int *first;
    float *weights;
} gv_resampling;

typedef struct {
    gv_frame frame;
    gv_resampling across, down;
    gv_plane_size size;
    float *to;
    float *rows;    /* size.height rows as wide as the frame, */
    int rows_pitch; /* with zeros after each for the last taps */
} gv_resample_job;

typedef struct {
    gv_plane_size size;
    const float *from;
    float *to, *difference;
    float *halved; /* if not NULL, gets every other pixel of every other row of `to` */
    int halved_pitch;
    float gain; /* of the difference */
    int radius;
    float weights[GV_MAX_BLUR_RADIUS + 1]; /* from the middle outwards */
} gv_blur_job;

/* Keypoints arrive in any order. `count` goes on past the capacity. */
typedef struct {
    gv_octave octave;
    int octave_index;
    gv_keypoint *found;
    int *count;
    int capacity;
} gv_detect_job;

typedef struct {
    float x, y; /* from a keypoint, in sigmas */
} gv_offset;

typedef struct {
    gv_octave octaves[GV_MAX_OCTAVES];
    gv_offset around[GV_HEADING_SAMPLES], pattern[GV_DESCRIPTOR_BYTES];
    const gv_keypoint *keypoints;
    uint8_t *descriptors;
    float *headings; /* radians */
} gv_describe_job;

struct gv_feature_kernels {
    void (*resample)(gv_queue *queue, const gv_resample_job *job);
    void (*blur)(gv_queue *queue, const gv_blur_job *job);
    void (*detect)(gv_queue *queue, const gv_detect_job *job);
    void (*describe)(gv_queue *queue, const gv_describe_job *job, int count);
};

G_END_DECLS
