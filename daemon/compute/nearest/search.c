#include "compute/nearest/sketch.h"

/* Up to here a float holds any bound over bytes or bits exactly, and sums in float keep most of their bits.
 */
enum { LONGEST_SKETCH = 1 << 16 };

gv_space gv_space_of(gv_metric metric, gv_dtype dtype, size_t bytes) {
    size_t pitch = gv_round_up(bytes, GV_SLAB_BYTES);
    return (gv_space){
        .metric = metric, .dtype = dtype, .pitch = pitch, .length = (int)(pitch / gv_dtype_size(dtype))};
}

void gv_space_add_sketches(gv_space *space, gv_queue *queue, gv_arena *arena, const double *centre,
                           double radius) {
    if (space->length > LONGEST_SKETCH)
        return;
    if (space->metric == GV_METRIC_HAMMING || (space->metric == GV_METRIC_SAD && space->dtype == GV_U8)) {
        space->sketch = space->metric == GV_METRIC_HAMMING ? GV_SKETCH_BITS : GV_SKETCH_BYTES;
        space->words = (int)(space->pitch / sizeof(uint32_t));
        space->unit = 1;
        return;
    }
    bool squared = space->metric == GV_METRIC_SSD;
    space->sketch = squared ? GV_SKETCH_PAIRS : GV_SKETCH_FLOATS;
    space->words = (int)gv_round_up(squared ? space->length / 2 : space->length, GV_SLAB_WORDS);
    /* A power of two, so that scaling rounds nothing; its square must stay finite. */
    space->scale = exp2(floor(log2(GV_SKETCH_RADIUS / fmax(radius, 1e-100))));
    double summing_error = (space->length + 4) * 0x1p-22;
    space->unit = squared ? (1 - GV_SKETCH_SHARE) * (1 - 1e-9) / (space->scale * space->scale)
                          : (1 - summing_error) / space->scale;
    space->centre = gv_arena_array(arena, GV_MEMORY_DEVICE, double, space->length);
    if (space->centre)
        gv_queue_copy(queue, space->centre, centre, space->length * sizeof(double));
}

gv_vector_set gv_vector_set_new(const gv_space *space, gv_arena *arena, int count) {
    gv_vector_set set = {count, gv_arena_alloc(arena, GV_MEMORY_DEVICE, space->pitch * count), NULL, NULL};
    if (space->sketch != GV_SKETCH_NONE) {
        size_t padded = gv_round_up(count, GV_PANEL);
        set.sketches = gv_arena_array(arena, GV_MEMORY_DEVICE, uint32_t, padded * space->words);
        set.bias = gv_arena_array(arena, GV_MEMORY_DEVICE, float, padded);
    }
    return set;
}

void gv_vector_set_sketch(gv_queue *queue, const gv_space *space, const gv_vector_set *set) {
    if (space->sketch != GV_SKETCH_NONE)
        gv_queue_kernels(queue)->nearest->sketch(queue, space, set);
}
