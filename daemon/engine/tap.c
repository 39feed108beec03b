#include "engine/tap.h"

#include "engine/plain.h"
#include "engine/private.h"

#include <string.h>

/* The driver fills it. The caller reads `taken` and `done` under the engine's lock, and the rest once done.
 */
struct gv_tap {
    const gv_tap_request *request;
    gv_array_list *arrays;
    cJSON *reply;
    GError *error;
    int taken;
    bool done;
};

enum { BURST_IMAGES, BURST_FRAME_IDS, BURST_TIMES };

bool gv_tap_is_open(const gv_engine *engine) {
    return engine->tap != nullptr;
}

int gv_tap_slot(const gv_engine *engine) {
    return engine->tap ? engine->tap->request->slot : -1;
}

bool gv_tap_needs_sobel(const gv_engine *engine) {
    return engine->tap && engine->tap->request->count == 0;
}

static void advance(gv_engine *engine, bool done) {
    GV_LOCKED(&engine->lock);
    engine->tap->taken++;
    engine->tap->done = done;
    if (done) {
        engine->tap = nullptr;
        pthread_cond_broadcast(&engine->changed);
    }
}

void gv_tap_fail(gv_engine *engine, const GError *error) {
    if (!engine->tap)
        return;
    engine->tap->error = g_error_copy(error);
    advance(engine, true);
}

void gv_tap_interrupt(gv_engine *engine, const char *why) {
    gv_tap *tap = engine->tap;
    if (!tap || tap->taken == 0)
        return;
    gv_error_set(&tap->error, GV_ERROR_UNAVAILABLE, "the burst broke off after %d frames: %s", tap->taken,
                 why);
    advance(engine, true);
}

static gv_rectangle crop_of(const gv_tap *tap, const gv_array *image) {
    gv_rectangle whole = {0, 0, (int)image->shape[1], (int)image->shape[0]};
    return tap->request->crop.width ? tap->request->crop : whole;
}

static bool add_array(gv_tap *tap, gv_array array) {
    size_t bytes = gv_array_bytes(&array);
    if (bytes > GV_TAP_MAX_BYTES)
        return gv_fail(&tap->error, GV_ERROR_LIMIT, "count: %zu MiB of frames are past the limit of %zu MiB",
                       bytes >> 20, GV_TAP_MAX_BYTES >> 20);
    array.data = g_try_malloc(bytes);
    if (!array.data)
        return gv_fail(&tap->error, GV_ERROR_MEMORY, "no memory for %zu MiB of frames", bytes >> 20);
    gv_array_list_add(tap->arrays, array);
    return true;
}

/* Adds room for the crop of one such image, or of a stack of them. */
static bool add_crops(gv_tap *tap, const gv_array *image, int count) {
    gv_rectangle crop = crop_of(tap, image);
    if ((size_t)crop.x + (size_t)crop.width > image->shape[1] ||
        (size_t)crop.y + (size_t)crop.height > image->shape[0])
        return gv_fail(&tap->error, GV_ERROR_INVALID, "crop: it reaches past the frame of %zux%zu",
                       image->shape[1], image->shape[0]);
    gv_array array = {.name = count ? "images" : image->name, .unit = "", .dtype = image->dtype};
    if (count)
        array.shape[array.rank++] = (size_t)count;
    array.shape[array.rank++] = (size_t)crop.height;
    array.shape[array.rank++] = (size_t)crop.width;
    if (image->rank == 3)
        array.shape[array.rank++] = image->shape[2];
    return add_array(tap, array);
}

static void copy_crop(const gv_tap *tap, const gv_array *image, int array) {
    gv_rectangle crop = crop_of(tap, image);
    size_t pixel = gv_dtype_size(image->dtype) * (image->rank == 3 ? image->shape[2] : 1);
    size_t row = pixel * (size_t)crop.width;
    char *to = (char *)tap->arrays->items[array].data + row * (size_t)crop.height * (size_t)tap->taken;
    for (size_t y = (size_t)crop.y; y < (size_t)crop.y + (size_t)crop.height; y++, to += row)
        memcpy(to, (const char *)image->data + (y * image->shape[1] + (size_t)crop.x) * pixel, row);
}

static void give_snap(gv_tap *tap, const gv_frame_info *info, int slot, const gv_array *image,
                      const gv_sobel_result *sobel) {
    const gv_array *magnitude = gv_array_list_find(&sobel->arrays, "magnitude");
    if (!add_crops(tap, image, 0) || !add_crops(tap, magnitude, 0))
        return;
    copy_crop(tap, image, 0);
    copy_crop(tap, magnitude, 1);
    g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, info->time_ns);
    cJSON_AddNumberToObject(tap->reply, "slot", tap->request->slot >= 0 ? tap->request->slot : slot);
    cJSON_AddNumberToObject(tap->reply, "frame_id", (double)info->frame_id);
    cJSON_AddStringToObject(tap->reply, "time_ns", time);
    cJSON_AddNumberToObject(tap->reply, "mean_gradient", sobel->mean_gradient);
    cJSON_AddNumberToObject(tap->reply, "saturated_fraction", sobel->saturated_fraction);
}

static void give_to_burst(gv_tap *tap, const gv_frame_info *info, const gv_array *image) {
    size_t count = (size_t)tap->request->count;
    if (tap->taken == 0 && !(add_crops(tap, image, tap->request->count) &&
                             add_array(tap, (gv_array){"frame_id", "", GV_U64, 1, {count}, nullptr}) &&
                             add_array(tap, (gv_array){"time_ns", "ns", GV_I64, 1, {count}, nullptr})))
        return;
    copy_crop(tap, image, BURST_IMAGES);
    ((uint64_t *)tap->arrays->items[BURST_FRAME_IDS].data)[tap->taken] = info->frame_id;
    ((int64_t *)tap->arrays->items[BURST_TIMES].data)[tap->taken] = info->time_ns;
}

void gv_tap_give(gv_engine *engine, const gv_frame_info *info, const gv_capture *capture,
                 const gv_array *image, const gv_sobel_result *sobel) {
    gv_tap *tap = engine->tap;
    if (tap->taken == 0) {
        const gv_image_layout *layout = &capture->image.layout;
        cJSON_AddStringToObject(tap->reply, "colour", gv_plain_colour(layout));
        if (layout->bits)
            cJSON_AddNumberToObject(tap->reply, "bits", layout->bits);
    }
    if (tap->request->count)
        give_to_burst(tap, info, image);
    else
        give_snap(tap, info, capture->slot, image, sobel);
    advance(engine, tap->error || tap->taken + 1 >= tap->request->count);
}

static bool set_tap(gv_engine *engine, gv_tap *tap, GError **error) {
    const gv_ring *ring = engine->plan->ring->object;
    int slot = tap->request->slot;
    if (slot >= 0 && engine->running)
        return gv_fail(error, GV_ERROR_STATE, "slot: a slot can be chosen only when stopped");
    if (slot >= ring->count)
        return gv_fail(error, GV_ERROR_INVALID, "slot: the ring has slots 0 to %d", ring->count - 1);
    if (slot >= 0 && engine->plan->described && !ring->slots)
        return gv_fail(error, GV_ERROR_STATE,
                       "slot: in the driver memory mode the buffers are the source's own");
    if (engine->driver.outdated)
        return gv_fail(error, GV_ERROR_STATE, "%s", engine->fault);
    if (!engine->running)
        gv_run_stop_capture(engine);
    /* Files do not move on while stopped: a snap shows the frame that the last readings are of. */
    if (!engine->running && tap->request->count == 0 && engine->plan->source_type == GV_SOURCE_FILES)
        gv_source_seek(engine->plan->source->object, MAX(engine->progress.position - 1, 0), nullptr);
    GV_LOCKED(&engine->lock);
    engine->tap = tap;
    return true;
}

/* False once a whole time-out has passed without a frame. */
static bool wait_for_frames(gv_engine *engine, const gv_tap *tap) {
    GV_LOCKED(&engine->lock);
    for (int seen = -1; !tap->done && tap->taken > seen && !engine->taps_closed;) {
        int64_t deadline = gv_clock_steady() + tap->request->timeout_ns;
        seen = tap->taken;
        while (!tap->done && !engine->taps_closed &&
               gv_cond_wait_until(&engine->changed, &engine->lock, deadline))
            continue;
    }
    return tap->done;
}

static void give_up(gv_engine *engine) {
    gv_engine_pause(engine);
    g_autoptr(GError) error =
        g_error_new(GV_ERROR, GV_ERROR_UNAVAILABLE, "no frame came in time%s%s", engine->waiting ? ": " : "",
                    engine->waiting ? engine->waiting : "");
    gv_tap_fail(engine, error);
    gv_engine_resume(engine);
}

bool gv_engine_tap(gv_engine *engine, const gv_tap_request *request, gv_array_list *arrays, cJSON *reply,
                   GError **error) {
    GV_LOCKED(&engine->tap_turn);
    gv_tap tap = {.request = request, .arrays = arrays, .reply = reply};
    gv_engine_pause(engine);
    bool set = set_tap(engine, &tap, error);
    gv_engine_resume(engine);
    if (set && !wait_for_frames(engine, &tap))
        give_up(engine);
    if (tap.error)
        g_propagate_error(error, tap.error);
    return set && !tap.error;
}

void gv_engine_close_taps(gv_engine *engine) {
    GV_LOCKED(&engine->lock);
    engine->taps_closed = true;
    pthread_cond_broadcast(&engine->changed);
}
