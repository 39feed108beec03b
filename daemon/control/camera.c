/* The handlers of the commands that reach a camera. */
#include "control/call.h"
#include "source/camera/requests.h"

/* Against the old reference, a moved view would be measured as a moved specimen. */
static void take_new_reference(void *engine, const char *feature) {
    gv_engine_request_reference(engine);
    gv_engine_event(engine, GV_EVENT_WARNING, "camera", nullptr,
                    "%s has moved the view, so the next frame becomes the reference", feature);
}

static bool handle_camera(gv_call *call, GError **error) {
    gv_source *source = gv_engine_borrow_source(call->engine);
    bool done = gv_camera_request(source, call->request, call->reply,
                                  &(gv_view_observer){take_new_reference, call->engine}, error);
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
