/* The service's start: its engine, which carries on the test of a process that ended before the test did.
 * Main thread. */
#pragma once

#include "control/server.h"
#include "program/program.h"
#include "sink/resume/state_saver.h"

typedef struct {
    gv_state_folder *state_folder; /* NULL if the state cannot be kept; to be freed after the engine */
    gv_engine *engine;
    gv_state_saver *state_saver;
} gv_test;

typedef struct {
    const char *config; /* the file's path, or NULL */
    gv_settings *configured;
    bool fresh; /* any saved state is discarded */
    const gv_server *server;
    gv_backend *backend;
} gv_test_order;

/* Makes and opens the engine, and starts it if it should run. After a failure the saved state is as it was,
 * and the caller still frees what `test` holds. */
bool gv_test_open(gv_test *test, const gv_test_order *order, GError **error);
