/* The simulator: each frame of the specimen's load cycle is rendered when first needed, and kept. */
#include "base/image_array.h"
#include "source/curved_specimen.h"
#include "source/driver.h"
#include "source/playback.h"
#include "stereo/rig_settings.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Enough to copy faster than a bus can carry the frames away. */
enum { MAX_THREADS = 6 };

typedef struct {
    gv_sequence sequence;
    gv_specimen *specimen;
    gv_curved_specimen curved; /* if the layout is a pair's */
    gv_image_layout layout;
    int64_t kept; /* the cycle's first frames, as many as fit the budget; the rest are rendered each time */
    void *_Atomic *frames;
} simulator;

static gv_extent simulator_extent(gv_sequence *sequence) {
    return (gv_extent){.frames = INT64_MAX, .layout = ((simulator *)sequence)->layout};
}

static void render(const simulator *self, int64_t phase, void *pixels) {
    gv_pose pose = gv_specimen_pose(self->specimen, phase);
    if (self->layout.pair)
        gv_curved_specimen_render(&self->curved, self->specimen, phase, pixels);
    else
        gv_specimen_render(self->specimen, &pose, (uint32_t)phase, pixels);
}

/* NULL if the frame is not to be kept. */
static const void *kept_frame(simulator *self, int64_t phase) {
    if (phase >= self->kept)
        return nullptr;
    void *frame = atomic_load(&self->frames[phase]);
    void *fresh = frame ? nullptr : g_try_malloc(gv_layout_bytes(&self->layout));
    if (!fresh)
        return frame;
    render(self, phase, fresh);
    if (atomic_compare_exchange_strong(&self->frames[phase], &frame, fresh))
        return fresh;
    g_free(fresh);
    return frame;
}

static bool simulator_fill(gv_sequence *sequence, int64_t index, void *slot, gv_stamp *, GError **) {
    simulator *self = (simulator *)sequence;
    const void *frame = kept_frame(self, index % sequence->period);
    if (frame)
        memcpy(slot, frame, gv_layout_bytes(&self->layout));
    else
        render(self, index % sequence->period, slot);
    return true;
}

static void simulator_label(gv_sequence *sequence, int64_t index, gv_capture *capture) {
    capture->simulated = !((simulator *)sequence)->layout.pair; /* a pose tells of a flat picture */
    capture->pose = gv_specimen_pose(((simulator *)sequence)->specimen, index);
}

static void simulator_free(gv_sequence *sequence) {
    simulator *self = (simulator *)sequence;
    for (int64_t i = 0; i < self->kept; i++)
        g_free(self->frames[i]);
    g_free(self->frames);
    gv_specimen_free(self->specimen);
    g_free(self);
}

static size_t memory_budget(void) {
    size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return MIN(installed / 8, (size_t)4 << 30);
}

gv_source *gv_simulator_open(const gv_source_params *params, GError **error) {
    gv_simulator_params sized = params->simulator, *wanted = &sized;
    gv_rig rig = {};
    if (params->settings && gv_settings_hold_rig(params->settings) &&
        !gv_rig_from_settings(params->settings, &rig, error))
        return nullptr;
    if (rig.cameras[0].width > 0) {
        sized.width = rig.cameras[0].width;
        sized.height = rig.cameras[0].height;
    }
    if (!gv_image_check_size(wanted->width, wanted->height, error)) {
        g_prefix_error(error, "simulator.width and simulator.height: ");
        return nullptr;
    }
    simulator *self = g_new0(simulator, 1);
    self->sequence = (gv_sequence){.threads = MIN((int)g_get_num_processors(), MAX_THREADS),
                                   .period = wanted->period,
                                   .extent = simulator_extent,
                                   .fill = simulator_fill,
                                   .label = simulator_label,
                                   .free = simulator_free};
    self->specimen = gv_specimen_new(wanted);
    self->layout = gv_specimen_layout(self->specimen);
    self->layout.pair = rig.count == 2;
    if (self->layout.pair)
        self->curved = gv_curved_specimen_of(&rig, wanted);
    self->kept = MIN(wanted->period, (int64_t)(memory_budget() / gv_layout_bytes(&self->layout)));
    self->frames = g_malloc0_n(self->kept, sizeof *self->frames);
    return gv_playback_new(&self->sequence, GV_SOURCE_SIMULATOR, params->fps);
}
