/* All results in one HDF5 file: a recording without the frames. */
#include "sink/export/export.h"

#include "sink/record/session.h"
#include "store/recording.h"

#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 32 << 20 };
static const int64_t CLOSE_WITHIN_NS = 3600000000000;
static const char SOURCE_TYPE[] = "export";

typedef struct {
    gv_session *session;
    GError *failure;
} archive;

/* An earlier export may be replaced, but never a recording that happens to have the name. */
static void remove_earlier_export(const char *path) {
    g_autoptr(gv_recording) earlier = gv_recording_open(path, NULL);
    g_autoptr(cJSON) first =
        earlier ? gv_table_json(gv_recording_table(earlier, GV_TABLE_SETTINGS), 0, NULL) : NULL;
    if (first && strcmp(gv_json_string(first, "source.type", ""), SOURCE_TYPE) == 0)
        unlink(path);
}

static bool wants(void *data, gv_topic topic, const gv_frame_info *frame) {
    archive *self = data;
    return self->session && gv_session_wants(self->session, topic, frame);
}

static void take(void *data, const gv_message *message) {
    gv_session_take(((archive *)data)->session, message);
}

static void configure(void *data, const gv_outline *outline) {
    archive *self = data;
    g_autoptr(cJSON) source = cJSON_CreateObject();
    cJSON_AddStringToObject(source, "type", SOURCE_TYPE);
    if (self->session)
        gv_session_configure(self->session, outline, source, NULL);
}

static bool flush(void *data, GError **error) {
    archive *self = data;
    if (!self->session)
        return gv_export_check(self->failure, error);
    gv_session_run_ended(self->session);
    gv_session_end(self->session);
    return gv_session_await_close(self->session, CLOSE_WITHIN_NS, error) &&
           (gv_session_lost(self->session) == 0 ||
            gv_fail(error, GV_ERROR_IO, "results.h5 is incomplete: the disk is full"));
}

static void free_archive(void *data) {
    archive *self = data;
    gv_session_free(self->session);
    g_clear_error(&self->failure);
    g_free(self);
}

static const gv_sink_ops ops = {.name = "archive",
                                .wants = wants,
                                .take = take,
                                .configure = configure,
                                .flush = flush,
                                .free = free_archive};

gv_sink gv_archive_new(const char *folder) {
    static const gv_record_options options = {.every = 1, .buffer_bytes = BUFFER_BYTES, .exported = true};
    g_autofree char *path = g_build_filename(folder, "results.h5", NULL);
    remove_earlier_export(path);
    archive *self = g_new0(archive, 1);
    self->session = gv_session_new(path, &options, NULL, NULL, &self->failure);
    return (gv_sink){&ops, self};
}

void gv_archive_inherit_gap(gv_sink sink, const gv_gap *gap) {
    if (sink.ops == &ops && ((archive *)sink.self)->session)
        gv_session_inherit_gap(((archive *)sink.self)->session, gap);
}
