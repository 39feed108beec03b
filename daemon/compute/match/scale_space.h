/* A frame's differences of Gaussians, octave by octave. The arena owns its memory; one thread at a time. */
#pragma once

#include "compute/match/features.h"

typedef struct {
    double step;      /* frame pixels from one pixel of the first octave to the next; both start at (0, 0) */
    int octave_count; /* 0 for a frame too small to hold a keypoint */
    gv_octave octaves[GV_MAX_OCTAVES];
    gv_resample_job resample;
    float *blurred[2];
} gv_scale_space;

/* Chooses the finest scale so that speckle yields about this many keypoints. Check the arena afterwards. */
void gv_scale_space_init(gv_scale_space *space, gv_queue *queue, gv_arena *arena, const gv_frame_shape *shape,
                         int keypoints);

/* Queues the work. */
void gv_scale_space_build(gv_scale_space *space, gv_queue *queue, const gv_frame *frame);
