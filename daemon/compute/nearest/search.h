/* The search over vectors that are already in a back end's memory. The caller's arena owns all of it.
 *
 * Each vector gets a sketch: a cheap form from which a fast kernel gives a number that the true distance of a
 * pair cannot be below. Only pairs that this bound does not rule out are measured exactly. A poor sketch thus
 * costs time, never correctness. */
#pragma once

#include "compute/nearest/distance.h"

G_BEGIN_DECLS

/* Vectors are padded with zeros to whole slabs; sketches are stored in panels of vectors. */
enum { GV_SLAB_BYTES = 32, GV_SLAB_WORDS = 8, GV_PANEL = 16 };

/* Up to this length a float holds any bound over bytes or bits exactly, and 31 bits hold any other. */
enum { GV_LONGEST_SKETCH = 1 << 16 };

/* What the 32-bit words of a sketch hold. */
typedef enum {
    GV_SKETCH_NONE,       /* every pair is measured */
    GV_SKETCH_BITS,       /* Hamming: the vector itself */
    GV_SKETCH_BYTES,      /* SAD of bytes: the vector itself */
    GV_SKETCH_BOX_PAIRS,  /* other SAD: two elements, centred, scaled and rounded to 16 bits */
    GV_SKETCH_BALL_PAIRS, /* SSD: the same, for a matrix product */
} gv_sketch_kind;

typedef struct {
    gv_metric metric;
    gv_dtype dtype; /* one of GV_EACH_SPACE */
    size_t pitch;   /* bytes of a padded vector */
    int length;     /* its elements */
    gv_sketch_kind sketch;
    int words;      /* of a sketch, in whole slabs */
    double *centre; /* [length] */
    double scale;
    double unit; /* a distance is at least its bound times this */
} gv_space;

typedef struct {
    int count;
    uint8_t *vectors;
    uint32_t *sketches; /* in whole panels, the last vector repeated */
    int32_t *bias;      /* each vector's own term in its bounds */
} gv_vector_set;

typedef struct {
    gv_space space;
    gv_vector_set query, train;
    int k;
    int64_t *index;        /* [queries, k] */
    gv_distance *distance; /* [queries, k], or [queries, train] for the matrix */
    void *scratch;
    size_t scratch_bytes;
} gv_search_job;

struct gv_nearest_kernels {
    /* Enough for any search of at most these counts. */
    size_t (*scratch_bytes)(const gv_backend *backend, int queries, int train, int k);
    void (*sketch)(gv_queue *queue, const gv_space *space, const gv_vector_set *set);
    void (*search)(gv_queue *queue, const gv_search_job *job);
    void (*matrix)(gv_queue *queue, const gv_search_job *job);
};

/* A space for vectors of this many bytes, without sketches. */
gv_space gv_space_of(gv_metric metric, gv_dtype dtype, size_t bytes);

/* Gives the space sketches; its length is at most GV_LONGEST_SKETCH. They serve best within `reach` of
 * `centre`: in length for SSD, in each element for SAD. The centre is in host memory, and is not needed for
 * bits. */
void gv_space_add_sketches(gv_space *space, gv_queue *queue, gv_arena *arena, const double *centre,
                           double reach);

/* Makes room for the sketches of these vectors, which are in device memory. */
gv_vector_set gv_vector_set_new(const gv_space *space, gv_arena *arena, uint8_t *vectors, int count);

/* Queues the making of the set's sketches, if the space has any. */
void gv_vector_set_sketch(gv_queue *queue, const gv_space *space, const gv_vector_set *set);

G_END_DECLS
