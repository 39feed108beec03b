#include "control/handlers.h"

#include <string.h>

const gv_handler *gv_handler_find(const char *command) {
    const gv_handler *const parts[] = {gv_service_handlers, gv_capture_handlers, gv_camera_handlers,
                                       gv_lab_handlers, gv_stereo_handlers};
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
        for (const gv_handler *handler = parts[part]; handler->command; handler++)
            if (strcmp(handler->command, command) == 0)
                return handler;
    return nullptr;
}
