#include "compute/nearest/sketch.h"

#include "compute/upload.h"

gv_space gv_space_of(gv_metric metric, gv_dtype dtype, size_t bytes) {
    size_t pitch = gv_round_up(bytes, GV_SLAB_BYTES);
    return (gv_space){
        .metric = metric, .dtype = dtype, .pitch = pitch, .length = (int)(pitch / gv_dtype_size(dtype))};
}

void gv_space_add_sketches(gv_space *space, gv_queue *queue, gv_arena *arena, const double *centre,
                           double reach) {
    if (space->metric == GV_METRIC_HAMMING || (space->metric == GV_METRIC_SAD && space->dtype == GV_U8)) {
        space->sketch = space->metric == GV_METRIC_HAMMING ? GV_SKETCH_BITS : GV_SKETCH_BYTES;
        space->words = (int)(space->pitch / sizeof(uint32_t));
        space->unit = 1;
        return;
    }
    bool squared = space->metric == GV_METRIC_SSD;
    space->sketch = squared ? GV_SKETCH_BALL_PAIRS : GV_SKETCH_BOX_PAIRS;
    space->words = (int)gv_round_up(space->length / 2, GV_SLAB_WORDS);
    /* The scale's square must stay finite, and the unit allows for rounding a bound to float. */
    space->scale = (squared ? GV_SKETCH_BALL : GV_SKETCH_BOX) / fmax(reach, 1e-100);
    space->unit = (1 - 1e-6) * (squared ? (1 - GV_SKETCH_SHARE) / space->scale : 1) / space->scale;
    space->centre = gv_upload(queue, arena, centre, space->length * sizeof *centre);
}

gv_vector_set gv_vector_set_new(const gv_space *space, gv_arena *arena, uint8_t *vectors, int count) {
    gv_vector_set set = {count, vectors, nullptr, nullptr};
    if (space->sketch != GV_SKETCH_NONE) {
        size_t padded = gv_round_up(count, GV_PANEL);
        set.sketches = gv_arena_array(arena, GV_MEMORY_DEVICE, uint32_t, padded * space->words);
        set.bias = gv_arena_array(arena, GV_MEMORY_DEVICE, int32_t, padded);
    }
    return set;
}

void gv_vector_set_sketch(gv_queue *queue, const gv_space *space, const gv_vector_set *set) {
    if (space->sketch != GV_SKETCH_NONE)
        gv_queue_kernels(queue)->nearest->sketch(queue, space, set);
}
