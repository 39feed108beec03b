#include "compute/match/scale_space.h"

#include "compute/upload.h"

enum { PITCH_FLOATS = 32, SMALLEST_OCTAVE = 24 };

/* Speckle has a blob in 100 to 200 pixels of the first octave. A surplus lets the selection spread them. */
constexpr double pixels_per_keypoint = 220;

/* Any finer, and the first blur is too narrow to interpolate between the frame's pixels. */
constexpr double finest_step = 0.5;

/* Differences are weighted by this power of their scale. Unweighted, speckle much finer than the first scale
 * fades steadily from scale to scale, and has few extrema among them. */
constexpr float scale_emphasis = 0.5f;

static gv_plane_size plane_size(int width, int height) {
    return (gv_plane_size){width, height, (int)gv_round_up(width, PITCH_FLOATS)};
}

static float *plane_new(gv_arena *arena, gv_plane_size size) {
    return gv_arena_array(arena, GV_MEMORY_DEVICE, float, (size_t)size.pitch *size.height);
}

/* One Gaussian both blurs to the first scale and changes the pixel size. */
static gv_resampling resampling_new(gv_queue *queue, gv_arena *arena, int inputs, int outputs, double step) {
    double sigma = GV_BASE_SIGMA * step;
    int taps = (int)gv_round_up((size_t)ceil(6 * sigma), 4);
    g_autofree int *first = g_new(int, outputs);
    g_autofree float *weights = g_new0(float, (size_t)outputs *taps);
    for (int i = 0; i < outputs; i++) {
        float *row = weights + (size_t)i * taps, sum = 0;
        first[i] = gv_max((int)(i * step) + 1 - taps / 2, 0);
        for (int tap = 0; tap < taps && first[i] + tap < inputs; tap++)
            sum += row[tap] = (float)exp(-0.5 * pow((first[i] + tap - i * step) / sigma, 2));
        for (int tap = 0; tap < taps; tap++)
            row[tap] /= sum;
    }
    return (gv_resampling){taps, gv_upload(queue, arena, first, sizeof *first * outputs),
                           gv_upload(queue, arena, weights, sizeof *weights * outputs * taps)};
}

void gv_scale_space_init(gv_scale_space *space, gv_queue *queue, gv_arena *arena, const gv_frame_shape *shape,
                         int keypoints) {
    double even_step = sqrt((double)shape->width * shape->height / (pixels_per_keypoint * keypoints));
    double coarsest_step = MIN(shape->width, shape->height) / (2.0 * SMALLEST_OCTAVE);
    *space = (gv_scale_space){.step = fmax(fmin(even_step, coarsest_step), finest_step)};
    gv_plane_size full =
        plane_size((int)((shape->width - 1) / space->step) + 1, (int)((shape->height - 1) / space->step) + 1);
    for (gv_plane_size size = full;
         space->octave_count < GV_MAX_OCTAVES && MIN(size.width, size.height) >= SMALLEST_OCTAVE;
         size = plane_size((size.width + 1) / 2, (size.height + 1) / 2)) {
        gv_octave *octave = &space->octaves[space->octave_count++];
        *octave = (gv_octave){.size = size, .first = plane_new(arena, size)};
        for (int level = 0; level < GV_DIFFERENCES; level++)
            octave->differences[level] = plane_new(arena, size);
    }
    for (int i = 0; i < 2; i++)
        space->blurred[i] = plane_new(arena, full);
    gv_resample_job *job = &space->resample;
    job->across = resampling_new(queue, arena, shape->width, full.width, space->step);
    job->down = resampling_new(queue, arena, shape->height, full.height, space->step);
    job->size = full;
    job->to = space->octaves[0].first;
    gv_plane_size rows = plane_size(shape->width + job->across.taps, full.height);
    job->rows = plane_new(arena, rows);
    job->rows_pitch = rows.pitch;
}

/* What takes the image of this level to the next. */
static void set_blur(gv_blur_job *job, int level) {
    float sigma = GV_BASE_SIGMA * exp2f((float)level / GV_SCALES) * sqrtf(exp2f(2.0f / GV_SCALES) - 1),
          sum = -1;
    job->radius = (int)ceilf(3 * sigma);
    for (int i = 0; i <= job->radius; i++) {
        job->weights[i] = expf(-0.5f * (float)(i * i) / (sigma * sigma));
        sum += 2 * job->weights[i];
    }
    for (int i = 0; i <= job->radius; i++)
        job->weights[i] /= sum;
}

void gv_scale_space_build(gv_scale_space *space, gv_queue *queue, const gv_frame *frame) {
    const struct gv_feature_kernels *kernels = gv_queue_kernels(queue)->feature;
    space->resample.frame = *frame;
    if (space->octave_count > 0)
        kernels->resample(queue, &space->resample);
    for (int index = 0; index < space->octave_count; index++) {
        const gv_octave *octave = &space->octaves[index];
        for (int level = 0; level < GV_DIFFERENCES; level++) {
            gv_blur_job job = {.size = octave->size,
                               .from = level == 0 ? octave->first : space->blurred[(level - 1) % 2],
                               .to = space->blurred[level % 2],
                               .difference = octave->differences[level]};
            if (level + 1 == GV_SCALES && index + 1 < space->octave_count) {
                job.halved = octave[1].first;
                job.halved_pitch = octave[1].size.pitch;
            }
            job.gain = exp2f(scale_emphasis * ((float)index + (float)level / GV_SCALES));
            set_blur(&job, level);
            kernels->blur(queue, &job);
        }
    }
}
