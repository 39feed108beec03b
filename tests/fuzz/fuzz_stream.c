/* A message to a stream source. One that is accepted must hold all the bytes of its layout. */
#include "base/image_array.h"
#include "fuzz/fuzz.h"
#include "source/stream_frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(GPtrArray) parts = gv_fuzz_parts(data, size);
    gv_stream_frame frame;
    bool accepted = gv_stream_frame_parse(parts, &frame, &error);
    gv_fuzz_check_outcome(accepted, error);
    gv_image_layout each = gv_layout_view(&frame.layout);
    for (int view = 0; accepted && view < gv_layout_views(&frame.layout); view++)
        gv_fuzz_touch(gv_array_list_find(&frame.message->arrays, gv_view_name(view))->data,
                      gv_layout_bytes(&each));
    gv_wire_message_free(frame.message);
    return 0;
}
