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

GV_INLINE double ball_scale(const gv_space *space, const uint8_t *row, gv_dtype dtype) {
    double squared_reach = 0;
    GV_SUMMING(squared_reach)
    for (int i = 0; i < space->length; i++) {
        double offset = gv_sketch_offset(space, row, i, dtype);
        squared_reach += offset * offset;
    }
    return gv_sketch_ball_scale(space, squared_reach);
}

GV_INLINE int32_t round_vector(const sketch_job *job, int vector, const uint8_t *row, gv_dtype dtype,
                               bool squared) {
    const gv_space *space = job->space;
    double scale = squared ? ball_scale(space, row, dtype) : space->scale, size = 0, change = 0;
    for (int first = 0; first < space->length; first += PIECE) {
        int32_t wholes[PIECE];
        int16_t rounded[PIECE];
        int count = gv_min(PIECE, space->length - first);
        GV_SUMMING(size, change)
        for (int i = 0; i < count; i++) {
            double offset = gv_sketch_offset(space, row, first + i, dtype);
            double value = squared ? offset * scale : gv_sketch_in_box(offset, scale);
            wholes[i] = (int32_t)(value + copysign(0.5, value));
            size += squared ? (double)wholes[i] * wholes[i] : wholes[i];
            change += squared ? (value - wholes[i]) * (value - wholes[i]) : fabs(value - wholes[i]);
        }
        for (int i = 0; i < count; i++)
            rounded[i] = (int16_t)wholes[i];
        scatter(job, vector, first / 2, rounded, count / 2);
    }
    return squared ? gv_sketch_ssd_bias(size, change, 0) : gv_sketch_sad_bias(size, change);
}

GV_INLINE int32_t sketch_rounded(const sketch_job *job, int vector, const uint8_t *row, gv_dtype dtype) {
    return job->space->sketch == GV_SKETCH_BALL_PAIRS ? round_vector(job, vector, row, dtype, true)
                                                      : round_vector(job, vector, row, dtype, false);
}

static int32_t sketch_exact(const sketch_job *job, int vector, const uint8_t *row) {
    int32_t bias = 0;
    scatter(job, vector, 0, row, job->space->words);
    if (job->space->sketch == GV_SKETCH_BYTES)
        for (int i = 0; i < job->space->length; i++)
            bias -= row[i];
    return bias;
}

static void sketch_panels(const void *context, int begin, int end, int) {
    const sketch_job *job = context;
    const gv_space *space = job->space;
    for (int vector = begin * GV_PANEL; vector < end * GV_PANEL; vector++) {
        const uint8_t *row = job->set->vectors + space->pitch * gv_min(vector, job->set->count - 1);
        int32_t *bias = &job->set->bias[vector];
        if (gv_sketch_is_exact(space->sketch))
            *bias = sketch_exact(job, vector, row);
        else if (space->dtype == GV_U8)
            *bias = sketch_rounded(job, vector, row, GV_U8);
        else if (space->dtype == GV_F32)
            *bias = sketch_rounded(job, vector, row, GV_F32);
        else if (space->dtype == GV_F64)
            *bias = sketch_rounded(job, vector, row, GV_F64);
        else
            *bias = sketch_rounded(job, vector, row, space->dtype == GV_U16 ? GV_U16 : GV_U32);
    }
}

void GV_ISA_NAME(gv_cpu_sketch)(gv_queue *queue, const gv_space *space, const gv_vector_set *set) {
    gv_cpu_parallel(queue, gv_div_up(set->count, GV_PANEL),
                    gv_div_up(WORDS_PER_TASK, GV_PANEL * space->words), sketch_panels,
                    &(sketch_job){space, set});
}
