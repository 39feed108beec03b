/* What each subset has made of the specimen: its size from the reference's texture, and its form from the
 * motion. */
#pragma once

#include "compute/dic/kernel/warp.h"

typedef enum : uint8_t {
    GV_TEXTURE_NONE,
    GV_TEXTURE_AREA,  /* fixes a whole affine warp */
    GV_TEXTURE_CROSS, /* this and the rest are marks, for gauges: it fixes a shift and a turn */
    GV_TEXTURE_DOT,   /* a shift */
    GV_TEXTURE_LINE,  /* a shift across it, and a turn */
} gv_texture_kind;

/* Settled with the reference. */
typedef struct {
    gv_point centre, normal; /* of a mark: where it lies from the patch's centre, and a line's normal */
    float rival;         /* the ZNCC of the reference with itself one pitch away; 0 unless it is periodic */
    float noise_part;    /* of the roughness that is likely to be noise, and not fine speckle; 0 until it is
                            needed */
    float level, slopes; /* at the usual size: its mean, and its gradient energy a pixel */
    uint8_t half;        /* half the subset's side */
    uint8_t room;        /* the most that the region lets `half` grow to */
    uint8_t fallback;    /* the `half` to go back to if growing does not help; 0 for none */
    gv_texture_kind kind;
    bool settled, hollow;
    bool ample;           /* the usual size is more than enough */
    bool textured, crisp; /* at the usual size: its gradients are more than noise; and far more */
} gv_texture;

/* Keeps the pixels whose offset from the centre, along (x, y), is at most `distance`. All zero keeps all. */
typedef struct {
    float x, y, distance;
} gv_cut;

/* A verdict on a subset's form is looked at again once its residual has risen by this factor. Noise alone
 * varies it by 6%. */
constexpr float GV_CLEARED_UNTIL = 1.12F;

/* An uncertainty is at least what the subsets around disagree by, over this. Higher lets a point on a flake
 * claim too much; lower overstates the error in a neck. */
constexpr float GV_MISS_OVER_CLAIM = 2.5F;

/* All zero is a plain subset. */
typedef struct {
    gv_cut cut;
    float bend[2 * (GV_QUADRATIC_TERMS - GV_AFFINE_TERMS)]; /* the second-order terms of its last match */
    float variance, doubt; /* when the forms were last compared: the match's own, and what the others added */
    float misfit;          /* the motion that it missed then */
    float cleared;         /* its residual then */
    float brightest; /* of the template's values that are believed, when the light has clipped it; else 0 */
    float scale;     /* of the residual, where it is `strict`: kept clear of an obstacle */
    uint8_t half;
    bool curved, strict;
    bool even;        /* its misfit was found alike all around: it is in the paint */
    bool adapted;     /* only the adaptive solver can match it */
    uint8_t rest;     /* frames until the last verdict is looked at again */
    uint8_t failures; /* frames in a row on which the adaptive solver failed */

    uint8_t turn;     /* counts the frames on which it is lost in view */
    bool at_rim;      /* and it has a neighbour that is not */
    uint8_t verdicts; /* searches in a row that found the same form */

    /* Within a frame. */
    uint8_t tries;       /* of the adaptive solver, that failed */
    uint8_t refusals;    /* its searches from a true match, which another seed would only repeat */
    bool attempted;      /* the plain solver has tried it since the adaptive one last did */
    bool checked;        /* the present match has been screened, or adapted */
    float gain, offset;  /* of the plain match: the target over the template */
    float bias;          /* see gv_bias_around */
    uint8_t half_around; /* the mean size of its neighbours, where their misfit is even */
    bool suspect;        /* it goes to the adaptive solver, */
    bool again;          /* for the second time, having followed a flake; */
    bool amid_even;      /* most of its neighbours' misfit is even */
    bool bent;           /* and its neighbours show curvature */
    bool seeded;         /* its seed, or its match unless it is a suspect, can start a neighbour */
    uint8_t put_off;     /* 1 or 2: the pass of the adaptive solver that waits for a team */
    bool rescued;        /* the adaptive solver has just found what the plain one had lost */
} gv_subset;

GV_INLINE bool gv_cut_exists(const gv_cut *cut) {
    return cut->x != 0 || cut->y != 0;
}

GV_INLINE bool gv_is_mark(gv_texture_kind kind) {
    return kind >= GV_TEXTURE_CROSS;
}

GV_INLINE gv_rectangle gv_square(int half) {
    gv_rectangle square = {-half, -half, 2 * half + 1, 2 * half + 1};
    return square;
}

/* Sizes go 31, 45, 63, 91, 127: each has twice the pixels of the last. */
GV_INLINE int gv_next_half(int half) {
    return gv_min((int)(1.4143F * ((float)half + 0.5F) + 0.1F), GV_MOST_GROWN / 2);
}
