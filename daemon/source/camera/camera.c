/* The camera source. Its state saver thread opens the camera, keeps acquisition in step with the ring, and
 * opens the camera again whenever it is lost. */
#include "base/clock.h"
#include "source/camera/discovery.h"
#include "source/camera/facts.h"
#include "source/camera/packets.h"
#include "source/camera/pixel_format.h"
#include "source/camera/setup.h"
#include "source/camera/state.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FAILURES_TO_SUSPECT = 3 };
constexpr int64_t second = 1000000000;
constexpr int64_t look_every_ns = second / 10;
constexpr int64_t retry_after_ns = second / 2;
/* A camera that answers is closed well within this. One that does not is left to the state saver. */
constexpr int64_t orderly_close_ns = second;

/* One source at a time has the turn to be camera 0, and one to be camera 1, so that a replacement waits for
 * its predecessor. */
static pthread_mutex_t turn_lock = PTHREAD_MUTEX_INITIALIZER;
static gv_camera *turn_holders[2];

static bool take_turn(gv_camera *camera) {
    pthread_mutex_lock(&turn_lock);
    gv_camera **holder = &turn_holders[camera->params.camera.view];
    if (!*holder)
        *holder = camera;
    bool taken = *holder == camera;
    pthread_mutex_unlock(&turn_lock);
    return taken;
}

static void end_turn(gv_camera *camera) {
    pthread_mutex_lock(&turn_lock);
    if (turn_holders[camera->params.camera.view] == camera)
        turn_holders[camera->params.camera.view] = nullptr;
    pthread_mutex_unlock(&turn_lock);
}

bool gv_camera_refresh(gv_camera *camera, GError **error) {
    pthread_mutex_lock(&camera->source.lock);
    int padding = camera->padding;
    camera->remeasure = false;
    pthread_mutex_unlock(&camera->source.lock);

    gv_source_info info;
    if (!gv_camera_measure(camera->device, padding, &info, error))
        return false;
    double patience = camera->params.camera.timeout_s + 2 * gv_camera_interval(camera->device);
    cJSON *facts = gv_camera_facts(camera->device);
    if (arv_camera_is_gv_device(camera->device))
        cJSON_AddNumberToObject(facts, "socket_buffer", gv_acquisition_socket_buffer());

    pthread_mutex_lock(&camera->source.lock);
    gv_source_announce(&camera->source, &info);
    camera->patience_ns = patience < 1e9 ? (int64_t)(patience * 1e9) : INT64_MAX;
    cJSON_Delete(camera->facts);
    camera->facts = facts;
    pthread_mutex_unlock(&camera->source.lock);
    return true;
}

void gv_camera_update_facts(gv_camera *camera) {
    g_autoptr(cJSON) facts = gv_camera_moving_facts(camera->device);
    camera->facts_at = gv_clock_steady();
    pthread_mutex_lock(&camera->source.lock);
    for (const cJSON *fact = facts->child; fact; fact = fact->next)
        gv_json_put(camera->facts, fact->string, cJSON_Duplicate(fact, true));
    pthread_mutex_unlock(&camera->source.lock);
}

static void follow_automatic_controls(gv_camera *camera) {
    pthread_mutex_lock(&camera->source.lock);
    int64_t now = gv_clock_steady();
    bool due = cJSON_GetArraySize(gv_json_at(camera->facts, "automatic")) > 0 && camera->counts_gaps &&
               now - camera->last_frame_at < second && now - camera->facts_at > second;
    pthread_mutex_unlock(&camera->source.lock);
    if (due)
        gv_camera_update_facts(camera);
}

static bool ring_is_ready(const gv_camera *camera) {
    return camera->lent && !camera->changes_await && gv_source_ring_fits(&camera->source);
}

bool gv_camera_follow_ring(gv_camera *camera, GError **error) {
    pthread_mutex_lock(&camera->source.lock);
    bool remeasure = camera->remeasure;
    bool in_step = camera->receiving && ring_is_ready(camera) && !remeasure;
    pthread_mutex_unlock(&camera->source.lock);
    if (in_step)
        return true;
    gv_acquisition_end(camera);
    if (remeasure && !gv_camera_refresh(camera, error))
        return false;
    pthread_mutex_lock(&camera->source.lock);
    bool ready = ring_is_ready(camera);
    pthread_mutex_unlock(&camera->source.lock);
    return !ready || gv_acquisition_begin(camera, error);
}

/* On Aravis's heartbeat thread. */
static void note_control_lost(ArvDevice *, void *data) {
    gv_camera *camera = data;
    pthread_mutex_lock(&camera->source.lock);
    camera->control_lost = true;
    pthread_cond_broadcast(&camera->changed);
    pthread_mutex_unlock(&camera->source.lock);
}

static bool apply_changes(gv_camera *camera, GError **error) {
    pthread_mutex_lock(&camera->source.lock);
    g_autoptr(cJSON) changes = cJSON_Duplicate(camera->changes, true);
    camera->changes_await = false;
    pthread_mutex_unlock(&camera->source.lock);
    return gv_camera_apply_features(camera->device, changes, error) && gv_camera_refresh(camera, error);
}

static bool apply_adopted_changes(gv_camera *camera, GError **error) {
    pthread_mutex_lock(&camera->source.lock);
    bool await = camera->changes_await;
    pthread_mutex_unlock(&camera->source.lock);
    if (await)
        gv_acquisition_end(camera);
    return !await || apply_changes(camera, error);
}

static bool connect_device(gv_camera *camera, GError **error) {
    char *found = nullptr;
    camera->device = gv_cameras_open(camera->name, &found, error);
    if (!camera->device)
        return false;
    /* Another camera must not stand in for the one that was found first. */
    g_free(camera->name);
    camera->name = found;
    g_signal_connect(arv_camera_get_device(camera->device), "control-lost", G_CALLBACK(note_control_lost),
                     camera);
    if (!gv_packets_fit(camera->device, camera->packet_limit, error) ||
        !gv_camera_configure(camera->device, &camera->params, error) || !apply_changes(camera, error))
        return false;

    pthread_mutex_lock(&camera->source.lock);
    camera->connected = true;
    camera->connections++;
    if (!camera->starved)
        gv_source_await(&camera->source, nullptr);
    pthread_mutex_unlock(&camera->source.lock);
    return true;
}

static void disconnect_device(gv_camera *camera, const GError *reason) {
    pthread_mutex_lock(&camera->source.lock);
    camera->connected = false;
    if (reason)
        gv_source_await(&camera->source, reason->message);
    pthread_mutex_unlock(&camera->source.lock);
    gv_acquisition_end(camera);
    g_clear_object(&camera->device);
    pthread_mutex_lock(&camera->source.lock);
    camera->control_lost = false;
    pthread_mutex_unlock(&camera->source.lock);
}

static bool check_alive(gv_camera *camera, GError **error) {
    pthread_mutex_lock(&camera->source.lock);
    int64_t now = gv_clock_steady();
    if (!camera->receiving || !memchr(camera->lent, false, (size_t)camera->source.slot_count))
        camera->last_frame_at = now;
    bool silent = now - camera->last_frame_at > camera->patience_ns;
    bool lost = camera->control_lost;
    bool damaged = camera->failures > 0;
    /* The link's MTU says nothing of a switch on the way. A triggered camera shows it only by its damaged
     * frames. */
    bool too_large = (silent || camera->failures >= FAILURES_TO_SUSPECT) && !camera->delivered &&
                     camera->params.camera.packet_size == 0 && camera->packet_limit > GV_PLAIN_PACKET_BYTES &&
                     gv_json_number(camera->facts, "packet_size", 0) > GV_PLAIN_PACKET_BYTES;
    camera->starved |= silent;
    pthread_mutex_unlock(&camera->source.lock);
    if (lost)
        return gv_fail(error, GV_ERROR_UNAVAILABLE, "the connection to the camera was lost");
    if (too_large) {
        camera->packet_limit = GV_PLAIN_PACKET_BYTES;
        return gv_fail(error, GV_ERROR_UNAVAILABLE,
                       "no whole frame arrives in jumbo packets; trying packets of %d bytes",
                       GV_PLAIN_PACKET_BYTES);
    }
    return !silent ||
           gv_fail(
               error, GV_ERROR_UNAVAILABLE, "%s",
               damaged
                   ? "no whole frame arrives from the camera; check net.core.rmem_max, the MTU and the cable"
                   : "no frames arrive from the camera; check its power and cable, the firewall and the MTU");
}

/* One round of the state saver's work. Gives the time until the next. */
static int64_t tend(gv_camera *camera) {
    if (!take_turn(camera)) {
        pthread_mutex_lock(&camera->source.lock);
        if (gv_clock_steady() - camera->opened_at > 2 * orderly_close_ns)
            gv_source_await(&camera->source, "the camera that was in use does not answer");
        pthread_mutex_unlock(&camera->source.lock);
        return look_every_ns / 10;
    }
    g_autoptr(GError) error = nullptr;
    pthread_mutex_lock(&camera->device_lock);
    bool well = (camera->device || connect_device(camera, &error)) && check_alive(camera, &error) &&
                apply_adopted_changes(camera, &error) && gv_camera_follow_ring(camera, &error);
    if (well)
        follow_automatic_controls(camera);
    else
        disconnect_device(camera, error);
    pthread_mutex_unlock(&camera->device_lock);
    return well ? look_every_ns : retry_after_ns;
}

static bool needs_tending(const gv_camera *camera) {
    bool in_step = camera->stream ? camera->receiving && ring_is_ready(camera) : !ring_is_ready(camera);
    return camera->quit || (camera->connected &&
                            (camera->control_lost || camera->remeasure || camera->changes_await || !in_step));
}

static void *keep_camera(void *data) {
    gv_camera *camera = data;
    for (bool quit = false; !quit;) {
        int64_t pause = tend(camera);
        int64_t until = gv_clock_steady() + pause;
        pthread_mutex_lock(&camera->source.lock);
        while (!needs_tending(camera) && gv_clock_steady() < until)
            gv_source_wait(&camera->source, &camera->changed, until);
        quit = camera->quit;
        pthread_mutex_unlock(&camera->source.lock);
    }
    pthread_mutex_lock(&camera->device_lock);
    disconnect_device(camera, nullptr);
    pthread_mutex_unlock(&camera->device_lock);
    end_turn(camera);

    pthread_mutex_lock(&camera->source.lock);
    camera->finished = true;
    pthread_cond_broadcast(&camera->changed);
    pthread_mutex_unlock(&camera->source.lock);
    gv_source_unref(&camera->source);
    return nullptr;
}

static void camera_start(gv_source *source) {
    gv_camera *camera = (gv_camera *)source;
    pthread_mutex_lock(&source->lock);
    camera->lent = g_new0(bool, source->slot_count);
    pthread_cond_broadcast(&camera->changed);
    pthread_mutex_unlock(&source->lock);
}

static void camera_stop(gv_source *source) {
    gv_camera *camera = (gv_camera *)source;
    pthread_mutex_lock(&source->lock);
    camera->receiving = false;
    g_clear_pointer(&camera->lent, g_free);
    g_array_set_size(camera->events, 0);
    pthread_cond_broadcast(&camera->changed);
    /* A USB camera that is gone fails at once, so the state saver is worth waiting for. */
    while (camera->stream && !camera->gige)
        pthread_cond_wait(&camera->changed, &source->lock);
    pthread_mutex_unlock(&source->lock);
    gv_acquisition_detach(camera);
}

static gv_source_event camera_poll(gv_source *source, gv_capture *capture, int64_t *, GError **) {
    gv_camera *camera = (gv_camera *)source;
    if (camera->events->len == 0)
        return GV_SOURCE_IDLE;
    *capture = g_array_index(camera->events, gv_capture, 0);
    g_array_remove_index(camera->events, 0);
    return capture->dropped ? GV_SOURCE_DROPPED : GV_SOURCE_FRAME;
}

static void camera_release(gv_source *source, int slot) {
    gv_camera *camera = (gv_camera *)source;
    if (!camera->lent || !camera->lent[slot])
        return;
    camera->lent[slot] = false;
    gv_acquisition_give(camera, slot);
}

static void camera_status(gv_source *source, cJSON *status) {
    gv_camera *camera = (gv_camera *)source;
    cJSON_AddBoolToObject(status, "connected", camera->connected);
    cJSON_AddNumberToObject(status, "connections", (double)camera->connections);
    const cJSON *fact = nullptr;
    cJSON_ArrayForEach(fact, camera->facts) {
        cJSON_AddItemToObject(status, fact->string, cJSON_Duplicate(fact, true));
    }
}

static void camera_free(gv_source *source) {
    gv_camera *camera = (gv_camera *)source;
    pthread_mutex_lock(&source->lock);
    int64_t deadline = gv_clock_steady() + (camera->connected ? orderly_close_ns : look_every_ns);
    camera->quit = true;
    pthread_cond_broadcast(&camera->changed);
    while (!camera->finished && gv_clock_steady() < deadline)
        gv_source_wait(source, &camera->changed, deadline);
    pthread_mutex_unlock(&source->lock);
}

static void camera_clear(gv_source *source) {
    gv_camera *camera = (gv_camera *)source;
    gv_settings_unref(camera->params.settings);
    g_free(camera->name);
    cJSON_Delete(camera->changes);
    cJSON_Delete(camera->facts);
    g_array_unref(camera->events);
    pthread_cond_destroy(&camera->changed);
    pthread_mutex_destroy(&camera->stream_lock);
    pthread_mutex_destroy(&camera->device_lock);
}

/* While a predecessor has the same camera open, wrong settings can be refused before anything changes. */
static bool vet_with_predecessor(const gv_source_params *params, GError **error) {
    pthread_mutex_lock(&turn_lock);
    gv_camera *holder = turn_holders[params->camera.view];
    if (holder)
        gv_source_ref(&holder->source);
    pthread_mutex_unlock(&turn_lock);
    if (!holder)
        return true;
    bool fit = gv_settings_differ(holder->params.settings, params->settings, "source.camera") ||
               gv_camera_vet(holder, params, error);
    gv_source_unref(&holder->source);
    return fit;
}

static bool check_params(const gv_source_params *params, GError **error) {
    const gv_camera_params *camera = &params->camera;
    if (camera->pixel_format[0] && !gv_pixel_format_check(camera->pixel_format, error)) {
        g_prefix_error(error, "camera.pixel_format: ");
        return false;
    }
    if (params->fps > 0 && camera->trigger[0] && g_ascii_strcasecmp(camera->trigger, "off") != 0)
        return gv_fail(error, GV_ERROR_INVALID, "source.fps: the trigger sets the rate, so set this to null");
    return vet_with_predecessor(params, error);
}

gv_source *gv_camera_open(const gv_source_params *params, GError **error) {
    static const gv_source_ops ops = {.start = camera_start,
                                      .stop = camera_stop,
                                      .free = camera_free,
                                      .clear = camera_clear,
                                      .poll = camera_poll,
                                      .release = camera_release,
                                      .status = camera_status};
    if (!check_params(params, error))
        return nullptr;
    gv_camera *camera = gv_source_alloc(sizeof *camera, &ops, GV_SOURCE_CAMERA);
    camera->params = *params;
    gv_settings_ref(params->settings);
    camera->name = params->camera.serial ? g_strdup_printf("%" PRId64, params->camera.serial)
                                         : g_strdup(params->camera.name);
    camera->changes = cJSON_CreateArray();
    camera->events = g_array_new(false, false, sizeof(gv_capture));
    camera->padding = -1;
    camera->packet_limit = INT_MAX;
    camera->opened_at = gv_clock_steady();
    pthread_mutex_init(&camera->device_lock, nullptr);
    pthread_mutex_init(&camera->stream_lock, nullptr);
    pthread_cond_init(&camera->changed, nullptr);
    gv_source_ref(&camera->source);
    g_thread_unref(g_thread_new("gv-camera", keep_camera, camera));
    return &camera->source;
}
