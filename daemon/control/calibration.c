#include "control/calibration.h"

#include "base/image_array.h"
#include "base/sync.h"
#include "control/call.h"
#include "engine/snapshot.h"
#include "stereo/calibrate/guide.h"

constexpr int64_t FRAME_TIMEOUT_NS = 2000000000;

typedef struct {
    pthread_mutex_t lock;
    gv_guide *guide; /* NULL until `begin` */
} calibration;

static void free_calibration(void *data) {
    calibration *self = data;
    g_clear_pointer(&self->guide, gv_guide_free);
    pthread_mutex_destroy(&self->lock);
    g_free(self);
}

static const gv_sink_ops ops = {.name = "calibration", .free = free_calibration};

void gv_calibration_attach(gv_engine *engine) {
    calibration *self = g_new0(calibration, 1);
    pthread_mutex_init(&self->lock, nullptr);
    gv_engine_add_sink(engine, &ops, self);
}

static bool counts_corners(double count) {
    return count >= GV_LEAST_CORNERS && count <= GV_MOST_CORNERS && count == floor(count);
}

static bool begin(calibration *self, const cJSON *request, GError **error) {
    const char *kind = gv_json_string(request, "target", "");
    double grid[2] = {};
    gv_target_kind target = {.dots = g_str_equal(kind, "dots"), .pitch = gv_json_number(request, "pitch", 0)};
    if (!*kind || target.pitch == 0)
        return gv_fail(error, GV_ERROR_INVALID, "calibrate: begin needs the target and its pitch");
    if (!target.dots) {
        if (!gv_json_numbers(gv_json_at(request, "grid"), 2, grid) || !counts_corners(grid[0]) ||
            !counts_corners(grid[1]))
            return gv_fail(error, GV_ERROR_INVALID,
                           "grid: count the chessboard's inner corners, %d to %d each way", GV_LEAST_CORNERS,
                           GV_MOST_CORNERS);
        target.columns = (int)grid[0];
        target.rows = (int)grid[1];
    }
    g_clear_pointer(&self->guide, gv_guide_free);
    self->guide = gv_guide_new(&target);
    return true;
}

/* The one image of a burst. */
static gv_image image_of(const gv_array *burst) {
    return (gv_image){
        gv_layout_plain((int)burst->shape[2], (int)burst->shape[1], burst->dtype, burst->rank == 4 ? 3 : 1),
        (void *)burst->data};
}

static bool look(calibration *self, gv_call *call, GError **error) {
    gv_array_list burst = {};
    g_autoptr(cJSON) facts = cJSON_CreateObject();
    gv_snapshot_request request = {.count = 1, .slot = -1, .timeout_ns = FRAME_TIMEOUT_NS};
    bool looked = gv_engine_snapshot(call->engine, &request, &burst, facts, error);
    if (looked) {
        const gv_array *first = gv_array_list_find(&burst, "images"),
                       *second = gv_array_list_find(&burst, "images_1");
        gv_image images[] = {image_of(first), image_of(second ? second : first)};
        looked = gv_guide_look(self->guide, images, second ? 2 : 1, call->reply, error);
    }
    for (int i = 0; i < burst.count; i++)
        g_free((void *)burst.items[i].data);
    return looked;
}

static bool fit(const calibration *self, cJSON *reply, GError **error) {
    g_autoptr(GString) text = g_string_new(nullptr);
    cJSON *rig = gv_guide_fit(self->guide, text, error);
    if (!rig)
        return false;
    cJSON_AddItemToObject(reply, "rig", rig);
    cJSON_AddStringToObject(reply, "text", text->str);
    return true;
}

static bool handle_calibrate(gv_call *call, GError **error) {
    calibration *self = gv_engine_sink(call->engine, &ops);
    const char *action = gv_json_string(call->request, "action", "");
    GV_LOCKED(&self->lock);
    if (!self->guide && !g_str_equal(action, "begin"))
        return gv_fail(error, GV_ERROR_STATE, "no calibration has begun");
    bool done = g_str_equal(action, "begin")  ? begin(self, call->request, error)
                : g_str_equal(action, "look") ? look(self, call, error)
                                              : fit(self, call->reply, error);
    if (done)
        gv_guide_describe(self->guide, call->reply);
    return done;
}

const gv_handler gv_stereo_handlers[] = {
    {"calibrate", handle_calibrate, GV_RUNS_BESIDE},
    {0},
};
