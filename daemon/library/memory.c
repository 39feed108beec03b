/* Memory that belongs to no pipeline, and copies to and from it. */
#include "library/private.h"

#include "base/sync.h"
#include "cpu/cpu_backend.h"
#include "cuda_backend.h"

enum { MOST_GPUS = 64 };

struct gpuvision_memory {
    gv_arena *arena;
    void *data;
    int gpu;
};

gv_backend *gv_library_memory_backend(int gpu, GError **error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static gv_backend *opened[1 + MOST_GPUS];
    if (gpu < -1 || gpu >= MOST_GPUS) {
        gv_error_set(error, GV_ERROR_INVALID, "gpu: must be from -1 to %d, not %d", MOST_GPUS - 1, gpu);
        return nullptr;
    }
    GV_LOCKED(&lock);
    if (!opened[gpu + 1])
        opened[gpu + 1] = gpu < 0 ? gv_cpu_backend_new(1, error) : gv_cuda_backend_new(gpu, error);
    return opened[gpu + 1];
}

gpuvision_memory *gv_library_memory(int gpu, size_t bytes, GError **error) {
    gv_backend *backend = gv_library_memory_backend(gpu, error);
    if (!backend)
        return nullptr;
    gpuvision_memory memory = {.arena = gv_arena_new(backend, GV_PURPOSE_FRAMES), .gpu = gpu};
    memory.data = gv_arena_alloc(memory.arena, GV_MEMORY_DEVICE, bytes);
    if (gv_arena_check(memory.arena, error))
        return g_memdup2(&memory, sizeof memory);
    gv_arena_free(memory.arena);
    return nullptr;
}

/* As gv_backend_open chooses, but without opening a back end for each piece of memory. */
static bool choose_gpu(const gv_settings *settings, int *gpu, GError **error) {
    gv_backend_choice wanted = (gv_backend_choice)gv_settings_choice(settings, "backend");
    *gpu = wanted == GV_BACKEND_CPU ? -1 : gv_settings_int(settings, "cuda.device");
    if (gv_library_memory_backend(*gpu, wanted == GV_BACKEND_AUTO ? nullptr : error))
        return true;
    *gpu = -1;
    return wanted == GV_BACKEND_AUTO;
}

gpuvision_memory *gpuvision_memory_new(const char *settings, size_t bytes, gpuvision_error *error) {
    g_autoptr(GError) problem = nullptr;
    g_autoptr(gv_settings) chosen = gv_library_settings(settings, &problem);
    int gpu = -1;
    gpuvision_memory *memory =
        chosen && choose_gpu(chosen, &gpu, &problem) ? gv_library_memory(gpu, bytes, &problem) : nullptr;
    if (!memory)
        gv_library_fail(error, problem);
    return memory;
}

void gpuvision_memory_free(gpuvision_memory *memory) {
    if (memory)
        gv_arena_free(memory->arena);
    g_free(memory);
}

void *gpuvision_memory_data(const gpuvision_memory *memory) {
    return memory->data;
}

int gpuvision_memory_gpu(const gpuvision_memory *memory) {
    return memory->gpu;
}

bool gpuvision_copy(int gpu, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                    size_t rows, gpuvision_error *error) {
    g_autoptr(GError) problem = nullptr;
    if (rows > 1 && MIN(to_pitch, from_pitch) < row_bytes)
        gv_error_set(&problem, GV_ERROR_INVALID, "a pitch is less than a row's %zu bytes", row_bytes);
    gv_backend *backend = problem ? nullptr : gv_library_memory_backend(gpu, &problem);
    gv_queue *queue = backend ? gv_queue_new(backend, false, &problem) : nullptr;
    if (!queue)
        return gv_library_fail(error, problem);
    gv_queue_follow_others(queue);
    gv_queue_copy_rows(queue, to, to_pitch, from, from_pitch, row_bytes, rows);
    bool copied = gv_queue_wait(queue, &problem);
    gv_queue_free(queue);
    return copied || gv_library_fail(error, problem);
}
