/* The settings of the service itself: its back end, memory, sockets and keys. */
#include "schema/addresses.h"
#include "schema/quantities.h"
#include "schema/settings.h"

static bool check_instance(const cJSON *value, GError **error) {
    return !*value->valuestring || gv_instance_check(value->valuestring, error);
}

static bool check_endpoint(const cJSON *value, GError **error) {
    return gv_endpoint_check(value->valuestring, error);
}

static bool check_client_keys(const cJSON *list, GError **error) {
    int number = 1;
    for (const cJSON *key = list->child; key; key = key->next, number++)
        if (!gv_key_valid(key->valuestring))
            return gv_fail(error, GV_ERROR_INVALID, "entry %d is not a public key of 40 characters", number);
    return true;
}

static bool check_field_arrays(const cJSON *list, GError **error) {
    g_autofree const char **known = gv_quantity_names(GV_STAGE_FIELD, 0);
    for (const cJSON *name = list->child; name; name = name->next)
        if (!gv_quantity_find(GV_STAGE_FIELD, name->valuestring))
            return gv_fail_unknown(error, "array", name->valuestring, known);
    return true;
}

#define STAGE_WORD(ID, ...) FIRST_AS_WORD(__VA_ARGS__),
#define FIRST_AS_WORD(name, ...) #name
static const char *const stage_words[] = {GV_PIPELINE_WORDS(STAGE_WORD) nullptr};

GV_ENUM_CHOICES(backends, gv_backend_choice, GV_BACKEND_AUTO, "auto", GV_BACKEND_CUDA, "cuda", GV_BACKEND_CPU,
                "cpu");
GV_ENUM_CHOICES(ring_modes, gv_ring_mode, GV_RING_AUTO, "auto", GV_RING_MAPPED, "mapped",
                GV_RING_WRITE_COMBINED, "write-combined", GV_RING_PINNED, "pinned", GV_RING_MANAGED,
                "managed", GV_RING_HOST, "host", GV_RING_DRIVER, "driver");
GV_ENUM_CHOICES(shares, gv_share, GV_SHARE_OFF, "off", GV_SHARE_OPEN, "open", GV_SHARE_ENCRYPTED,
                "encrypted");

const gv_row gv_service_rows[] = {
    {"pipeline", GV_TYPE_CHOICES, "[\"sobel\",\"correlation\",\"strain\",\"gauges\"]", .choices = stage_words,
     .help =
         "The stages that run on each frame. `analyze` defaults to correlation and strain. The gauges stage "
         "does nothing until `gauges` lists one."},
    {"instance", GV_TYPE_STRING, "\"\"", .cost = GV_NEEDS_RESTART, .check = check_instance,
     .help =
         "A name that tells this daemon from others on the machine. A named daemon has a runtime folder of "
         "its own, and publishes on free ports unless told otherwise."},
    {"backend", GV_TYPE_CHOICE, "\"auto\"", .choices = backends, .cost = GV_NEEDS_RESTART,
     .help = "Where the work runs. `auto` takes the GPU if there is one; `cuda` without one is an error."},
    {"cuda.device", GV_TYPE_INT, "0", .max = 63, .cost = GV_NEEDS_RESTART, .help = "Which GPU to use."},
    {"cpu.threads", GV_TYPE_INT, "0", .max = 1024, .cost = GV_NEEDS_RESTART,
     .help = "Threads of the CPU back end; 0 for all."},
    {"memory.mode", GV_TYPE_CHOICE, "\"auto\"", .choices = ring_modes, .cost = GV_REBUILDS_RING,
     .help =
         "What the ring is made of. `mapped` is page-locked and read by the GPU in place; `write-combined` "
         "is the same with write-combined pages; `pinned` is page-locked and copied; `managed` is CUDA "
         "managed memory; those four need a GPU. `host` is ordinary pages, and `driver` leaves allocation to "
         "the source. `auto` is `mapped` on a GPU, else `host`."},
    {"memory.buffers", GV_TYPE_INT, "16", .min = 1, .max = 65536, .cost = GV_REBUILDS_RING,
     .help = "Frames in the ring. More of them ride out longer hiccups."},
    {"memory.max_wait", GV_TYPE_NUMBER, "0.5", .min = 0.001, .max = 3600, .unit = "s",
     .help =
         "A live frame that has waited this long in the ring is dropped, which bounds the latency when the "
         "pipeline is slower than the camera."},
    {"control.endpoint", GV_TYPE_STRING, .flags = GV_ROW_NULLABLE, .cost = GV_NEEDS_RESTART,
     .check = check_endpoint,
     .help =
         "Where requests are taken: by default an ipc socket in the runtime folder. Beyond loopback it needs "
         "`security.key_file` and `security.clients`."},
    {"control.folders", GV_TYPE_STRINGS, "[]", .cost = GV_NEEDS_RESTART,
     .help = "Folders whose files a control client may name in a setting, beside `record.directory` and the "
             "paths that the daemon was started with."},
    {"publish.endpoint", GV_TYPE_STRING, "\"tcp://127.0.0.1:5556\"", .cost = GV_NEEDS_RESTART,
     .check = check_endpoint,
     .help = "Every topic, with a queue short enough for large messages. A port of `*` picks a free one."},
    {"publish.gauges_endpoint", GV_TYPE_STRING, "\"tcp://127.0.0.1:5557\"", .cost = GV_NEEDS_RESTART,
     .check = check_endpoint,
     .help = "Only `gauges`, `event` and `status`, with a deep queue, for control loops."},
    {"publish.arrays", GV_TYPE_STRINGS, "[]", .check = check_field_arrays,
     .help =
         "The only arrays that published fields carry, such as `[\"u\", \"v\", \"status\"]`; empty for all. "
         "Fewer bytes let the socket keep up with a dense field. Recordings, exports and the page get all."},
    {"publish.share", GV_TYPE_CHOICE, "\"off\"", .choices = shares, .cost = GV_NEEDS_RESTART,
     .help =
         "Publishes to the lab network: a tcp publish endpoint on loopback listens on every interface "
         "instead. `encrypted` needs `security.key_file`. `off` leaves the endpoints as they are written."},
    {"security.key_file", GV_TYPE_STRING, .flags = GV_ROW_NULLABLE, .cost = GV_NEEDS_RESTART,
     .help = "The daemon's CURVE key pair, as `gvctl keygen` writes it."},
    {"security.clients", GV_TYPE_STRINGS, "[]", .cost = GV_NEEDS_RESTART, .check = check_client_keys,
     .help = "The public keys that encrypted sockets admit."},
    {0},
};
