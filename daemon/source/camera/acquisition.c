/* An Aravis stream that fills the ring's slots, and the checks that a buffer passes to become a frame. */
#include "base/clock.h"
#include "formats/npy.h"
#include "source/camera/pixel_format.h"
#include "source/camera/state.h"

#include <sys/socket.h>
#include <unistd.h>

enum { WANTED_SOCKET_BUFFER = 32 << 20, ENOUGH_SOCKET_BUFFER = 4 << 20, GIGE_LAST_ID = 65535 };

int gv_acquisition_socket_buffer(void) {
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    int bytes = 0;
    if (probe < 0)
        return 0;
    setsockopt(probe, SOL_SOCKET, SO_RCVBUF, &(int){WANTED_SOCKET_BUFFER}, sizeof(int));
    getsockopt(probe, SOL_SOCKET, SO_RCVBUF, &bytes, &(socklen_t){sizeof bytes});
    close(probe);
    return bytes / 2; /* Linux reports twice what it grants */
}

void gv_acquisition_give(gv_camera *camera, int slot) {
    if (camera->receiving && !camera->lent[slot])
        arv_stream_push_buffer(camera->stream, g_object_ref(camera->buffers[slot]));
}

static void queue_drops(gv_camera *camera, uint64_t count, gv_drop_cause cause) {
    GArray *events = camera->events;
    if (count == 0)
        return;
    /* Drops between two frames are merged by cause, which bounds the queue. */
    for (int i = (int)events->len - 1; i >= 0 && g_array_index(events, gv_capture, i).dropped; i--) {
        if (g_array_index(events, gv_capture, i).cause == cause) {
            g_array_index(events, gv_capture, i).dropped += count;
            return;
        }
    }
    gv_capture drop = {.dropped = count, .cause = cause};
    g_array_append_val(events, drop);
}

void gv_acquisition_discard(gv_camera *camera) {
    pthread_mutex_lock(&camera->source.lock);
    for (unsigned i = 0; i < camera->events->len; i++) {
        gv_capture *event = &g_array_index(camera->events, gv_capture, i);
        if (event->dropped)
            continue;
        camera->lent[event->slot] = false;
        *event = (gv_capture){.dropped = 1, .cause = GV_DROP_OVERRUN};
    }
    pthread_mutex_unlock(&camera->source.lock);
}

/* Aravis calls a truncated buffer a success, so its geometry and size are checked too. */
static bool is_whole(gv_camera *camera, ArvBuffer *buffer) {
    ArvBufferPayloadType type = arv_buffer_get_payload_type(buffer);
    if (arv_buffer_get_status(buffer) != ARV_BUFFER_STATUS_SUCCESS ||
        (type != ARV_BUFFER_PAYLOAD_TYPE_IMAGE && type != ARV_BUFFER_PAYLOAD_TYPE_EXTENDED_CHUNK_DATA &&
         type != ARV_BUFFER_PAYLOAD_TYPE_MULTIPART))
        return false;
    const gv_image_layout *expected = &camera->source.ring_info.layout;
    gv_image_layout layout;
    int padding = 0;
    arv_buffer_get_image_padding(buffer, &padding, nullptr);
    if (!gv_pixel_format_layout(arv_buffer_get_image_pixel_format(buffer), arv_buffer_get_image_width(buffer),
                                arv_buffer_get_image_height(buffer), (size_t)padding, &layout) ||
        !gv_layout_equal(&layout, expected)) {
        camera->padding = padding;
        camera->remeasure = true;
        pthread_cond_broadcast(&camera->changed);
        return false;
    }
    size_t received = 0;
    arv_buffer_get_data(buffer, &received);
    return received >= gv_layout_bytes(expected);
}

/* How far the camera has counted on. GigE ids run from 1 to 65535 and round again; a step back is a restart.
 */
static uint64_t id_step(uint64_t before, uint64_t now) {
    if (now > before)
        return now - before;
    uint64_t wrapped = now + GIGE_LAST_ID - before;
    return before <= GIGE_LAST_ID && wrapped > 0 && wrapped <= GIGE_LAST_ID / 2 ? wrapped : 1;
}

/* Aravis reads the system's clock, which may have stepped since, or since a recording began. */
static int64_t first_packet_time(ArvBuffer *buffer) {
    int64_t reading = (int64_t)arv_buffer_get_system_timestamp(buffer);
    int64_t age = gv_wall_level() - (reading - gv_wall_shift_of_reading(reading));
    return gv_clock_wall() - (reading > 0 ? age : 0);
}

static void queue_frame(gv_camera *camera, ArvBuffer *buffer, int slot) {
    uint64_t step = id_step(camera->camera_frame_id, arv_buffer_get_frame_id(buffer));
    if (camera->counts_gaps && step - 1 > camera->failures)
        queue_drops(camera, step - 1 - camera->failures, GV_DROP_OVERRUN);
    camera->camera_frame_id = arv_buffer_get_frame_id(buffer);
    camera->frame_id += step;
    camera->failures = 0;
    camera->counts_gaps = camera->delivered = true;
    camera->last_frame_at = gv_clock_steady();
    camera->lent[slot] = true;
    gv_capture frame = {
        .slot = slot,
        .image = {camera->source.ring_info.layout, camera->source.slots[slot]},
        .frame_id = camera->frame_id,
        .time_ns = first_packet_time(buffer),
        .arrival_ns = camera->last_frame_at,
        .camera_ns = (int64_t)arv_buffer_get_timestamp(buffer),
        .camera = {camera->streams, (int64_t)(1e3 * gv_json_number(camera->facts, "exposure_us", 0)),
                   camera->patience_ns != INT64_MAX},
    };
    if (camera->params.camera.swap_bytes && frame.image.layout.packing == GV_PACKING_PLAIN)
        gv_swap_bytes(frame.image.data, gv_layout_bytes(&frame.image.layout),
                      gv_dtype_size(frame.image.layout.dtype));
    g_array_append_val(camera->events, frame);
    if (camera->starved)
        gv_source_await(&camera->source, nullptr);
    camera->starved = false;
}

/* On Aravis's stream thread. */
static void take_buffer(ArvStream *stream, void *data) {
    gv_camera *camera = data;
    g_autoptr(ArvBuffer) buffer = arv_stream_try_pop_buffer(stream);
    pthread_mutex_lock(&camera->source.lock);
    if (buffer && camera->receiving) {
        int slot = GPOINTER_TO_INT(arv_buffer_get_user_data(buffer));
        if (is_whole(camera, buffer)) {
            queue_frame(camera, buffer, slot);
        } else {
            camera->failures++;
            queue_drops(camera, 1, GV_DROP_INCOMPLETE);
            gv_acquisition_give(camera, slot);
        }
        pthread_cond_signal(&camera->source.pending);
    }
    pthread_mutex_unlock(&camera->source.lock);
}

static ArvStream *create_stream(gv_camera *camera, GError **error) {
    /* A packet socket adds milliseconds of delay, and only root has one. It is the better choice where the
     * system grants too small a socket buffer. */
    if (arv_camera_is_gv_device(camera->device) && gv_acquisition_socket_buffer() >= ENOUGH_SOCKET_BUFFER)
        arv_camera_gv_set_stream_options(camera->device, ARV_GV_STREAM_OPTION_PACKET_SOCKET_DISABLED);
    /* With one transfer at a time, the default before Aravis 0.8.28, the bus idles and fast cameras lose
     * frames. */
    if (arv_camera_is_uv_device(camera->device))
        arv_camera_uv_set_usb_mode(camera->device,
                                   gv_settings_bool(camera->params.settings, "camera.usb_sync")
                                       ? ARV_UV_USB_MODE_SYNC
                                       : ARV_UV_USB_MODE_ASYNC);
    ArvStream *stream = arv_camera_create_stream(camera->device, nullptr, nullptr, error);
    if (!stream)
        return nullptr;
    if (ARV_IS_GV_STREAM(stream))
        g_object_set(stream, "socket-buffer", ARV_GV_STREAM_SOCKET_BUFFER_FIXED, "socket-buffer-size",
                     WANTED_SOCKET_BUFFER, nullptr);
    g_signal_connect(stream, "new-buffer", G_CALLBACK(take_buffer), camera);
    g_object_set(stream, "emit-signals", TRUE, nullptr);
    return stream;
}

static void attach(gv_camera *camera, ArvStream *stream) {
    gv_source *source = &camera->source;
    pthread_mutex_lock(&camera->stream_lock);
    pthread_mutex_lock(&source->lock);
    camera->stream = stream;
    camera->gige = ARV_IS_GV_STREAM(stream);
    /* The run may have ended while the stream was made. */
    camera->attached = camera->receiving = camera->lent && gv_source_ring_fits(source);
    if (camera->receiving) {
        camera->buffers = g_new0(ArvBuffer *, source->slot_count + 1);
        for (int slot = 0; slot < source->slot_count; slot++) {
            camera->buffers[slot] = arv_buffer_new_full(source->info.slot_bytes, source->slots[slot],
                                                        GINT_TO_POINTER(slot), nullptr);
            gv_acquisition_give(camera, slot);
        }
    }
    camera->streams++;
    camera->counts_gaps = false;
    camera->failures = 0;
    camera->last_frame_at = gv_clock_steady();
    pthread_mutex_unlock(&source->lock);
    pthread_mutex_unlock(&camera->stream_lock);
}

bool gv_acquisition_begin(gv_camera *camera, GError **error) {
    GError *cause = nullptr;
    ArvStream *stream = create_stream(camera, &cause);
    if (stream) {
        /* Making a stream may have changed the packet size. */
        gv_camera_update_facts(camera);
        attach(camera, stream);
        arv_camera_start_acquisition(camera->device, &cause);
    }
    if (cause)
        g_propagate_prefixed_error(error, cause, "the camera does not answer or will not start: ");
    return !cause;
}

/* With stream_lock held. */
static void forget_buffers(gv_camera *camera) {
    pthread_mutex_lock(&camera->source.lock);
    camera->receiving = false;
    for (ArvBuffer **buffer = camera->buffers; buffer && *buffer; buffer++)
        g_object_unref(*buffer);
    g_clear_pointer(&camera->buffers, g_free);
    pthread_mutex_unlock(&camera->source.lock);
}

void gv_acquisition_detach(gv_camera *camera) {
    pthread_mutex_lock(&camera->stream_lock);
    if (camera->attached && camera->gige) {
        forget_buffers(camera);
        arv_stream_stop_thread(camera->stream, true);
        /* Aravis expects to find the thread running when the stream is freed. */
        arv_stream_start_thread(camera->stream);
        camera->attached = false;
    }
    pthread_mutex_unlock(&camera->stream_lock);
}

void gv_acquisition_end(gv_camera *camera) {
    ArvStream *stream = camera->stream;
    if (!stream)
        return;
    gv_acquisition_detach(camera);
    arv_camera_stop_acquisition(camera->device, nullptr);
    g_object_set(stream, "emit-signals", FALSE, nullptr);

    pthread_mutex_lock(&camera->stream_lock);
    forget_buffers(camera);
    /* A USB stream lets go of the slots as it is freed. */
    if (camera->attached)
        g_clear_object(&stream);
    camera->attached = false;
    pthread_mutex_lock(&camera->source.lock);
    camera->stream = nullptr;
    pthread_cond_broadcast(&camera->changed);
    pthread_mutex_unlock(&camera->source.lock);
    pthread_mutex_unlock(&camera->stream_lock);
    g_clear_object(&stream);
}
