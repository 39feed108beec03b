/* The table of control commands: static data, which holds no handlers. Any thread. */
#pragma once

#include "schema/row.h"

/* A table of commands ends with one whose name is NULL. */
typedef struct {
    const char *name;
    const gv_row *arguments; /* NULL for none */
    const char *help;        /* what it does */
    const char *reply;       /* what the reply holds beside `ok`; NULL for nothing */
    bool takes_arrays;       /* the request may carry arrays, as a result does */
} gv_command;

#define GV_ARGUMENTS(...) ((const gv_row[]){__VA_ARGS__, {0}})

/* How long `snap` and `burst` wait for a frame, unless told. */
#define GV_FRAME_TIMEOUT_S 4

/* The table's parts, each in a file of its own. */
extern const gv_command gv_service_commands[], gv_camera_commands[], gv_lab_commands[], gv_stereo_commands[];

/* All commands, ending with NULL. */
const gv_command *const *gv_commands(void);

/* The command that a request names, once its arguments have passed their rows' checks. */
const gv_command *gv_command_check(const cJSON *request, GError **error);

/* A new list of {name, help, reply, arguments}. */
cJSON *gv_commands_describe(void);
