/* The handlers of the commands that reach a camera. */
#include "control/call.h"
#include "source/camera/requests.h"

static bool handle_camera(gv_call *call, GError **error) {
    gv_source *source = gv_engine_borrow_source(call->engine);
    bool done = gv_camera_request(source, call->request, call->reply, error);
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
