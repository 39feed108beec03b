/* The engine's sources give one view, so pairs go straight through a pipeline to the sinks. The next pair is
 * decoded, and the last table written, while one is solved. */
#include "program/analyze_pairs.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/workers.h"
#include "formats/mask.h"
#include "pipeline/pipeline.h"
#include "pipeline/staging.h"
#include "program/output.h"
#include "schema/lab.h"
#include "sink/export/export.h"
#include "sink/export/tables.h"
#include "source/frame_times.h"
#include "source/image_names.h"
#include "source/lineup.h"
#include "source/pairs.h"

/* Well above the noise of a median, and what a hundredth of a degree of pitch gives many times over. */
constexpr double BUMP_PX = 0.1;

typedef struct {
    gv_playlist *playlist;
    int64_t frame;
    gv_image image;
    GError *error;
} camera_feed;

typedef struct {
    gv_settings *settings;
    gv_source_params source;
    camera_feed feeds[2];
    gv_workers *decoders;
    gv_frame_times *times;
    gv_shared *mask;
    gv_staging staging;
    gv_pipeline *pipeline;
    GArray *sinks;
    int analysed, lost, ok, measurable;
    bool bumped, write_failed;
} analysis;

static void clear_analysis(analysis *self) {
    g_clear_pointer(&self->decoders, gv_workers_free);
    for (guint i = 0; i < self->sinks->len; i++)
        g_array_index(self->sinks, gv_sink, i).ops->free(g_array_index(self->sinks, gv_sink, i).self);
    g_array_unref(self->sinks);
    gv_pipeline_free(self->pipeline);
    gv_staging_clear(&self->staging);
    gv_shared_unref(self->mask);
    g_clear_pointer(&self->times, gv_frame_times_free);
    for (camera_feed *feed = self->feeds; feed < self->feeds + 2; feed++) {
        gv_playlist_free(feed->playlist);
        g_free(feed->image.data);
        g_clear_error(&feed->error);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(analysis, clear_analysis)

static bool check_settings(const gv_settings *settings, GError **error) {
    if (gv_settings_choices(settings, "export.formats") & ~(unsigned)(GV_EXPORT_CSV | GV_EXPORT_VTK))
        return gv_fail(error, GV_ERROR_INVALID,
                       "export.formats: stereo results are written as csv and vtk only");
    g_autoptr(gv_settings) defaults = gv_settings_defaults();
    for (const gv_row *const *row = gv_settings_rows(); *row; row++)
        if (g_str_has_prefix((*row)->key, "load.") && gv_settings_differ(settings, defaults, (*row)->key))
            return gv_fail(error, GV_ERROR_INVALID, "%s: cannot go with stereo.calibration", (*row)->key);
    return gv_pipeline_check(settings, error);
}

static bool check_pairs(const gv_pairs *pairs, GError **error) {
    for (guint i = 0; i < pairs->lone->len; i++) {
        g_autofree char *stem = gv_stem_of(pairs->lone->pdata[i]);
        if (!gv_stem_is_aid(stem))
            return gv_fail(error, GV_ERROR_INVALID, "%s has no partner from the other camera",
                           (char *)pairs->lone->pdata[i]);
    }
    if (g_hash_table_size(pairs->seconds) == 0)
        return gv_fail(
            error, GV_ERROR_INVALID,
            "stereo.calibration needs pairs of images: NAME_0 and NAME_1, leftNAME and rightNAME, or two "
            "folders in camera order");
    for (guint i = 0; i < pairs->others->len; i++)
        gv_log(LOG_WARNING, "folder", "%s is passed over: its name tells no camera",
               (char *)pairs->others->pdata[i]);
    return true;
}

/* Orders camera 0's images as one camera's would be; camera 1's follow them. */
static bool list_pairs(analysis *self, char *const *inputs, GError **error) {
    g_auto(gv_pairs) pairs = {};
    if (!gv_pairs_find(&pairs, inputs, error) || !check_pairs(&pairs, error))
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < pairs.firsts->len; i++)
        if (g_hash_table_contains(pairs.seconds, pairs.firsts->pdata[i]))
            g_ptr_array_add(paths, g_strdup(pairs.firsts->pdata[i]));
    g_autofree char *folder = g_path_get_dirname(paths->pdata[0]);
    gv_lineup lineup = {.reference = self->source.files.reference};
    bool chooses = *lineup.reference || (paths->len > 1 && g_file_test(inputs[0], G_FILE_TEST_IS_DIR));
    if (chooses && !gv_lineup_folder(&lineup, folder, paths, error))
        return false;
    if (*lineup.reference && !lineup.reference_found)
        return gv_fail(error, GV_ERROR_INVALID, "source.reference: camera 0 has no image %s",
                       lineup.reference);
    gv_playlist *first = self->feeds[0].playlist, *second = self->feeds[1].playlist;
    for (guint i = 0; i < paths->len; i++) {
        gv_playlist_add(first, paths->pdata[i], &self->source);
        gv_playlist_add(second, g_hash_table_lookup(pairs.seconds, paths->pdata[i]), &self->source);
        if (gv_playlist_frames(first) != gv_playlist_frames(second))
            return gv_fail(error, GV_ERROR_INVALID, "%s and its partner differ in their number of frames",
                           (char *)paths->pdata[i]);
    }
    if (paths->len == 0)
        return gv_fail(error, GV_ERROR_INVALID, "%s holds no pair that is a frame of a test", folder);
    self->times = gv_frame_times_new(self->settings, first, folder, lineup.reference_place, error);
    return self->times != nullptr;
}

static void decode(void *job, void *) {
    camera_feed *feed = job;
    gv_stamp stamp = {};
    g_clear_pointer(&feed->image.data, g_free);
    g_clear_error(&feed->error);
    if (!gv_playlist_read(feed->playlist, feed->frame, &feed->image, &stamp, &feed->error))
        feed->image.data = nullptr;
}

static void request(analysis *self, int64_t frame) {
    for (camera_feed *feed = self->feeds; feed < self->feeds + 2; feed++) {
        feed->frame = frame;
        gv_workers_add(self->decoders, feed);
    }
}

static bool await_pair(analysis *self, GError **error) {
    gv_workers_wait(self->decoders);
    return gv_export_check(self->feeds[0].error, error) && gv_export_check(self->feeds[1].error, error);
}

static bool stage_pair(analysis *self, GError **error) {
    for (const camera_feed *feed = self->feeds; feed < self->feeds + 2; feed++)
        if (!gv_pipeline_suits(self->pipeline, &feed->image.layout))
            return gv_fail(error, GV_ERROR_INVALID, "%s differs in size or type from camera 0's reference",
                           gv_playlist_path(feed->playlist, feed->frame));
    return gv_staging_load(&self->staging, (gv_image[]){self->feeds[0].image, self->feeds[1].image}, 2,
                           error);
}

static bool take_reference(analysis *self, int64_t next, GError **error) {
    const char *mask = gv_settings_string(self->settings, "correlation.mask");
    request(self, 0);
    if ((*mask && !(self->mask = gv_mask_load(mask, error))) || !await_pair(self, error))
        return false;
    gv_pipeline_spec spec = {self->staging.backend, self->settings, &self->feeds[0].image.layout, 2,
                             .mask = gv_shared_object(self->mask)};
    self->pipeline = gv_pipeline_new(&spec, nullptr, error);
    if (!self->pipeline)
        return false;
    self->staging.keep_colour = self->pipeline->keep_colour;
    if (!stage_pair(self, error))
        return false;
    request(self, next);
    return gv_pipeline_set_reference(self->pipeline, GV_ALL_STAGES, &self->staging.views, 1, error);
}

static gv_frame_info describe_frame(analysis *self, int64_t frame) {
    gv_frame_info info = {
        .source = "files", .seq = frame, .taken_ns = gv_frame_time(self->times, frame, GV_UNTIMED)};
    gv_playlist_name(self->feeds[0].playlist, frame, info.name);
    return info;
}

static void tell_sinks(analysis *self, gv_message message) {
    for (guint i = 0; i < self->sinks->len; i++)
        g_array_index(self->sinks, gv_sink, i)
            .ops->take(g_array_index(self->sinks, gv_sink, i).self, &message);
}

static void note_write_failure(void *self, const char *) {
    ((analysis *)self)->write_failed = true;
}

static bool open_sinks(analysis *self, char *const *inputs, const char *out, GError **error) {
    if (!gv_output_prepare(&(gv_output_plan){out, inputs, self->settings, .fields = true}, error))
        return false;
    if (gv_export_wants_csv(self->settings)) {
        gv_sink tables = gv_tables_new(out);
        gv_tables_on_failure(tables, note_write_failure, self);
        g_array_append_val(self->sinks, tables);
    }
    if (gv_settings_choices(self->settings, "export.formats") & GV_EXPORT_VTK)
        g_array_append_vals(self->sinks, (gv_sink[]){gv_paraview_new(out)}, 1);
    gv_backend *backend = self->staging.backend;
    gv_overview overview = {self->settings,
                            .backend = gv_backend_name(backend),
                            .device = gv_backend_device(backend),
                            .lossless = true,
                            .layout = &self->pipeline->layout,
                            .results[GV_STAGE_FIELD] = self->pipeline->described[GV_STAGE_FIELD]};
    for (guint i = 0; i < self->sinks->len; i++)
        g_array_index(self->sinks, gv_sink, i)
            .ops->configure(g_array_index(self->sinks, gv_sink, i).self, &overview);
    gv_frame_info reference = describe_frame(self, 0);
    tell_sinks(self, (gv_message){GV_TOPIC_REFERENCE, .frame = &reference});
    return true;
}

static bool measure(analysis *self, int64_t frame, GError **error) {
    gv_stage_input input = {self->staging.views, self->staging.queue, .seq = frame};
    const gv_result *result = gv_pipeline_run(self->pipeline, GV_STAGE_FIELD, &input, error);
    if (!result)
        return false;
    gv_frame_info info = describe_frame(self, frame);
    double drift = gv_attributes_number(&result->attributes, "epipolar_drift");
    if (fabs(drift) > BUMP_PX && !self->bumped) {
        self->bumped = true;
        gv_log(LOG_WARNING, "stereo",
               "%s: the matches have moved %.2f px across their epipolar lines since the reference, so a "
               "camera may "
               "have been bumped, or the two are out of step",
               info.name, fabs(drift));
    }
    self->analysed++;
    self->ok = result->field->ok;
    self->measurable = result->field->measurable;
    g_autofree char *objection = gv_pipeline_objection(self->pipeline, result);
    if (objection && self->pipeline->on_failure == GV_FAILURE_STOP)
        return gv_fail(error, GV_ERROR_STATE, "%s: %s", info.name, objection);
    if (objection)
        gv_log(LOG_WARNING, "stereo", "%s: %s", info.name, objection);
    else
        tell_sinks(self, gv_message_of(GV_STAGE_FIELD, result, &info));
    return true;
}

static bool measure_all(analysis *self, int64_t first, int64_t last, GError **error) {
    for (int64_t frame = first; frame < last && !self->write_failed; frame++) {
        if (gv_program_next_signal(0))
            return gv_fail(error, GV_ERROR_STATE, "interrupted after %d pairs", self->analysed);
        g_autoptr(GError) problem = nullptr;
        bool staged = await_pair(self, &problem) && stage_pair(self, &problem);
        if (frame + 1 < last)
            request(self, frame + 1);
        if (!staged) {
            gv_log(LOG_ERR, "stereo", "%s", problem->message);
            self->lost++;
        } else if (!measure(self, frame, error)) {
            return false;
        }
    }
    return true;
}

int gv_analyze_pairs(gv_backend *backend, gv_settings *settings, char *const *inputs, const char *out,
                     GError **error) {
    int64_t began = gv_clock_steady();
    g_auto(analysis) self = {settings, gv_source_params_from_settings(settings, (const char *const *)inputs),
                             .feeds = {{.playlist = gv_playlist_new()}, {.playlist = gv_playlist_new()}},
                             .staging.backend = backend, .sinks = g_array_new(false, false, sizeof(gv_sink))};
    if (!check_settings(settings, error) || !list_pairs(&self, inputs, error))
        return GV_EXIT_FAILED;
    /* A lone pair is measured against itself, which gives its shape. */
    const gv_files_params *slice = &self.source.files;
    int64_t frames = gv_playlist_frames(self.feeds[0].playlist);
    int64_t first = MAX(slice->first, frames > 1), last = slice->last > 0 ? MIN(slice->last, frames) : frames;
    if (first >= last) {
        gv_error_set(error, GV_ERROR_INVALID, "source.frames: it leaves none of the %d pairs to analyse",
                     (int)frames);
        return GV_EXIT_USAGE;
    }
    self.decoders = gv_workers_new("decode", 2, decode, nullptr, error);
    if (!self.decoders || !take_reference(&self, first, error) || !open_sinks(&self, inputs, out, error))
        return GV_EXIT_FAILED;
    bool whole = measure_all(&self, first, last, error);
    for (guint i = 0; i < self.sinks->len; i++) {
        const gv_sink *sink = &g_array_index(self.sinks, gv_sink, i);
        whole &= sink->ops->flush(sink->self, whole ? error : nullptr);
    }
    if (!whole)
        return GV_EXIT_FAILED;
    gv_log(LOG_INFO, "done", "analysed %d pairs in %.2f s on the %s back end, into %s", self.analysed,
           (double)(gv_clock_steady() - began) / 1e9, gv_backend_name(backend), out);
    gv_log(self.ok > 0 ? LOG_INFO : LOG_WARNING, "done", "the last field has %d of %d points measured",
           self.ok, self.measurable);
    if (self.lost > 0)
        gv_log(LOG_ERR, "done", "%d of the pairs could not be analysed", self.lost);
    return self.lost > 0 ? GV_EXIT_FAILED : GV_EXIT_DONE;
}
