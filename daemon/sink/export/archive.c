/* All results in one HDF5 file: a recording without the frames. */
#include "sink/export/export.h"

#include "recording/recording.h"
#include "sink/record/session.h"

#include <string.h>

enum { BUFFER_BYTES = 32 << 20 };
constexpr int64_t CLOSE_WITHIN_NS = 3600000000000;
static const char SOURCE_TYPE[] = "export";

typedef struct {
    char *folder, *path;
    gv_overview overview;        /* holds until the next change */
    gv_session *_Atomic session; /* made at the first frame, so that a run that cannot start leaves no file */
    GError *failure;
} archive;

bool gv_archive_is(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(gv_recording) file = gv_recording_open(path, nullptr);
    g_autoptr(cJSON) first =
        file ? gv_table_json(gv_recording_table(file, GV_TABLE_SETTINGS), 0, nullptr) : nullptr;
    return first && strcmp(gv_json_string(first, "source.type", ""), SOURCE_TYPE) == 0;
}

static void configure_session(archive *self, gv_session *session) {
    g_autoptr(cJSON) source = cJSON_CreateObject();
    cJSON_AddStringToObject(source, "type", SOURCE_TYPE);
    gv_session_configure(session, &self->overview, source, nullptr);
}

static void begin(archive *self) {
    static const gv_record_options options = {.every = 1, .buffer_bytes = BUFFER_BYTES, .exported = true};
    self->path = gv_output_claim(self->folder, GV_OUTPUT_ARCHIVE, nullptr, &self->failure);
    gv_session *session =
        self->path ? gv_session_new(self->path, &options, nullptr, &self->failure) : nullptr;
    if (session)
        configure_session(self, session);
    self->session = session;
}

static bool wants(void *data, gv_topic topic, const gv_frame_info *frame) {
    archive *self = data;
    gv_session *session = self->session;
    /* Only the engine's RAW is needed, for the frame's origin. Stored results would read an image for it. */
    if (topic == GV_TOPIC_RAW)
        return self->overview.frames >= 0;
    return session ? gv_session_wants(session, topic, frame) : topic == GV_TOPIC_REFERENCE;
}

static void take(void *data, const gv_message *message) {
    archive *self = data;
    if (!self->session && !self->failure)
        begin(self);
    if (self->session)
        gv_session_take(self->session, message);
}

static void configure(void *data, const gv_overview *overview) {
    archive *self = data;
    self->overview = *overview;
    if (self->session)
        configure_session(self, self->session);
}

static bool flush(void *data, GError **error) {
    archive *self = data;
    if (!self->session)
        return gv_export_check(self->failure, error);
    gv_session_run_ended(self->session);
    gv_session_end(self->session);
    return gv_session_await_close(self->session, CLOSE_WITHIN_NS, error) &&
           (gv_session_lost(self->session) == 0 ||
            gv_fail(error, GV_ERROR_IO, "%s is incomplete: the disk is full", self->path));
}

static void free_archive(void *data) {
    archive *self = data;
    gv_session_free(self->session);
    g_clear_error(&self->failure);
    g_free(self->path);
    g_free(self->folder);
    g_free(self);
}

static const gv_sink_ops ops = {.name = "archive",
                                .wants = wants,
                                .take = take,
                                .configure = configure,
                                .flush = flush,
                                .free = free_archive};

gv_sink gv_archive_new(const char *folder) {
    archive *self = g_new0(archive, 1);
    self->folder = g_strdup(folder);
    return (gv_sink){&ops, self};
}

void gv_archive_inherit_gap(gv_sink sink, const gv_gap *gap) {
    if (sink.ops == &ops && ((archive *)sink.self)->session)
        gv_session_inherit_gap(((archive *)sink.self)->session, gap);
}
