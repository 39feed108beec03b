/* The handlers of the commands that reach a camera. */
#include "control/call.h"
#include "source/camera/requests.h"

/* Against the old reference, a moved view would be measured as a moved specimen. */
static void take_new_reference(void *engine, const char *feature) {
    gv_engine_request_reference(engine);
    gv_engine_event(engine, GV_EVENT_WARNING, "camera", nullptr,
                    "%s has moved the view, so the next frame becomes the reference", feature);
}

/* A recording holds the camera's facts from its start, and learns of later changes from its log. */
static void announce_feature(const gv_call *call, gv_source *source) {
    g_autoptr(cJSON) facts = gv_source_status(source);
    g_autofree char *value = gv_json_print(gv_json_at(call->request, "value"));
    const char *name = gv_json_string(call->request, "name", "");
    cJSON *details = cJSON_CreateObject();
    cJSON_AddStringToObject(details, "feature", name);
    if (gv_json_at(facts, "exposure_us"))
        cJSON_AddNumberToObject(details, "exposure_us", gv_json_number(facts, "exposure_us", 0));
    gv_engine_event(call->engine, GV_EVENT_INFO, "camera_feature", details, "the camera's %s was set to %s",
                    name, value);
}

static bool handle_camera(gv_call *call, GError **error) {
    gv_source *source = gv_engine_borrow_source(call->engine);
    bool done = gv_camera_request(source, call->request, call->reply,
                                  &(gv_view_observer){take_new_reference, call->engine}, error);
    if (done && g_str_equal(gv_json_string(call->request, "action", ""), "set"))
        announce_feature(call, source);
    gv_engine_return_source(call->engine, source);
    return done;
}

static bool handle_trigger(gv_call *call, GError **error) {
    gv_source *source = gv_engine_borrow_source(call->engine);
    bool done = gv_camera_trigger(source, error);
    gv_engine_return_source(call->engine, source);
    return done;
}

const gv_handler gv_camera_handlers[] = {
    {"camera", handle_camera, GV_RUNS_BESIDE},
    {"trigger", handle_trigger, GV_RUNS_BESIDE},
    {0},
};
