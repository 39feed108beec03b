#include "source/stream_frame.h"

#include "base/image_array.h"
#include "schema/row.h"

#include <math.h>
#include <string.h>

/* A whole number, or its digits in a string. A missing one leaves *value alone. */
static bool read_count(const cJSON *header, const char *key, int64_t *value, GError **error) {
    const cJSON *member = gv_json_at(header, key);
    double number = cJSON_GetNumberValue(member);
    if (!member || cJSON_IsNull(member))
        return true;
    if (number >= 0 && number < 0x1p63 && number == floor(number)) {
        *value = (int64_t)number;
        return true;
    }
    return (cJSON_IsString(member) &&
            g_ascii_string_to_signed(member->valuestring, 10, 0, INT64_MAX, value, nullptr)) ||
           gv_fail(error, GV_ERROR_INVALID, "%s must be a whole number that is not negative", key);
}

static bool read_colour(const cJSON *header, gv_image_layout *layout, GError **error) {
    const cJSON *name = gv_json_at(header, "colour");
    int samples = gv_layout_samples(layout);
    int colour = cJSON_IsString(name) ? gv_choice_index(gv_colour_names, name->valuestring) : -1;
    if (colour >= 0)
        layout->colour = (gv_colour)colour;
    return !name || (colour >= 0 && gv_layout_samples(layout) == samples) ||
           gv_fail(error, GV_ERROR_INVALID, "for this shape, colour must be %s",
                   samples == 3 ? "rgb or bgr" : "mono, bayer_rg, bayer_gr, bayer_gb or bayer_bg");
}

static bool read_image(gv_stream_frame *frame, GError **error) {
    gv_image_layout *layout = &frame->layout;
    int64_t bits = 0;
    if (!gv_layout_from_arrays(&frame->message->arrays, layout, error) ||
        !read_count(frame->message->header, "bits", &bits, error))
        return false;
    if ((layout->dtype == GV_U8 && bits < 8) || (layout->dtype == GV_U16 && bits < 16))
        layout->bits = (int)bits;
    return read_colour(frame->message->header, layout, error);
}

static bool read_message(gv_stream_frame *frame, GError **error) {
    const cJSON *header = frame->message->header;
    int64_t version = GV_WIRE_VERSION;
    int64_t frame_id = 0;
    if (strcmp(frame->message->topic, "frame") != 0)
        return gv_fail(error, GV_ERROR_INVALID, "the first part must be the topic, frame");
    if (!read_count(header, "version", &version, error) ||
        !read_count(header, "frame_id", &frame_id, error) || !read_count(header, "seq", &frame->seq, error) ||
        !read_count(header, "time_ns", &frame->time_ns, error) ||
        !read_count(header, "camera_time_ns", &frame->camera_ns, error))
        return false;
    if (version != GV_WIRE_VERSION)
        return gv_fail(error, GV_ERROR_INVALID, "the header's version is not %d", GV_WIRE_VERSION);
    frame->frame_id = (uint64_t)frame_id;
    return read_image(frame, error);
}

bool gv_stream_frame_parse(GPtrArray *parts, gv_stream_frame *frame, GError **error) {
    *frame = (gv_stream_frame){.message = gv_wire_parse(parts, 0, true, error), .seq = -1};
    if (frame->message && read_message(frame, error))
        return true;
    g_clear_pointer(&frame->message, gv_wire_message_free);
    g_prefix_error(error, "a streamed frame was refused: ");
    return false;
}
