/* What the fuzz targets share. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A parser either succeeds or says why not, in text that a JSON reply can carry. */
static inline void gv_fuzz_check_outcome(bool succeeded, const GError *error) {
    g_assert_true(succeeded == !error);
    g_assert_true(!error || g_utf8_validate(error->message, -1, nullptr));
}

/* The input as the parts of a message, split at each line feed. */
static inline GPtrArray *gv_fuzz_parts(const uint8_t *data, size_t size) {
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const uint8_t *end; (end = memchr(data, '\n', size));
         size -= (size_t)(end + 1 - data), data = end + 1)
        g_ptr_array_add(parts, g_bytes_new(data, (size_t)(end - data)));
    g_ptr_array_add(parts, g_bytes_new(data, size));
    return parts;
}

/* The path of a file in memory that holds the input until the next call. */
static inline const char *gv_fuzz_file(const uint8_t *data, size_t size) {
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", MFD_CLOEXEC);
        g_snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    g_assert_true(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}

/* Reads the first and the last byte, for the address sanitizer to judge. */
static inline void gv_fuzz_touch(const void *data, size_t bytes) {
    const volatile uint8_t *start = data;
    if (bytes > 0)
        (void)(start[0] + start[bytes - 1]);
}
