/* Runs one GLib test case on every back end: each instruction set that the processor has, and the GPU. */
#pragma once

#include "compute/backend.h"

/* The back end is freed when the case returns, and must have no memory in use by then. */
typedef void (*gv_test_backend_case)(gv_backend *backend);

/* Adds PATH/generic, PATH/avx2, PATH/avx512 and PATH/cuda; one that cannot run here skips and says why.
 * Where GPUVISION_TEST_BACKEND is cuda, a missing GPU fails. */
void gv_test_add_backends(const char *path, gv_test_backend_case run);

/* The same for slow cases: only PATH/cpu, with the widest instruction set, and PATH/cuda. */
void gv_test_add_widest_backends(const char *path, gv_test_backend_case run);

/* A queue, or an assertion failure. The caller frees it. */
gv_queue *gv_test_queue(gv_backend *backend);

/* Waits, and asserts that all went well. */
void gv_test_wait(gv_queue *queue);
