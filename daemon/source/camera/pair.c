/* Two cameras as one source. It has no thread: whoever drives it drives them. Camera 0 captures into the
 * ring's slots, and camera 1 into buffers of its own, from which its image is copied behind its partner. */
#include "base/clock.h"
#include "base/sync.h"
#include "schema/settings_source.h"
#include "source/camera/pairing.h"
#include "source/driver.h"
#include "stereo/rig_settings.h"

#include <string.h>

/* While one camera is awaited, the other's news is looked at this often. */
constexpr int64_t LOOK_EVERY_NS = 50000000;

static const char free_running[] =
    "source.cameras: both cameras run freely, so their exposures are not in step; set camera.trigger to an "
    "input that both share or to software, or trigger one from the other";

typedef struct {
    gv_shots shots;
    gv_capture captures[2];
    uint64_t unpaired, lost;
} camera_queue;

typedef struct {
    gv_source source;
    camera_queue queues[2];
    gv_pairing pairing;
    bool wanted, capturing; /* between start and stop; and the cameras have been started */
    bool outdated;          /* a camera's layout or condition may have changed */
    uint64_t frame_id;      /* counts moments */
    uint64_t since_pair;    /* the moments since the last pair that have been reported as dropped */
    bool holding;           /* `held` waits behind a report of lost moments */
    gv_capture held;
} camera_pair;

static bool start_cameras(camera_pair *self, GError **error) {
    gv_source *source = &self->source;
    self->capturing = gv_source_start(source->parts[1], nullptr, source->slot_count, error) &&
                      gv_source_start(source->parts[0], source->slots, source->slot_count, error);
    return self->capturing;
}

/* A new sentence if the camera can give no frames; else NULL. */
static char *trouble_of(gv_source *camera, int view) {
    GV_LOCKED(&camera->lock);
    return camera->wait_reason ? g_strdup_printf("camera %d: %s", view, camera->wait_reason) : nullptr;
}

static char *explain_difference(const gv_source_info infos[2]) {
    g_autofree char *first = gv_layout_words(&infos[0].layout), *second = gv_layout_words(&infos[1].layout);
    return g_strdup_printf("the cameras' images must be laid out alike, but are %s and %s; set camera.region "
                           "and camera.pixel_format",
                           first, second);
}

/* Announces what the two can give, and starts them once the ring suits that. */
static void follow_cameras(camera_pair *self) {
    gv_source *source = &self->source;
    gv_source_info infos[2];
    g_autofree char *trouble = nullptr;
    bool known = true;
    for (int view = 0; view < 2; view++) {
        known &= gv_source_describe(source->parts[view], &infos[view]);
        trouble = trouble ? trouble : trouble_of(source->parts[view], view);
    }
    bool alike = known && gv_layout_equal(&infos[0].layout, &infos[1].layout);
    if (alike) {
        infos[0].layout.pair = true;
        infos[0].slot_bytes =
            MAX(MAX(infos[0].slot_bytes, infos[1].slot_bytes), gv_layout_bytes(&infos[0].layout));
        gv_source_announce(source, &infos[0]);
    } else if (known && !trouble) {
        trouble = explain_difference(infos);
    }
    g_autoptr(GError) error = nullptr;
    if (alike && self->wanted && !self->capturing && gv_source_ring_fits(source) &&
        !start_cameras(self, &error))
        trouble = trouble ? trouble : g_strdup(error->message);
    gv_source_await(source, trouble);
    self->outdated = false;
}

static void note_event(camera_pair *self, int view, gv_source_event event, const gv_capture *capture) {
    camera_queue *queue = &self->queues[view];
    if (event == GV_SOURCE_FRAME) {
        queue->captures[queue->shots.count] = *capture;
        queue->shots.shots[queue->shots.count++] =
            (gv_shot){capture->camera.stream, capture->frame_id, capture->camera_ns,
                      capture->time_ns - capture->camera.exposure_ns, capture->arrival_ns};
    } else if (event == GV_SOURCE_DROPPED) {
        queue->lost += capture->dropped;
    } else if (event != GV_SOURCE_IDLE) {
        self->outdated = true;
    }
}

/* The first time that a camera has nothing may only be a wake-up that was left over. */
static void collect(camera_pair *self, int view) {
    for (int idle = 0; idle < 2 && self->queues[view].shots.count < 2;) {
        gv_capture capture = {};
        gv_source_event event = gv_source_next(self->source.parts[view], 0, &capture, nullptr);
        note_event(self, view, event, &capture);
        idle += event == GV_SOURCE_IDLE;
    }
}

/* A pair needs a frame of the camera that has fewer. */
static void pair_wait(gv_source *source, int64_t deadline) {
    camera_pair *self = (camera_pair *)source;
    int view = self->queues[1].shots.count < self->queues[0].shots.count ? 1 : 0;
    int64_t timeout = CLAMP(deadline - gv_clock_steady(), 0, LOOK_EVERY_NS);
    gv_capture capture = {};
    if (self->queues[view].shots.count == 2)
        return;
    pthread_mutex_unlock(&source->lock);
    gv_source_event event = gv_source_next(source->parts[view], timeout, &capture, nullptr);
    pthread_mutex_lock(&source->lock);
    note_event(self, view, event, &capture);
}

static gv_capture take_oldest(camera_queue *queue) {
    gv_capture oldest = queue->captures[0];
    queue->captures[0] = queue->captures[1];
    queue->shots.shots[0] = queue->shots.shots[1];
    queue->shots.count--;
    return oldest;
}

static gv_source_event report_drops(camera_pair *self, uint64_t count, gv_drop_cause cause,
                                    gv_capture *capture) {
    *capture = (gv_capture){.dropped = count, .cause = cause};
    self->frame_id += count;
    self->since_pair += count;
    return GV_SOURCE_DROPPED;
}

static gv_source_event drop_unpaired(camera_pair *self, const gv_pairing_step *step, gv_capture *capture) {
    for (int view = 0; view < 2; view++) {
        if (!step->takes[view])
            continue;
        self->queues[view].unpaired++;
        gv_source_release(self->source.parts[view], take_oldest(&self->queues[view]).slot);
    }
    return report_drops(self, 1, GV_DROP_UNPAIRED, capture);
}

static void join(camera_pair *self) {
    gv_capture first = take_oldest(&self->queues[0]), second = take_oldest(&self->queues[1]);
    first.image.layout.pair = true;
    first.arrival_ns = MAX(first.arrival_ns, second.arrival_ns);
    /* Only the calling thread can stop the source, so the slots stay valid without the lock. */
    pthread_mutex_unlock(&self->source.lock);
    memcpy(gv_image_view(&first.image, 1).data, second.image.data, gv_layout_bytes(&second.image.layout));
    pthread_mutex_lock(&self->source.lock);
    gv_source_release(self->source.parts[1], second.slot);
    self->held = first;
    self->holding = true;
}

static gv_source_event hand_out(camera_pair *self, gv_capture *capture) {
    *capture = self->held;
    capture->frame_id = ++self->frame_id;
    self->holding = false;
    self->since_pair = 0;
    return GV_SOURCE_FRAME;
}

static bool both_run_freely(const camera_pair *self) {
    const camera_queue *queues = self->queues;
    return queues[0].shots.count > 0 && queues[0].captures[0].camera.free_running &&
           queues[1].shots.count > 0 && queues[1].captures[0].camera.free_running;
}

static gv_source_event pair_poll(gv_source *source, gv_capture *capture, int64_t *again_at, GError **error) {
    camera_pair *self = (camera_pair *)source;
    if (self->holding)
        return hand_out(self, capture);
    /* Taken first, so that whatever had arrived by then is among the frames that are decided on. */
    int64_t now = gv_clock_steady();
    collect(self, 0);
    collect(self, 1);
    if (self->outdated) {
        follow_cameras(self);
        *again_at = now;
        return GV_SOURCE_IDLE;
    }
    if (both_run_freely(self)) {
        gv_error_set(error, GV_ERROR_INVALID, "%s", free_running);
        return GV_SOURCE_FAILED;
    }
    gv_pairing_step step =
        gv_pairing_decide(&self->pairing, (gv_shots[]){self->queues[0].shots, self->queues[1].shots}, now);
    if (!step.takes[0] && !step.takes[1]) {
        *again_at = MIN(*again_at, step.again_at);
        return GV_SOURCE_IDLE;
    }
    if (!step.paired)
        return drop_unpaired(self, &step, capture);
    join(self);
    if (step.moments > self->since_pair + 1)
        return report_drops(self, step.moments - self->since_pair - 1, GV_DROP_OVERRUN, capture);
    return hand_out(self, capture);
}

static void pair_start(gv_source *source) {
    camera_pair *self = (camera_pair *)source;
    GV_LOCKED(&source->lock);
    self->wanted = true;
    follow_cameras(self);
}

static void pair_stop(gv_source *source) {
    camera_pair *self = (camera_pair *)source;
    for (int view = 0; view < 2; view++)
        gv_source_stop(source->parts[view]);
    GV_LOCKED(&source->lock);
    self->wanted = self->capturing = self->holding = false;
    self->queues[0].shots.count = self->queues[1].shots.count = 0;
    self->pairing = (gv_pairing){};
}

static void pair_release(gv_source *source, int slot) {
    gv_source_release(source->parts[0], slot);
}

static void pair_status(gv_source *source, cJSON *status) {
    const camera_pair *self = (camera_pair *)source;
    cJSON *cameras = cJSON_AddArrayToObject(status, "cameras");
    bool connected = true;
    for (int view = 0; view < 2; view++) {
        cJSON *own = gv_source_status(source->parts[view]);
        cJSON_AddNumberToObject(own, "unpaired", (double)self->queues[view].unpaired);
        cJSON_AddNumberToObject(own, "lost", (double)self->queues[view].lost);
        connected &= cJSON_IsTrue(gv_json_at(own, "connected")) != 0;
        cJSON_AddItemToArray(cameras, own);
    }
    cJSON_AddBoolToObject(status, "connected", connected);
    for (const cJSON *fact = cameras->child->child; fact; fact = fact->next)
        if (!gv_json_at(status, fact->string) &&
            !g_strv_contains(GV_CHOICES("unpaired", "lost"), fact->string))
            cJSON_AddItemToObject(status, fact->string, cJSON_Duplicate(fact, true));
}

static void pair_free(gv_source *source) {
    for (int view = 0; view < 2; view++)
        gv_source_free(source->parts[view]);
}

static bool is_set_to_wait(const gv_source_params *params) {
    return *params->camera.trigger && g_ascii_strcasecmp(params->camera.trigger, "off") != 0;
}

static bool is_set_to_run_freely(const gv_source_params *params) {
    return !is_set_to_wait(params) && (params->fps > 0 || *params->camera.trigger);
}

static gv_settings *settings_of_camera(const gv_settings *both, int view, GError **error) {
    g_autoptr(cJSON) patch =
        gv_camera_patch(cJSON_GetArrayItem(gv_settings_json(both, "source.cameras"), view));
    return gv_settings_patch(both, patch, error);
}

static bool open_cameras(gv_source *source, const gv_settings *both, GError **error) {
    g_autoptr(gv_settings) first = settings_of_camera(both, 0, error);
    g_autoptr(gv_settings) second = first ? settings_of_camera(both, 1, error) : nullptr;
    if (!second)
        return false;
    gv_source_params params[] = {gv_source_params_from_settings(first, nullptr),
                                 gv_source_params_from_settings(second, nullptr)};
    if (is_set_to_run_freely(&params[0]) && is_set_to_run_freely(&params[1]))
        return gv_fail(error, GV_ERROR_INVALID, "%s", free_running);
    for (int view = 0; view < 2; view++) {
        params[view].camera.view = view;
        /* source.fps is then the rate of the camera that triggers this one. */
        if (is_set_to_wait(&params[view]) && !is_set_to_wait(&params[1 - view]))
            params[view].fps = 0;
        source->parts[view] = gv_camera_open(&params[view], error);
        if (!source->parts[view]) {
            g_prefix_error(error, "camera %d: ", view);
            return false;
        }
    }
    return true;
}

static gv_source *open_pair(const gv_source_params *params, GError **error) {
    static const gv_source_ops ops = {.start = pair_start,
                                      .stop = pair_stop,
                                      .free = pair_free,
                                      .poll = pair_poll,
                                      .release = pair_release,
                                      .status = pair_status,
                                      .wait = pair_wait};
    camera_pair *self = gv_source_alloc(sizeof *self, &ops, GV_SOURCE_CAMERA);
    if (open_cameras(&self->source, params->settings, error))
        return &self->source;
    gv_source_free(&self->source);
    return nullptr;
}

gv_source *gv_cameras_source_open(const gv_source_params *params, GError **error) {
    if (gv_settings_json(params->settings, "source.cameras")->child)
        return open_pair(params, error);
    if (!gv_settings_hold_rig(params->settings))
        return gv_camera_open(params, error);
    gv_error_set(error, GV_ERROR_INVALID,
                 "stereo.calibration: it needs pairs of images, so list two cameras in source.cameras");
    return nullptr;
}
