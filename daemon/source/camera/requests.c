#include "source/camera/requests.h"

#include "base/sync.h"
#include "source/camera/discovery.h"
#include "source/camera/features.h"
#include "source/camera/pixel_format.h"
#include "source/camera/setup.h"
#include "source/camera/state.h"

#include <string.h>
#include <time.h>

enum { WAIT_FOR_TURN_S = 3, MAX_CHANGES = 1000 };

static bool is_connected(gv_camera *camera, GError **error) {
    pthread_mutex_lock(&camera->source.lock);
    const char *reason = camera->source.wait_reason;
    bool connected =
        camera->connected || gv_fail(error, GV_ERROR_UNAVAILABLE, "the camera is not connected: %s",
                                     reason ? reason : "it is being opened");
    pthread_mutex_unlock(&camera->source.lock);
    return connected;
}

/* Takes device_lock if the source is a camera that is there. */
static gv_camera *lock_camera(gv_source *source, GError **error) {
    gv_camera *camera = (gv_camera *)source;
    if (!source || source->type != GV_SOURCE_CAMERA) {
        gv_error_set(error, GV_ERROR_STATE, "no camera is in use: set source.type to camera");
        return nullptr;
    }
    if (!is_connected(camera, error))
        return nullptr;
    if (pthread_mutex_timedlock(&camera->device_lock,
                                &(struct timespec){.tv_sec = time(nullptr) + WAIT_FOR_TURN_S})) {
        gv_error_set(error, GV_ERROR_UNAVAILABLE, "the camera is busy or does not answer");
        return nullptr;
    }
    if (is_connected(camera, error))
        return camera;
    pthread_mutex_unlock(&camera->device_lock);
    return nullptr;
}

/* A camera that has just died is found out by one call, not by each of many. */
static bool answers(gv_camera *camera) {
    g_autoptr(GError) error = nullptr;
    arv_camera_get_payload(camera->device, &error);
    return !error;
}

/* The ranges of the rate and the exposure depend on each other and on the readout, so each can be checked
 * ahead only while the rest stays. */
static gv_source_params checkable(const gv_source_params *before, const gv_source_params *after) {
    gv_source_params params = *after;
    for (const gv_row *row = gv_source_rows; row->key; row++) {
        if (!g_str_has_prefix(row->key, "camera.") ||
            !gv_settings_differ(before->settings, after->settings, row->key))
            continue;
        params.fps = 0;
        if (!g_strv_contains(GV_CHOICES("camera.exposure_us", "camera.gain"), row->key))
            params.camera.exposure_us = 0;
    }
    if (before->fps != after->fps)
        params.camera.exposure_us = 0;
    return params;
}

bool gv_camera_vet(gv_camera *camera, const gv_source_params *params, GError **error) {
    if (!lock_camera(&camera->source, nullptr))
        return true;
    gv_source_params checked = checkable(&camera->params, params);
    bool fit = !answers(camera) || gv_camera_check(camera->device, &checked, error);
    pthread_mutex_unlock(&camera->device_lock);
    return fit;
}

/* An earlier value is forgotten, unless a selector has changed what the name refers to since. */
static void remember(gv_camera *camera, const char *name, const cJSON *value) {
    GV_LOCKED(&camera->source.lock);
    cJSON *superseded = nullptr;
    cJSON *change = nullptr;
    cJSON_ArrayForEach(change, camera->changes) {
        const char *earlier = gv_json_string(change, "name", "");
        if (strcmp(earlier, name) == 0)
            superseded = change;
        else if (g_str_has_suffix(earlier, "Selector") || g_str_has_suffix(name, "Selector"))
            superseded = nullptr;
    }
    if (!superseded && cJSON_GetArraySize(camera->changes) >= MAX_CHANGES)
        superseded = camera->changes->child;
    if (superseded)
        cJSON_Delete(cJSON_DetachItemViaPointer(camera->changes, superseded));
    change = cJSON_CreateObject();
    cJSON_AddStringToObject(change, "name", name);
    cJSON_AddItemToObject(change, "value", cJSON_Duplicate(value, true));
    cJSON_AddItemToArray(camera->changes, change);
}

/* NULL if there is no such camera. */
static gv_source *camera_of(gv_source *source, int view) {
    if (gv_source_part(source, 0))
        return gv_source_part(source, view);
    return source && source->type == GV_SOURCE_CAMERA && view == 0 ? source : nullptr;
}

cJSON *gv_camera_changes(gv_source *source) {
    g_autoptr(cJSON) all = cJSON_CreateArray();
    for (int view = 0; view < 2 && camera_of(source, view); view++) {
        gv_camera *camera = (gv_camera *)camera_of(source, view);
        GV_LOCKED(&camera->source.lock);
        for (const cJSON *change = camera->changes->child; change; change = change->next) {
            cJSON *copy = cJSON_Duplicate(change, true);
            if (view > 0)
                gv_json_put(copy, "camera", cJSON_CreateNumber(view));
            cJSON_AddItemToArray(all, copy);
        }
    }
    return all->child ? g_steal_pointer(&all) : nullptr;
}

void gv_camera_adopt_changes(gv_source *source, const cJSON *changes) {
    for (int view = 0; view < 2 && camera_of(source, view) && cJSON_IsArray(changes); view++) {
        gv_camera *camera = (gv_camera *)camera_of(source, view);
        GV_LOCKED(&camera->source.lock);
        cJSON_Delete(camera->changes);
        camera->changes = cJSON_CreateArray();
        for (const cJSON *change = changes->child; change; change = change->next)
            if (gv_json_number(change, "camera", 0) == view)
                cJSON_AddItemToArray(camera->changes, cJSON_Duplicate(change, true));
        camera->changes_await = true;
        pthread_cond_broadcast(&camera->changed);
    }
}

static bool has_moved_view(gv_camera *camera, const char *name, const cJSON *before) {
    if (!g_regex_match_simple(
            "^(Offset[XY]|Center[XY]|Reverse[XY]|(Binning|Decimation)(Horizontal|Vertical))$", name, 0, 0))
        return false;
    g_autoptr(cJSON) after = gv_feature_describe(camera->device, name, nullptr);
    return !cJSON_Compare(gv_json_at(before, "value"), gv_json_at(after, "value"), true);
}

static bool set_feature(gv_camera *camera, const char *name, const cJSON *value,
                        const gv_view_observer *observer, GError **error) {
    if (!value)
        return gv_fail(error, GV_ERROR_INVALID, "value: set needs one");
    if (!gv_feature_check(camera->device, name, value, error) ||
        (strcmp(name, "PixelFormat") == 0 && cJSON_IsString(value) &&
         !gv_pixel_format_check(value->valuestring, error)))
        return false;
    g_autoptr(cJSON) before = gv_feature_describe(camera->device, name, error);
    if (!before)
        return false;
    if (!gv_feature_is_live(camera->device, name))
        gv_acquisition_end(camera);
    GError *cause = nullptr;
    if (gv_feature_apply(camera->device, name, value, &cause) && gv_camera_refresh(camera, &cause)) {
        remember(camera, name, value);
        if (has_moved_view(camera, name, before)) {
            gv_acquisition_discard(camera);
            observer->moved(observer->data, name);
        }
        return true;
    }
    if (gv_json_at(before, "value") && !gv_camera_error_is_silence(cause))
        gv_feature_apply(camera->device, name, gv_json_at(before, "value"), nullptr);
    g_propagate_error(error, cause);
    return false;
}

/* A command may change anything, as loading a user set does, so the layout is read again after it. */
static bool execute_feature(gv_camera *camera, const char *name, GError **error) {
    if (strcmp(name, "AcquisitionStart") == 0 || strcmp(name, "AcquisitionStop") == 0)
        return gv_fail(error, GV_ERROR_INVALID, "%s: use the start and stop commands", name);
    if (!gv_feature_check(camera->device, name, nullptr, error))
        return false;
    bool loads = g_str_has_suffix(name, "Load");
    if (loads)
        gv_acquisition_end(camera);
    else if (!gv_camera_follow_ring(camera, error))
        return false;
    return gv_feature_apply(camera->device, name, nullptr, error) &&
           (!loads || gv_camera_refresh(camera, error));
}

static bool add_member(cJSON *reply, const char *key, cJSON *value) {
    return value && cJSON_AddItemToObject(reply, key, value);
}

static bool answer(gv_camera *camera, const char *action, const cJSON *request, cJSON *reply,
                   const gv_view_observer *observer, GError **error) {
    const char *name = gv_json_string(request, "name", nullptr);
    if (strcmp(action, "features") == 0)
        return add_member(reply, "features", gv_features_describe(camera->device, error));
    if (!name)
        return gv_fail(error, GV_ERROR_INVALID, "name: %s needs the name of a feature", action);
    if ((strcmp(action, "set") == 0 &&
         !set_feature(camera, name, gv_json_at(request, "value"), observer, error)) ||
        (strcmp(action, "execute") == 0 && !execute_feature(camera, name, error)))
        return false;
    return add_member(reply, "feature", gv_feature_describe(camera->device, name, error));
}

/* The state saver takes up acquisition again where a request has ended it. */
static void unlock_camera(gv_camera *camera) {
    pthread_mutex_unlock(&camera->device_lock);
    pthread_mutex_lock(&camera->source.lock);
    pthread_cond_broadcast(&camera->changed);
    pthread_mutex_unlock(&camera->source.lock);
}

static bool ask(gv_source *source, const char *action, const cJSON *request, cJSON *reply,
                const gv_view_observer *observer, GError **error) {
    gv_camera *camera = lock_camera(source, error);
    if (!camera)
        return false;
    bool answered = answer(camera, action, request, reply, observer, error);
    unlock_camera(camera);
    return answered;
}

bool gv_camera_request(gv_source *source, const cJSON *request, cJSON *reply,
                       const gv_view_observer *observer, GError **error) {
    const char *action = gv_json_string(request, "action", "");
    int view = (int)gv_json_number(request, "camera", -1);
    if (strcmp(action, "list") == 0)
        return add_member(reply, "cameras", gv_cameras_list());
    if (view == 1 && camera_of(source, 0) && !camera_of(source, 1))
        return gv_fail(error, GV_ERROR_INVALID, "camera: only camera 0 is in use");
    if (!ask(camera_of(source, MAX(view, 0)), action, request, reply, observer, error))
        return false;
    g_autoptr(cJSON) unread = cJSON_CreateObject();
    if (view >= 0 || !camera_of(source, 1) || !g_strv_contains(GV_CHOICES("set", "execute"), action) ||
        ask(camera_of(source, 1), action, request, unread, observer, error))
        return true;
    g_prefix_error(error, "camera 0 obeyed, but not camera 1: ");
    return false;
}

static bool check_armed(gv_camera *camera, GError **error) {
    if (!gv_camera_follow_ring(camera, error))
        return false;
    if (!camera->stream)
        return gv_fail(error, GV_ERROR_STATE, "the camera is not capturing: start it first");
    GV_LOCKED(&camera->source.lock);
    return camera->patience_ns == INT64_MAX ||
           gv_fail(error, GV_ERROR_STATE, "the camera runs freely: set camera.trigger to software");
}

/* Of two cameras, one that waits on an input is triggered by the other. */
static bool takes_command(const gv_camera *camera, const gv_camera *other) {
    return !other || g_ascii_strcasecmp(camera->params.camera.trigger, "software") == 0 ||
           g_ascii_strcasecmp(other->params.camera.trigger, "software") != 0;
}

/* Both are made ready first, so that the two commands follow each other closely, and neither fires alone. */
bool gv_camera_trigger(gv_source *source, GError **error) {
    gv_camera *cameras[2] = {};
    int count = camera_of(source, 1) ? 2 : 1;
    bool well = true;
    for (int view = 0; well && view < count; view++) {
        cameras[view] = lock_camera(camera_of(source, view), error);
        well = cameras[view] && check_armed(cameras[view], error);
    }
    for (int view = 0; well && view < count; view++)
        if (takes_command(cameras[view], cameras[1 - view]))
            well = gv_feature_apply(cameras[view]->device, "TriggerSoftware", nullptr, error);
    for (int view = 0; view < count; view++)
        if (cameras[view])
            unlock_camera(cameras[view]);
    return well;
}
