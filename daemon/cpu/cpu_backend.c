#include "cpu/cpu_backend.h"

#include "compute/backend_impl.h"
#include "cpu/parallel.h"

#include <sched.h>
#include <string.h>

extern const gv_kernels gv_cpu_kernels_generic, gv_cpu_kernels_avx2, gv_cpu_kernels_avx512;

static gv_queue *queue_new(gv_backend *backend, bool, GError **) {
    gv_queue *queue = g_new(gv_queue, 1);
    queue->backend = backend;
    return queue;
}

static void queue_free(gv_queue *queue) {
    g_free(queue);
}

static void copy_rows(gv_queue *, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                      size_t row_bytes, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, row_bytes);
}

static void fill(gv_queue *, void *to, int byte, size_t bytes) {
    memset(to, byte, bytes);
}

static bool wait_for(gv_queue *, GError **) {
    return true;
}

static void close_backend(gv_backend *backend) {
    gv_pool_free(backend->pool);
}

/* Those that this process may run on, which GLib's count does not heed. */
static int processors(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : (int)g_get_num_processors();
}

static const gv_backend_ops ops = {.queue_new = queue_new,
                                   .queue_free = queue_free,
                                   .copy_rows = copy_rows,
                                   .fill = fill,
                                   .wait = wait_for,
                                   .close = close_backend};

#define HAS_AVX2                                                                                             \
    (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
#define HAS_AVX512                                                                                           \
    (HAS_AVX2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&                 \
     __builtin_cpu_supports("avx512vl"))

gv_backend *gv_cpu_backend_new(int threads, GError **error) {
    const struct {
        const char *name;
        const gv_kernels *kernels;
        bool present;
    } widest_first[] = {
#ifdef GV_HAS_avx512
        {"avx512", &gv_cpu_kernels_avx512, HAS_AVX512},
#endif
#ifdef GV_HAS_avx2
        {"avx2", &gv_cpu_kernels_avx2, HAS_AVX2},
#endif
#ifdef GV_HAS_generic
        {"generic", &gv_cpu_kernels_generic, true}, /* SSE2 or NEON */
#endif
    };
    const char *wanted = g_getenv("GPUVISION_ISA");
    for (size_t i = 0; i < G_N_ELEMENTS(widest_first); i++) {
        if (!widest_first[i].present || (wanted && strcmp(wanted, widest_first[i].name) != 0))
            continue;
        int workers = threads > 0 ? threads : processors();
        gv_pool *pool = gv_pool_new(workers, error);
        if (!pool)
            return nullptr;
        gv_backend *backend = g_new(gv_backend, 1);
        *backend = (gv_backend){
            .ops = &ops, .kernels = widest_first[i].kernels, .name = "cpu", .workers = workers, .pool = pool};
        g_snprintf(backend->device, sizeof backend->device, "%s, %d thread%s", widest_first[i].name,
                   backend->workers, backend->workers == 1 ? "" : "s");
        return backend;
    }
    if (wanted)
        gv_error_set(error, GV_ERROR_UNAVAILABLE,
                     "GPUVISION_ISA: this processor, or this build, has no \"%s\"", wanted);
    else
        gv_error_set(error, GV_ERROR_UNAVAILABLE,
                     "this program was built for another processor; `make` builds it for all");
    return nullptr;
}
