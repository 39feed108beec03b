/* One control request on its way through a handler. The server owns the call. */
#pragma once

#include "engine/engine.h"

typedef struct gv_policy gv_policy;

typedef struct {
    gv_engine *engine;
    const gv_policy *policy;
    const cJSON *request;        /* its arguments have passed their rows' checks */
    const gv_array_list *arrays; /* that came with it */
    cJSON *reply;                /* holds "ok": true; the handler adds the rest */
    gv_array_list reply_arrays;  /* further parts of the reply, whose data the server frees with g_free */
} gv_call;

typedef enum {
    GV_RUNS_IN_TURN, /* on a worker, one such command at a time */
    GV_RUNS_BESIDE,  /* on a worker, beside any other: for commands that wait for a camera or for frames */
    GV_RUNS_AT_ONCE, /* on the server's own thread: it must never wait */
} gv_call_manner;

/* A table of handlers ends with one whose command is NULL. Each command has a row in schema/commands.h. */
typedef struct {
    const char *command;
    bool (*handle)(gv_call *call, GError **error);
    gv_call_manner manner;
} gv_handler;

/* The table's parts, each in a file of its own. */
extern const gv_handler gv_service_handlers[], gv_capture_handlers[], gv_camera_handlers[], gv_lab_handlers[],
    gv_stereo_handlers[];
