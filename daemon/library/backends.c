#include "library/backends.h"

#include "cpu/cpu_backend.h"
#include "cuda_backend.h"

gv_backend *gv_backend_open(const gv_settings *settings, GError **why_no_gpu, GError **error) {
    gv_backend_choice wanted = (gv_backend_choice)gv_settings_choice(settings, "backend");
    if (wanted != GV_BACKEND_CPU) {
        GError *problem = nullptr;
        gv_backend *backend = gv_cuda_backend_new(gv_settings_int(settings, "cuda.device"), &problem);
        if (backend)
            return backend;
        if (wanted == GV_BACKEND_CUDA) {
            g_propagate_prefixed_error(error, problem, "backend=cuda: ");
            return nullptr;
        }
        g_propagate_error(why_no_gpu, problem);
    }
    return gv_cpu_backend_new(gv_settings_int(settings, "cpu.threads"), error);
}
