/* Sketches on the CPU: panels interleave their vectors word by word, and pairs are 16-bit integers. */
#include "compute/nearest/sketch.h"
#include "cpu/cpu.h"

/* Elements are rounded this many at a time. */
enum { PIECE = 256, WORDS_PER_TASK = 1 << 16 };

typedef struct {
    const gv_space *space;
    const gv_vector_set *set;
} sketch_job;

static void scatter(const sketch_job *job, int vector, int first_word, const void *words, int count) {
    uint32_t *to = job->set->sketches + gv_sketch_index(job->space, vector, first_word, 1);
    for (size_t i = 0; i < (size_t)count; i++)
        memcpy(to + i * GV_PANEL, (const char *)words + i * sizeof *to, sizeof *to);
}

GV_INLINE float sketch_pairs(const sketch_job *job, int vector, const uint8_t *row, gv_dtype dtype) {
    const gv_space *space = job->space;
    double length = 0, change = 0;
    for (int first = 0; first < space->length; first += PIECE) {
        int16_t rounded[PIECE];
        int count = gv_min(PIECE, space->length - first);
        GV_SUMMING(length, change)
        for (int i = 0; i < count; i++) {
            double value = gv_sketch_element(space, row, first + i, dtype);
            double whole = (int)(value + copysign(0.5, value));
            rounded[i] = (int16_t)(int)whole;
            length += whole * whole;
            change += (value - whole) * (value - whole);
        }
        scatter(job, vector, first / 2, rounded, count / 2);
    }
    return gv_sketch_ssd_bias(length, change, 0);
}

GV_INLINE float sketch_floats(const sketch_job *job, int vector, const uint8_t *row, gv_dtype dtype) {
    const gv_space *space = job->space;
    double sum = 0;
    for (int first = 0; first < space->length; first += PIECE) {
        float rounded[PIECE];
        int count = gv_min(PIECE, space->length - first);
        GV_SUMMING(sum)
        for (int i = 0; i < count; i++) {
            double value = gv_sketch_element(space, row, first + i, dtype);
            rounded[i] = (float)value;
            sum += fabs(value);
        }
        scatter(job, vector, first, rounded, count);
    }
    return gv_sketch_sad_bias(sum);
}

GV_INLINE float sketch_rounded(const sketch_job *job, int vector, const uint8_t *row, gv_dtype dtype) {
    return job->space->sketch == GV_SKETCH_PAIRS ? sketch_pairs(job, vector, row, dtype)
                                                 : sketch_floats(job, vector, row, dtype);
}

static void sketch_panels(const void *context, int begin, int end, G_GNUC_UNUSED int worker) {
    const sketch_job *job = context;
    const gv_space *space = job->space;
    for (int vector = begin * GV_PANEL; vector < end * GV_PANEL; vector++) {
        const uint8_t *row = job->set->vectors + space->pitch * gv_min(vector, job->set->count - 1);
        float *bias = &job->set->bias[vector];
        if (gv_sketch_is_exact(space->sketch))
            scatter(job, vector, 0, row, space->words);
        else if (space->dtype == GV_U8)
            *bias = sketch_rounded(job, vector, row, GV_U8);
        else if (space->dtype == GV_F32)
            *bias = sketch_rounded(job, vector, row, GV_F32);
        else
            *bias = sketch_rounded(job, vector, row, space->dtype);
    }
}

void GV_ISA_NAME(gv_cpu_sketch)(gv_queue *queue, const gv_space *space, const gv_vector_set *set) {
    gv_cpu_parallel(queue, gv_div_up(set->count, GV_PANEL),
                    gv_div_up(WORDS_PER_TASK, GV_PANEL * space->words), sketch_panels,
                    &(sketch_job){space, set});
}
