/* The content of a .npy file. */
#include "formats/npy.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(GBytes) content = g_bytes_new(data, size);
    gv_array array;
    g_autoptr(GBytes) owner = gv_npy_parse(content, &array, &error);
    gv_fuzz_check_outcome(owner, error);
    if (owner) {
        g_assert_cmpuint(g_bytes_get_size(owner), ==, gv_array_bytes(&array));
        gv_fuzz_touch(array.data, gv_array_bytes(&array));
    }
    return 0;
}
