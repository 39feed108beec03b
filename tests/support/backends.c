#include "support/backends.h"

#include "cpu/cpu_backend.h"
#include "cuda_backend.h"

/* More than one, so that work is split on any machine. */
enum { TEST_THREADS = 2 };

typedef struct {
    const char *variant;
    gv_test_backend_case run;
} backend_case;

static gv_backend *open_variant(const char *variant, GError **error) {
    if (g_str_equal(variant, "cuda"))
        return gv_cuda_backend_new(0, error);
    if (!g_str_equal(variant, "cpu"))
        g_setenv("GPUVISION_ISA", variant, TRUE);
    gv_backend *backend = gv_cpu_backend_new(TEST_THREADS, error);
    g_unsetenv("GPUVISION_ISA");
    return backend;
}

static void run_case(gconstpointer data) {
    const backend_case *test = data;
    g_autoptr(GError) error = nullptr;
    gv_backend *backend = open_variant(test->variant, &error);
    if (g_strcmp0(g_getenv("GPUVISION_TEST_BACKEND"), test->variant) == 0)
        g_assert_no_error(error);
    if (!backend) {
        g_test_skip(error->message);
        return;
    }
    test->run(backend);
    gv_memory_usage usage;
    gv_backend_usage(backend, &usage);
    for (int purpose = 0; purpose < GV_PURPOSE_COUNT; purpose++)
        g_assert_cmpuint(usage.host[purpose] + usage.device[purpose], ==, 0);
    gv_backend_free(backend);
}

static bool processor_runs(const char *variant) {
#ifdef __x86_64__
    if (g_str_equal(variant, "avx512"))
        return __builtin_cpu_supports("x86-64-v4");
    return !g_str_equal(variant, "avx2") || __builtin_cpu_supports("x86-64-v3");
#else
    return !g_str_has_prefix(variant, "avx");
#endif
}

static void add_variants(const char *path, gv_test_backend_case run, const char *const *variants) {
    for (; *variants; variants++) {
        if (!processor_runs(*variants))
            continue;
        g_autofree char *name = g_strconcat(path, "/", *variants, nullptr);
        backend_case test = {*variants, run};
        g_test_add_data_func_full(name, g_memdup2(&test, sizeof test), run_case, g_free);
    }
}

void gv_test_add_backends(const char *path, gv_test_backend_case run) {
    add_variants(path, run, (const char *const[]){"generic", "avx2", "avx512", "cuda", nullptr});
}

void gv_test_add_widest_backends(const char *path, gv_test_backend_case run) {
    add_variants(path, run, (const char *const[]){"cpu", "cuda", nullptr});
}

gv_queue *gv_test_queue(gv_backend *backend) {
    g_autoptr(GError) error = nullptr;
    gv_queue *queue = gv_queue_new(backend, false, &error);
    g_assert_no_error(error);
    return queue;
}

void gv_test_wait(gv_queue *queue) {
    g_autoptr(GError) error = nullptr;
    gv_queue_wait(queue, &error);
    g_assert_no_error(error);
}
