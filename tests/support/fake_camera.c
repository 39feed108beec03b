#include "support/fake_camera.h"

#include "base/clock.h"
#include "base/whole_file.h"
#include "source/folder.h"
#include "source/playlist.h"
#include "source/specimen.h"
#include "support/fake_genicam.h"
#include "support/gvsp.h"

#include <arv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* GigE Vision's bootstrap registers. */
enum { STREAM_PORT = 0xd00, STREAM_PACKET_SIZE = 0xd04, STREAM_ADDRESS = 0xd18, LAST_ID = 65535 };

struct gv_fake_camera {
    gv_fake_camera_options options;
    ArvGvFakeCamera *server;
    ArvFakeCamera *registers;
    GBytes *raw;
    gv_playlist *playlist;
    int socket;
    GThread *thread;
    atomic_bool quit;
    atomic_int pulses;
    pthread_mutex_t lock; /* guards the faults and the size */
    gv_fake_faults faults;

    /* The thread's own. */
    int64_t pictures, missed;
    GPtrArray *cycle; /* of the specimen's pictures in the shape below, as far as they have been needed */
    gv_simulator_params shape;
    gv_specimen *specimen;
};

static uint32_t get(const gv_fake_camera *camera, uint32_t address) {
    uint32_t value = 0;
    arv_fake_camera_read_register(camera->registers, address, &value);
    return value;
}

static void put(gv_fake_camera *camera, uint32_t address, uint32_t value) {
    arv_fake_camera_write_register(camera->registers, address, value);
}

static int depth_of(uint32_t format) {
    static const char *const names[] = {"Mono10", "Mono12", "Mono14", "Mono16"};
    for (int i = 0; i < 4; i++)
        if (format == gv_fake_format_code(names[i]))
            return 10 + 2 * i;
    return 8;
}

static GBytes *specimen_picture(gv_fake_camera *camera, const gv_gvsp_frame *frame) {
    gv_simulator_params *shape = &camera->shape;
    if (shape->width != (int)frame->width || shape->height != (int)frame->height ||
        shape->bits != depth_of(frame->format)) {
        *shape = camera->options.specimen;
        shape->width = (int)frame->width;
        shape->height = (int)frame->height;
        shape->bits = depth_of(frame->format);
        g_clear_pointer(&camera->specimen, gv_specimen_free);
        camera->specimen = gv_specimen_new(shape);
        g_ptr_array_set_size(camera->cycle, 0);
        g_ptr_array_set_size(camera->cycle, shape->period);
    }
    int64_t phase = camera->pictures % shape->period;
    if (!camera->cycle->pdata[phase]) {
        gv_image_layout layout = gv_specimen_layout(camera->specimen);
        gv_pose pose = gv_specimen_pose(camera->specimen, phase);
        void *pixels = g_malloc(gv_layout_bytes(&layout));
        gv_specimen_render(camera->specimen, &pose, (uint32_t)phase, pixels);
        camera->cycle->pdata[phase] = g_bytes_new_take(pixels, gv_layout_bytes(&layout));
    }
    return g_bytes_ref(camera->cycle->pdata[phase]);
}

/* NULL once the files are used up. */
static GBytes *next_picture(gv_fake_camera *camera, const gv_gvsp_frame *frame) {
    gv_image image;
    if (camera->raw)
        return g_bytes_ref(camera->raw);
    if (!camera->playlist)
        return specimen_picture(camera, frame);
    if (camera->pictures >= gv_playlist_frames(camera->playlist) ||
        !gv_playlist_read(camera->playlist, camera->pictures, &image, &(gv_stamp){}, nullptr))
        return nullptr;
    return g_bytes_new_take(image.data, gv_layout_bytes(&image.layout));
}

/* Pads the rows, and appends a chunk whose bytes would spoil any image that took them in. */
static GByteArray *make_payload(const gv_fake_camera *camera, const gv_gvsp_frame *frame, GBytes *picture) {
    size_t bytes = 0;
    const uint8_t *pixels = g_bytes_get_data(picture, &bytes);
    size_t row = camera->raw ? bytes : bytes / frame->height;
    GByteArray *payload = g_byte_array_sized_new(bytes + GV_FAKE_CHUNK_BYTES);
    for (size_t done = 0; done < bytes; done += row) {
        g_byte_array_append(payload, pixels + done, row);
        for (int i = 0; i < frame->padding && !camera->raw; i++)
            g_byte_array_append(payload, (const uint8_t *)"\xa5", 1);
    }
    for (int i = 0; i < GV_FAKE_CHUNK_BYTES && frame->chunks; i++)
        g_byte_array_append(payload, (const uint8_t *)"\x5a", 1);
    return payload;
}

static bool falls_on(int64_t picture, int every) {
    return every > 0 && picture % every == every - 1;
}

static struct sockaddr_in destination(const gv_fake_camera *camera) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)get(camera, STREAM_PORT)),
                                .sin_addr = {htonl(get(camera, STREAM_ADDRESS))}};
}

static void answer_test_request(gv_fake_camera *camera) {
    enum { IP_UDP_BYTES = 28 };
    const uint32_t fire = 1U << 31;
    uint32_t request = get(camera, STREAM_PACKET_SIZE), size = request & 0xffff;
    if (!(request & fire) || size <= IP_UDP_BYTES)
        return;
    put(camera, STREAM_PACKET_SIZE, request & ~fire);
    g_autofree void *packet = g_malloc0(size);
    struct sockaddr_in to = destination(camera);
    if (camera->options.path_mtu == 0 || (int)size <= camera->options.path_mtu)
        sendto(camera->socket, packet, size - IP_UDP_BYTES, 0, (struct sockaddr *)&to, sizeof to);
}

static void take_picture(gv_fake_camera *camera) {
    pthread_mutex_lock(&camera->lock);
    gv_fake_faults faults = camera->faults;
    gv_gvsp_frame frame = {
        .id = (uint16_t)((camera->options.first_id - 1 + camera->pictures - camera->missed) % LAST_ID + 1),
        .timestamp = (uint64_t)camera->options.clock_s * 1000000000 +
                     (uint64_t)(camera->pictures + 1) * GV_FAKE_TICK_NS,
        .format = get(camera, GV_FAKE_FORMAT),
        .width = get(camera, GV_FAKE_WIDTH),
        .height = get(camera, GV_FAKE_HEIGHT),
        .x = get(camera, GV_FAKE_OFFSET_X),
        .y = get(camera, GV_FAKE_OFFSET_Y),
        .padding = (uint16_t)get(camera, GV_FAKE_PADDING),
        .chunks = get(camera, GV_FAKE_CHUNKS),
        .path_mtu = (size_t)camera->options.path_mtu,
        /* In turn the leader and each of the first two packets of pixels. */
        .lost_packet = falls_on(camera->pictures, faults.lose_every)
                           ? (int)(camera->pictures / faults.lose_every % 3)
                           : -1,
    };
    pthread_mutex_unlock(&camera->lock);
    g_autoptr(GBytes) picture = next_picture(camera, &frame);
    if (!picture)
        return;
    g_autoptr(GByteArray) payload = make_payload(camera, &frame, picture);
    frame.payload = payload->data;
    frame.bytes = payload->len - (size_t)faults.cut_bytes;
    struct sockaddr_in to = destination(camera);
    bool missed = falls_on(camera->pictures, faults.miss_every);
    camera->missed += missed;
    if (!faults.mute && !missed && !falls_on(camera->pictures, faults.skip_every))
        gv_gvsp_send(camera->socket, &to, get(camera, STREAM_PACKET_SIZE) & 0xffff, &frame);
    camera->pictures++;
    if (get(camera, GV_FAKE_EXPOSURE_AUTO))
        put(camera, GV_FAKE_EXPOSURE_US, get(camera, GV_FAKE_EXPOSURE_US) + 1);
}

static bool is_triggered(gv_fake_camera *camera) {
    if (get(camera, GV_FAKE_TRIGGER_SOURCE) == GV_FAKE_FREERUN)
        return true;
    bool software = get(camera, GV_FAKE_TRIGGER_SOURCE) == GV_FAKE_SOFTWARE;
    if (software ? !get(camera, GV_FAKE_TRIGGER) : camera->pulses == 0)
        return false;
    if (software)
        put(camera, GV_FAKE_TRIGGER, 0);
    else
        camera->pulses--;
    return true;
}

static void *run(void *data) {
    gv_fake_camera *camera = data;
    for (int64_t due = 0; !camera->quit;) {
        answer_test_request(camera);
        int64_t now = gv_clock_steady();
        int64_t period = (int64_t)get(camera, GV_FAKE_PERIOD_US) * 1000;
        bool acquiring = get(camera, GV_FAKE_ACQUIRING) && get(camera, STREAM_PORT) &&
                         arv_fake_camera_get_control_channel_privilege(camera->registers);
        if (acquiring && now >= due && (!get(camera, GV_FAKE_TRIGGER_MODE) || is_triggered(camera))) {
            due = MAX(due, now - period / 2) + period;
            take_picture(camera);
        } else {
            g_usleep(due > now ? MIN(due - now, 10000000) / 1000 : 1000);
        }
    }
    return nullptr;
}

static bool load_images(gv_fake_camera *camera, GError **error) {
    gv_fake_camera_options *options = &camera->options;
    g_autoptr(GPtrArray) paths = gv_folder_images(options->images, nullptr);
    camera->playlist = gv_playlist_new();
    for (unsigned i = 0; paths && i < paths->len; i++)
        gv_playlist_add(camera->playlist, paths->pdata[i], nullptr);
    if (gv_playlist_frames(camera->playlist) == 0)
        gv_playlist_add(camera->playlist, options->images, nullptr);
    gv_image first;
    if (!gv_playlist_read(camera->playlist, 0, &first, &(gv_stamp){}, error))
        return false;
    g_free(first.data);
    options->specimen.width = first.layout.width;
    options->specimen.height = first.layout.height;
    options->format = first.layout.colour == GV_COLOUR_RGB ? "RGB8"
                      : first.layout.dtype == GV_U8        ? "Mono8"
                                                           : "Mono16";
    return true;
}

static void take_on_habits(gv_fake_camera *camera) {
    enum { JUMBO_BYTES = 8228 };
    unsigned habits = camera->options.habits;
    char serial[16] = {};
    g_strlcpy(serial, camera->options.serial, sizeof serial);
    arv_fake_camera_write_memory(camera->registers, GV_FAKE_SERIAL, sizeof serial, serial);
    if (habits & GV_HABIT_FREERUN) {
        put(camera, GV_FAKE_TRIGGER_MODE, 1);
        put(camera, GV_FAKE_TRIGGER_SOURCE, GV_FAKE_FREERUN);
    }
    if (habits & GV_HABIT_FIXED_SELECTOR)
        put(camera, GV_FAKE_TRIGGER_MODE, 1);
    if (habits & GV_HABIT_JUMBO)
        put(camera, STREAM_PACKET_SIZE, JUMBO_BYTES);
    if (habits & GV_HABIT_AUTOMATIC) {
        put(camera, GV_FAKE_EXPOSURE_AUTO, 1);
        put(camera, GV_FAKE_GAIN_AUTO, 1);
        put(camera, GV_FAKE_GAMMA_ENABLE, 1);
    }
}

static bool start_server(gv_fake_camera *camera, GError **error) {
    g_autofree char *xml = gv_fake_genicam(camera->options.habits);
    g_autofree char *serial =
        camera->options.habits & GV_HABIT_HEX_SERIAL
            ? g_strdup_printf("%08X", (unsigned)g_ascii_strtoull(camera->options.serial, nullptr, 10))
            : g_strdup(camera->options.serial);
    const char *address = camera->options.address ? camera->options.address : "127.0.0.1";
    int file = memfd_create("genicam", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    if (write(file, xml, strlen(xml)) > 0)
        camera->server = arv_gv_fake_camera_new_full(address, serial, path);
    close(file);
    if (!camera->server || !arv_gv_fake_camera_is_running(camera->server))
        return gv_fail(error, GV_ERROR_IO, "the fake camera cannot start on %s", address);
    camera->registers = arv_gv_fake_camera_get_fake_camera(camera->server);
    const gv_fake_camera_options *options = &camera->options;
    gv_fake_camera_resize(camera, options->specimen.width, options->specimen.height);
    put(camera, GV_FAKE_BINNING_X, 1);
    put(camera, GV_FAKE_BINNING_Y, 1);
    put(camera, GV_FAKE_PERIOD_US, (uint32_t)(1e6 / options->fps));
    put(camera, GV_FAKE_EXPOSURE_US, 1000);
    put(camera, GV_FAKE_PADDING, (uint32_t)options->padding);
    put(camera, GV_FAKE_FORMAT, gv_fake_format_code(options->format));
    take_on_habits(camera);
    return true;
}

static void unref_picture(void *picture) {
    g_bytes_unref(picture);
}

gv_fake_camera *gv_fake_camera_new(const gv_fake_camera_options *options, GError **error) {
    gv_fake_camera *camera = g_new0(gv_fake_camera, 1);
    camera->options = *options;
    camera->cycle = g_ptr_array_new_with_free_func(unref_picture);
    camera->socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    pthread_mutex_init(&camera->lock, nullptr);
    if ((options->raw && !(camera->raw = gv_file_read(options->raw, error))) ||
        (options->images && !load_images(camera, error)) || !start_server(camera, error)) {
        gv_fake_camera_free(camera);
        return nullptr;
    }
    camera->thread = g_thread_new("fake-camera", run, camera);
    return camera;
}

void gv_fake_camera_free(gv_fake_camera *camera) {
    camera->quit = true;
    g_clear_pointer(&camera->thread, g_thread_join);
    g_clear_object(&camera->server);
    g_clear_pointer(&camera->specimen, gv_specimen_free);
    g_clear_pointer(&camera->playlist, gv_playlist_free);
    g_bytes_unref(camera->raw);
    g_ptr_array_unref(camera->cycle);
    close(camera->socket);
    pthread_mutex_destroy(&camera->lock);
    g_free(camera);
}

void gv_fake_camera_set_faults(gv_fake_camera *camera, const gv_fake_faults *faults) {
    pthread_mutex_lock(&camera->lock);
    camera->faults = *faults;
    pthread_mutex_unlock(&camera->lock);
}

void gv_fake_camera_resize(gv_fake_camera *camera, int width, int height) {
    pthread_mutex_lock(&camera->lock);
    put(camera, GV_FAKE_SENSOR_WIDTH, (uint32_t)width);
    put(camera, GV_FAKE_SENSOR_HEIGHT, (uint32_t)height);
    put(camera, GV_FAKE_WIDTH, (uint32_t)width);
    put(camera, GV_FAKE_HEIGHT, (uint32_t)height);
    pthread_mutex_unlock(&camera->lock);
}

void gv_fake_camera_pulse(gv_fake_camera *camera) {
    camera->pulses++;
}
