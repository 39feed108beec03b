/* An image file of any format. */
#include "formats/image_file.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = nullptr;
    gv_image_file *file = gv_image_file_open(gv_fuzz_file(data, size), &error);
    gv_image image = {};
    bool read = file && gv_image_file_read_page(file, gv_image_file_pages(file) - 1, &image, &error);
    g_assert_true(read == !error);
    if (read)
        gv_fuzz_touch(image.data, gv_layout_bytes(&image.layout));
    g_free(image.data);
    gv_image_file_free(file);
    return 0;
}
