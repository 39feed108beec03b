/* The handlers of recording, load channels and the check before a test. */
#include "control/call.h"
#include "control/check.h"
#include "sink/record/recorder.h"

enum { CHECK_FRAMES = 6 };

static bool handle_record(gv_call *call, GError **error) {
    gv_recorder *recorder = gv_engine_sink(call->engine, &gv_recorder_ops);
    const char *name = gv_json_string(call->request, "name", nullptr);
    const cJSON *options = gv_json_at(call->request, "options");
    bool stop = cJSON_IsTrue(gv_json_at(call->request, "stop"));
    bool trigger = cJSON_IsTrue(gv_json_at(call->request, "trigger"));
    if ((name != nullptr) + stop + trigger != 1 || (options && !name))
        return gv_fail(
            error, GV_ERROR_INVALID,
            "record takes one of these: a name, with any options; \"stop\": true; \"trigger\": true");
    bool ok = name   ? gv_recorder_begin(recorder, name, options, error)
              : stop ? gv_recorder_end(recorder, error)
                     : gv_recorder_trigger(recorder, error);
    if (ok)
        gv_recorder_ops.status(recorder, call->reply);
    return ok;
}

static bool handle_samples(gv_call *call, GError **error) {
    return gv_channels_feed(gv_engine_sink(call->engine, &gv_channels_ops),
                            gv_json_at(call->request, "samples"), error);
}

static bool handle_check(gv_call *call, GError **error) {
    cJSON *result =
        gv_check_setup(call->engine, (int)gv_json_number(call->request, "frames", CHECK_FRAMES), error);
    return result && cJSON_AddItemToObject(call->reply, "check", result);
}

/* Samples must get through while `stop` waits for them. */
const gv_handler gv_lab_handlers[] = {
    {"record", handle_record, GV_RUNS_IN_TURN},
    {"samples", handle_samples, GV_RUNS_BESIDE},
    {"check", handle_check, GV_RUNS_BESIDE},
    {0},
};
