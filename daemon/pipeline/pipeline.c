#include "pipeline/pipeline.h"

#include "pipeline/blank.h"
#include "pipeline/staging.h"
#include "schema/lab.h"
#include "stereo/rig_settings.h"

#include <stdatomic.h>

#define MAKER_ROW(ID, name, ...) [GV_STAGE_##ID] = {&gv_##name##_stage, GV_STAGE_##ID, GV_LISTS_##ID},
#define EXTENDER_ROW(ID, name, MAKER) [GV_STAGE_##ID] = {&gv_##name##_stage, GV_STAGE_##MAKER, 0},

static const struct {
    const gv_stage_ops *ops;
    gv_stage_id maker;
    unsigned word; /* its bit in the `pipeline` setting */
} table[GV_STAGE_COUNT] = {GV_MAKERS(MAKER_ROW) GV_EXTENDERS(EXTENDER_ROW)};

constexpr gv_stage_set MAKERS = (1U << GV_RESULT_COUNT) - 1;

struct gv_result_room {
    gv_result description, latest;
    gv_stage_set extenders;
    GByteArray *blanks;
};

const gv_stage_ops *gv_stage_ops_of(gv_stage_id id) {
    return table[id].ops;
}

gv_stage_set gv_stages_of_result(const gv_pipeline *pipeline, gv_stage_id maker) {
    return (1U << maker) | pipeline->rooms[maker].extenders;
}

static const gv_stage_ops *ops_under(gv_stage_id id, const gv_settings *settings) {
    const gv_stage_ops *ops = table[id].ops;
    return ops->in_stereo && gv_settings_hold_rig(settings) ? ops->in_stereo : ops;
}

bool gv_pipeline_check(const gv_settings *settings, GError **error) {
    GV_EACH_STAGE(id, GV_ALL_STAGES) {
        const gv_stage_ops *ops = ops_under(id, settings);
        if (ops->check && !ops->check(settings, error))
            return false;
    }
    return true;
}

static gv_stage *new_stage(gv_stage_id id, const gv_stage_spec *spec, GError **error) {
    const gv_stage_ops *ops = ops_under(id, spec->settings);
    void *self = ops->create(spec, error);
    if (!self)
        return nullptr;
    gv_stage *stage = g_new(gv_stage, 1);
    *stage = (gv_stage){.ops = ops, .self = self, .owners = 1};
    return stage;
}

static gv_stage *share_stage(gv_stage *stage) {
    atomic_fetch_add(&stage->owners, 1);
    return stage;
}

static void release_stage(gv_stage *stage) {
    if (!stage || atomic_fetch_sub(&stage->owners, 1) > 1)
        return;
    stage->ops->free(stage->self);
    g_free(stage);
}

/* Marks the arrays that a derived stage has added since there were `before`. */
static void note_derived(const gv_stage *stage, gv_result *result, int before) {
    for (int i = before; stage->ops->derived && i < result->arrays.count; i++)
        result->derived |= (uint64_t)1 << i;
}

static gv_stage_set wanted_stages(const gv_pipeline_spec *spec) {
    unsigned listed = gv_settings_choices(spec->settings, "pipeline");
    gv_stage_set wanted = GV_ALL_STAGES & ~MAKERS;
    GV_EACH_STAGE(id, MAKERS) {
        const gv_stage_ops *ops = table[id].ops;
        if ((listed & table[id].word) && (!ops->has_work || ops->has_work(spec->settings)))
            wanted |= 1U << id;
    }
    gv_stage_set idle = 0;
    GV_EACH_STAGE(id, wanted & ~MAKERS) {
        const gv_stage_ops *ops = table[id].ops;
        if (spec->stored[table[id].maker] && !ops->derived)
            wanted &= ~(1U << id);
        if (ops->has_work && !ops->has_work(spec->settings))
            idle |= 1U << id;
    }
    return (spec->only ? spec->only : wanted) & ~idle & (spec->layout ? GV_ALL_STAGES : ~MAKERS);
}

/* The predecessor's makers that can stay. */
static gv_stage_set unaffected_stages(const gv_pipeline *pipeline, const gv_pipeline *old,
                                      bool mask_changed) {
    if (!old || old->views != pipeline->views || !gv_layout_equal(&old->layout, &pipeline->layout))
        return 0;
    unsigned cost = gv_settings_cost(old->settings, pipeline->settings) |
                    (mask_changed ? gv_settings_row("correlation.mask")->cost : 0);
    gv_stage_set kept = 0;
    GV_EACH_STAGE(id, MAKERS) {
        kept |= old->stages[id] && !(cost & gv_cost_of_stages(1U << id)) ? 1U << id : 0;
    }
    return kept;
}

static void enter_stage(gv_pipeline *pipeline, gv_stage_id id) {
    const gv_stage *stage = pipeline->stages[id];
    gv_stage_id maker = table[id].maker;
    struct gv_result_room *room = &pipeline->rooms[maker];
    if (id == maker) {
        pipeline->turns[stage->ops->turn] |= 1U << id;
        pipeline->described[maker] = &room->description;
    } else {
        room->extenders |= 1U << id;
    }
    pipeline->comparing |= stage->ops->set_reference ? 1U << id : 0;
    if (!pipeline->described[maker])
        return;
    int before = room->description.arrays.count;
    stage->ops->describe(stage->self, &room->description);
    note_derived(stage, &room->description, before);
}

static bool add_stages(gv_pipeline *pipeline, const gv_pipeline_spec *spec, const gv_pipeline *old,
                       GError **error) {
    gv_stage_set wanted = wanted_stages(spec), kept = unaffected_stages(pipeline, old, spec->mask_changed);
    gv_stage_spec each = {.backend = spec->backend,
                          .settings = spec->settings,
                          .shape = gv_frame_shape_of(&pipeline->layout, pipeline->keep_colour),
                          .views = pipeline->views,
                          .mask = spec->mask,
                          .positions = spec->positions};
    pipeline->fresh = wanted & MAKERS & ~kept;
    GV_EACH_STAGE(id, wanted) {
        each.extended = pipeline->described[table[id].maker];
        pipeline->stages[id] = kept & (1U << id) ? share_stage(old->stages[id]) : new_stage(id, &each, error);
        if (!pipeline->stages[id])
            return false;
        enter_stage(pipeline, id);
    }
    return true;
}

static bool check_spec(const gv_pipeline_spec *spec, GError **error) {
    const gv_image_layout *frames = spec->layout, *mask = spec->mask ? &spec->mask->layout : nullptr;
    if (spec->views < 0 || spec->views > GV_MAX_VIEWS)
        return gv_fail(error, GV_ERROR_LIMIT, "a frame has 1 to %d views, not %d", GV_MAX_VIEWS, spec->views);
    if (mask && frames && (mask->width != frames->width || mask->height != frames->height))
        return gv_fail(error, GV_ERROR_INVALID, "correlation.mask: the mask is %dx%d, but frames are %dx%d",
                       mask->width, mask->height, frames->width, frames->height);
    if (frames && gv_settings_hold_rig(spec->settings) && !frames->pair && spec->views != 2)
        return gv_fail(error, GV_ERROR_INVALID,
                       "stereo.calibration: it needs pairs of images, and these frames are one camera's");
    return gv_pipeline_check(spec->settings, error);
}

gv_pipeline *gv_pipeline_new(const gv_pipeline_spec *spec, const gv_pipeline *predecessor, GError **error) {
    if (!check_spec(spec, error))
        return nullptr;
    g_autoptr(gv_pipeline) pipeline = g_new(gv_pipeline, 1);
    *pipeline = (gv_pipeline){
        .backend = spec->backend,
        .settings = gv_settings_ref(spec->settings),
        .layout = spec->layout ? *spec->layout : (gv_image_layout){},
        .views = MAX(spec->views, spec->layout ? gv_layout_views(spec->layout) : 1),
        .keep_colour = gv_settings_choice(spec->settings, "correlation.colour") == GV_CORRELATE_CHANNELS,
        .on_failure = (gv_failure_policy)gv_settings_choice(spec->settings, "correlation.on_failure"),
        .rooms = g_new0(struct gv_result_room, GV_RESULT_COUNT)};
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++) {
        pipeline->rooms[maker].blanks = g_byte_array_new();
        if (spec->stored[maker]) {
            pipeline->rooms[maker].description = *spec->stored[maker];
            pipeline->described[maker] = &pipeline->rooms[maker].description;
        }
    }
    return add_stages(pipeline, spec, predecessor, error) ? g_steal_pointer(&pipeline) : nullptr;
}

void gv_pipeline_free(gv_pipeline *pipeline) {
    if (!pipeline)
        return;
    GV_EACH_STAGE(id, GV_ALL_STAGES) {
        release_stage(pipeline->stages[id]);
    }
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++)
        g_byte_array_unref(pipeline->rooms[maker].blanks);
    g_free(pipeline->rooms);
    gv_settings_unref(pipeline->settings);
    g_free(pipeline);
}

bool gv_pipeline_inherit(gv_pipeline *pipeline, const gv_pipeline *predecessor) {
    bool whole = true;
    GV_EACH_STAGE(id, GV_ALL_STAGES) {
        const gv_stage *old = predecessor->stages[id], *stage = pipeline->stages[id];
        if (!old || !stage || old == stage || old->ops != stage->ops || !stage->ops->inherit)
            continue;
        if (!stage->ops->set_reference || (old->reference && old->reference == stage->reference))
            whole &= stage->ops->inherit(stage->self, old->self);
    }
    return whole;
}

bool gv_pipeline_suits(const gv_pipeline *pipeline, const gv_image_layout *layout) {
    gv_frame_shape ours = gv_frame_shape_of(&pipeline->layout, pipeline->keep_colour);
    gv_frame_shape theirs = gv_frame_shape_of(layout, pipeline->keep_colour);
    return ours.width == theirs.width && ours.height == theirs.height && ours.dtype == theirs.dtype &&
           ours.channels == theirs.channels && pipeline->layout.pair == layout->pair;
}

bool gv_pipeline_set_reference(gv_pipeline *pipeline, gv_stage_set stages, const gv_views *views,
                               int64_t serial, GError **error) {
    stages = gv_pipeline_lacking(pipeline, stages, serial);
    GV_EACH_STAGE(id, stages) {
        gv_stage *stage = pipeline->stages[id];
        stage->reference = stage->ops->set_reference(stage->self, views, error) ? serial : 0;
        if (!stage->reference)
            return false;
    }
    return true;
}

bool gv_pipeline_vet(const gv_pipeline *pipeline, GError **error) {
    GV_EACH_STAGE(id, pipeline->comparing) {
        const gv_stage *stage = pipeline->stages[id];
        if (stage->ops->vet && !stage->ops->vet(stage->self, error))
            return false;
    }
    return true;
}

gv_stage_set gv_pipeline_lacking(const gv_pipeline *pipeline, gv_stage_set stages, int64_t serial) {
    gv_stage_set lacking = 0;
    GV_EACH_STAGE(id, stages & pipeline->comparing) {
        lacking |= pipeline->stages[id]->reference != serial ? 1U << id : 0;
    }
    return lacking;
}

bool gv_pipeline_prime(gv_pipeline *pipeline, gv_stage_set stages, const gv_image *images, int64_t serial,
                       GError **error) {
    stages = gv_pipeline_lacking(pipeline, stages, serial);
    if (!stages)
        return true;
    g_auto(gv_staging) staging = {.backend = pipeline->backend, .keep_colour = pipeline->keep_colour};
    return gv_staging_load(&staging, images, pipeline->views, error) &&
           gv_pipeline_set_reference(pipeline, stages, &staging.views, serial, error);
}

static gv_result *begin_result(gv_pipeline *pipeline, gv_stage_id maker) {
    gv_result *result = &pipeline->rooms[maker].latest;
    result->attributes.count = result->arrays.count = 0;
    result->derived = 0;
    result->field = nullptr;
    result->measured = nullptr;
    result->reference_updated = false;
    result->warning = (gv_warning){};
    return result;
}

static bool run_stages(gv_pipeline *pipeline, gv_stage_set stages, const gv_stage_input *input,
                       gv_result *result, GError **error) {
    GV_EACH_STAGE(id, stages) {
        const gv_stage *stage = pipeline->stages[id];
        int before = result->arrays.count;
        if (!stage->ops->run(stage->self, input, result, error))
            return false;
        note_derived(stage, result, before);
    }
    return true;
}

gv_result *gv_pipeline_run(gv_pipeline *pipeline, gv_stage_id maker, const gv_stage_input *input,
                           GError **error) {
    gv_result *result = begin_result(pipeline, maker);
    gv_stage_set stages = gv_stages_of_result(pipeline, maker);
    return run_stages(pipeline, stages, input, result, error) ? result : nullptr;
}

gv_result *gv_pipeline_blank(gv_pipeline *pipeline, gv_stage_id maker, const gv_stage_input *input) {
    const gv_stage *stage = pipeline->stages[maker];
    if (!stage->ops->describe_blank)
        return nullptr;
    gv_result *result = begin_result(pipeline, maker);
    stage->ops->describe_blank(stage->self, result);
    gv_blank_arrays(&result->arrays, pipeline->rooms[maker].blanks);
    return run_stages(pipeline, pipeline->rooms[maker].extenders, input, result, nullptr) ? result : nullptr;
}

bool gv_pipeline_process(gv_pipeline *pipeline, const gv_stage_input *input,
                         const gv_result *results[GV_RESULT_COUNT], GError **error) {
    if (input->views.count != pipeline->views)
        return gv_fail(error, GV_ERROR_INVALID, "the pipeline takes %d views of a frame, not %d",
                       pipeline->views, input->views.count);
    for (int maker = 0; maker < GV_RESULT_COUNT; maker++)
        results[maker] = nullptr;
    for (int turn = 0; turn < GV_TURN_COUNT; turn++) {
        GV_EACH_STAGE(maker, pipeline->turns[turn]) {
            results[maker] = gv_pipeline_run(pipeline, maker, input, error);
            if (!results[maker])
                return false;
        }
    }
    return true;
}

void gv_pipeline_derive(gv_pipeline *pipeline, gv_stage_id maker, const gv_stage_input *input,
                        gv_result *result) {
    run_stages(pipeline, pipeline->rooms[maker].extenders, input, result, nullptr);
}

char *gv_pipeline_objection(const gv_pipeline *pipeline, const gv_result *result) {
    const gv_field *field = result->field;
    if (!field || field->ok >= field->measurable || pipeline->on_failure == GV_FAILURE_CONTINUE)
        return nullptr;
    return g_strdup_printf("%d of %d points failed, and correlation.on_failure %s",
                           field->measurable - field->ok, field->measurable,
                           pipeline->on_failure == GV_FAILURE_STOP ? "stops the run" : "skips the frame");
}

void gv_pipeline_notify(gv_pipeline *pipeline, gv_notice notice) {
    GV_EACH_STAGE(id, GV_ALL_STAGES) {
        const gv_stage *stage = pipeline->stages[id];
        if (stage && stage->ops->notify)
            stage->ops->notify(stage->self, notice);
    }
}

bool gv_pipeline_tare(gv_pipeline *pipeline, const char *name, int64_t serial, gv_stage_id *tared,
                      GError **error) {
    g_auto(GStrv) names = gv_list_texts(pipeline->settings, "gauges", "name");
    int gauge = gv_choice_index((const char *const *)names, name);
    if (name && gauge < 0)
        return gv_fail_unknown(error, "gauge", name, (const char *const *)names);
    GV_EACH_STAGE(id, pipeline->comparing) {
        const gv_stage *stage = pipeline->stages[id];
        *tared = id;
        if (stage->ops->tare && serial && stage->reference == serial)
            return stage->ops->tare(stage->self, gauge, error);
    }
    return gv_fail(error, GV_ERROR_STATE, "no gauge has a reading to tare");
}
