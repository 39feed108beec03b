#include "control/call.h"
#include "source/driver.h"

const gv_handler gv_camera_handlers[] = {{0}};

gv_source *gv_camera_open(const gv_source_params *params G_GNUC_UNUSED, GError **error) {
    gv_error_set(error, GV_ERROR_UNAVAILABLE, "this build has no camera source");
    return NULL;
}

gv_source *gv_stream_open(const gv_source_params *params G_GNUC_UNUSED, GError **error) {
    gv_error_set(error, GV_ERROR_UNAVAILABLE, "this build has no stream source");
    return NULL;
}
