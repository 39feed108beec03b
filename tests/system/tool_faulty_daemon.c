/* The real service on a CPU back end that misbehaves for as long as a file of one of these names exists in
 * the working folder:
 *
 *     no-memory     nothing new can be made
 *     error         every wait for the device fails
 *     field-error   only the field thread's do
 *     lost          every wait fails for good, as after an unrecoverable CUDA error
 *     hang          every wait for the device blocks
 *     slow-field    the field thread's waits take 10 ms more
 */
#include "compute/backend_impl.h"
#include "cpu/cpu_backend.h"
#include "program/program.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static const gv_backend_ops *real;

static bool asked(const char *fault) {
    return access(fault, F_OK) == 0;
}

static gv_queue *queue_new(gv_backend *backend, bool urgent, GError **error) {
    if (!asked("no-memory"))
        return real->queue_new(backend, urgent, error);
    gv_error_set(error, GV_ERROR_MEMORY, "out of memory");
    return nullptr;
}

static bool on_field_thread(void) {
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    return strcmp(name, "field thread") == 0;
}

static bool wait_for(gv_queue *queue, GError **error) {
    while (asked("hang"))
        g_usleep(1000);
    if (on_field_thread() && asked("slow-field"))
        g_usleep(10000);
    if (asked("lost"))
        return gv_fail(error, GV_ERROR_DEVICE_LOST, "an illegal memory access was encountered");
    return asked("error") || (on_field_thread() && asked("field-error"))
               ? gv_fail(error, GV_ERROR_DEVICE, "a launch failed")
               : real->wait(queue, error);
}

static gv_backend *make_backend(const gv_settings *, GError **error) {
    static gv_backend_ops faulty;
    gv_backend *backend = gv_cpu_backend_new(1, error);
    if (!backend)
        return nullptr;
    real = backend->ops;
    faulty = *real;
    faulty.queue_new = queue_new;
    faulty.wait = wait_for;
    backend->ops = &faulty;
    return backend;
}

int main(int argc, char **argv) {
    return gv_serve_main(argc, argv, make_backend);
}
