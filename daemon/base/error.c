#include "base/error.h"

GQuark gv_error_quark(void) {
    return g_quark_from_static_string("gpuvision-error");
}

void gv_error_set(GError **error, gv_error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(GV_ERROR, code, format, arguments));
    va_end(arguments);
}

const char *gv_error_name(const GError *error) {
    static const char *const names[] = {
        [GV_ERROR_INVALID] = "invalid", [GV_ERROR_LIMIT] = "limit",   [GV_ERROR_UNAVAILABLE] = "unavailable",
        [GV_ERROR_STATE] = "state",     [GV_ERROR_DENIED] = "denied", [GV_ERROR_MEMORY] = "memory",
        [GV_ERROR_IO] = "io",           [GV_ERROR_DEVICE] = "device", [GV_ERROR_DEVICE_LOST] = "device_lost",
    };
    return names[error->domain == GV_ERROR ? error->code : GV_ERROR_IO];
}
