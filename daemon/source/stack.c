#include "source/stack.h"

#include "formats/image_file.h"
#include "formats/video.h"
#include "source/recording_stack.h"
#include "source/replay_settings.h"

typedef struct {
    gv_stack stack;
    gv_image_file *file;
} image_stack;

static bool read_page(gv_stack *stack, int64_t index, gv_image *image, gv_stamp *, GError **error) {
    return gv_image_file_read_page(((image_stack *)stack)->file, (int)index, image, error);
}

static bool describe_page(gv_stack *stack, int64_t index, gv_image_facts *facts) {
    return gv_image_file_describe(((image_stack *)stack)->file, (int)index, facts, nullptr);
}

static void free_pages(gv_stack *stack) {
    gv_image_file_free(((image_stack *)stack)->file);
    g_free(stack);
}

typedef struct {
    gv_stack stack;
    gv_video *video;
} video_stack;

static bool read_video(gv_stack *stack, int64_t index, gv_image *image, gv_stamp *, GError **error) {
    return gv_video_read(((video_stack *)stack)->video, index, image, error);
}

static void free_video(gv_stack *stack) {
    gv_video_free(((video_stack *)stack)->video);
    g_free(stack);
}

/* Damage counts as one more frame, which cannot be read. */
static gv_stack *open_video(const char *path, GError **error) {
    gv_video *video = gv_video_open(path, error);
    if (!video)
        return nullptr;
    video_stack *frames = g_new(video_stack, 1);
    *frames = (video_stack){{.count = video->times->len + (video->damage != nullptr),
                             .times = video->times,
                             .read = read_video,
                             .free = free_video},
                            video};
    return &frames->stack;
}

gv_stack *gv_stack_open(const char *path, const gv_source_params *params, GError **error) {
    if (params && gv_recording_named(path)) {
        gv_stack *stack =
            gv_recording_stack_open(path, params->settings, params->files.first, params->files.last, error);
        if (stack)
            stack->number = gv_recording_stack_row;
        return stack;
    }
    if (params && gv_video_named(path))
        return open_video(path, error);
    gv_image_file *file = gv_image_file_open(path, error);
    if (!file)
        return nullptr;
    image_stack *pages = g_new(image_stack, 1);
    *pages = (image_stack){{.count = gv_image_file_pages(file),
                            .read = read_page,
                            .free = free_pages,
                            .describe = describe_page},
                           file};
    return &pages->stack;
}
