/* The handlers of recording and load channels. */
#include "control/call.h"
#include "sink/record/recorder.h"

static bool handle_record(gv_call *call, GError **error) {
    gv_recorder *recorder = gv_engine_sink(call->engine, &gv_recorder_ops);
    const char *name = gv_json_string(call->request, "name", NULL);
    const cJSON *options = gv_json_at(call->request, "options");
    bool stop = cJSON_IsTrue(gv_json_at(call->request, "stop"));
    bool trigger = cJSON_IsTrue(gv_json_at(call->request, "trigger"));
    if ((name != NULL) + stop + trigger != 1 || (options && !name))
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

/* Samples must get through while `stop` waits for them. */
const gv_handler gv_lab_handlers[] = {
    {"record", handle_record, GV_RUNS_IN_TURN},
    {"samples", handle_samples, GV_RUNS_BESIDE},
    {0},
};
