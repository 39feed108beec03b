/* A message to a stream source. One that is accepted must hold all the bytes of its layout. */
#include "fuzz/fuzz.h"
#include "source/stream_frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(GPtrArray) parts = gv_fuzz_parts(data, size);
    gv_stream_frame frame;
    bool accepted = gv_stream_frame_parse(parts, &frame, &error);
    gv_fuzz_check_outcome(accepted, error);
    if (accepted)
        gv_fuzz_touch(frame.image.data, gv_layout_bytes(&frame.image.layout));
    gv_wire_message_free(frame.message);
    return 0;
}
