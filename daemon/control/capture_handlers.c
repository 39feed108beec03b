/* The commands that carry images: to the client, or from it. */
#include "base/image_array.h"
#include "control/call.h"
#include "engine/snapshot.h"
#include "schema/commands.h"

static bool handle_reference(gv_call *call, GError **error) {
    gv_image image = {};
    if (call->arrays->count == 0) {
        gv_engine_request_reference(call->engine);
        return true;
    }
    if (!gv_array_list_find(call->arrays, gv_view_name(0)) ||
        call->arrays->count > (gv_array_list_find(call->arrays, gv_view_name(1)) ? 2 : 1))
        return gv_fail(error, GV_ERROR_INVALID,
                       "the request may carry one array, named image, and for a pair also image_1");
    if (!gv_layout_from_arrays(call->arrays, &image.layout, error))
        return false;
    g_autofree void *pixels = image.data = g_try_malloc(gv_layout_bytes(&image.layout));
    if (!pixels)
        return gv_fail(error, GV_ERROR_MEMORY, "no memory for the reference image");
    gv_image_gather(call->arrays, pixels);
    return gv_engine_set_reference(call->engine, &image, error);
}

static bool handle_mask(gv_call *call, GError **error) {
    const gv_array *array = gv_array_list_find(call->arrays, "image");
    if (call->arrays->count == 0)
        return gv_engine_set_mask(call->engine, nullptr, error);
    if (!array || call->arrays->count > 1)
        return gv_fail(error, GV_ERROR_INVALID, "the request may carry one array, named image");
    gv_image image = {.data = (void *)array->data};
    return gv_layout_from_array(array, &image.layout, error) &&
           gv_engine_set_mask(call->engine, &image, error);
}

/* A snap is a request without a count. */
static bool handle_frames(gv_call *call, GError **error) {
    double crop[4] = {};
    gv_json_numbers(gv_json_at(call->request, "crop"), 4, crop);
    gv_snapshot_request request = {
        .count = (int)gv_json_number(call->request, "count", 0),
        .slot = (int)gv_json_number(call->request, "slot", -1),
        .crop = {(int)crop[0], (int)crop[1], (int)crop[2], (int)crop[3]},
        .timeout_ns = (int64_t)(gv_json_number(call->request, "timeout", GV_FRAME_TIMEOUT_S) * 1e9),
    };
    return gv_engine_snapshot(call->engine, &request, &call->reply_arrays, call->reply, error);
}

const gv_handler gv_capture_handlers[] = {
    {"reference", handle_reference, GV_RUNS_IN_TURN},
    {"mask", handle_mask, GV_RUNS_IN_TURN},
    {"snap", handle_frames, GV_RUNS_BESIDE},
    {"burst", handle_frames, GV_RUNS_BESIDE},
    {0},
};
