#include "engine/message.h"

#include "net/header.h"
#include "net/wire.h"

#include <string.h>

void gv_message_header(const gv_message *message, GString *text) {
    static const gv_array_list no_arrays;
    const gv_frame_info *frame = message->frame;
    g_string_assign(text, "{\"version\":" G_STRINGIFY(GV_WIRE_VERSION));
    gv_json_member_string(text, "run", frame->run);
    gv_json_member_int(text, "seq", frame->seq);
    gv_json_member_int(text, "frame_id", (int64_t)frame->frame_id);
    gv_json_member_nanoseconds(text, "time_ns", frame->time_ns);
    if (frame->camera_ns)
        gv_json_member_nanoseconds(text, "camera_time_ns", frame->camera_ns);
    if (*frame->name)
        gv_json_member_string(text, "file", frame->name);
    if (frame->is_reference)
        gv_json_member_bool(text, "is_reference", true);
    /* The JSON of a status has members of these names, and says more in them. */
    if (!gv_json_at(message->json, "generation"))
        gv_json_member_int(text, "generation", frame->generation);
    if (!gv_json_at(message->json, "source"))
        gv_json_member_string(text, "source", frame->source ? frame->source : "");
    if (message->attributes)
        gv_header_append_attributes(text, message->attributes);
    for (const cJSON *member = message->json ? message->json->child : nullptr; member; member = member->next)
        if (strcmp(member->string, "run") != 0 && strcmp(member->string, "seq") != 0 &&
            strcmp(member->string, "time_ns") != 0)
            gv_json_member(text, member->string, member);
    gv_header_append_arrays(text, message->arrays ? message->arrays : &no_arrays);
    g_string_append_c(text, '}');
}

size_t gv_overview_gauges(const gv_overview *overview) {
    const gv_result *gauges = overview->results[GV_STAGE_GAUGES];
    const gv_array *strain = gauges ? gv_array_list_find(&gauges->arrays, "strain") : nullptr;
    return strain ? gv_array_elements(strain) : 0;
}
