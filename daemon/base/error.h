/* The project's GError domain. Any thread. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
    GV_ERROR_INVALID,     /* the user's settings, request or arguments are wrong: exit status 2 */
    GV_ERROR_LIMIT,       /* past a stated limit */
    GV_ERROR_UNAVAILABLE, /* needs something that is not here: a GPU, a camera, a reference */
    GV_ERROR_STATE,       /* not possible in the present state */
    GV_ERROR_DENIED,      /* not allowed */
    GV_ERROR_MEMORY,      /* an allocation failed or would not fit */
    GV_ERROR_IO,          /* a file, socket or camera failed */
    GV_ERROR_DEVICE,      /* a GPU call failed and the GPU is still usable */
    GV_ERROR_DEVICE_LOST, /* the GPU context is unusable until the process restarts */
} gv_error_code;

#define GV_ERROR (gv_error_quark())
GQuark gv_error_quark(void);

/* Sets *error. */
void gv_error_set(GError **error, gv_error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets *error and is false, so that a function can end with `return gv_fail(...)`. */
#define gv_fail(...) (gv_error_set(__VA_ARGS__), false)

/* The `code` of a refusal on the wire. Errors of other domains are "io". */
const char *gv_error_name(const GError *error);

G_END_DECLS
