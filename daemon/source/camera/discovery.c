#include "source/camera/discovery.h"

#include <pthread.h>
#include <string.h>

cJSON *gv_cameras_list(void) {
    static const struct {
        const char *key;
        const char *(*get)(unsigned index);
    } members[] = {
        {"id", arv_get_device_id},           {"vendor", arv_get_device_vendor},
        {"model", arv_get_device_model},     {"serial", arv_get_device_serial_nbr},
        {"address", arv_get_device_address}, {"protocol", arv_get_device_protocol},
    };
    /* Aravis keeps one list for the process. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    cJSON *cameras = cJSON_CreateArray();
    pthread_mutex_lock(&lock);
    arv_update_device_list();
    for (unsigned i = 0; i < arv_get_n_devices(); i++) {
        cJSON *camera = cJSON_CreateObject();
        for (size_t m = 0; m < G_N_ELEMENTS(members); m++) {
            g_autofree char *text = g_utf8_make_valid(members[m].get(i) ? members[m].get(i) : "", -1);
            cJSON_AddStringToObject(camera, members[m].key, text);
        }
        cJSON_AddItemToArray(cameras, camera);
    }
    pthread_mutex_unlock(&lock);
    return cameras;
}

/* A serial number that was typed as a number has lost its leading zeros. */
static bool is_named(const cJSON *camera, const char *name) {
    const char *serial = gv_json_string(camera, "serial", "");
    return !name[0] || strcmp(name, gv_json_string(camera, "id", "")) == 0 ||
           strcmp(name + strspn(name, "0"), serial + strspn(serial, "0")) == 0;
}

static bool is_in_hex(const char *decimal, const char *hexadecimal) {
    guint64 one = 0, other = 0;
    return g_ascii_string_to_unsigned(decimal, 10, 1, G_MAXUINT64, &one, nullptr) &&
           g_ascii_string_to_unsigned(hexadecimal, 16, 1, G_MAXUINT64, &other, nullptr) && one == other;
}

/* Some cameras announce in hexadecimal the number that their label and DeviceSerialNumber give in decimal. */
static bool is_named_in_other_base(const cJSON *camera, const char *name) {
    return is_in_hex(name, gv_json_string(camera, "serial", ""));
}

static bool any_is_named(const cJSON *cameras, const char *name) {
    const cJSON *camera = cameras->child;
    while (camera && !is_named(camera, name))
        camera = camera->next;
    return camera != nullptr;
}

static char *find_id(const char *name, GError **error) {
    g_autoptr(cJSON) cameras = gv_cameras_list();
    bool (*answers_to)(const cJSON *, const char *) =
        any_is_named(cameras, name) ? is_named : is_named_in_other_base;
    g_autoptr(GString) present = g_string_new(nullptr);
    const char *id = nullptr;
    int matches = 0;
    const cJSON *camera = nullptr;
    cJSON_ArrayForEach(camera, cameras) {
        const char *candidate = gv_json_string(camera, "id", "");
        g_string_append_printf(present, "%s%s", present->len ? ", " : "", candidate);
        /* A camera answers once for each interface that reaches it. */
        if (answers_to(camera, name) && g_strcmp0(id, candidate) != 0) {
            id = candidate;
            matches++;
        }
    }
    if (matches == 1)
        return g_strdup(id);
    if (matches > 1)
        gv_error_set(error, GV_ERROR_UNAVAILABLE, "set source.camera to one of %s", present->str);
    else if (present->len)
        gv_error_set(error, GV_ERROR_UNAVAILABLE, "camera %s was not found; there is %s", name, present->str);
    else
        gv_error_set(error, GV_ERROR_UNAVAILABLE, "no camera was found; check its power, cable and address");
    return nullptr;
}

ArvCamera *gv_cameras_open(const char *name, char **found, GError **error) {
    g_autofree char *id = g_hostname_is_ip_address(name) ? g_strdup(name) : find_id(name, error);
    g_autoptr(GError) cause = nullptr;
    g_autoptr(ArvCamera) camera = id ? arv_camera_new(id, &cause) : nullptr;
    if (!camera) {
        if (id)
            gv_error_set(error, GV_ERROR_UNAVAILABLE, "camera %s does not answer (%s)", id,
                         cause ? cause->message : "no reason given");
        return nullptr;
    }
    ArvDevice *device = arv_camera_get_device(camera);
    if (ARV_IS_GV_DEVICE(device) && !arv_gv_device_is_controller(ARV_GV_DEVICE(device))) {
        gv_error_set(error, GV_ERROR_UNAVAILABLE, "another program controls camera %s", id);
        return nullptr;
    }
    *found = g_steal_pointer(&id);
    return g_steal_pointer(&camera);
}
