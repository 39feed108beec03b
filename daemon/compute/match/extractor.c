#include "compute/match/extractor.h"

/* A chessboard at the finest scale, the densest pattern there is, has a blob in about 20 pixels. */
enum { PIXELS_PER_CANDIDATE = 12 };

/* In sigmas. A wider descriptor tells more blobs apart, but needs a truer heading and scale. */
constexpr double heading_radius = 3.2;
constexpr double descriptor_radius = 8;

static gv_offset polar(double radius, double angle) {
    return (gv_offset){(float)(radius * cos(angle)), (float)(radius * sin(angle))};
}

/* The descriptor's samples cover a disc evenly, as a sunflower's seeds do. */
static void lay_out_samples(gv_describe_job *job) {
    const double golden_angle = G_PI * (3 - sqrt(5));
    for (int i = 0; i < GV_HEADING_SAMPLES; i++)
        job->around[i] = polar(heading_radius, 2 * G_PI * i / GV_HEADING_SAMPLES);
    for (int i = 0; i < GV_DESCRIPTOR_BYTES; i++)
        job->pattern[i] = polar(descriptor_radius * sqrt((i + 1.0) / GV_DESCRIPTOR_BYTES), golden_angle * i);
}

static gv_space descriptor_space(gv_queue *queue, gv_arena *arena) {
    double centre[GV_DESCRIPTOR_BYTES];
    for (int i = 0; i < GV_DESCRIPTOR_BYTES; i++)
        centre[i] = GV_DESCRIPTOR_MIDDLE;
    gv_space space = gv_space_of(GV_METRIC_SSD, GV_U8, GV_DESCRIPTOR_BYTES);
    gv_space_add_sketches(&space, queue, arena, centre, GV_DESCRIPTOR_LENGTH + sqrt(GV_DESCRIPTOR_BYTES));
    return space;
}

void gv_extractor_init(gv_extractor *extractor, gv_queue *queue, gv_arena *arena, const gv_frame_shape *shape,
                       int keypoints) {
    extractor->space = descriptor_space(queue, arena);
    gv_scale_space_init(&extractor->scales, queue, arena, shape, keypoints);
    gv_plane_size size = extractor->scales.resample.size;
    int capacity = size.width * size.height / PIXELS_PER_CANDIDATE;
    extractor->spread = gv_spread_new(arena, size, keypoints, capacity);
    extractor->detect =
        (gv_detect_job){.found = gv_arena_array(arena, GV_MEMORY_SHARED, gv_keypoint, capacity),
                        .count = gv_arena_array(arena, GV_MEMORY_DEVICE, int, 1),
                        .capacity = capacity};
    extractor->host_count = gv_arena_array(arena, GV_MEMORY_SHARED, int, 1);
    memcpy(extractor->describe.octaves, extractor->scales.octaves, sizeof extractor->describe.octaves);
    lay_out_samples(&extractor->describe);
}

gv_features gv_features_new(const gv_extractor *extractor, gv_arena *arena) {
    int most = extractor->spread.wanted;
    uint8_t *descriptors = gv_arena_alloc(arena, GV_MEMORY_DEVICE, extractor->space.pitch * most);
    gv_features features = {gv_vector_set_new(&extractor->space, arena, descriptors, most),
                            gv_arena_array(arena, GV_MEMORY_SHARED, gv_keypoint, most),
                            gv_arena_array(arena, GV_MEMORY_SHARED, float, most)};
    features.descriptors.count = 0;
    return features;
}

static bool find_candidates(gv_extractor *extractor, gv_queue *queue, const gv_frame *frame, GError **error) {
    gv_detect_job *job = &extractor->detect;
    gv_queue_fill(queue, job->count, 0, sizeof *job->count);
    gv_scale_space_build(&extractor->scales, queue, frame);
    for (job->octave_index = 0; job->octave_index < extractor->scales.octave_count; job->octave_index++) {
        job->octave = extractor->scales.octaves[job->octave_index];
        gv_queue_kernels(queue)->feature->detect(queue, job);
    }
    gv_queue_copy(queue, extractor->host_count, job->count, sizeof *job->count);
    return gv_queue_wait(queue, error);
}

bool gv_extractor_run(gv_extractor *extractor, gv_queue *queue, const gv_frame *frame, gv_features *features,
                      GError **error) {
    features->descriptors.count = 0;
    if (!find_candidates(extractor, queue, frame, error))
        return false;
    /* Which candidates an overflow keeps is a matter of timing, and so regular a pattern cannot be matched.
     */
    int candidates = *extractor->host_count <= extractor->detect.capacity ? *extractor->host_count : 0;
    int count =
        gv_spread_choose(&extractor->spread, extractor->detect.found, candidates, features->keypoints);
    gv_describe_job *job = &extractor->describe;
    job->keypoints = features->keypoints;
    job->descriptors = features->descriptors.vectors;
    job->headings = features->headings;
    features->descriptors.count = count;
    gv_queue_kernels(queue)->feature->describe(queue, job, count);
    gv_vector_set_sketch(queue, &extractor->space, &features->descriptors);
    return true;
}

gv_match_point gv_keypoint_place(const gv_extractor *extractor, const gv_keypoint *keypoint) {
    double step = extractor->scales.step * (1 << keypoint->octave);
    return (gv_match_point){(float)(step * keypoint->x), (float)(step * keypoint->y)};
}
